// Signed digits of a scalar, each found without the others (Booth's recoding).
#pragma once

#include <cstddef>
#include <cstdint>

namespace ed25519 {

// The words of one scalar, lowest first and `stride` apart. Words past the last are zero.
struct ScalarWords {
    const uint32_t* first;
    uint32_t stride;
    uint32_t count;

    __device__ __forceinline__ uint32_t operator[](uint32_t index) const {
        return index < count ? first[size_t{index} * stride] : 0;
    }
};

// A run of at most 30 bits. Windows that tile a scalar's bits and at least one more give digits
// whose sum, each times 2^start, is the scalar.
struct Window {
    uint32_t start;
    uint32_t width;

    // The bit below the window, and then the window's own.
    __device__ __forceinline__ uint32_t bits(const ScalarWords& scalar) const {
        // Counting from the word below the first puts a zero under bit 0.
        const uint32_t position = start + 31;
        const uint32_t word = position / 32;
        const uint32_t shift = position % 32;
        const uint32_t low = scalar[word - 1];
        const uint32_t high = shift + width >= 32 ? scalar[word] : 0;
        return __funnelshift_r(low, high, shift);
    }

    // From -2^(width - 1) to 2^(width - 1): the window read as a signed number, plus the bit below.
    // Bits above the window are ignored, and a window of no width gives zero.
    __device__ __forceinline__ int32_t digit_of(uint32_t bits) const {
        bits &= (2u << width) - 1;
        return static_cast<int32_t>((bits + 1) >> 1) - static_cast<int32_t>(bits & (1u << width));
    }

    __device__ __forceinline__ int32_t digit(const ScalarWords& scalar) const {
        return digit_of(bits(scalar));
    }
};

} // namespace ed25519
