//! Eight chains in the lanes of AVX2, for processors without the SHA extensions.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::constants::{INITIAL, PADDING, ROUND_CONSTANTS};
use super::lanes::{self, Words, unrolled};
use crate::chains::Link;

const LANES: usize = 8;

/// The same word of each chain.
type Vector = __m256i;

/// To the right. The shifts need their counts as constants.
macro_rules! rotate {
    ($x:expr, $bits:literal) => {
        _mm256_or_si256(_mm256_srli_epi32::<$bits>($x), _mm256_slli_epi32::<{ 32 - $bits }>($x))
    };
}

#[target_feature(enable = "avx2")]
pub(super) fn advance(links: &mut [Link], steps: &[u32]) {
    lanes::advance::<LANES>(links, steps, |values, steps| {
        let mut rows = [Words::default(); LANES];
        rows[..values.len()].copy_from_slice(values);
        let mut message: [Vector; 8] = cast(transpose(rows));
        for _ in 0..steps {
            message = hash(message);
        }
        let busy = values.len();
        values.copy_from_slice(&transpose(cast(message))[..busy]);
    });
}

fn transpose(rows: [Words; LANES]) -> [Words; LANES] {
    std::array::from_fn(|column| rows.map(|row| row[column]))
}

/// The rounds are unrolled, so the padding and the first state fold into constants.
#[target_feature(enable = "avx2")]
#[inline]
fn hash(message: [Vector; 8]) -> [Vector; 8] {
    let (mut w, mut state) = ([splat(0); 16], [splat(0); 8]);
    for i in 0..8 {
        (w[i], w[i + 8], state[i]) = (message[i], splat(PADDING[i]), splat(INITIAL[i]));
    }
    unrolled!(for eighth in [0 1 2 3 4 5 6 7] {
        unrolled!(for within in [0 1 2 3 4 5 6 7] {
            let t = 8 * eighth + within;
            if t >= 16 {
                let (x, y) = (w[(t + 1) % 16], w[(t + 14) % 16]);
                let sigma_0 = xor(rotate!(x, 7), rotate!(x, 18), _mm256_srli_epi32::<3>(x));
                let sigma_1 = xor(rotate!(y, 17), rotate!(y, 19), _mm256_srli_epi32::<10>(y));
                w[t % 16] = add(add(w[t % 16], sigma_0), add(w[(t + 9) % 16], sigma_1));
            }
            let [a, b, c, d, e, f, g, h] = state;
            let sigma_0 = xor(rotate!(a, 2), rotate!(a, 13), rotate!(a, 22));
            let sigma_1 = xor(rotate!(e, 6), rotate!(e, 11), rotate!(e, 25));
            let majority = choose(_mm256_xor_si256(a, b), c, b);
            let known = add(h, add(w[t % 16], splat(ROUND_CONSTANTS[t])));
            let t1 = add(known, add(sigma_1, choose(e, f, g)));
            state = [add(t1, add(sigma_0, majority)), a, b, c, add(d, t1), e, f, g];
        });
    });
    for (word, first) in state.iter_mut().zip(INITIAL) {
        *word = add(*word, splat(first));
    }
    state
}

#[target_feature(enable = "avx2")]
#[inline]
fn splat(word: u32) -> Vector {
    _mm256_set1_epi32(word as i32)
}

#[target_feature(enable = "avx2")]
#[inline]
fn add(x: Vector, y: Vector) -> Vector {
    _mm256_add_epi32(x, y)
}

#[target_feature(enable = "avx2")]
#[inline]
fn xor(x: Vector, y: Vector, z: Vector) -> Vector {
    _mm256_xor_si256(_mm256_xor_si256(x, y), z)
}

#[target_feature(enable = "avx2")]
#[inline]
fn choose(mask: Vector, ones: Vector, zeros: Vector) -> Vector {
    _mm256_xor_si256(_mm256_and_si256(mask, _mm256_xor_si256(ones, zeros)), zeros)
}
