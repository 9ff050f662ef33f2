// The scalars of a batch's claims, but for the own equations' MSMs. src/ballots/claims.rs writes
// them, and declares the same struct.
#pragma once

#include <cstddef>

#include "ed25519/scalar.cuh"

namespace ballots {

// A row has these, then key_c and key_proof, then the votes' weights, and then their bits. All are
// plain integers.
enum ClaimPlace : uint32_t {
    CLAIM_X = 0,
    CLAIM_MINUS_KEY_P = 1,
    CLAIM_KEY_BASES = 2,
    CLAIM_KEY_BITS = 4,
    CLAIM_ROW_TERMS = 6,
};

struct Claims {
    const ed25519::Scalar* scalars;
    uint32_t row_scalars;
    // The terms of a defect that are a row's own: C, and the first points of its proof.
    uint32_t row_terms;
    // The terms that rows share, the p_i aside: g, h and each H.
    uint32_t key_bases;
    uint32_t votes;
    uint32_t vote_bits;
    uint32_t index_bits;

    __device__ __forceinline__ const ed25519::Scalar* of(uint32_t row) const {
        return scalars + size_t{row} * row_scalars;
    }

    __device__ __forceinline__ const ed25519::Scalar* vote_weights(uint32_t row) const {
        return of(row) + CLAIM_ROW_TERMS + row_terms;
    }

    __device__ __forceinline__ const ed25519::Scalar* bits(uint32_t row) const {
        return vote_weights(row) + votes;
    }
};

static_assert(offsetof(Claims, scalars) == 0);
static_assert(offsetof(Claims, row_scalars) == 8);
static_assert(offsetof(Claims, row_terms) == 12);
static_assert(offsetof(Claims, key_bases) == 16);
static_assert(offsetof(Claims, votes) == 20);
static_assert(offsetof(Claims, vote_bits) == 24);
static_assert(offsetof(Claims, index_bits) == 28);
static_assert(sizeof(Claims) == 32);

} // namespace ballots
