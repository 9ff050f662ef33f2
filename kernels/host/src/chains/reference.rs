//! SHA-256 as FIPS 180-4 states it, with its constants worked out from the primes.

use std::sync::LazyLock;

use num_bigint::BigUint;

use super::{ChainHasher, ChainKernels, Link};
use crate::{KernelError, Reference};

static INITIAL: LazyLock<Vec<u32>> = LazyLock::new(|| fractions_of_roots(2, 8));
static ROUND_CONSTANTS: LazyLock<Vec<u32>> = LazyLock::new(|| fractions_of_roots(3, 64));

impl ChainKernels for Reference {
    fn chain_hasher(&self) -> Result<Box<dyn ChainHasher>, KernelError> {
        Ok(Box::new(Reference))
    }
}

impl ChainHasher for Reference {
    fn width(&self) -> usize {
        1
    }

    fn advance(&self, links: &mut [Link], steps: &[u32]) -> Result<(), KernelError> {
        assert_eq!(links.len(), steps.len());
        for (link, &steps) in links.iter_mut().zip(steps) {
            for _ in 0..steps {
                *link = sha256(link);
            }
        }
        Ok(())
    }
}

/// The first 32 bits after the point, in the roots of the first primes.
fn fractions_of_roots(degree: u32, count: usize) -> Vec<u32> {
    let primes = (2u32..).filter(|&n| (2..n).all(|divisor| n % divisor != 0));
    let root = |prime| (BigUint::from(prime) << (32 * degree)).nth_root(degree);
    primes.take(count).map(|prime| root(prime).to_u32_digits()[0]).collect()
}

fn sum(terms: &[u32]) -> u32 {
    terms.iter().fold(0, |sum, &term| sum.wrapping_add(term))
}

fn sha256(message: &Link) -> Link {
    let block = [&message[..], &[0x80], &[0; 23], &256u64.to_be_bytes()].concat();
    let mut w: Vec<u32> = block.as_chunks().0.iter().map(|&it| u32::from_be_bytes(it)).collect();
    for t in 16..64 {
        let (x, y) = (w[t - 15], w[t - 2]);
        let sigma_0 = x.rotate_right(7) ^ x.rotate_right(18) ^ (x >> 3);
        let sigma_1 = y.rotate_right(17) ^ y.rotate_right(19) ^ (y >> 10);
        w.push(sum(&[sigma_1, w[t - 7], sigma_0, w[t - 16]]));
    }

    let mut state: [u32; 8] = std::array::from_fn(|i| INITIAL[i]);
    for (&word, &constant) in w.iter().zip(&*ROUND_CONSTANTS) {
        let [a, b, c, d, e, f, g, h] = state;
        let sigma_0 = a.rotate_right(2) ^ a.rotate_right(13) ^ a.rotate_right(22);
        let sigma_1 = e.rotate_right(6) ^ e.rotate_right(11) ^ e.rotate_right(25);
        let t1 = sum(&[h, sigma_1, (e & f) ^ (!e & g), constant, word]);
        let t2 = sum(&[sigma_0, (a & b) ^ (a & c) ^ (b & c)]);
        state = [sum(&[t1, t2]), a, b, c, sum(&[d, t1]), e, f, g];
    }
    let words: [[u8; 4]; 8] = std::array::from_fn(|i| sum(&[state[i], INITIAL[i]]).to_be_bytes());
    bytemuck::cast(words)
}
