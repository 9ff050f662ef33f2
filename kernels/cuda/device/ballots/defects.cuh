// The key equations, summed over sets of rows. The terms of a row's own points are kept for each
// row. Those of the campaign's points are found for a whole set, from the sums of their scalars.
#pragma once

#include "ballots/batch.cuh"
#include "ballots/claims.cuh"
#include "ballots/tuning.cuh"
#include "ed25519/quad.cuh"

namespace ballots {

__device__ __forceinline__ ed25519::QuadPoint times(const ed25519::QuadPoint& point,
                                                    const ed25519::Scalar& scalar) {
    return ed25519::scaled(point, {&scalar[0], 1, ed25519::SCALAR_WORDS}, ed25519::SCALAR_BITS);
}

} // namespace ballots

// A quad for each of the own terms of each listed row. The row listed k-th has C at sums[k].
extern "C" __global__ void __launch_bounds__(QUAD_BLOCK_THREADS)
    scale_row_terms(const ballots::Batch batch, const ballots::Claims claims, const uint32_t* rows,
                    uint32_t count, const ed25519::Point* sums, ed25519::Point* row_terms) {
    using namespace ballots;
    using namespace ed25519;
    const auto [k, term] = Cell(quad::index(), claims.row_terms);
    if (k >= count) {
        return;
    }
    const uint32_t row = rows[k];
    // C's quad reads the slot before the proof, and drops it.
    const SignedAddend addend(batch.addend(row, SLOT_PROOF + term - 1), false);
    const QuadPoint point = {select(term == 0, QuadPoint::load(sums + k).coordinate,
                                    QuadPoint::split(to_point(addend)).coordinate)};
    const QuadPoint scaled = times(point, claims.of(row)[CLAIM_ROW_TERMS + term]);
    scaled.store(row_terms + size_t{row} * claims.row_terms + term);
}

// A thread for each of g, h and the H of each listed row writes its scalar in the row's defect.
extern "C" __global__ void __launch_bounds__(PLAIN_THREADS)
    weigh_bases(const ballots::Claims claims, const uint32_t* rows, uint32_t count,
                ed25519::Scalar* base_scalars) {
    using namespace ballots;
    using namespace ed25519;
    constexpr uint32_t FIRST_H = 2;
    const auto [k, base] = Cell(thread_index(), claims.key_bases);
    if (k >= count) {
        return;
    }
    const uint32_t row = rows[k];
    const Scalar* const claim = claims.of(row);
    Scalar& scalar = base_scalars[size_t{row} * claims.key_bases + base];
    if (base < FIRST_H) {
        scalar = claim[CLAIM_KEY_BASES + base];
        return;
    }
    const Scalar bit = to_montgomery(claims.bits(row)[base - FIRST_H]);
    const Scalar of_square = montgomery_product(bit, claim[CLAIM_KEY_BITS + 1]);
    scalar = montgomery_product(bit, of_square + claim[CLAIM_KEY_BITS]);
}

// A thread for each of the `bases` of each of `count` sets adds up its rows' scalars.
extern "C" __global__ void __launch_bounds__(PLAIN_THREADS)
    fold_base_scalars(const ballots::RowLists sets, uint32_t count, uint32_t bases,
                      const ed25519::Scalar* base_scalars, uint32_t* folded) {
    using namespace ed25519;
    const auto [set, base] = Cell(thread_index(), bases);
    if (set >= count) {
        return;
    }
    const uint32_t* const rows = sets.list(set);
    const uint32_t size = sets.size(set);
    Scalar sum = zero_scalar();
#pragma unroll 4
    for (uint32_t k = 0; k < size; k++) {
        const Scalar scalar = base_scalars[size_t{rows[k]} * bases + base];
        sum += scalar;
    }
    ballots::store_scalar(folded + size_t{set} * SCALAR_WORDS * bases, bases, base, sum);
}

// A quad for each listed row turns its P, at sums[k], into -key_p * P.
extern "C" __global__ void __launch_bounds__(QUAD_BLOCK_THREADS)
    scale_key_sums(const ballots::Claims claims, const uint32_t* rows, uint32_t count,
                   ed25519::Point* sums) {
    using namespace ed25519;
    const uint32_t k = quad::index();
    if (k < count) {
        const Scalar& scalar = claims.of(rows[k])[ballots::CLAIM_MINUS_KEY_P];
        ballots::times(QuadPoint::load(sums + k), scalar).store(sums + k);
    }
}

// The scalar of each p_i in a set's defect: the sum of -key_p * a_i over its rows. A block takes 32
// elements of one set, and its warps share out the rows.
extern "C" __global__ void __launch_bounds__(FOLD_WARPS* WARP_THREADS)
    fold_key_scalars(const ballots::Batch batch, const ballots::RowLists sets,
                     const ballots::Claims claims, uint32_t* folded) {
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
            shares[threadIdx.x] = claims.of(row)[CLAIM_MINUS_KEY_P];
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

// A warp for each set adds its rows' terms and those of its bases to its term of P, at sums[set],
// and clears the cofactor.
extern "C" __global__ void __launch_bounds__(WARP_THREADS)
    total_defects(const ballots::RowLists sets, uint32_t terms_of_row,
                  const ed25519::Point* row_terms, const ed25519::Point* base_sums,
                  ed25519::Point* sums) {
    using namespace ballots;
    using namespace ed25519;
    constexpr uint32_t QUADS = WARP_THREADS / QUAD_THREADS;
    const uint32_t set = blockIdx.x;
    const uint32_t my_quad = threadIdx.x / QUAD_THREADS;
    const uint32_t terms = sets.size(set) * terms_of_row;

    // Quads with nothing to add take the identity, so that the warp stays together.
    const Point* const of_set = (my_quad == 0 ? sums : base_sums) + set;
    QuadPoint total = my_quad < 2 ? QuadPoint::load(of_set) : QuadPoint::identity();
#pragma unroll 1
    for (uint32_t done = 0; done < terms; done += QUADS) {
        QuadPoint next = QuadPoint::identity();
        if (done + my_quad < terms) {
            const auto [k, term] = Cell(done + my_quad, terms_of_row);
            next = QuadPoint::load(row_terms + size_t{sets.list(set)[k]} * terms_of_row + term);
        }
        total = total + next;
    }
    total = doubled(warp_sum(total), 3);
    if (my_quad == 0) {
        total.store(sums + set);
    }
}
