use hushmill_kernels::idpf::suite;

use super::*;
use crate::runtime::testing::{assert_no_spills, gpu, simulated_gpu};

#[test]
fn the_suite_passes() {
    let Some(gpu) = gpu() else { return };
    suite::run(&mut *gpu.idpf().unwrap().worker().unwrap());
}

#[test]
fn no_kernel_uses_local_memory() {
    let kernels = ["idpf_keys", "idpf_challenges", "idpf_descend", "idpf_inner", "idpf_leaves"];
    assert_no_spills(&FAMILY, &kernels);
}

#[test]
fn running_out_of_memory_leaves_the_worker_usable() {
    let Some(gpu) = simulated_gpu(&[("HUSHMILL_SIM_MEMORY", "500000")]) else { return };
    let worker = &mut Worker::new(&gpu.module(&FAMILY, self_test).unwrap()).unwrap();
    assert_eq!(Synthetic::<Field64>::new(4, 1000).evaluate(worker), Err(KernelError::OutOfMemory));
    assert_eq!(agrees_with_the_cpu::<Field64>(worker), Ok(true));
}

#[test]
fn a_card_that_computes_wrongly_fails_the_self_test() {
    let Some(gpu) = simulated_gpu(&[("HUSHMILL_SIM_FAULT", "0:corrupt:1")]) else { return };
    assert_eq!(gpu.idpf().err(), Some(KernelError::SelfTest { kernel: "idpf" }));
}
