//! AES-128 in hardware, with another key in each 128-bit part of a register.

use crate::idpf::cpu::vector::{Block, PIPELINE, Vector};

const ROUND_CONSTANTS: [u64; 10] = [1, 2, 4, 8, 0x10, 0x20, 0x40, 0x80, 0x1b, 0x36];

/// A byte shuffle that fills a block with its last word, rotated.
pub(super) const ROTATED_LAST_WORD: u64 = 0x0c0f_0e0d_0c0f_0e0d;

/// For each round, the keys of the even lanes and those of the odd ones.
pub(super) type RoundKeys<V> = [[V; 2]; 11];

/// A vector, seen as whole blocks.
pub(super) trait Rounds: Vector {
    /// Turns low and high halves into the blocks of the even and the odd lanes, and back.
    fn interleave(pair: [Self; 2]) -> [Self; 2];
    fn round(self, key: Self) -> Self;
    fn last_round(self, key: Self) -> Self;
    fn rotated_last_word(self) -> Self;
    /// Each 32-bit word of a block becomes the XOR of itself and those before it.
    fn running_xor(self) -> Self;
}

/// With four equal columns ShiftRows does nothing, so a last round is the schedule's S-box.
#[inline(always)]
pub(super) fn expand_key<V: Rounds>(key: Block<V>) -> RoundKeys<V> {
    let mut keys = [V::interleave(key); 11];
    for (round, constant) in ROUND_CONSTANTS.into_iter().enumerate() {
        let constant = V::splat(constant << 32 | constant);
        let mut next = keys[round];
        for key in &mut next {
            *key = key.running_xor().xor(key.rotated_last_word().last_round(constant));
        }
        keys[round + 1] = next;
    }
    keys
}

#[inline(always)]
pub(super) fn encrypt<V: Rounds>(keys: &RoundKeys<V>, blocks: &mut [Block<V>; PIPELINE]) {
    let mut states = *blocks;
    for state in &mut states {
        let [even, odd] = V::interleave(*state);
        *state = [even.xor(keys[0][0]), odd.xor(keys[0][1])];
    }
    for key in &keys[1..10] {
        for state in &mut states {
            *state = [state[0].round(key[0]), state[1].round(key[1])];
        }
    }
    for (block, [even, odd]) in blocks.iter_mut().zip(states) {
        *block = V::interleave([even.last_round(keys[10][0]), odd.last_round(keys[10][1])]);
    }
}
