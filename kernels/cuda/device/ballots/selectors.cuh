// The scalar S of each own equation: the challenges' inner product with each vote's selector.
#pragma once

#include "ballots/batch.cuh"
#include "ballots/tuning.cuh"

namespace ballots {

constexpr uint32_t SELECTOR_THREADS = 1 << SELECTOR_THREAD_BITS;

// An index has at most 21 bits, since there are at most 2^20 elements.
constexpr uint32_t MAX_INDEX_BITS = 21;

static_assert(SELECTOR_STEPS <= SELECTOR_THREADS && 2 * MAX_INDEX_BITS < SELECTOR_THREADS);

// `product` times the factors that bits `from` up to `to` of the index select.
__device__ __forceinline__ ed25519::Scalar times_factors(ed25519::Scalar product,
                                                         const ed25519::Scalar* factors,
                                                         uint32_t index, uint32_t from,
                                                         uint32_t to) {
#pragma unroll 1
    for (uint32_t bit = from; bit < to; bit++) {
        product = ed25519::montgomery_product(product, factors[2 * bit + (index >> bit & 1)]);
    }
    return product;
}

} // namespace ballots

// A block for each tile of some votes of one claim, with a team of SELECTOR_THREADS for each vote.
// The number of teams divides `votes`. A selector is its weight and then its 2 * index_bits
// factors, as plain integers, and so is a team's part of S.
//
// An element's low index bits are its thread, and its high bits its step. The product of the high
// factors is shared by a step, and that of the low factors is applied once to a thread's sum, which
// leaves one product for each element.
extern "C" __global__ void __launch_bounds__(SELECTOR_TEAMS* ballots::SELECTOR_THREADS)
    selector_products(const ballots::Batch batch, const uint32_t* claim_rows,
                      const ed25519::Scalar* selectors, uint32_t votes, uint32_t index_bits,
                      uint32_t tiles, ed25519::Scalar* parts) {
    using namespace ballots;
    using namespace ed25519;
    __shared__ Scalar team_selectors[SELECTOR_TEAMS][1 + 2 * MAX_INDEX_BITS];
    __shared__ Scalar team_step_factors[SELECTOR_TEAMS][SELECTOR_STEPS];
    // First the challenges of a step for each team, and then the teams' sums.
    __shared__ Scalar room[SELECTOR_TEAMS][SELECTOR_THREADS];

    const uint32_t teams = blockDim.x / SELECTOR_THREADS;
    const auto [team, member] = Cell(threadIdx.x, SELECTOR_THREADS);
    const auto [vote_group, tile] = Cell(blockIdx.x, tiles);
    const uint32_t vote = vote_group * teams + team;
    const uint32_t row = claim_rows[vote / votes];
    const uint32_t first = tile * SELECTOR_STEPS * SELECTOR_THREADS;
    const uint32_t end = min(first + SELECTOR_STEPS * SELECTOR_THREADS, batch.elements);
    const uint32_t low_bits = min(index_bits, SELECTOR_THREAD_BITS);
    const auto step_start = [&](uint32_t step) { return first + step * SELECTOR_THREADS; };
    Scalar* const selector = team_selectors[team];
    Scalar* const step_factors = team_step_factors[team];
    const Scalar* const factors = selector + 1;

    const uint32_t selector_size = 1 + 2 * index_bits;
    if (member < selector_size) {
        selector[member] = to_montgomery(selectors[size_t{vote} * selector_size + member]);
    }
    __syncthreads();
    if (step_start(member) < end) {
        step_factors[member] =
            times_factors(selector[0], factors, step_start(member), low_bits, index_bits);
    }

    // The teams take turns to fetch, so a challenge is read once for all of them.
    Scalar sum = zero_scalar();
#pragma unroll 1
    for (uint32_t done = 0; step_start(done) < end; done += teams) {
        if (step_start(done + team) + member < end) {
            room[team][member] = challenge(batch, row, step_start(done + team) + member);
        }
        __syncthreads();
#pragma unroll 1
        for (uint32_t k = 0; k < teams && step_start(done + k) + member < end; k++) {
            const Scalar fetched = room[k][member];
            sum += fetched * step_factors[done + k];
        }
        __syncthreads();
    }

    Scalar* const sums = room[team];
    const uint32_t busy_threads = min(end - first, SELECTOR_THREADS);
    if (member < busy_threads) {
        sums[member] = times_factors(sum, factors, member, 0, low_bits);
    }
#pragma unroll 1
    for (uint32_t count = busy_threads; count > 1; count = div_ceil(count, 2)) {
        __syncthreads();
        if (member < count / 2) {
            sums[member] += sums[member + div_ceil(count, 2)];
        }
    }
    if (member == 0) {
        parts[size_t{vote} * tiles + tile] = sums[0];
    }
}

// A thread for each claim adds the parts of S to g's scalar, among the `terms` of its own equation.
extern "C" __global__ void __launch_bounds__(PLAIN_THREADS)
    add_selector_products(const ed25519::Scalar* parts, uint32_t claims, uint32_t claim_parts,
                          uint32_t* own_scalars, uint32_t terms) {
    using namespace ballots;
    using namespace ed25519;
    const size_t claim = thread_index();
    if (claim >= claims) {
        return;
    }
    uint32_t* const planes = own_scalars + claim * SCALAR_WORDS * terms;
    Scalar sum = load_scalar(planes, terms, SLOT_G, SCALAR_WORDS);
#pragma unroll 1
    for (uint32_t part = 0; part < claim_parts; part++) {
        sum += parts[claim * claim_parts + part];
    }
    store_scalar(planes, terms, SLOT_G, sum);
}
