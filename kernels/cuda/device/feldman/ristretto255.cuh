// The group of RFC 9496. An element is held as any of four Edwards points, which differ by points
// of order 4.
#pragma once

#include "ed25519/encoding.cuh"
#include "ed25519/scalar.cuh"

namespace feldman {

struct Ristretto255 {
    using Fe = ed25519::Fe;
    using Scalar = ed25519::Scalar;
    using Affine = ed25519::Uncompressed;
    using Point = ed25519::Point;

    static constexpr uint32_t POINT_BYTES = 32;

    __device__ __forceinline__ static bool is_odd(const Fe& a) {
        return canonical(a).limb[0] & 1;
    }

    // Section 4.3.1, but the identity is refused too.
    __device__ __forceinline__ static bool decode(const uint8_t* bytes, Affine& point) {
        const Fe s = *reinterpret_cast<const Fe*>(bytes);
        const Fe ss = multiply(s, s);
        const Fe u1 = Fe::one() - ss;
        const Fe u2 = Fe::one() + ss;
        const Fe u2_squared = multiply(u2, u2);
        const Fe v = -square_then_multiply(u1, 1, ed25519::curve_d()) - u2_squared;

        // The root's sign drops out: y has its square, and x is made even. Zero has no such root.
        Fe inverse_root;
        const bool has_root = sqrt_ratio(Fe::one(), multiply(v, u2_squared), inverse_root);
        const Fe x_factor = multiply(inverse_root, u2);
        const Fe y_factor = multiply(multiply(inverse_root, x_factor), v);
        const Fe x = multiply(s + s, x_factor);
        point = {select(is_odd(x), -x, x), multiply(u1, y_factor)};

        const bool is_well_formed = is_canonical(s) && !is_odd(s) && !is_zero(s);
        const bool is_chosen = !is_odd(multiply(point.x, point.y)) && !is_zero(point.y);
        return is_well_formed && has_root && is_chosen;
    }

    __device__ __forceinline__ static Point from_affine(const Affine& point) {
        return {point.x, point.y, Fe::one(), multiply(point.x, point.y)};
    }

    __device__ __forceinline__ static Point identity() {
        return Point::identity();
    }

    __device__ __forceinline__ static bool is_identity(const Point& point) {
        return is_zero(point.x) || is_zero(point.y);
    }

    __device__ __forceinline__ static Point negated_if(bool negative, const Point& point) {
        const Fe x = select(negative, -point.x, point.x);
        return {x, point.y, point.z, select(negative, -point.t, point.t)};
    }

    __device__ __forceinline__ static Point add(const Point& p, const Point& q) {
        return p + q;
    }
};

} // namespace feldman
