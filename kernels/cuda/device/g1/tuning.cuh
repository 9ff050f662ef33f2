// src/g1/plan.rs reads these too.
#pragma once

#include <cstdint>

namespace g1 {

constexpr uint32_t DECODE_THREADS = 128;

// A sum is cut into slices, each an MSM of its own, so that a few sums fill a card. Eight bits suit
// a full slice, and leave no short window at the top of either 127 or 254 bits.
constexpr uint32_t SLICE_TERMS = 2048;
constexpr uint32_t WINDOW_BITS = 8;

constexpr uint32_t DIGIT_THREADS = 128;

// sppark's sort needs this many.
constexpr uint32_t SORT_THREADS = 1024;

// With sppark's 384, a thread has 168 registers and spills.
constexpr uint32_t FILL_THREADS = 256;

// The threads that share one window's buckets.
constexpr uint32_t WEIGH_THREADS = 32;

constexpr uint32_t JOIN_THREADS = 32;

// Each worker needs a work counter of its own, and sppark keeps them in a global array.
constexpr uint32_t MOST_WORKERS = 1024;

} // namespace g1
