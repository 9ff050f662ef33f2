//! Scalars as signed digits.

use crate::limbs;

/// A scalar below 2^255, in little-endian bytes.
pub(crate) type ScalarBytes = [u8; 32];

/// The bits that windows must cover: those of the widest scalar, and a clear one for the sign.
pub(crate) fn signed_bits(scalars: &[ScalarBytes]) -> u32 {
    let mut union = [0; 4];
    for scalar in scalars {
        for (all, limb) in union.iter_mut().zip(limbs::from_bytes(scalar)) {
            *all |= limb;
        }
    }
    let top = union.iter().rposition(|&limb| limb != 0);
    top.map_or(1, |top| 64 * top as u32 + union[top].ilog2() + 2)
}

/// A bound on the buckets of any window in a cheapest cover. A bucket costs more than a point, so
/// with more buckets than points, narrower windows would cost less.
pub(crate) fn most_buckets(points: usize, max_width: u32) -> usize {
    points.clamp(2, 1 << (max_width - 1))
}

/// A run of at most 30 bits of a scalar, read as one digit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Window {
    start: u32,
    width: u32,
}

impl Window {
    pub(crate) fn new(start: u32, width: u32) -> Self {
        Self { start, width }
    }

    /// Cuts `bits` into `count` windows whose widths differ by at most one, highest first.
    pub(crate) fn cover(bits: u32, count: u32) -> impl Iterator<Item = Self> {
        let edge = move |index| index * bits / count;
        (0..count).rev().map(move |i| Self::new(edge(i), edge(i + 1) - edge(i)))
    }

    /// The cover that costs least, given a window's cost by its number of buckets.
    pub(crate) fn cheapest(
        bits: u32,
        max_width: u32,
        cost: impl Fn(usize) -> usize,
    ) -> impl Iterator<Item = Self> {
        let total = |&count: &u32| {
            let (buckets, wider) = (1 << (bits / count - 1), bits % count);
            (count - wider) as usize * cost(buckets) + wider as usize * cost(2 * buckets)
        };
        let count = (bits.div_ceil(max_width)..=bits).min_by_key(total);
        Self::cover(bits, count.expect("there is a bit"))
    }

    pub(crate) fn width(self) -> u32 {
        self.width
    }

    /// The greatest magnitude of a digit.
    pub(crate) fn max_digit(self) -> usize {
        1 << (self.width - 1)
    }

    /// Booth's digit: the window in two's complement, plus the bit below it. That bit repays what
    /// the window below took for its sign, so no digit depends on another.
    #[inline(always)]
    pub(crate) fn digit(self, scalar: &ScalarBytes) -> i32 {
        let byte = (self.start.saturating_sub(1) / 8).min(24);
        let word = u64::from_le_bytes(*scalar[byte as usize..].first_chunk().expect("8 remain"));
        let on_top = word << (64 + 8 * byte - self.start - self.width);
        let with_bit_below = (on_top.cast_signed() >> (63 - self.width)) as i32;
        (with_bit_below + 1) >> 1
    }
}
