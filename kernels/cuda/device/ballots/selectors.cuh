// The scalar S of each own equation, as a product of matrices.
//
// An element's index has five bits of its lane, five of its step, and then those of its chunk. The
// product of a vote's factors splits likewise. A chunk's challenges are thus a matrix of lanes by
// steps, which the block reads once and each warp multiplies by its vote's column of step factors.
#pragma once

#include "ballots/batch.cuh"
#include "ballots/claims.cuh"
#include "ballots/tuning.cuh"
#include "ed25519/wide_sum.cuh"

namespace ballots {

constexpr uint32_t STEP_BIT = 5;
constexpr uint32_t CHUNK_BIT = 2 * STEP_BIT;
constexpr uint32_t CHUNK_ELEMENTS = 1 << CHUNK_BIT;

static_assert(WARP_THREADS == 1 << STEP_BIT);
// Each lane finds the factors of one chunk.
static_assert(SELECTOR_TILE % CHUNK_ELEMENTS == 0 &&
              SELECTOR_TILE / CHUNK_ELEMENTS <= WARP_THREADS);

// One vote's factors. They stay plain integers, so each divides a product by R.
struct Factors {
    const ed25519::Scalar* x;
    const ed25519::Scalar* bits;
    uint32_t count;

    // `product` times the factors that bits `from` up to `to` of the index select.
    __device__ __forceinline__ ed25519::Scalar times(ed25519::Scalar product, uint32_t index,
                                                     uint32_t from, uint32_t to) const {
#pragma unroll 1
        for (uint32_t bit = from; bit < min(to, count); bit++) {
            const ed25519::Scalar if_set = bits[bit];
            const ed25519::Scalar if_clear = *x - if_set;
            const auto factor = ed25519::Scalar::csel(if_set, if_clear, index >> bit & 1);
            product = ed25519::montgomery_product(product, factor);
        }
        return product;
    }
};

using Chunk = uint32_t[ed25519::SHORT_WORDS][CHUNK_ELEMENTS];

// The block fetches four words of each challenge of whole steps. What does not exist is zero.
__device__ __forceinline__ void fetch_chunk(const Batch& batch, uint32_t row, uint32_t first_word,
                                            uint32_t first, uint32_t steps, Chunk& chunk) {
    const uint32_t* const planes = batch.challenges_of(row);
#pragma unroll 1
    for (uint32_t place = threadIdx.x; place < steps * WARP_THREADS; place += blockDim.x) {
#pragma unroll
        for (uint32_t offset = 0; offset < ed25519::SHORT_WORDS; offset++) {
            const uint32_t word = first_word + offset;
            const bool exists = word < batch.challenge_words && first + place < batch.elements;
            chunk[offset][place] = exists ? planes[word * batch.elements + first + place] : 0;
        }
    }
}

// Leaves the sum of a warp's scalars in the first.
__device__ __forceinline__ void sum_in_warp(ed25519::Scalar* scalars, uint32_t lane) {
#pragma unroll 1
    for (uint32_t half = WARP_THREADS / 2; half > 0; half /= 2) {
        __syncwarp();
        if (lane < half) {
            scalars[lane] += scalars[lane + half];
        }
    }
}

} // namespace ballots

// A claim's challenges are cut into `tiles` of elements, and into `halves` of 128 bits. A block
// takes one such piece for some votes, with a warp for each. A warp's part is its share of S,
// divided by R for each index bit.
extern "C" __global__ void __launch_bounds__(SELECTOR_WARPS* WARP_THREADS)
    selector_products(const ballots::Batch batch, const ballots::Claims claims,
                      const uint32_t* claim_rows, uint32_t tiles, uint32_t halves,
                      ed25519::Scalar* parts) {
    using namespace ballots;
    using namespace ed25519;
    __shared__ Chunk chunk;
    __shared__ Scalar warp_chunk_factors[SELECTOR_WARPS][SELECTOR_TILE / CHUNK_ELEMENTS];
    // A chunk's step factors, and at last the lanes' sums.
    __shared__ Scalar warp_rooms[SELECTOR_WARPS][WARP_THREADS];

    const uint32_t warps = blockDim.x / WARP_THREADS;
    const auto [warp, lane] = Cell(threadIdx.x, WARP_THREADS);
    const auto [piece, vote_group] = Cell(blockIdx.x, div_ceil(claims.votes, warps));
    const auto [claim_tile, half] = Cell(piece, halves);
    const auto [claim, tile] = Cell(claim_tile, tiles);
    // A spare warp repeats the last vote, and writes nothing.
    const uint32_t vote = min(vote_group * warps + warp, claims.votes - 1);
    const uint32_t row = claim_rows[claim];
    const uint32_t start = tile * SELECTOR_TILE;
    const uint32_t end = min(start + SELECTOR_TILE, batch.elements);
    const Factors factors = {claims.of(row) + CLAIM_X, claims.bits(row) + vote * claims.vote_bits,
                             claims.index_bits};
    Scalar* const chunk_factors = warp_chunk_factors[warp];
    Scalar* const room = warp_rooms[warp];

    if (start + lane * CHUNK_ELEMENTS < end) {
        chunk_factors[lane] =
            factors.times(claims.vote_weights(row)[vote], start + lane * CHUNK_ELEMENTS, CHUNK_BIT,
                          factors.count);
    }
    const Scalar of_my_step = factors.times(Scalar::one(), lane << STEP_BIT, STEP_BIT, CHUNK_BIT);

    WideSum sum;
#pragma unroll 1
    for (uint32_t first = start; first < end; first += CHUNK_ELEMENTS) {
        const uint32_t steps = div_ceil(min(end - first, CHUNK_ELEMENTS), WARP_THREADS);
        __syncthreads();
        fetch_chunk(batch, row, half * SHORT_WORDS, first, steps, chunk);
        room[lane] = montgomery_product(of_my_step, chunk_factors[(first - start) >> CHUNK_BIT]);
        __syncthreads();
#pragma unroll 2
        for (uint32_t step = 0; step < steps; step++) {
            const uint32_t place = step * WARP_THREADS + lane;
            const Scalar step_factor = room[step];
            sum.add_product({chunk[0][place], chunk[1][place], chunk[2][place], chunk[3][place]},
                            step_factor);
        }
    }

    const Scalar of_my_lane = factors.times(sum.reduced(), lane, 0, STEP_BIT);
    __syncwarp();
    room[lane] = of_my_lane;
    sum_in_warp(room, lane);
    if (lane == 0 && vote == vote_group * warps + warp) {
        parts[size_t{piece} * claims.votes + vote] =
            half == 0 ? room[0] : shifted_by_short(room[0]);
    }
}

// A thread for each claim adds the parts of S to g's scalar, among the `terms` of its own equation.
extern "C" __global__ void __launch_bounds__(PLAIN_THREADS)
    add_selector_products(const ed25519::Scalar* parts, uint32_t claims, uint32_t claim_parts,
                          uint32_t index_bits, uint32_t* own_scalars, uint32_t terms) {
    using namespace ballots;
    using namespace ed25519;
    const size_t claim = thread_index();
    if (claim >= claims) {
        return;
    }
    Scalar sum = zero_scalar();
#pragma unroll 1
    for (uint32_t part = 0; part < claim_parts; part++) {
        sum += parts[claim * claim_parts + part];
    }
#pragma unroll 1
    for (uint32_t bit = 0; bit < index_bits; bit++) {
        sum = to_montgomery(sum);
    }
    uint32_t* const planes = own_scalars + claim * SCALAR_WORDS * terms;
    store_scalar(planes, terms, SLOT_G, sum + load_scalar(planes, terms, SLOT_G, SCALAR_WORDS));
}
