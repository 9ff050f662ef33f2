//! A secret hash chain with checkpoints, from which any of its values is a short climb.

use hushmill_kernels::Cpu;
use hushmill_kernels::chains::{ChainHasher, Link};
use zeroize::{Zeroize, Zeroizing};

use super::{MAX_CENTS, sha256};

/// The first half of every seed. A seed is twice as long as a chain's value, so that neither can
/// pass for the other.
pub(super) const SEED_PATTERN: &[u8; 32] = b"hushmill auctions v1 chain seed.";

pub(super) const MAX_RUNGS: usize = 20;
const SPACING: u32 = MAX_CENTS / MAX_RUNGS as u32;

/// The chain v_i = H^i(H(seed)).
#[derive(Clone)]
pub(super) struct Ladder {
    /// The seed's random half.
    pub(super) secret: [u8; 32],
    /// v_0, v_500 and so on, as far as they are known. Not empty.
    pub(super) rungs: Vec<Link>,
}

impl Drop for Ladder {
    fn drop(&mut self) {
        self.secret.zeroize();
        self.rungs.zeroize();
    }
}

impl Ladder {
    pub(super) fn new(secret: [u8; 32]) -> Self {
        // With room for all, growing leaves no copy behind.
        let mut rungs = Vec::with_capacity(MAX_RUNGS);
        rungs.push(sha256(&[SEED_PATTERN, &secret]));
        Self { secret, rungs }
    }

    /// How many rungs are at or below a position.
    pub(super) fn rungs_up_to(position: u32) -> usize {
        (1 + (position / SPACING) as usize).min(MAX_RUNGS)
    }
}

/// Gives each ladder its rungs up to a position.
pub(super) fn raise(ladders: &mut [(&mut Ladder, u32)]) {
    loop {
        let is_short = |(ladder, top): &&mut (&mut Ladder, u32)| {
            ladder.rungs.len() < Ladder::rungs_up_to(*top)
        };
        let short: Vec<_> = ladders.iter_mut().filter(is_short).collect();
        if short.is_empty() {
            return;
        }
        let next = |it: &&mut (&mut Ladder, u32)| it.0.rungs.len() as u32 * SPACING;
        let places: Vec<_> = short.iter().map(|it| (&*it.0, next(it))).collect();
        let rungs = values_at(&places);
        for ((ladder, _), rung) in short.into_iter().zip(rungs.iter()) {
            ladder.rungs.push(*rung);
        }
    }
}

/// The value of each ladder at a position, climbing from the nearest rung below it. This takes no
/// device, since these values are secret and never leave the CPU.
pub(super) fn values_at(places: &[(&Ladder, u32)]) -> Zeroizing<Vec<Link>> {
    let mut links = Zeroizing::new(Vec::with_capacity(places.len()));
    let mut steps = Zeroizing::new(Vec::with_capacity(places.len()));
    for &(ladder, position) in places {
        let (rung, climb) = start_of(ladder, position);
        links.push(ladder.rungs[rung]);
        steps.push(climb);
    }
    Cpu::detect().advance(&mut links, &steps).expect("the CPU has no faults");
    links
}

/// The rung to start from, and the hashes from there.
fn start_of(ladder: &Ladder, position: u32) -> (usize, u32) {
    let rung = Ladder::rungs_up_to(position).min(ladder.rungs.len()) - 1;
    (rung, position - rung as u32 * SPACING)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_auction_proof_is_at_most_a_twentieth_of_a_chain_from_a_checkpoint() {
        let mut ladder = Ladder::new([7; 32]);
        raise(&mut [(&mut ladder, MAX_CENTS)]);
        assert_eq!(ladder.rungs.len(), 20);
        let climbs = (0..=MAX_CENTS).map(|position| start_of(&ladder, position).1);
        assert_eq!(climbs.max(), Some(MAX_CENTS / 20));
    }
}
