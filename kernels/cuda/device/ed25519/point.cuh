// Points of -x^2 + y^2 = 1 + d * x^2 * y^2, one to a thread.
//
// The addition law is complete (Hisil, Wong, Carter and Dawson, 2008, section 3.1), so equal
// points, the identity and points with a small-order part need no special case.
#pragma once

#include "ed25519/field.cuh"

namespace ed25519 {

// d = -121665 / 121666.
__device__ constexpr Fe curve_d() {
    return {{0x135978a3, 0x75eb4dca, 0x4141d8ab, 0x00700a4d, 0x7779e898, 0x8cc74079, 0x2b6ffe73,
             0x52036cee}};
}

// Extended coordinates, laid out as the host's `Point`: x = X / Z, y = Y / Z and X * Y = Z * T.
struct Point {
    Fe x, y, z, t;

    __device__ static constexpr Point identity() {
        return {Fe::zero(), Fe::one(), Fe::one(), Fe::zero()};
    }
};

// An affine point, made ready to be added many times. This is half of the usual
// (y + x, y - x, 2 * d * x * y), which spares each addition a doubling of Z.
struct Addend {
    Fe half_sum;        // (y + x) / 2
    Fe half_difference; // (y - x) / 2
    Fe dxy;
};

// An addend or its negative. The negative has its halves exchanged, which loading does for free,
// and `dxy` negated, which is left to the addition.
struct SignedAddend {
    Addend addend;
    bool negative;

    __device__ __forceinline__ SignedAddend(const Addend* stored, bool negative)
        : addend{*(negative ? &stored->half_difference : &stored->half_sum),
                 *(negative ? &stored->half_sum : &stored->half_difference), stored->dxy},
          negative(negative) {}
};

// One product.
__device__ __forceinline__ Point to_point(const SignedAddend& term) {
    const Fe x = term.addend.half_sum - term.addend.half_difference;
    const Fe y = term.addend.half_sum + term.addend.half_difference;
    return {x, y, Fe::one(), multiply(x, y)};
}

// Seven products.
__device__ __forceinline__ Point operator+(const Point& point, const SignedAddend& term) {
    const Fe a = (point.y - point.x) * term.addend.half_difference;
    const Fe b = (point.y + point.x) * term.addend.half_sum;
    const Fe c = point.t * term.addend.dxy;
    const Fe e = b - a;
    const Fe h = b + a;
    const Fe below = point.z - c;
    const Fe above = point.z + c;
    const Fe f = select(term.negative, above, below);
    const Fe g = select(term.negative, below, above);
    return {e * f, g * h, f * g, e * h};
}

// Nine products.
__device__ __forceinline__ Point operator+(const Point& p, const Point& q) {
    const Fe a = (p.y - p.x) * (q.y - q.x);
    const Fe b = (p.y + p.x) * (q.y + q.x);
    const Fe c = (p.t + p.t) * q.t * curve_d();
    const Fe d = (p.z + p.z) * q.z;
    const Fe e = b - a;
    const Fe f = d - c;
    const Fe g = d + c;
    const Fe h = b + a;
    return {e * f, g * h, f * g, e * h};
}

} // namespace ed25519
