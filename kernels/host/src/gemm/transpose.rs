//! Turns a block of rows into columns.

pub(super) const BLOCK: usize = 16;

type Line = [u8; BLOCK];

/// A round rotates the eight bits of each byte's place by one, so four swap its row and column.
#[inline]
pub(super) fn transpose(mut lines: [Line; BLOCK]) -> [Line; BLOCK] {
    for _ in 0..4 {
        let before = lines;
        for (i, pair) in lines.as_chunks_mut().0.iter_mut().enumerate() {
            *pair = interleave(before[i], before[i + BLOCK / 2]);
        }
    }
    lines
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn interleave(even: Line, odd: Line) -> [Line; 2] {
    use std::arch::x86_64::{_mm_unpackhi_epi8, _mm_unpacklo_epi8};

    let (even, odd) = (bytemuck::cast(even), bytemuck::cast(odd));
    // SAFETY: every x86-64 processor has SSE2.
    bytemuck::cast(unsafe { [_mm_unpacklo_epi8(even, odd), _mm_unpackhi_epi8(even, odd)] })
}

#[cfg(not(target_arch = "x86_64"))]
use interleave_portably as interleave;

#[cfg(any(test, not(target_arch = "x86_64")))]
#[inline(always)]
fn interleave_portably(even: Line, odd: Line) -> [Line; 2] {
    let pairs: [[u8; 2]; BLOCK] = std::array::from_fn(|i| [even[i], odd[i]]);
    bytemuck::cast(pairs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_portable_interleaving_is_the_same() {
        let [even, odd] = [0, 100].map(|first| std::array::from_fn(|i| first + i as u8));
        assert_eq!(interleave_portably(even, odd), interleave(even, odd));
    }
}
