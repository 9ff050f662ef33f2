// The host reads this file too, so each constant is a plain number.
#pragma once

#include <cstdint>

// A thread keeps its report's two expanded AES keys in 88 registers.
constexpr uint32_t IDPF_THREADS = 128;
constexpr uint32_t IDPF_BLOCKS_PER_SM = 3;

// The children of one thread. Expanding its keys then takes under 1% of its table look-ups. It is
// even, so that siblings stay together.
constexpr uint32_t SLICE_CHILDREN = 32;
