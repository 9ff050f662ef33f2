//! Arithmetic modulo p = 2^64 − 2^32 + 1 in lanes. Sums are reduced only at their end.

use super::vector::Vector;
use crate::idpf::Field64;

/// Any word that is congruent to a + b, for b below p. After a wrap the sum is below b, so that
/// the correction cannot wrap again.
#[inline(always)]
pub(super) fn add<V: Vector>(a: V, b: V) -> V {
    let sum = a.add(b);
    sum.add(sum.less(b).and(V::splat(Field64::WRAP)))
}

/// Any word that is congruent to a·b.
#[inline(always)]
pub(super) fn mul<V: Vector>(a: V, b: V) -> V {
    let (a_high, b_high, low_half) = (a.shr(32), b.shr(32), V::splat(u32::MAX.into()));
    let lowest = a.mul_low(b);
    let first = a_high.mul_low(b).add(lowest.shr(32));
    let second = a.mul_low(b_high).add(first.and(low_half));
    let high = a_high.mul_low(b_high).add(first.shr(32)).add(second.shr(32));
    reduce(high, lowest.and(low_half).or(second.shl(32)))
}

/// 2^64 is 2^32 − 1, and 2^96 is −1.
#[inline(always)]
fn reduce<V: Vector>(high: V, low: V) -> V {
    let (top, wrap) = (high.shr(32), V::splat(Field64::WRAP));
    let less_top = low.sub(top).sub(low.less(top).and(wrap));
    add(less_top, high.mul_low(wrap))
}

#[inline(always)]
fn below_p<V: Vector>(word: V) -> V {
    word.sub(V::splat(Field64::P - 1).less(word).and(V::splat(Field64::P)))
}

/// The exact sum of fewer than 2^32 words, which needs no carries: the sum of their high halves
/// says how often the plain sum has wrapped.
#[derive(Clone, Copy)]
pub(super) struct Sum<V> {
    wrapped: V,
    high_halves: V,
}

impl<V: Vector> Sum<V> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self { wrapped: V::splat(0), high_halves: V::splat(0) }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, word: V) {
        self.wrapped = self.wrapped.add(word);
        self.high_halves = self.high_halves.add(word.shr(32));
    }

    /// Below p.
    #[inline(always)]
    pub(super) fn total(self) -> V {
        // The mask of a carry is −1.
        let carry = self.wrapped.less(self.high_halves.shl(32));
        below_p(reduce(self.high_halves.shr(32).sub(carry), self.wrapped))
    }
}

/// A sum of fewer than 2^31 products, as the sums of their parts of weight 1, 2^32 and 2^64.
#[derive(Clone, Copy)]
pub(super) struct ProductSum<V>([Sum<V>; 3]);

impl<V: Vector> ProductSum<V> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self([Sum::new(); 3])
    }

    #[inline(always)]
    pub(super) fn add(&mut self, a: V, b: V) {
        let (a_high, b_high) = (a.shr(32), b.shr(32));
        self.0[0].add(a.mul_low(b));
        self.0[1].add(a_high.mul_low(b));
        self.0[1].add(a.mul_low(b_high));
        self.0[2].add(a_high.mul_low(b_high));
    }

    /// Below p.
    #[inline(always)]
    pub(super) fn total(self) -> V {
        let middle = self.0[1].total();
        let upper = add(reduce(self.0[2].total(), middle.shl(32)), self.0[0].total());
        below_p(add(upper, middle.shr(32).mul_low(V::splat(Field64::WRAP))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const P: u128 = Field64::P as u128;
    const EDGES: [u64; 9] =
        [0, 1, 0xffff_ffff, 1 << 32, 1 << 63, Field64::P - 1, Field64::P, !1, u64::MAX];

    /// Random words never take the corrections that come once in 2^32.
    #[test]
    fn edge_words_give_what_integers_do() {
        for (a, b) in EDGES.into_iter().flat_map(|a| EDGES.map(|b| (a, b))) {
            let product = u128::from(a) * u128::from(b) % P;
            assert_eq!(u128::from(mul(a, b)) % P, product, "{a:#x} · {b:#x}");

            let (mut sum, mut products) = (Sum::new(), ProductSum::new());
            for count in 1..=5 {
                sum.add(a);
                sum.add(b);
                products.add(a, b);
                assert_eq!(u128::from(sum.total()), count * (u128::from(a) + u128::from(b)) % P);
                assert_eq!(u128::from(products.total()), count * product % P);
            }
        }
    }
}
