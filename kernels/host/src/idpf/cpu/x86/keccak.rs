//! Keccak-p[1600, 12] of FIPS 202, on a state for each lane.

use crate::idpf::cpu::vector::Vector;

/// Those of rounds 12 to 23.
const ROUND_CONSTANTS: [u64; 12] = [
    0x0000_0000_8000_808b,
    0x8000_0000_0000_008b,
    0x8000_0000_0000_8089,
    0x8000_0000_0000_8003,
    0x8000_0000_0000_8002,
    0x8000_0000_0000_0080,
    0x0000_0000_0000_800a,
    0x8000_0000_8000_000a,
    0x8000_0000_8000_8081,
    0x8000_0000_0000_8080,
    0x0000_0000_8000_0001,
    0x8000_0000_8000_8008,
];

/// ρ, by y and then x.
const ROTATIONS: [[u32; 5]; 5] = [
    [0, 1, 62, 28, 27],
    [36, 44, 6, 55, 20],
    [3, 10, 43, 25, 39],
    [41, 45, 15, 21, 8],
    [18, 2, 61, 56, 14],
];

/// A loop from 0 to 4 that is always unrolled, so that indices and rotations are constants.
macro_rules! for_five {
    ($index:ident => $body:expr) => {
        for_five!($index in [0 1 2 3 4] => $body)
    };
    ($index:ident in [$($value:literal)*] => $body:expr) => {{
        $({
            let $index: usize = $value;
            $body;
        })*
    }};
}

#[inline(always)]
fn rotate<V: Vector>(word: V, bits: u32) -> V {
    word.shl(bits).or(word.shr(64 - bits))
}

#[inline(always)]
pub(super) fn permute<V: Vector>(state: &mut [V; 25]) {
    let mut a = *state;
    for constant in ROUND_CONSTANTS {
        let mut parity = [V::splat(0); 5];
        for_five!(x => for_five!(y => parity[x] = parity[x].xor(a[x + 5 * y])));

        let mut b = a;
        for_five!(x => {
            let theta = parity[(x + 4) % 5].xor(rotate(parity[(x + 1) % 5], 1));
            for_five!(y => {
                b[y + 5 * ((2 * x + 3 * y) % 5)] = rotate(a[x + 5 * y].xor(theta), ROTATIONS[y][x]);
            });
        });

        for_five!(y => for_five!(x => {
            let not_next = b[(x + 1) % 5 + 5 * y].xor(V::splat(u64::MAX));
            a[x + 5 * y] = b[x + 5 * y].xor(not_next.and(b[(x + 2) % 5 + 5 * y]));
        }));
        a[0] = a[0].xor(V::splat(constant));
    }
    *state = a;
}
