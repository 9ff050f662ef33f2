//! Where each counter lies among a ciphertext's elements and lanes.
//!
//! An element is slow to decode if several of its lanes have large counts. So format 2 shuffles the
//! elements of each lane, and no pattern in the slots that are used lines popular ads up.

use subtle::{Choice, ConditionallySelectable};

use super::{BallotFormat, Parameters, Vote};

/// Each round moves about half of the elements, so 32 rounds part any two lanes.
const ROUNDS: usize = 32;

/// One round of the swap-or-not shuffle of Hoang, Morris and Rogaway. It needs no table, and takes
/// constant time. It only has to scatter, so a product serves as its hash.
#[derive(Clone, Copy)]
struct Round {
    /// Below N. Two elements are a pair if this is their sum, modulo N.
    pivot: u32,
    multiplier: u64,
}

impl Round {
    /// A second call undoes the first.
    fn apply(self, element: u32, lane: u32, elements: u32) -> u32 {
        let difference = self.pivot.wrapping_sub(element);
        let borrowed = Choice::from((difference >> 31) as u8);
        let partner = difference.wrapping_add(u32::conditional_select(&0, &elements, borrowed));
        let pair = 64 * u64::from(element) * u64::from(partner) + u64::from(lane);
        let swaps = Choice::from((pair.wrapping_mul(self.multiplier) >> 63) as u8);
        u32::conditional_select(&element, &partner, swaps)
    }
}

/// One campaign's places.
pub(super) struct Places {
    rounds: Vec<Round>,
}

impl Places {
    pub(super) fn new(campaign_id: &[u8; 32], parameters: &Parameters) -> Self {
        let count = if parameters.format == BallotFormat::One { 0 } else { ROUNDS };
        let mut hasher = blake3::Hasher::new_derive_key("hushmill ballot v2 places");
        let mut stream = hasher.update(campaign_id).finalize_xof();
        let mut next = || {
            let mut bytes = [0; 8];
            stream.fill(&mut bytes);
            u64::from_le_bytes(bytes)
        };
        let elements = parameters.elements() as u64;
        let round = |_| Round { pivot: (next() % elements) as u32, multiplier: next() };
        Self { rounds: (0..count).map(round).collect() }
    }

    /// A vote's element and lane. Neighbouring counters share a lane, and so never an element.
    pub(super) fn of(&self, parameters: &Parameters, vote: Vote) -> (u32, u32) {
        let number = vote.slot * parameters.counters.len() as u32 + vote.counter;
        let elements = parameters.elements() as u32;
        // A division's time can depend on the secret dividend. This product is exact for 32 bits.
        let reciprocal = (1u128 << 64).div_ceil(elements.into());
        let lane = ((u128::from(number) * reciprocal) >> 64) as u32;
        let shuffle = |element, round: &Round| round.apply(element, lane, elements);
        (self.rounds.iter().fold(number - lane * elements, shuffle), lane)
    }

    /// The counter in a place, unless that is padding.
    pub(super) fn at(&self, parameters: &Parameters, element: u32, lane: u32) -> Option<Vote> {
        let elements = parameters.elements() as u32;
        let unshuffle = |element, round: &Round| round.apply(element, lane, elements);
        let number = lane * elements + self.rounds.iter().rfold(element, unshuffle);
        let per_ad = parameters.counters.len() as u32;
        let vote = Vote { slot: number / per_ad, counter: number % per_ad };
        (u64::from(number) < parameters.counter_count()).then_some(vote)
    }
}
