// AES-128 by table. Each lane of a warp has a copy in its own bank of shared memory, so no two
// look-ups conflict, and the time does not depend on the data.
#pragma once

#include "idpf/batch.cuh"

namespace idpf {

constexpr uint32_t AES_ROUNDS = 10;

constexpr __host__ __device__ uint32_t times_x(uint32_t byte) {
    return (byte << 1 ^ (byte & 0x80 ? 0x1b : 0)) & 0xff;
}

// For each byte, the column (2, 1, 1, 3) times its S-box entry.
struct Columns {
    uint32_t of[256] = {};

    // x + 1 generates the field, so its powers give every inverse.
    constexpr Columns() {
        uint32_t powers[255] = {1};
        for (int i = 1; i < 255; i++) {
            powers[i] = powers[i - 1] ^ times_x(powers[i - 1]);
        }
        of[0] = column(0);
        for (int i = 0; i < 255; i++) {
            of[powers[i]] = column(powers[(255 - i) % 255]);
        }
    }

    static constexpr uint32_t column(uint32_t inverse) {
        const uint32_t spread = inverse ^ inverse << 1 ^ inverse << 2 ^ inverse << 3 ^ inverse << 4;
        const uint32_t entry = (spread ^ spread >> 8 ^ 0x63) & 0xff;
        return times_x(entry) | entry << 8 | entry << 16 | (times_x(entry) ^ entry) << 24;
    }
};

__device__ __constant__ const Columns COLUMNS;

class AesTable {
  public:
    // Every thread of the block calls it.
    __device__ void load() {
        for (uint32_t i = threadIdx.x; i < 256 * WARP_THREADS; i += IDPF_THREADS) {
            copies[i] = COLUMNS.of[i / WARP_THREADS];
        }
        __syncthreads();
    }

    // One column of a round: row i comes from the ith argument.
    __device__ __forceinline__ uint32_t mix(uint32_t a, uint32_t b, uint32_t c, uint32_t d) const {
        return column<0>(a) ^ rotate(column<1>(b), 8) ^ rotate(column<2>(c), 16) ^
               rotate(column<3>(d), 24);
    }

    // The same without MixColumns. A column's byte 1 is the S-box entry.
    __device__ __forceinline__ uint32_t substitute(uint32_t a, uint32_t b, uint32_t c,
                                                   uint32_t d) const {
        const uint32_t low = __byte_perm(column<0>(a), column<1>(b), 0x0051);
        const uint32_t high = __byte_perm(column<2>(c), column<3>(d), 0x0051);
        return __byte_perm(low, high, 0x5410);
    }

    static __device__ __forceinline__ uint32_t rotate(uint32_t word, uint32_t bits) {
        return __funnelshift_l(word, word, bits);
    }

  private:
    uint32_t copies[256 * WARP_THREADS];

    template <int BYTE>
    __device__ __forceinline__ uint32_t column(uint32_t word) const {
        const uint32_t byte = __byte_perm(word, 0, 0x4440 + BYTE);
        return copies[byte * WARP_THREADS + threadIdx.x % WARP_THREADS];
    }
};

// One report's key, expanded into registers.
class Cipher {
  public:
    __device__ __forceinline__ Cipher(const AesTable& table, Block key) : table(table) {
        split(key, keys[0]);
        uint32_t constant = 1;
#pragma unroll
        for (uint32_t round = 1; round <= AES_ROUNDS; round++) {
            const uint32_t last = AesTable::rotate(keys[round - 1][3], 24);
            uint32_t word = table.substitute(last, last, last, last) ^ constant;
#pragma unroll
            for (int i = 0; i < 4; i++) {
                word ^= keys[round - 1][i];
                keys[round][i] = word;
            }
            constant = times_x(constant);
        }
    }

    // One block of a seed's stream: AES(sigma) ^ sigma.
    __device__ __forceinline__ Block stream(Block seed, uint32_t counter) const {
        uint32_t sigma[4];
        split({seed.high, seed.high ^ seed.low ^ counter}, sigma);
        uint32_t state[4];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            state[i] = sigma[i] ^ keys[0][i];
        }
#pragma unroll
        for (uint32_t round = 1; round <= AES_ROUNDS; round++) {
            const uint32_t old[4] = {state[0], state[1], state[2], state[3]};
#pragma unroll
            for (int i = 0; i < 4; i++) {
                const uint32_t a = old[i], b = old[(i + 1) % 4];
                const uint32_t c = old[(i + 2) % 4], d = old[(i + 3) % 4];
                state[i] = round < AES_ROUNDS ? table.mix(a, b, c, d)
                                              : table.substitute(a, b, c, d) ^ sigma[i];
                state[i] ^= keys[round][i];
            }
        }
        return {uint64_t{state[1]} << 32 | state[0], uint64_t{state[3]} << 32 | state[2]};
    }

  private:
    const AesTable& table;
    uint32_t keys[AES_ROUNDS + 1][4];

    static __device__ __forceinline__ void split(Block block, uint32_t (&words)[4]) {
        words[0] = static_cast<uint32_t>(block.low);
        words[1] = static_cast<uint32_t>(block.low >> 32);
        words[2] = static_cast<uint32_t>(block.high);
        words[3] = static_cast<uint32_t>(block.high >> 32);
    }
};

} // namespace idpf
