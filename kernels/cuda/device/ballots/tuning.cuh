// The host reads this file too, so each constant is a plain number.
#pragma once

#include <cstdint>

// Blocks whose threads work alone: on a point, a chunk of the hash, a block of challenges or a row.
constexpr uint32_t PLAIN_THREADS = 128;

// The most threads that join one ciphertext's chunks.
constexpr uint32_t TREE_THREADS = 256;

// A warp takes one vote's term of S over a tile of this many elements. Its set-up costs as much as
// about 2,000 of them.
constexpr uint32_t SELECTOR_TILE = 16384;

// The most warps in a block, which share their reads of the challenges.
constexpr uint32_t SELECTOR_WARPS = 10;

// The most warps that share out a set's rows when the key's scalars are folded.
constexpr uint32_t FOLD_WARPS = 16;
