//! A small product of matrices whose entries are limbs, short enough that no sum of them carries.

use crate::Cpu;

/// The most terms in a sum. Limbs of 28 and 29 bits leave 7 bits of a word for them.
pub(super) const TERM_BITS: usize = 7;
pub(super) const LEFT_LIMB_BITS: usize = 28;
pub(super) const RIGHT_LIMB_BITS: usize = 29;

const _: () = assert!(LEFT_LIMB_BITS + RIGHT_LIMB_BITS + TERM_BITS <= 64);

/// The rows that are multiplied at once.
pub(super) const ROWS: usize = 16;

/// One limb of each row.
pub(super) type Column = [u64; ROWS];

/// The limbs of a whole scalar.
pub(super) type Right = [u32; 9];

/// Entry \[limb\]\[row\] is Σ left\[term\]\[row\]·right\[term\]\[limb\].
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(super) fn multiply(cpu: Cpu, left: &[Column], right: &[Right]) -> [Column; 9] {
    debug_assert!(left.len() == right.len() && left.len() <= 1 << TERM_BITS);
    #[cfg(target_arch = "x86_64")]
    if cpu.has_avx2() {
        // SAFETY: `cpu` names only instructions that exist.
        return unsafe { multiply_with_avx2(left, right) };
    }
    let mut sums = [[0; ROWS]; 9];
    for (column, limbs) in left.iter().zip(right) {
        for (sums, &limb) in sums.iter_mut().zip(limbs) {
            for (sum, &entry) in sums.iter_mut().zip(column) {
                *sum += u64::from(entry as u32) * u64::from(limb);
            }
        }
    }
    sums
}

/// Three limbs at a time keep their sums in twelve registers.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn multiply_with_avx2(left: &[Column], right: &[Right]) -> [Column; 9] {
    use std::arch::x86_64::{
        __m256i, _mm256_add_epi64, _mm256_mul_epu32, _mm256_set1_epi32, _mm256_setzero_si256,
    };

    let mut thirds: [[Column; 3]; 3] = [[[0; ROWS]; 3]; 3];
    for (third, result) in thirds.iter_mut().enumerate() {
        let mut sums = [[_mm256_setzero_si256(); 4]; 3];
        for (column, limbs) in left.iter().zip(right) {
            let column: [__m256i; 4] = bytemuck::cast(*column);
            for (sums, limb) in sums.iter_mut().zip(&limbs[3 * third..][..3]) {
                let limb = _mm256_set1_epi32(limb.cast_signed());
                for (sum, entries) in sums.iter_mut().zip(column) {
                    *sum = _mm256_add_epi64(*sum, _mm256_mul_epu32(entries, limb));
                }
            }
        }
        *result = bytemuck::cast(sums);
    }
    bytemuck::cast(thirds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_terms_of_the_largest_limbs_do_not_carry() {
        let (left, right) = ((1 << LEFT_LIMB_BITS) - 1, (1 << RIGHT_LIMB_BITS) - 1);
        let expected = (u128::from(left) * u128::from(right)) << TERM_BITS;
        for cpu in [Cpu::portable(), Cpu::detect()] {
            let sums =
                multiply(cpu, &[[left; ROWS]; 1 << TERM_BITS], &[[right; 9]; 1 << TERM_BITS]);
            assert!(sums.as_flattened().iter().all(|&sum| u128::from(sum) == expected));
        }
    }
}
