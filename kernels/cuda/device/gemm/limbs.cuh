// Between words and the signed bytes that tensor cores multiply: w = Σ d_i·256^i modulo 2^32.
#pragma once

#include "common/grid.cuh"

namespace gemm {

constexpr uint32_t THREADS = 256;
constexpr uint32_t LIMBS = 4;

// Adding 128 to each digit makes it a plain byte, and flipping its top bit takes the 128 off again.
__device__ inline uint32_t signed_digits(uint32_t word) {
    return (word + 0x80808080) ^ 0x80808080;
}

// Writes `limbs` by query, limb and row. A thread takes four rows (x) of one query (y). Past the
// last row or query it writes zeros, which cancel the matrix's padding.
__device__ inline void split(const uint32_t* queries, uint32_t rows, uint32_t batch,
                             uint32_t pitch_words, uint32_t* limbs) {
    const uint32_t place = thread_index();
    const uint64_t query = blockIdx.y;
    if (place >= pitch_words) {
        return;
    }
    uint32_t digits[4];
#pragma unroll
    for (uint32_t i = 0; i < 4; ++i) {
        const uint32_t row = 4 * place + i;
        digits[i] = query < batch && row < rows ? signed_digits(queries[query * rows + row]) : 0;
    }
#pragma unroll
    for (uint32_t limb = 0; limb < LIMBS; ++limb) {
        uint32_t bytes = 0;
#pragma unroll
        for (uint32_t i = 0; i < 4; ++i) {
            bytes |= (digits[i] >> 8 * limb & 0xff) << 8 * i;
        }
        limbs[(query * LIMBS + limb) * pitch_words + place] = bytes;
    }
}

// Adds cuBLAS's sums, by query, limb and column, to the answers. A thread takes one column (x) of
// one query (y).
__device__ inline void join(const uint32_t* sums, uint32_t padded_width, uint32_t width,
                            uint32_t* answers) {
    const uint32_t column = thread_index();
    const uint64_t query = blockIdx.y;
    if (column >= width) {
        return;
    }
    uint32_t word = 0;
#pragma unroll
    for (uint32_t limb = 0; limb < LIMBS; ++limb) {
        word += sums[(query * LIMBS + limb) * padded_width + column] << 8 * limb;
    }
    answers[query * width + column] += word;
}

} // namespace gemm
