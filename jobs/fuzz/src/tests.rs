//! A short, seeded run of each target.

#[path = "../../../kernels/host/tests/kernels/heap.rs"]
mod heap;

use rand::RngExt;
use rand::rngs::StdRng;

use self::heap::peak_heap;
use crate::{TARGETS, Target, samples};

const CHANGES_A_SEED: usize = 60;
const MOST_HEAP: usize = 64 << 20;

fn assert_withstands(target: &Target, bytes: &[u8]) {
    let peak = peak_heap(|| (target.read)(bytes));
    assert!(peak < MOST_HEAP, "{} took {peak} bytes for {}", target.name, hex::encode(bytes));
}

/// One slip of the kind that breaks parsers: a cut, a wrong bit, or a huge length.
fn changed(seed: &[u8], rng: &mut StdRng) -> Vec<u8> {
    // Lengths and versions are mostly near the start.
    let reach = if rng.random() { seed.len() } else { seed.len().min(64) };
    let (mut bytes, at) = (seed.to_vec(), rng.random_range(0..reach));
    match rng.random_range(0..5) {
        0 => bytes.truncate(at),
        1 => bytes[at] ^= 1 << rng.random_range(0..8),
        2 => bytes[at..].iter_mut().take(4).for_each(|byte| *byte = 0xff),
        3 => drop(bytes.splice(at..at, *b"9999999999")),
        _ => bytes.push(0),
    }
    bytes
}

#[test]
fn no_changed_seed_panics_passes_for_true_or_takes_much_memory() {
    let mut rng = samples::rng();
    for target in TARGETS {
        for seed in (target.seeds)() {
            assert_withstands(target, &seed);
            (0..CHANGES_A_SEED).for_each(|_| assert_withstands(target, &changed(&seed, &mut rng)));
        }
    }
}
