//! The bidder: seals an amount on two chains, and uses them up.

use rand::CryptoRng;

use super::opening::commitments;
use super::{AuctionId, Chains, Entry, Opening, SealedBid, SecretKey};

/// Seals and signs each amount for its auction.
///
/// # Panics
///
/// If an amount is over [`MAX_CENTS`](super::MAX_CENTS).
pub fn seal(
    key: &SecretKey,
    bids: impl IntoIterator<Item = (AuctionId, u32, Chains)>,
    rng: &mut impl CryptoRng,
) -> Vec<(SealedBid, Opening)> {
    let opening = |(auction, cents, chains)| Opening::new(auction, key.name(), cents, chains, rng);
    let openings: Vec<_> = bids.into_iter().map(opening).collect();
    let sign = |(commitments, opening): (_, Opening)| {
        let entry = Entry::sign(key, &opening.auction, commitments);
        (SealedBid { auction: opening.auction, entry }, opening)
    };
    commitments(&openings).into_iter().zip(openings).map(sign).collect()
}
