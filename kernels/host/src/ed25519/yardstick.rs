//! The field's bare multiply rate, from which benchmarks compute their floors.

use std::hint::black_box;

use super::field::{Fe, Field, with_field};
use crate::Cpu;

/// Does about `count` field products on the fastest multiplier, and nothing else. Several are
/// under way at once, so the time is that of the multiplier and not of its latency.
pub fn run_field_products(cpu: Cpu, count: usize) {
    #[cfg(target_arch = "x86_64")]
    if super::lanes::with_lanes!(cpu, |l| super::lanes::run_products(l, count)).is_some() {
        return;
    }
    let factor = black_box(Fe::SQRT_MINUS_ONE);
    let [mut a, mut b, mut c, mut d] = black_box([factor; 4]);
    with_field!(cpu, |f| {
        for _ in 0..count.div_ceil(4) {
            a = f.mul(&a, &factor);
            b = f.mul(&b, &factor);
            c = f.mul(&c, &factor);
            d = f.mul(&d, &factor);
        }
    });
    black_box([a, b, c, d]);
}
