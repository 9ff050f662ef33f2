// Counting-sorts each job's digits into buckets.
#pragma once

#include "msm/strips.cuh"

namespace msm {

// A digit on its way to its bucket, in one register. Zero stands for no entry.
struct HeldDigit {
    static constexpr uint32_t RANK_BITS = 13;
    static_assert(SORT_THREADS * SORT_CELLS <= 1 << RANK_BITS);

    // From the top: the bucket within the group plus one, the sign, and the rank in the bucket.
    uint32_t packed;

    __device__ __forceinline__ static HeldDigit of(int32_t digit, uint32_t first_bucket) {
        const uint32_t bucket_and_sign = 2 * (first_bucket + abs(digit)) + (digit < 0);
        return {digit == 0 ? 0 : bucket_and_sign << RANK_BITS};
    }

    __device__ __forceinline__ uint32_t bucket() const {
        return (packed >> (RANK_BITS + 1)) - 1;
    }

    __device__ __forceinline__ void take_rank(uint32_t* counters) {
        if (packed != 0) {
            packed += atomicAdd(&counters[bucket()], 1);
        }
    }

    __device__ __forceinline__ void place(uint32_t term, const uint32_t* starts,
                                          uint16_t* entries) const {
        if (packed != 0) {
            const uint32_t rank = packed & ((1 << RANK_BITS) - 1);
            entries[starts[bucket()] + rank] = 2 * term + (packed >> RANK_BITS & 1);
        }
    }
};

// A thread's cells, a block apart in a table with a row for each pair of windows and a column for
// each term.
struct CellWalk {
    Cell at;
    const Cell step;
    const uint32_t terms;

    __device__ __forceinline__ explicit CellWalk(uint32_t terms)
        : at(threadIdx.x, terms), step(blockDim.x, terms), terms(terms) {}

    __device__ __forceinline__ void advance() {
        const bool wraps = at.column + step.column >= terms;
        at.row += step.row + wraps;
        at.column += step.column - (wraps ? terms : 0);
    }
};

// Reads each scalar's bits once, and gathers the entries in shared memory, after the counters, so
// that they reach global memory in whole lines. The group has at most SORT_CELLS cells a thread.
__device__ __forceinline__ void sort_short(const Problem& problem, const WindowGroup& group,
                                           uint32_t* counters) {
    // Past the group's end a window has no width, which completes an odd group's last pair.
    __shared__ uint32_t starts[MAX_GROUP_WINDOWS + 1];
#pragma unroll 1
    for (uint32_t w = threadIdx.x; w <= MAX_GROUP_WINDOWS; w += blockDim.x) {
        starts[w] = problem.window_start(group.first + min(w, group.count));
    }
    __syncthreads();

    const uint32_t* const scalars = problem.scalars.of(group.job);
    HeldDigit held[SORT_CELLS][2] = {};
    CellWalk reading(problem.terms);
#pragma unroll
    for (uint32_t k = 0; k < SORT_CELLS; k++, reading.advance()) {
        const uint32_t w = 2 * reading.at.row;
        if (w < group.count) {
            const ed25519::Window low = {starts[w], starts[w + 1] - starts[w]};
            const ed25519::Window high = {starts[w + 1], starts[w + 2] - starts[w + 1]};
            const ed25519::Window both = {low.start, low.width + high.width};
            const uint32_t bits = both.bits(problem.scalar(scalars, reading.at.column));
            const uint32_t first_bucket = w * problem.window_buckets();
            held[k][0] = HeldDigit::of(low.digit_of(bits), first_bucket);
            held[k][1] = HeldDigit::of(high.digit_of(bits >> low.width),
                                       first_bucket + problem.window_buckets());
        }
    }
#pragma unroll
    for (uint32_t k = 0; k < SORT_CELLS; k++) {
        held[k][0].take_rank(counters);
        held[k][1].take_rank(counters);
    }
    const uint32_t count = lay_out_strips(problem, group, counters);

    uint16_t* const staged =
        reinterpret_cast<uint16_t*>(counters + group.count * problem.window_buckets());
    CellWalk placing(problem.terms);
#pragma unroll
    for (uint32_t k = 0; k < SORT_CELLS; k++, placing.advance()) {
        held[k][0].place(placing.at.column, counters, staged);
        held[k][1].place(placing.at.column, counters, staged);
    }
    __syncthreads();

    uint16_t* const entries = problem.entries_of<uint16_t>(group.job) + group.first * problem.terms;
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < count; i += blockDim.x) {
        entries[i] = staged[i];
    }
}

// Reads the digits of one window twice, and writes each entry straight to global memory.
__device__ __forceinline__ void sort_long(const Problem& problem, const WindowGroup& group,
                                          uint32_t* counters) {
    const uint32_t* const scalars = problem.scalars.of(group.job);
    const ed25519::Window window = problem.window(group.first);
    const auto for_each_entry = [&](auto visit) {
#pragma unroll 2
        for (uint32_t i = threadIdx.x; i < problem.terms; i += blockDim.x) {
            const int32_t digit = window.digit(problem.scalar(scalars, i));
            if (digit != 0) {
                visit(atomicAdd(&counters[abs(digit) - 1], 1), 2 * i + (digit < 0));
            }
        }
    };

    __syncthreads();
    for_each_entry([](uint32_t, uint32_t) {});
    lay_out_strips(problem, group, counters);
    uint32_t* const entries = problem.entries_of<uint32_t>(group.job) + group.first * problem.terms;
    for_each_entry([&](uint32_t place, uint32_t entry) { entries[place] = entry; });
}

} // namespace msm

// A block of whole warps for each group of `group_windows` windows, which is one if the jobs are
// long. Dynamic shared memory holds a counter for each of the group's buckets and, if the jobs are
// short, its entries too.
extern "C" __global__ void __launch_bounds__(SORT_THREADS, 2)
    msm_sort(const msm::Problem problem, uint32_t group_windows) {
    using namespace msm;
    extern __shared__ uint32_t counters[];

    const Cell place(blockIdx.x, div_ceil(problem.windows, group_windows));
    const uint32_t first_window = place.column * group_windows;
    const WindowGroup group = {place.row, first_window,
                               min(group_windows, problem.windows - first_window)};

    // Either sort passes a barrier before it counts.
    clear(counters, group.count * problem.window_buckets());
    if (problem.is_short) {
        sort_short(problem, group, counters);
    } else {
        sort_long(problem, group, counters);
    }
}
