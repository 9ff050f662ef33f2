// The host reads this file too, so each constant is a plain number.
#pragma once

#include <cstdint>

// Blocks whose threads work alone: on a point, a chunk of the hash, a block of challenges or a row.
constexpr uint32_t PLAIN_THREADS = 128;

// The most threads that join one ciphertext's chunks.
constexpr uint32_t TREE_THREADS = 256;

// A team of 2^7 threads takes one vote's term of S over a tile of that many elements times this
// many steps. A thread's set-up costs about ten products, and each step one.
constexpr uint32_t SELECTOR_THREAD_BITS = 7;
constexpr uint32_t SELECTOR_STEPS = 64;

// The most teams in a block, which share their reads of the challenges.
constexpr uint32_t SELECTOR_TEAMS = 4;

// The most warps that share out a set's rows when the key's scalars are folded.
constexpr uint32_t FOLD_WARPS = 16;
