// Fills the buckets, and weighs them into each job's result.
#pragma once

#include "ed25519/quad.cuh"
#include "msm/problem.cuh"
#include "msm/tuning.cuh"

namespace msm {

// The sum of the `count` addends that term(key(0)), term(key(1)) and so on give, at least one. It
// calls passed(n, sum) with the sum of the first n, for each n. Each key is read an addition ahead,
// so that an addend's loads wait for nothing.
template <typename Key, typename Term, typename Passed>
__device__ __forceinline__ ed25519::Point sum_terms(uint32_t count, Key key, Term term,
                                                    Passed passed) {
    uint32_t next_key = key(min(1, count - 1));
    ed25519::Point sum = ed25519::to_point(term(key(0)));
    passed(1, sum);
#pragma unroll 1
    for (uint32_t i = 1; i < count; i++) {
        const ed25519::SignedAddend addend = term(next_key);
        next_key = key(min(i + 1, count - 1));
        sum = sum + addend;
        passed(i + 1, sum);
    }
    return sum;
}

// A thread's points in dynamic shared memory. Like coordinates of a block's threads are neighbours,
// to spread them over the banks.
struct Snapshots {
    ed25519::Fe* mine;

    __device__ __forceinline__ ed25519::Fe& coordinate(uint32_t k, uint32_t which) const {
        return mine[(4 * k + which) * ADD_THREADS];
    }

    __device__ __forceinline__ void store(uint32_t k, const ed25519::Point& point) const {
        coordinate(k, 0) = point.x;
        coordinate(k, 1) = point.y;
        coordinate(k, 2) = point.z;
        coordinate(k, 3) = point.t;
    }

    __device__ __forceinline__ ed25519::Point load(uint32_t k) const {
        return {coordinate(k, 0), coordinate(k, 1), coordinate(k, 2), coordinate(k, 3)};
    }
};

} // namespace msm

// A thread for each strip, in order of size. Nearly all of an MSM's time is spent here.
//
// One running sum takes every entry, from the top bucket down, so no bucket is ever stored. Its
// values at the ends of the buckets add up to the strip's weighted sum. Those additions wait until
// the loop is over, where the warp does them together.
extern "C" __global__ void __launch_bounds__(ADD_THREADS, ADD_BLOCKS_PER_SM)
    msm_fill_buckets(const msm::Problem problem) {
    using namespace ed25519;
    extern __shared__ Fe snapshot_coordinates[];
    const uint32_t job = thread_index() / problem.job_strips();
    if (job >= problem.jobs) {
        return;
    }
    const msm::Strip strip = problem.strips[thread_index()];
    msm::Node& node = problem.nodes[size_t{job} * problem.job_strips() + strip.index];
    if (strip.size == 0) {
        node = {Point::identity(), Point::identity()};
        return;
    }

    const Addend* const points = problem.points.of(job);
    const uint16_t* const short_entries = problem.entries_of<uint16_t>(job) + strip.first;
    const uint32_t* const long_entries = problem.entries_of<uint32_t>(job) + strip.first;
    const msm::Snapshots snapshots = {snapshot_coordinates + threadIdx.x};
    const auto entry = [&](uint32_t i) -> uint32_t {
        return problem.is_short ? short_entries[i] : long_entries[i];
    };
    const auto addend = [&](uint32_t entry) { return SignedAddend(points + entry / 2, entry % 2); };
    uint32_t taken = 0;
    const auto take_snapshots = [&](uint32_t added, const Point& sum) {
        uint32_t due = 0;
#pragma unroll
        for (const uint32_t mark : strip.marks) {
            due += mark == added;
        }
#pragma unroll 1
        for (; due > 0; due--) {
            snapshots.store(taken++, sum);
        }
    };

    Point sum = msm::sum_terms(strip.size, entry, addend, take_snapshots);
    node.sum = sum;
#pragma unroll 1
    for (uint32_t k = 0; k < taken; k++) {
        sum = sum + snapshots.load(k);
    }
    node.weighted = sum;
}

// One level of the tree over each window's strips, with a quad for each of its `count` nodes. A
// node has `children` children, from 2, which lie `spacing` apart and span 2^span_bits buckets
// each. It takes the place of the first.
extern "C" __global__ void __launch_bounds__(QUAD_BLOCK_THREADS)
    msm_weigh_buckets(msm::Node* nodes, uint32_t count, uint32_t children, uint32_t spacing,
                      uint32_t span_bits) {
    using namespace ed25519;
    if (quad::index() >= count) {
        return;
    }
    msm::Node* const node = nodes + size_t{quad::index()} * children * spacing;
    const auto child_sum = [&](uint32_t k) { return QuadPoint::load(&node[k * spacing].sum); };

    // `weighted` becomes the sum of k times the sum of child k.
    QuadPoint sum = child_sum(children - 1);
    QuadPoint weighted = sum;
#pragma unroll 1
    for (uint32_t k = children - 2; k > 0; k--) {
        sum = sum + child_sum(k);
        weighted = weighted + sum;
    }
    sum = sum + child_sum(0);

    weighted = doubled(weighted, span_bits);
#pragma unroll 1
    for (uint32_t k = 0; k < children; k++) {
        weighted = weighted + QuadPoint::load(&node[k * spacing].weighted);
    }
    sum.store(&node->sum);
    weighted.store(&node->weighted);
}

// A quad for each job joins its windows by Horner's rule.
extern "C" __global__ void __launch_bounds__(QUAD_BLOCK_THREADS)
    msm_join_windows(const msm::Problem problem, ed25519::Point* results) {
    using namespace ed25519;
    const uint32_t job = quad::index();
    if (job >= problem.jobs) {
        return;
    }
    const msm::Node* const nodes = problem.nodes + size_t{job} * problem.job_strips();
    const auto window_sum = [&](uint32_t window) {
        return QuadPoint::load(&nodes[window * problem.window_strips].weighted);
    };

    QuadPoint result = window_sum(problem.windows - 1);
#pragma unroll 1
    for (uint32_t window = problem.windows - 1; window-- > 0;) {
        const QuadPoint term = window_sum(window);
        result = doubled(result, problem.window(window).width) + term;
    }
    result.store(results + job);
}
