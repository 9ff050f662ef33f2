// Sums of products of a 128-bit integer and a scalar, reduced once for each sum.
#pragma once

#include "common/carry.cuh"
#include "ed25519/scalar.cuh"

namespace ed25519 {

constexpr uint32_t SHORT_WORDS = 4;

namespace detail {

// 2^128 and 2^224, in Montgomery form.
__device__ __constant__ __align__(32) const uint32_t TWO_TO_128[8] = {
    0xa02a6271, 0x39822129, 0x5e4fdd95, 0xb64a7f43, 0x30a2c131, 0x7ed9ce5a, 0xd086329a, 0x02106215};
__device__ __constant__ __align__(32) const uint32_t TWO_TO_224[8] = {
    0x5b7b0f19, 0x4d8ee174, 0x34bfaaea, 0x18ca0c0a, 0xceec73d2, 0x7c309a3d, 0xb399411b, 0x00a2c131};

} // namespace detail

// a * 2^128.
__device__ __forceinline__ Scalar shifted_by_short(const Scalar& a) {
    return montgomery_product(a, Scalar{detail::TWO_TO_128});
}

// It takes under 2^30 terms. A term costs 32 multiplies, where a Montgomery product has 136.
class WideSum {
    static constexpr uint32_t WORDS = SHORT_WORDS + SCALAR_WORDS + 1;

    // A product of two words lies on a pair of words. The pairs that start on even words and those
    // that start on odd ones have a sum each, so that a chain of carries never meets a pair twice.
    uint32_t sums[2][WORDS] = {};
    // Each counts the carries out of the chains that start on its word.
    uint32_t carries[SHORT_WORDS + 1] = {};

  public:
    __device__ __forceinline__ void add_product(const uint32_t (&a)[SHORT_WORDS], const Scalar& b) {
#pragma unroll
        for (uint32_t i = 0; i < SHORT_WORDS; i++) {
#pragma unroll
            for (uint32_t first = 0; first < 2; first++) {
                uint32_t* const sum = sums[(i + first) % 2] + i;
                carry::mad_start(sum[first], sum[first + 1], a[i], b[first]);
#pragma unroll
                for (uint32_t j = first + 2; j < SCALAR_WORDS; j += 2) {
                    carry::mad_next(sum[j], sum[j + 1], a[i], b[j]);
                }
                carries[i + first] = carry::add_end(carries[i + first], 0);
            }
        }
    }

    // Both parts have at most seven words, and so are below l.
    __device__ __forceinline__ Scalar reduced() const {
        constexpr uint32_t PART_WORDS = 7;
        Scalar parts[2] = {zero_scalar(), zero_scalar()};
        uint64_t column = 0;
#pragma unroll
        for (uint32_t word = 0; word < WORDS; word++) {
            column += uint64_t{sums[0][word]} + sums[1][word];
            if (word >= SCALAR_WORDS) {
                column += carries[word - SCALAR_WORDS];
            }
            parts[word / PART_WORDS][word % PART_WORDS] = static_cast<uint32_t>(column);
            column >>= 32;
        }
        return parts[0] + montgomery_product(parts[1], Scalar{detail::TWO_TO_224});
    }
};

} // namespace ed25519
