// The key equations: key_c * C + key_first * X_0 + key_g * g - key_p * P, summed over sets of rows.
#pragma once

#include "ballots/batch.cuh"
#include "ballots/tuning.cuh"
#include "ed25519/quad.cuh"

namespace ballots {

// The terms of a row's defect. The first three are kept for each row; the last is found by set.
enum Term : uint32_t { TERM_C, TERM_FIRST, TERM_G, TERM_P };
constexpr uint32_t ROW_TERMS = 3;

// A row's scalar for each term, that of P already negated.
struct KeyScalars {
    ed25519::Scalar of[4];
};

__device__ __forceinline__ ed25519::QuadPoint times(const ed25519::QuadPoint& point,
                                                    const ed25519::Scalar& scalar) {
    return ed25519::scaled(point, {&scalar[0], 1, ed25519::SCALAR_WORDS}, ed25519::SCALAR_BITS);
}

} // namespace ballots

// A quad for each of the three terms of each listed row. The row listed k-th has C at sums[k].
extern "C" __global__ void __launch_bounds__(QUAD_BLOCK_THREADS)
    scale_row_terms(const ballots::Batch batch, const uint32_t* rows, uint32_t count,
                    const ballots::KeyScalars* scalars, const ed25519::Point* sums,
                    ed25519::Point* row_terms) {
    using namespace ballots;
    using namespace ed25519;
    const auto [k, term] = Cell(quad::index(), ROW_TERMS);
    if (k >= count) {
        return;
    }
    const uint32_t row = rows[k];
    const SignedAddend addend(batch.addend(row, term == TERM_G ? SLOT_G : SLOT_PROOF), false);
    const QuadPoint point = {select(term == TERM_C, QuadPoint::load(sums + k).coordinate,
                                    QuadPoint::split(to_point(addend)).coordinate)};
    times(point, scalars[row].of[term]).store(row_terms + size_t{row} * ROW_TERMS + term);
}

// A quad for each listed row turns its P, at sums[k], into -key_p * P.
extern "C" __global__ void __launch_bounds__(QUAD_BLOCK_THREADS)
    scale_key_sums(const uint32_t* rows, uint32_t count, const ballots::KeyScalars* scalars,
                   ed25519::Point* sums) {
    using namespace ed25519;
    const uint32_t k = quad::index();
    if (k < count) {
        const Scalar& scalar = scalars[rows[k]].of[ballots::TERM_P];
        ballots::times(QuadPoint::load(sums + k), scalar).store(sums + k);
    }
}

// The scalar of each p_i in a set's defect: the sum of -key_p * a_i over its rows. A block takes 32
// elements of one set, and its warps share out the rows.
extern "C" __global__ void __launch_bounds__(FOLD_WARPS* WARP_THREADS)
    fold_key_scalars(const ballots::Batch batch, const ballots::RowLists sets,
                     const ballots::KeyScalars* scalars, uint32_t* folded) {
    using namespace ballots;
    using namespace ed25519;
    __shared__ Scalar shares[FOLD_WARPS * WARP_THREADS];
    __shared__ uint32_t fetched_rows[FOLD_WARPS * WARP_THREADS];

    const auto [set, tile] = Cell(blockIdx.x, div_ceil(batch.elements, WARP_THREADS));
    const auto [warp, lane] = Cell(threadIdx.x, WARP_THREADS);
    const uint32_t warps = blockDim.x / WARP_THREADS;
    const uint32_t i = tile * WARP_THREADS + lane;
    const uint32_t* const rows = sets.list(set);
    const uint32_t size = sets.size(set);

    // The block fetches the rows' weights together, into the room that its sums take later.
    Scalar sum = zero_scalar();
#pragma unroll 1
    for (uint32_t done = 0; done < size; done += blockDim.x) {
        const uint32_t count = min(blockDim.x, size - done);
        if (threadIdx.x < count) {
            const uint32_t row = rows[done + threadIdx.x];
            fetched_rows[threadIdx.x] = row;
            shares[threadIdx.x] = scalars[row].of[TERM_P];
        }
        __syncthreads();
#pragma unroll 1
        for (uint32_t k = warp; k < count && i < batch.elements; k += warps) {
            const Scalar weight = shares[k];
            sum += challenge(batch, fetched_rows[k], i) * weight;
        }
        __syncthreads();
    }
    shares[threadIdx.x] = sum;
    __syncthreads();

    if (warp == 0 && i < batch.elements) {
#pragma unroll 1
        for (uint32_t other = 1; other < warps; other++) {
            sum += shares[other * WARP_THREADS + lane];
        }
        // Both factors were plain, so each product came out divided by R.
        uint32_t* const planes = folded + size_t{set} * SCALAR_WORDS * batch.elements;
        store_scalar(planes, batch.elements, i, to_montgomery(sum));
    }
}

// A warp for each set adds its rows' terms to its term of P, at sums[set], and clears the cofactor.
extern "C" __global__ void __launch_bounds__(WARP_THREADS)
    total_defects(const ballots::RowLists sets, const ed25519::Point* row_terms,
                  ed25519::Point* sums) {
    using namespace ballots;
    using namespace ed25519;
    constexpr uint32_t QUADS = WARP_THREADS / QUAD_THREADS;
    const uint32_t set = blockIdx.x;
    const uint32_t my_quad = threadIdx.x / QUAD_THREADS;
    const uint32_t terms = sets.size(set) * ROW_TERMS;

    // Quads with nothing to add take the identity, so that the warp stays together.
    QuadPoint total = my_quad == 0 ? QuadPoint::load(sums + set) : QuadPoint::identity();
#pragma unroll 1
    for (uint32_t done = 0; done < terms; done += QUADS) {
        QuadPoint next = QuadPoint::identity();
        if (done + my_quad < terms) {
            const auto [k, term] = Cell(done + my_quad, ROW_TERMS);
            next = QuadPoint::load(row_terms + size_t{sets.list(set)[k]} * ROW_TERMS + term);
        }
        total = total + next;
    }
    total = doubled(warp_sum(total), 3);
    if (my_quad == 0) {
        total.store(sums + set);
    }
}
