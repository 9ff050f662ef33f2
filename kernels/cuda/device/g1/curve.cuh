// sppark's types for BLS12-381. Field elements are in Montgomery form, as blst's are.
#pragma once

// sppark's points need its field first.
// clang-format off
#include <ff/bls12-381.hpp>
#include <ec/xyzz_t.hpp>
// clang-format on

namespace g1 {

using Field = bls12_381::fp_t;
using Scalar = bls12_381::fr_t;
using Bucket = xyzz_t<Field>;

// The layout of Bucket::affine_t, whose members are private.
struct Affine {
    Field x;
    Field y;
};

// The point (x/z^2, y/z^3).
struct Jacobian {
    Field x;
    Field y;
    Field z;
};

// A product is 600 instructions, so code outside the hot loops shares one copy.
__device__ __noinline__ Field product(Field a, Field b) {
    return a * b;
}

} // namespace g1
