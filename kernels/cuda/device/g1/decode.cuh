// Reads points, and checks that each is in G1.
//
// With u the curve's parameter, a point (x, y) is in G1 exactly if u^2 * (x, y) = (BETA * x, -y).
// That is Scott's test (ePrint 2021/1130).
#pragma once

#include "common/grid.cuh"
#include "g1/curve.cuh"
#include "g1/tuning.cuh"

namespace g1 {

constexpr int WORDS = 12;

// The magnitude of u.
constexpr uint64_t PARAMETER = 0xd201000000010000;

// A cube root of one.
__device__ __constant__ __align__(16) const uint32_t BETA[WORDS] = {
    0x798a64e8, 0x30f1361b, 0x7ece5a2a, 0xf3b8ddab, 0xc61577f7, 0x16a8ca3a,
    0x74fd029b, 0xc26a2ff8, 0x60701c6e, 0x3636b766, 0x241b6160, 0x051ba4ab};

// A big-endian integer.
struct alignas(16) Coordinate {
    uint32_t word[WORDS];
};

// False if the integer is not below the prime, as it never is with a flag set.
__device__ __forceinline__ bool read(Field& element, const Coordinate coordinate) {
    bool is_below = false;
#pragma unroll
    for (int i = 0; i < WORDS; i++) {
        const uint32_t word = __byte_perm(coordinate.word[WORDS - 1 - i], 0, 0x0123);
        const uint32_t limit = device::BLS12_381_P[i];
        is_below = word == limit ? is_below : word < limit;
        element[i] = word;
    }
    element = product(element, bls12_381::fp_mont{device::BLS12_381_RR});
    return is_below;
}

__device__ __forceinline__ bool equal(const Field& a, const Field& b) {
    return (a - b).is_zero();
}

// dbl-2009-l of the Explicit-Formulas Database: two products and five squares.
__device__ __forceinline__ void double_in_place(Jacobian& p) {
    p.z = (p.y * p.z) << 1;
    const Field xx = sqr(p.x);
    const Field yy = sqr(p.y);
    const Field yyyy = sqr(yy);
    const Field d = (sqr(p.x + yy) - xx - yyyy) << 1;
    const Field slope = xx + xx + xx;
    p.x = sqr(slope) - d - d;
    p.y = slope * (d - p.x) - (yyyy << 3);
}

// madd-2004-hmv. If the two have the same x, or p is the identity, z becomes zero for good.
__device__ __forceinline__ void add_in_place(Jacobian& p, const Affine& q) {
    const Field zz = product(p.z, p.z);
    const Field run = product(zz, q.x) - p.x;
    const Field rise = product(product(zz, p.z), q.y) - p.y;
    const Field run_squared = product(run, run);
    const Field run_cubed = product(run_squared, run);
    const Field scaled_x = product(run_squared, p.x);
    p.z = product(p.z, run);
    p.x = product(rise, rise) - run_cubed - scaled_x - scaled_x;
    p.y = product(rise, scaled_x - p.x) - product(run_cubed, p.y);
}

// The formulas never use the curve's constant, so the first multiple's (x, y) serves as an affine
// point of a like curve, and its z is put back at the end. No point of G1 meets an exceptional
// case, since no small multiple of it is itself or its negative.
__device__ __forceinline__ bool is_in_g1(const Affine& point) {
    Affine base = point;
    Field z = Field::one();
#pragma unroll 1
    for (int pass = 0; pass < 2; pass++) {
        Jacobian multiple = {base.x, base.y, Field::one()};
#pragma unroll 1
        for (int bit = 62; bit >= 0; bit--) {
            double_in_place(multiple);
            if (PARAMETER >> bit & 1) {
                add_in_place(multiple, base);
            }
        }
        base = {multiple.x, multiple.y};
        z = product(z, multiple.z);
    }
    const Field zz = product(z, z);
    const Field x = product(product(point.x, bls12_381::fp_mont{BETA}), zz);
    const Field y = product(product(point.y, z), zz);
    return !z.is_zero() && equal(base.x, x) && (base.y + y).is_zero();
}

extern "C" __global__ __launch_bounds__(DECODE_THREADS) void g1_decode(const Coordinate* encoded,
                                                                       uint32_t count,
                                                                       Affine* points,
                                                                       uint8_t* is_valid) {
    const size_t i = thread_index();
    if (i >= count) {
        return;
    }
    Affine point;
    const bool x_is_canonical = read(point.x, encoded[2 * i]);
    const bool y_is_canonical = read(point.y, encoded[2 * i + 1]);
    points[i] = point;

    const Field right_side = product(product(point.x, point.x), point.x) + (Field::one() << 2);
    const bool is_on_curve = equal(product(point.y, point.y), right_side);
    is_valid[i] = x_is_canonical && y_is_canonical && is_on_curve && is_in_g1(point);
}

} // namespace g1
