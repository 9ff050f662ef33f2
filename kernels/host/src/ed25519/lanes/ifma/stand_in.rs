//! The intrinsics in plain Rust. Unit tests use them, so that the arithmetic of eight lanes is
//! tested on every processor. The suites run the real instructions wherever they exist.

pub(super) use std::arch::x86_64::{__m256i, __m512i};
use std::array::from_fn;

use bytemuck::cast;

const LOW_52: u64 = (1 << 52) - 1;

fn words(vector: __m512i) -> [u64; 8] {
    cast(vector)
}

fn vector(word: impl Fn(usize) -> u64) -> __m512i {
    cast::<[u64; 8], _>(from_fn(word))
}

fn product(a: __m512i, b: __m512i, i: usize) -> u128 {
    u128::from(words(a)[i] & LOW_52) * u128::from(words(b)[i] & LOW_52)
}

pub(super) fn _mm512_madd52lo_epu64(sum: __m512i, a: __m512i, b: __m512i) -> __m512i {
    _mm512_add_epi64(sum, vector(|i| product(a, b, i) as u64 & LOW_52))
}

pub(super) fn _mm512_madd52hi_epu64(sum: __m512i, a: __m512i, b: __m512i) -> __m512i {
    _mm512_add_epi64(sum, vector(|i| (product(a, b, i) >> 52) as u64))
}

/// The instruction wraps, which the bounds on limbs must never let it do.
pub(super) fn _mm512_add_epi64(a: __m512i, b: __m512i) -> __m512i {
    vector(|i| words(a)[i].strict_add(words(b)[i]))
}

/// Likewise.
pub(super) fn _mm512_sub_epi64(a: __m512i, b: __m512i) -> __m512i {
    vector(|i| words(a)[i].strict_sub(words(b)[i]))
}

pub(super) fn _mm512_and_si512(a: __m512i, b: __m512i) -> __m512i {
    vector(|i| words(a)[i] & words(b)[i])
}

pub(super) fn _mm512_or_si512(a: __m512i, b: __m512i) -> __m512i {
    vector(|i| words(a)[i] | words(b)[i])
}

pub(super) fn _mm512_slli_epi64(a: __m512i, bits: u32) -> __m512i {
    vector(|i| words(a)[i] << bits)
}

pub(super) fn _mm512_rol_epi64(a: __m512i, bits: u32) -> __m512i {
    vector(|i| words(a)[i].rotate_left(bits))
}

pub(super) fn _mm512_srli_epi64(a: __m512i, bits: u32) -> __m512i {
    vector(|i| words(a)[i] >> bits)
}

pub(super) fn _mm512_set1_epi64(word: i64) -> __m512i {
    cast([word; 8])
}

pub(super) fn _mm512_cvtepi32_epi64(a: __m256i) -> __m512i {
    cast(cast::<_, [i32; 8]>(a).map(i64::from))
}

pub(super) fn _mm512_cmplt_epi64_mask(a: __m512i, b: __m512i) -> u8 {
    (0..8).map(|i| u8::from(words(a)[i].cast_signed() < words(b)[i].cast_signed()) << i).sum()
}

pub(super) fn _mm512_mask_blend_epi64(mask: u8, a: __m512i, b: __m512i) -> __m512i {
    vector(|i| words(if mask >> i & 1 == 1 { b } else { a })[i])
}

pub(super) fn _mm512_permutex2var_epi64(a: __m512i, indices: __m512i, b: __m512i) -> __m512i {
    vector(|i| [words(a), words(b)].as_flattened()[words(indices)[i] as usize])
}

pub(super) fn _mm512_unpacklo_epi64(a: __m512i, b: __m512i) -> __m512i {
    vector(|i| words([a, b][i % 2])[i & !1])
}

pub(super) fn _mm512_unpackhi_epi64(a: __m512i, b: __m512i) -> __m512i {
    vector(|i| words([a, b][i % 2])[i | 1])
}

pub(super) fn _mm512_castsi256_si512(low: __m256i) -> __m512i {
    cast([low; 2])
}

pub(super) fn _mm512_castsi512_si256(a: __m512i) -> __m256i {
    _mm512_extracti64x4_epi64(a, 0)
}

pub(super) fn _mm512_extracti64x4_epi64(a: __m512i, half: usize) -> __m256i {
    cast::<_, [__m256i; 2]>(a)[half]
}

pub(super) fn _mm512_inserti64x4(a: __m512i, value: __m256i, half: usize) -> __m512i {
    let mut halves: [__m256i; 2] = cast(a);
    halves[half] = value;
    cast(halves)
}
