//! Levels of Poplar1's IDPF on a GPU.

#[cfg(test)]
mod tests;
mod worker;

use std::sync::Arc;

use hushmill_kernels::idpf::{
    Field64, Field255, IdpfDevice, IdpfKernels, IdpfWorker, LevelField, Synthetic,
};
use hushmill_kernels::{Cpu, KernelError};

use self::worker::Worker;
use crate::Gpu;
use crate::runtime::{Family, Module, family};

const FAMILY: Family = family!("idpf");

impl IdpfKernels for Gpu {
    fn idpf(&self) -> Result<Box<dyn IdpfDevice>, KernelError> {
        Ok(Box::new(Loaded(self.module(&FAMILY, self_test)?)))
    }
}

struct Loaded(Arc<Module>);

impl IdpfDevice for Loaded {
    fn worker(&self) -> Result<Box<dyn IdpfWorker>, KernelError> {
        Ok(Box::new(Worker::new(&self.0)?))
    }
}

fn self_test(module: &Arc<Module>) -> Result<bool, KernelError> {
    let worker = &mut Worker::new(module)?;
    Ok(agrees_with_the_cpu::<Field64>(worker)? && agrees_with_the_cpu::<Field255>(worker)?)
}

/// The case has a second warp of reports, a second slice, and a second block of challenges.
fn agrees_with_the_cpu<F: LevelField>(worker: &mut Worker) -> Result<bool, KernelError> {
    let case = Synthetic::<F>::new(5, 17);
    Ok(case.evaluate(worker)? == case.evaluate(&mut *Cpu::detect().worker()?)?)
}
