// Turns the sizes of some windows' buckets into strips, ranked by size.
#pragma once

#include "msm/problem.cuh"
#include "msm/tuning.cuh"

namespace msm {

// The windows of one job that a block sorts together. Short windows come several to a group, so
// that there are enough strips to fill warps with like sizes.
struct WindowGroup {
    uint32_t job;
    uint32_t first;
    uint32_t count;
};

__device__ __forceinline__ void clear(uint32_t* counters, uint32_t count) {
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < count; i += blockDim.x) {
        counters[i] = 0;
    }
}

// Class 0 has the largest strips, so that the longest work starts first.
__device__ __forceinline__ uint32_t size_class(uint32_t size) {
    return SIZE_CLASSES - 1 - min(size, SIZE_CLASSES - 1);
}

// Replaces each count by the sum of those before it. The block's first warp calls this.
__device__ __forceinline__ void exclusive_sums(uint32_t (&counts)[SIZE_CLASSES]) {
    constexpr uint32_t SHARE = SIZE_CLASSES / WARP_THREADS;
    uint32_t* const mine = counts + threadIdx.x * SHARE;
    uint32_t total = 0;
    for (uint32_t i = 0; i < SHARE; i++) {
        total += mine[i];
    }

    uint32_t through_mine = total;
    for (uint32_t distance = 1; distance < WARP_THREADS; distance *= 2) {
        const uint32_t earlier = __shfl_up_sync(WHOLE_WARP, through_mine, distance);
        through_mine += threadIdx.x >= distance ? earlier : 0;
    }

    uint32_t before = through_mine - total;
    for (uint32_t i = 0; i < SHARE; i++) {
        const uint32_t count = mine[i];
        mine[i] = before;
        before += count;
    }
}

__device__ __forceinline__ uint32_t strip_size(const Problem& problem, const uint32_t* counters) {
    uint32_t size = 0;
#pragma unroll 1
    for (uint32_t bucket = 0; bucket < problem.strip_buckets; bucket++) {
        size += counters[bucket];
    }
    return size;
}

// Writes the group's strips in falling order of size, and turns each bucket's counter into the
// place of its first entry among the group's. Returns how many entries there are. The whole block
// calls this; it waits for the counting first, and for its own writes last.
__device__ __forceinline__ uint32_t lay_out_strips(const Problem& problem, const WindowGroup& group,
                                                   uint32_t* counters) {
    __shared__ uint32_t class_ranks[SIZE_CLASSES];
    __shared__ uint32_t entries_placed;
    const uint32_t strips = group.count * problem.window_strips;
    const uint32_t first_strip = group.first * problem.window_strips;

    clear(class_ranks, SIZE_CLASSES);
    clear(&entries_placed, 1);
    __syncthreads();

#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < strips; i += blockDim.x) {
        const uint32_t size = strip_size(problem, counters + i * problem.strip_buckets);
        atomicAdd(&class_ranks[size_class(size)], 1);
    }
    __syncthreads();
    if (threadIdx.x < WARP_THREADS) {
        exclusive_sums(class_ranks);
    }
    __syncthreads();

    Strip* const ranked = problem.strips + size_t{group.job} * problem.job_strips() + first_strip;
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < strips; i += blockDim.x) {
        uint32_t* const mine = counters + i * problem.strip_buckets;
        const uint32_t size = strip_size(problem, mine);
        const uint32_t first = atomicAdd(&entries_placed, size);
        Strip strip = {first_strip + i, group.first * problem.terms + first, size, {}};

        uint32_t above = 0;
#pragma unroll
        for (uint32_t k = 0; k < MAX_STRIP_BUCKETS - 1; k++) {
            if (k + 1 < problem.strip_buckets) {
                uint32_t& counter = mine[problem.strip_buckets - 1 - k];
                strip.marks[k] = above + counter;
                counter = first + above;
                above = strip.marks[k];
            }
        }
        mine[0] = first + above;
        ranked[atomicAdd(&class_ranks[size_class(size)], 1)] = strip;
    }
    __syncthreads();
    return entries_placed;
}

} // namespace msm
