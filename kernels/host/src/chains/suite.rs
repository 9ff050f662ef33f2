//! What every back end must pass. A failure panics, naming the case.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::{ChainHasher, Link};
use crate::Reference;

/// Runs the whole suite on one hasher, which so meets its own stale scratch space.
pub fn run(hasher: &dyn ChainHasher) {
    let rng = &mut StdRng::seed_from_u64(0);
    // Around the lanes of each instruction set, a warp and a block.
    for chains in (0..=17).chain([31, 32, 33, 255, 256, 257, 513]) {
        check(hasher, &vec![2; chains]);
        check(hasher, &(0..chains).map(|_| rng.random_range(0..7)).collect::<Vec<_>>());
    }
    check(hasher, &[0; 40]);
    check(hasher, &(0..70).collect::<Vec<_>>());
    // One chain outlasts all the others, and passes any count of 8 bits.
    check(hasher, &[1, 0, 3, 1_000, 2, 2, 1, 0, 5, 4, 1]);
}

/// Compares seeded chains of these lengths with the reference's.
pub fn check(hasher: &dyn ChainHasher, steps: &[u32]) {
    let rng = &mut StdRng::seed_from_u64(steps.len() as u64);
    let mut links: Vec<Link> = steps.iter().map(|_| rng.random()).collect();
    if let [_, zeros, ones, ..] = &mut links[..] {
        (*zeros, *ones) = ([0; 32], [0xff; 32]);
    }
    let mut expected = links.clone();
    Reference.advance(&mut expected, steps).unwrap();
    hasher.advance(&mut links, steps).unwrap();
    assert!(links == expected, "chains of lengths {steps:?}");
}
