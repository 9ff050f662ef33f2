// TurboSHAKE128 for a message of one block, in registers.
#pragma once

#include "idpf/batch.cuh"

namespace idpf {

constexpr int RATE = 21;

// A padded block, with zeros from byte `gap` on, where each report's own words go.
struct Message {
    uint64_t words[RATE];
    uint64_t gap;
};

// Those of Keccak's rounds 12 to 23.
__device__ __constant__ const uint64_t ROUND_CONSTANTS[12] = {
    0x000000008000808b, 0x800000000000008b, 0x8000000000008089, 0x8000000000008003,
    0x8000000000008002, 0x8000000000000080, 0x000000000000800a, 0x800000008000000a,
    0x8000000080008081, 0x8000000000008080, 0x0000000080000001, 0x8000000080008008};

struct Sponge {
    uint64_t state[25];

    // Leaves the stream's first block in `state`. A register cannot be indexed at run time, so
    // each word of the block picks what falls into it.
    template <int N>
    __device__ __forceinline__ Sponge(const Message& message, const uint64_t (&own)[N]) {
        const uint32_t first = message.gap / 8;
        const uint32_t shift = message.gap % 8 * 8;
        uint64_t shifted[N + 1] = {};
#pragma unroll
        for (int i = 0; i < N; i++) {
            shifted[i] |= own[i] << shift;
            shifted[i + 1] = own[i] >> 1 >> (63 - shift);
        }
#pragma unroll
        for (int word = 0; word < 25; word++) {
            state[word] = word < RATE ? message.words[word] : 0;
#pragma unroll
            for (int i = 0; i <= N; i++) {
                state[word] |= word < RATE && first + i == word ? shifted[i] : 0;
            }
        }
        permute();
    }

    __device__ __forceinline__ void permute() {
#pragma unroll 1
        for (int round = 0; round < 12; round++) {
            uint64_t moved[25];
            theta_rho_pi(moved);
#pragma unroll
            for (int i = 0; i < 25; i++) {
                const int row = i / 5 * 5;
                state[i] = moved[i] ^ (~moved[row + (i + 1) % 5] & moved[row + (i + 2) % 5]);
            }
            state[0] ^= ROUND_CONSTANTS[round];
        }
    }

  private:
    static __device__ __forceinline__ uint64_t rotate(uint64_t word, int bits) {
        return bits == 0 ? word : word << bits | word >> (64 - bits);
    }

    __device__ __forceinline__ void theta_rho_pi(uint64_t (&moved)[25]) const {
        constexpr int ROTATIONS[25] = {0,  1,  62, 28, 27, 36, 44, 6,  55, 20, 3,  10, 43,
                                       25, 39, 41, 45, 15, 21, 8,  18, 2,  61, 56, 14};
        uint64_t parity[5];
#pragma unroll
        for (int x = 0; x < 5; x++) {
            parity[x] = state[x] ^ state[x + 5] ^ state[x + 10] ^ state[x + 15] ^ state[x + 20];
        }
#pragma unroll
        for (int i = 0; i < 25; i++) {
            const int x = i % 5, y = i / 5;
            const uint64_t theta = parity[(x + 4) % 5] ^ rotate(parity[(x + 1) % 5], 1);
            moved[y + 5 * ((2 * x + 3 * y) % 5)] = rotate(state[i] ^ theta, ROTATIONS[i]);
        }
    }
};

} // namespace idpf
