//! What is counted for each kernel family, with its floor and its targets.

mod ballots;
mod chains;
mod feldman;
mod gemm;
mod gf2;
mod idpf;
mod pass;
mod walks;

use hushmill_cost::kernels::{Case, Kernel};

use crate::h100;

pub(crate) const FAMILIES: &[Family] = &[
    ballots::FAMILY,
    gf2::FAMILY,
    walks::FAMILY,
    feldman::FAMILY,
    chains::FAMILY,
    pass::FAMILY,
    gemm::FAMILY,
    idpf::FAMILY,
];

/// The PTX multiplies of a product modulo 2^255 − 19: two for each of 64 pairs of limbs, and 13 to
/// fold the top half.
const PRODUCT: f64 = 141.0;

/// A square has 36 different pairs.
const SQUARE: f64 = 85.0;

pub(crate) struct Family {
    /// Its name in `hushmill bench`.
    pub(crate) kernel: &'static str,
    /// What the tables count by, and the units of work in one of those.
    pub(crate) per: (&'static str, f64),
    pub(crate) trials: &'static [Trial],
    pub(crate) floor: fn(Case) -> Floor,
}

/// One case, as it is simulated.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "cuda"), expect(dead_code, reason = "some fields are only for counting"))]
pub(crate) struct Trial {
    pub(crate) case: Case,
    /// A case whose work grows with the card is counted on a part of the card.
    pub(crate) sms: u64,
    /// That part's share of the case, and of the memory.
    pub(crate) simulated: Case,
    pub(crate) memory: u64,
    /// The rate that one H100 should reach.
    pub(crate) target: Option<f64>,
}

/// The least that the algorithm needs for one unit of work.
#[derive(Clone, Copy, Default)]
pub(crate) struct Floor {
    /// As PTX instructions. Zero if it needs none.
    pub(crate) multiplies: f64,
    /// Bitwise instructions and shifts, with three inputs to a `lop3`. If zero, they are taken as
    /// free: in multi-word arithmetic ptxas folds most of those that the PTX has.
    pub(crate) logic: f64,
    /// Products of bytes on the tensor cores. Zero if it uses none.
    pub(crate) tensor_multiplies: f64,
    /// To and from the card's memory.
    pub(crate) global_bytes: f64,
    /// Zero unless the algorithm lives in shared memory. If it does, a block's warps load the same
    /// words, so the bytes that threads ask for are not the traffic to memory.
    pub(crate) shared_bytes: f64,
}

impl Family {
    pub(crate) fn bench(&self) -> &'static Kernel {
        Kernel::named(self.kernel).expect("each family is a kernel of `hushmill bench`")
    }
}

impl Trial {
    const fn new(case: Case) -> Self {
        Self { case, sms: h100::SMS, simulated: case, memory: 4 << 30, target: None }
    }

    const fn with_target(self, per_second: f64) -> Self {
        Self { target: Some(per_second), ..self }
    }
}

pub(crate) fn trials() -> impl Iterator<Item = (&'static Family, &'static Trial)> {
    FAMILIES.iter().flat_map(|family| family.trials.iter().map(move |trial| (family, trial)))
}

/// Pippenger's method with signed digits and its best window. An entry loads an addend of 96 bytes
/// and takes 7 products, and a bucket takes two additions of 9.
fn msm(terms: f64, bits: f64) -> Floor {
    let with_window = |width: i32| {
        let windows = bits / f64::from(width);
        let products = windows * (7.0 * terms + 18.0 * 2f64.powi(width - 1));
        let global_bytes = windows * terms * 96.0;
        Floor { multiplies: products * PRODUCT, global_bytes, ..Floor::default() }
    };
    let best = (1..24).map(with_window).min_by(|a, b| a.multiplies.total_cmp(&b.multiplies));
    best.expect("there are widths")
}

#[cfg(test)]
mod tests {
    use hushmill_cost::kernels::KERNELS;

    use super::*;

    #[test]
    fn every_kernel_is_modelled_at_cases_that_can_be_measured() {
        assert!(KERNELS.iter().map(|it| it.name).eq(FAMILIES.iter().map(|it| it.kernel)));
        assert!(trials().all(|(family, trial)| family.bench().cases.contains(&trial.case)));
    }

    #[test]
    fn an_msm_of_8000_points_takes_windows_of_ten_bits() {
        // 14 windows, each of 8,000 entries and 512 buckets.
        let floor = msm(8_000.0, 140.0);
        assert_eq!(floor.multiplies, 14.0 * (56_000.0 + 9_216.0) * 141.0);
        assert_eq!(floor.global_bytes, 14.0 * 768_000.0);
    }
}
