//! The peer: the loop that one would write first, with 32-bit multiplies, vectorised by the compiler.

use hushmill_kernels::gemm::{Matrix, ResidentMatrix};

/// Each column serves the whole batch while it is in the cache.
pub(super) fn multiply(matrix: &Matrix, queries: &[u8], answers: &mut [u8]) {
    #[cfg(target_arch = "x86_64")]
    if hushmill_kernels::Cpu::detect().has_avx2() {
        #[target_feature(enable = "avx2")]
        fn with_avx2(matrix: &Matrix, queries: &[u8], answers: &mut [u8]) {
            dot_products(matrix, queries, answers);
        }
        // SAFETY: the processor has AVX2.
        return unsafe { with_avx2(matrix, queries, answers) };
    }
    dot_products(matrix, queries, answers);
}

#[inline(always)]
fn dot_products(matrix: &Matrix, queries: &[u8], answers: &mut [u8]) {
    let (shape, answers) = (matrix.shape(), answers.as_chunks_mut().0);
    for (place, column) in
        matrix.padded_bytes().chunks(shape.stride()).take(shape.width).enumerate()
    {
        for (index, query) in queries.chunks(shape.query_bytes()).enumerate() {
            let mut sum = 0u32;
            for (&word, &byte) in query.as_chunks().0.iter().zip(column) {
                sum = sum.wrapping_add(u32::from_le_bytes(word).wrapping_mul(byte as i8 as u32));
            }
            answers[index * shape.width + place] = sum.to_le_bytes();
        }
    }
}
