// The host reads this file too, so each constant is a plain number.
#pragma once

#include <cstdint>

// The most threads that sort one group of windows.
constexpr uint32_t SORT_THREADS = 512;

// A thread that sorts a short job keeps the digits of this many cells in registers. A cell is one
// scalar's pair of neighbouring windows.
constexpr uint32_t SORT_CELLS = 16;

// The most windows that a block sorts together.
constexpr uint32_t MAX_GROUP_WINDOWS = 64;

// The most buckets that one thread fills. It keeps a point in shared memory for all but one of
// them, which comes to the 48 KiB that any block may have.
constexpr uint32_t MAX_STRIP_BUCKETS = 4;

// Strips are ranked by size up to this, a multiple of 32. Larger ones rank alike.
constexpr uint32_t SIZE_CLASSES = 512;

// Blocks that add up points. Four to an SM leave each thread 128 registers, and give each warp
// scheduler four warps to hide the loads behind.
constexpr uint32_t ADD_THREADS = 128;
constexpr uint32_t ADD_BLOCKS_PER_SM = 4;
