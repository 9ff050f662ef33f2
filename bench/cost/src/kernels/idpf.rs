//! One inner level of Poplar: a descent to the live prefixes, and the sketch of their children.

use hushmill_kernels::idpf::{Field64, IdpfDevice, Node, Synthetic, TILE};
use hushmill_kernels::{Cpu, KernelError};

use super::{Call, Case, Kernel, Load, Prepared, Site, expect_right};

pub(crate) const KERNEL: Kernel = Kernel {
    name: "idpf",
    about: "A level of Poplar, for one aggregator: each report at both children of each prefix",
    unit: "evaluations",
    size_unit: "prefixes",
    cases: &[
        Case::new(64, 128),
        Case::new(64, 67_584),
        Case::new(1_024, 256),
        Case::new(1_024, 16_896),
    ],
    prepare,
};

struct Level {
    device: Box<dyn IdpfDevice>,
    call: Synthetic<Field64>,
    sums: Vec<Field64>,
}

fn prepare<'a>(site: &Site<'a>, case: Case) -> Prepared<'a> {
    let (tiles, prefixes) = (case.items() / TILE, case.size as usize);
    site.require((1 + site.workers) * tiles * prefixes * size_of::<Node>())?;
    let call = Synthetic::new(tiles, prefixes);
    let sums = call.evaluate(&mut *Cpu::detect().worker()?)?.sums;
    Ok(Box::new(Level { device: site.backend.idpf()?, call, sums }))
}

impl Load for Level {
    fn worker(&self) -> Result<Call<'_>, KernelError> {
        let mut worker = self.device.worker()?;
        Ok(Box::new(move || {
            expect_right(self.call.evaluate(&mut *worker)?.sums == self.sums)?;
            Ok(self.call.evaluations() as f64)
        }))
    }
}
