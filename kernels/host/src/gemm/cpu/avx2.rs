//! AVX2: a word is two signed halves, and an instruction takes 16 products of halves. Its
//! instruction for bytes would saturate.

use std::arch::x86_64::*;

use super::{Digits, Dots, STEP_ROWS, Step, common_length};
use crate::Cpu;

const VECTOR_ROWS: usize = 16;
const STEP_VECTORS: usize = STEP_ROWS / VECTOR_ROWS;

#[derive(Clone, Copy)]
pub(super) struct Avx2(());

impl Avx2 {
    pub(super) fn of(cpu: Cpu) -> Option<Self> {
        cpu.has_avx2().then_some(Self(()))
    }
}

impl Dots for Avx2 {
    /// A low half that is read as negative borrows from the high one.
    fn split(self, words: [u32; STEP_ROWS]) -> Digits {
        let low = words.map(|word| word as u16);
        let high = words.map(|word| (word.wrapping_add(0x8000) >> 16) as u16);
        bytemuck::cast([low, high])
    }

    fn dots<const QUERIES: usize, const COLUMNS: usize>(
        self,
        queries: [&[Digits]; QUERIES],
        columns: [&[Step]; COLUMNS],
        ahead: usize,
    ) -> [[u32; COLUMNS]; QUERIES] {
        // SAFETY: `self` shows that the processor has AVX2.
        unsafe { dots(queries, columns, ahead) }
    }
}

#[target_feature(enable = "avx2")]
fn dots<const QUERIES: usize, const COLUMNS: usize>(
    queries: [&[Digits]; QUERIES],
    columns: [&[Step]; COLUMNS],
    ahead: usize,
) -> [[u32; COLUMNS]; QUERIES] {
    let mut sums = [[[_mm256_setzero_si256(); 2]; COLUMNS]; QUERIES];
    for step in 0..common_length(&queries, &columns) {
        for column in columns {
            _mm_prefetch::<_MM_HINT_T0>(column[step].as_ptr().wrapping_add(ahead));
        }
        for vector in 0..STEP_VECTORS {
            for (index, column) in columns.into_iter().enumerate() {
                let bytes = column[step].as_chunks::<VECTOR_ROWS>().0[vector];
                let bytes = _mm256_cvtepi8_epi16(bytemuck::cast(bytes));
                for (sums, query) in sums.iter_mut().zip(queries) {
                    let halves: &[[__m256i; STEP_VECTORS]; 2] = bytemuck::cast_ref(&query[step]);
                    for (sum, half) in sums[index].iter_mut().zip(halves) {
                        *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(half[vector], bytes));
                    }
                }
            }
        }
    }
    let mut totals = [[0; COLUMNS]; QUERIES];
    for (total, &[low, high]) in totals.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
        let words: [u32; 8] = bytemuck::cast(_mm256_add_epi32(low, _mm256_slli_epi32::<16>(high)));
        *total = words.into_iter().fold(0, u32::wrapping_add);
    }
    totals
}
