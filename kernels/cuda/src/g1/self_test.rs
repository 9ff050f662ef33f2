//! Known answers from every G1 kernel.

use std::sync::Arc;

use hushmill_kernels::g1::{Encoded, G1Kernels, G1Worker, GENERATOR, IDENTITY, Sum};
use hushmill_kernels::{Cpu, KernelError};

use super::plan::FEWEST_TERMS;
use super::worker::Worker;
use crate::runtime::Module;

const POINTS: usize = 4;

pub(super) fn run(module: &Arc<Module>) -> Result<bool, KernelError> {
    let (mut gpu, mut cpu) = (Worker::new(module)?, Cpu::detect().g1()?.worker()?);
    cpu.load(&[GENERATOR])?;
    let mut points = cpu.sums_vartime(&[0, 1, 2, 3].map(|seed| sum(seed..seed + 1, 1)))?;
    // (0, 2) has order 3, and (1, 2) is not on the curve.
    points.extend([IDENTITY, small_point(0, 2), small_point(1, 2)]);
    if gpu.load(&points)? != cpu.load(&points)? {
        return Ok(false);
    }
    let sums = [sum(0..FEWEST_TERMS, POINTS)];
    Ok(gpu.sums_vartime(&sums)? == cpu.sums_vartime(&sums)?)
}

fn sum(seeds: std::ops::Range<usize>, points: usize) -> Sum {
    let mut sum = Sum::default();
    for seed in seeds {
        let mut scalar: [u8; 32] = blake3::hash(&seed.to_le_bytes()).into();
        scalar[31] %= 0x73;
        sum.add(seed % points, scalar);
    }
    sum
}

fn small_point(x: u8, y: u8) -> Encoded {
    let mut bytes = [0; 96];
    (bytes[47], bytes[95]) = (x, y);
    bytes
}
