// SHA-256 of 32 bytes, one to a thread and all in registers.
#pragma once

#include <cstdint>

namespace sha256 {

// A message or a digest, as the words that the algorithm works on.
struct alignas(16) Words {
    uint32_t word[8];
};

// A function of three bits is named by what it makes of these three columns.
constexpr uint32_t X = 0xf0;
constexpr uint32_t Y = 0xcc;
constexpr uint32_t Z = 0xaa;
constexpr uint32_t PARITY = X ^ Y ^ Z;
constexpr uint32_t CHOICE = (X & Y) | (~X & Z);
constexpr uint32_t MAJORITY = (X & Y) | (X & Z) | (Y & Z);

template <uint32_t TABLE>
__device__ __forceinline__ uint32_t bitwise(uint32_t x, uint32_t y, uint32_t z) {
    uint32_t result;
    asm("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(result) : "r"(x), "r"(y), "r"(z), "n"(TABLE));
    return result;
}

__device__ __forceinline__ uint32_t rotate_right(uint32_t word, uint32_t bits) {
    return __funnelshift_r(word, word, bits);
}

template <uint32_t A, uint32_t B, uint32_t C>
__device__ __forceinline__ uint32_t big_sigma(uint32_t word) {
    return bitwise<PARITY>(rotate_right(word, A), rotate_right(word, B), rotate_right(word, C));
}

template <uint32_t A, uint32_t B, uint32_t SHIFT>
__device__ __forceinline__ uint32_t small_sigma(uint32_t word) {
    return bitwise<PARITY>(rotate_right(word, A), rotate_right(word, B), word >> SHIFT);
}

// Between the order of bytes in memory and that of the algorithm, either way.
__device__ __forceinline__ Words swap_bytes(Words words) {
#pragma unroll
    for (int i = 0; i < 8; i++) {
        words.word[i] = __byte_perm(words.word[i], 0, 0x0123);
    }
    return words;
}

// The rounds are unrolled, so ptxas folds the padding and the first state into constants.
__device__ __forceinline__ Words hash(Words message) {
    constexpr uint32_t INITIAL[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                     0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
    constexpr uint32_t PADDING[8] = {0x80000000, 0, 0, 0, 0, 0, 0, 256};
    constexpr uint32_t ROUND_CONSTANTS[64] = {
        0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4,
        0xab1c5ed5, 0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe,
        0x9bdc06a7, 0xc19bf174, 0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f,
        0x4a7484aa, 0x5cb0a9dc, 0x76f988da, 0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7,
        0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967, 0x27b70a85, 0x2e1b2138, 0x4d2c6dfc,
        0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85, 0xa2bfe8a1, 0xa81a664b,
        0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070, 0x19a4c116,
        0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
        0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7,
        0xc67178f2};

    uint32_t w[16];
    uint32_t state[8];
#pragma unroll
    for (int i = 0; i < 8; i++) {
        w[i] = message.word[i];
        w[i + 8] = PADDING[i];
        state[i] = INITIAL[i];
    }

#pragma unroll
    for (int t = 0; t < 64; t++) {
        if (t >= 16) {
            w[t % 16] += small_sigma<7, 18, 3>(w[(t - 15) % 16]) + w[(t - 7) % 16] +
                         small_sigma<17, 19, 10>(w[(t - 2) % 16]);
        }
        const auto [a, b, c, d, e, f, g, h] = state;
        const uint32_t known = h + ROUND_CONSTANTS[t] + w[t % 16];
        const uint32_t t1 = known + big_sigma<6, 11, 25>(e) + bitwise<CHOICE>(e, f, g);
        const uint32_t t2 = big_sigma<2, 13, 22>(a) + bitwise<MAJORITY>(a, b, c);
        const uint32_t next[8] = {t1 + t2, a, b, c, d + t1, e, f, g};
#pragma unroll
        for (int i = 0; i < 8; i++) {
            state[i] = next[i];
        }
    }

    Words digest;
#pragma unroll
    for (int i = 0; i < 8; i++) {
        digest.word[i] = state[i] + INITIAL[i];
    }
    return digest;
}

} // namespace sha256
