//! The walk kernel, beside curve25519-dalek's point addition.

use std::hint::black_box;

use curve25519_dalek::constants::ED25519_BASEPOINT_POINT;
use hushmill_kernels::Cpu;
use hushmill_kernels::walks::{Course, Leg, Origin, Walker, multiple};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::msm::{ADDITION_PRODUCTS, floor};
use crate::race::{Race, Runner};
use crate::{Bench, Failure};

/// The mean walk of a 48-bit table of 1 MB.
const MEAN_STEPS: u64 = 30_000;

/// What the peer and the floor do in one call, and the CPU checks of a GPU's answer.
const CPU_STEPS: u32 = 1 << 20;
const CHECKED_LEGS: usize = 64;

pub(crate) fn run(bench: &mut Bench) -> Result<(), Failure> {
    let walker = bench.device.walker()?;
    if bench.quick {
        return race(bench, &*walker, 512, 8);
    }
    race(bench, &*walker, walker.width(), MEAN_STEPS)?;
    race(bench, &*walker, 10 * walker.width(), MEAN_STEPS)
}

fn race(
    bench: &mut Bench,
    walker: &dyn Walker,
    width: usize,
    mean_steps: u64,
) -> Result<(), Failure> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let course = Course::new(std::array::from_fn(|_| rng.random_range(1..1 << 31)), mean_steps, 51);
    let legs: Vec<_> = (0..width).map(|_| Leg::new(0, rng.random_range(0..1 << 48))).collect();
    let origins = Origin::batch(&[multiple(0)]);

    let ends = walker.walk(&course, &origins, &legs)?;
    if !ends.starts_with(&Cpu::portable().walk(&course, &origins, &legs[..CHECKED_LEGS])?) {
        return Err("the walks differ from the portable kernel's".into());
    }
    let steps = ends.iter().map(|end| f64::from(end.steps)).sum();
    let cpu_steps = if bench.quick { CPU_STEPS / 64 } else { CPU_STEPS };
    let additions = move || {
        let (mut sum, term) = black_box((ED25519_BASEPOINT_POINT, ED25519_BASEPOINT_POINT));
        (0..cpu_steps).for_each(|_| sum += &term);
        sum
    };
    let products = f64::from(cpu_steps) * ADDITION_PRODUCTS;
    bench.run(Race {
        case: format!("{width} legs of up to {} steps, one worker", course.leg_steps()),
        unit: "steps",
        ours: Runner::fallible("hushmill", steps, || Ok(walker.walk(&course, &origins, &legs)?)),
        peers: vec![Runner::new("curve25519-dalek addition", cpu_steps.into(), additions)],
        floor: bench.gpu.is_none().then(|| floor(cpu_steps.into(), products)),
    })
}
