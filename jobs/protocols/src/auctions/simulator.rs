//! Made-up auctions, honest and not, with the verdict that each deserves.

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{CryptoRng, RngExt};

use super::auctioneer::make_proofs;
use super::ladder::SEED_PATTERN;
use super::proofs::{Proofs, Value};
use super::{
    AuctionId, Chains, Entry, Fault, List, MAX_BIDS, MAX_CENTS, Name, Opening, Outcome, Reason,
    Role, SecretKey, Terms, TieRule, check_openings, settle, sha256,
};

/// A cheat needs a winner, a runner-up and a lowest bidder.
const CHEAT_BIDDERS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cheat {
    RaisedPrice,
    LoweredPrice,
    RunnerUpWins,
    LowestWins,
    OwnBidAsPrice,
    InventedReserve,
    DroppedBid,
    AddedBid,
    ChainValueAsSeed,
    ForeignProofs,
    BadSignature,
    PriceOutOfRange,
}

const CHEATS: [(Cheat, &str); 12] = [
    (Cheat::RaisedPrice, "raised_price"),
    (Cheat::LoweredPrice, "lowered_price"),
    (Cheat::RunnerUpWins, "runner_up_wins"),
    (Cheat::LowestWins, "lowest_wins"),
    (Cheat::OwnBidAsPrice, "own_bid_as_price"),
    (Cheat::InventedReserve, "invented_reserve"),
    (Cheat::DroppedBid, "dropped_bid"),
    (Cheat::AddedBid, "added_bid"),
    (Cheat::ChainValueAsSeed, "chain_value_as_seed"),
    (Cheat::ForeignProofs, "foreign_proofs"),
    (Cheat::BadSignature, "bad_signature"),
    (Cheat::PriceOutOfRange, "price_out_of_range"),
];

/// One made-up auction.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Simulated {
    /// The seller's message.
    pub list: List,
    /// The auctioneer's.
    pub outcome: Outcome,
    /// The best proofs that could be made.
    pub proofs: Vec<u8>,
    /// What was done wrong, and what an audit should say of it.
    pub cheat: Option<(&'static str, Fault)>,
}

/// A seller, an auctioneer and some bidders.
pub struct Simulator {
    seller: SecretKey,
    auctioneer: SecretKey,
    /// With enough to spare for any cheat.
    keys: Vec<SecretKey>,
    bidders: usize,
    price: Option<u32>,
}

impl Simulator {
    /// Auctions of this many bidders, which sell at `price`, or else wherever random bids lead.
    /// `None` unless there are 1 to [`MAX_BIDS`] bidders, and the price is at most [`MAX_CENTS`].
    pub fn new(bidders: usize, price: Option<u32>, rng: &mut impl CryptoRng) -> Option<Self> {
        if !(1..=MAX_BIDS).contains(&bidders) || price.is_some_and(|price| price > MAX_CENTS) {
            return None;
        }
        let mut key = |role, name: &str| SecretKey::generate(role, named(name), rng);
        let (seller, auctioneer) = (key(Role::Seller, "seller"), key(Role::Auctioneer, "exchange"));
        let numbers = 1..=bidders.max(CHEAT_BIDDERS) + 1;
        let keys = numbers.map(|number| key(Role::Bidder, &format!("bidder-{number}"))).collect();
        Some(Self { seller, auctioneer, keys, bidders, price })
    }

    /// The parties file.
    pub fn parties(&self) -> String {
        let keys = [&self.seller, &self.auctioneer].into_iter().chain(&self.keys);
        keys.map(SecretKey::public_line).collect()
    }

    /// An honest auction.
    pub fn honest(&self, number: u64, rng: &mut impl CryptoRng) -> Simulated {
        let Some(price) = self.price else {
            let bids: Vec<_> = (0..self.bidders).map(|_| rng.random_range(0..=MAX_CENTS)).collect();
            let reserve = rng.random_range(0..=MAX_CENTS / 2);
            return self.run(number, &bids, reserve, None, rng);
        };
        let mut bids = vec![rng.random_range(price..=MAX_CENTS), price];
        bids.resize_with(self.bidders, || rng.random_range(0..=price));
        bids.shuffle(rng);
        let reserve = if self.bidders == 1 { price } else { rng.random_range(0..=price) };
        self.run(number, &bids, reserve, None, rng)
    }

    /// An auction with one cheat. It has at least three bidders, and room on both sides of the price.
    pub fn dishonest(&self, number: u64, rng: &mut impl CryptoRng) -> Simulated {
        let price = self.price.unwrap_or_else(|| rng.random_range(0..=MAX_CENTS));
        let price = price.clamp(2, MAX_CENTS - 2);
        let mut bids = vec![rng.random_range(price + 2..=MAX_CENTS), price];
        let bidders = self.bidders.clamp(CHEAT_BIDDERS, MAX_BIDS - 1);
        bids.resize_with(bidders, || rng.random_range(0..price - 1));
        bids.shuffle(rng);
        let cheat = CHEATS.choose(rng).copied();
        self.run(number, &bids, 0, cheat, rng)
    }

    fn run(
        &self,
        number: u64,
        bids: &[u32],
        reserve: u32,
        cheat: Option<(Cheat, &'static str)>,
        rng: &mut impl CryptoRng,
    ) -> Simulated {
        let auction =
            AuctionId { seller: self.seller.name(), name: named(&format!("auction-{number}")) };
        let tie_rule = if rng.random() { TieRule::First } else { TieRule::Random };
        let terms = Terms { auction, auctioneer: self.auctioneer.name(), reserve, tie_rule };
        // The bidders' hashing and the auctioneer's are the same, so it is done once.
        let opening = |(key, &cents): (&SecretKey, _)| {
            Opening::new(auction, key.name(), cents, Chains::fresh(rng), rng)
        };
        let checked = check_openings(self.keys.iter().zip(bids).map(opening).collect());
        let (commitments, witnesses): (Vec<_>, Vec<_>) = checked.into_iter().unzip();
        let entries =
            self.keys.iter().zip(commitments).map(|(key, it)| Entry::sign(key, &auction, it));
        let mut list = List::sign(&self.seller, terms, entries.collect());

        let opened: Vec<_> = witnesses.iter().cloned().map(Some).collect();
        let mut outcome = settle(&self.auctioneer, &list, &opened);
        let lie = cheat.and_then(|(cheat, _)| lie(cheat, bids, &list, &mut outcome, rng));
        if lie.is_some() {
            outcome = outcome.signed_by(&self.auctioneer);
        }
        let mut proofs = make_proofs(&[(&list, &outcome, &witnesses)]).remove(0);
        let cheat = cheat.map(|(cheat, name)| {
            (
                name,
                lie.unwrap_or_else(|| {
                    self.tamper(cheat, &mut list, &mut outcome, &mut proofs, rng)
                }),
            )
        });
        Simulated { list, outcome, proofs: proofs.to_bytes(), cheat }
    }

    /// The cheats that change a message after it is made.
    fn tamper(
        &self,
        cheat: Cheat,
        list: &mut List,
        outcome: &mut Outcome,
        proofs: &mut Proofs,
        rng: &mut impl CryptoRng,
    ) -> Fault {
        let (seller, bids) = (self.seller.name(), list.entries.len());
        match cheat {
            Cheat::DroppedBid => {
                list.entries.remove(rng.random_range(0..bids));
                Reason::BidDropped.of(seller)
            }
            Cheat::AddedBid => {
                let commitments = list.entries[0].commitments;
                list.entries.push(Entry::sign(&self.keys[bids], &list.terms.auction, commitments));
                Reason::BidAdded.of(seller)
            }
            Cheat::ChainValueAsSeed => {
                let setter = outcome.setter.expect("there is a runner-up") as usize;
                if let Value::Seed([_, secret]) = proofs.proofs[setter].value {
                    proofs.proofs[setter].value = Value::Link(sha256(&[SEED_PATTERN, &secret]));
                }
                Reason::NotASeed.of(list.entries[setter].bidder)
            }
            Cheat::ForeignProofs => {
                proofs.outcome = rng.random();
                Reason::ForeignProofs.into()
            }
            _ if rng.random() => {
                list.signature[rng.random_range(0..64)] ^= 1;
                Reason::SellerSignature.of(seller)
            }
            _ => {
                outcome.signature[rng.random_range(0..64)] ^= 1;
                Reason::AuctioneerSignature.of(self.auctioneer.name())
            }
        }
    }
}

/// The cheats in which the auctioneer signs a false outcome. `None` for any other.
fn lie(
    cheat: Cheat,
    bids: &[u32],
    list: &List,
    outcome: &mut Outcome,
    rng: &mut impl CryptoRng,
) -> Option<Fault> {
    let mut places: Vec<u32> = (0..bids.len() as u32).collect();
    places.sort_by_key(|&place| bids[place as usize]);
    let &[.., third, second, first] = &places[..] else { return None };
    let bid = |place: u32| i64::from(bids[place as usize]);
    let name = |place: u32| list.entries[place as usize].bidder;
    let (winner, setter, price, fault) = match cheat {
        Cheat::RaisedPrice => {
            (first, Some(second), bid(second) + 1, Reason::UnprovedPrice.of(name(second)))
        }
        Cheat::LoweredPrice => (first, Some(third), bid(third), Reason::HigherBid.of(name(second))),
        Cheat::RunnerUpWins => (second, Some(third), bid(third), Reason::HigherBid.of(name(first))),
        Cheat::LowestWins => {
            (places[0], Some(first), bid(first), Reason::WrongWinner.of(name(places[0])))
        }
        Cheat::OwnBidAsPrice => {
            (first, Some(first), bid(first), Reason::OwnBidAsPrice.of(name(first)))
        }
        Cheat::InventedReserve => {
            (first, None, bid(second) + 1, Reason::InventedReserve.of(list.terms.auction.seller))
        }
        Cheat::PriceOutOfRange => {
            let price = *[-1, i64::from(MAX_CENTS) + 1, 1 << 40].choose(rng)?;
            (first, Some(second), price, Reason::PriceOutOfRange.into())
        }
        _ => return None,
    };
    // With a third bid as the price, the setter is the best-ranked of those who made it.
    let ranks = list.ranks();
    let equals = places.iter().copied().filter(|&place| bid(place) == bid(third));
    let setter =
        if setter == Some(third) { equals.min_by_key(|&it| ranks[it as usize]) } else { setter };
    (outcome.winner, outcome.setter, outcome.price) = (Some(winner), setter, price);
    Some(fault)
}

fn named(text: &str) -> Name {
    Name::new(text).expect("the simulator's names are short")
}
