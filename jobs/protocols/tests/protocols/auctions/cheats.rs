//! For each check of the audit, an auction that only it stands in the way of.

use std::sync::LazyLock;

use curve25519_dalek::Scalar;
use hushmill_kernels::chains::{ChainHasher, Link};
use hushmill_kernels::{Cpu, KernelError};
use hushmill_protocols::auctions::Reason::{self, *};

use super::second::{Auction, BIDDERS, M, PARTIES, PATTERN, Sale, chain, hash, signed};
use super::{Messages, audit, audit_on};

/// Bob wins, at Cat's 600.
static USUAL: LazyLock<Auction> = LazyLock::new(|| Auction::new(&[200, 900, 600, 400], 100));

fn honest(auction: &Auction) -> Messages {
    auction.messages(&auction.true_sale())
}

fn sold(winner: usize, setter: Option<usize>, price: i64) -> Messages {
    USUAL.messages(&Sale::to(winner, setter, price))
}

fn changed(change: impl FnOnce(&mut Auction)) -> Auction {
    let mut auction = USUAL.clone();
    change(&mut auction);
    auction
}

/// It fails between two honest auctions, which still pass. `party` may be empty.
#[track_caller]
fn assert_fails(cheat: Messages, reason: Reason, party: &str) {
    let found = audit(&[honest(&USUAL), cheat, honest(&USUAL)]);
    let fault = found[1].fault.expect("the cheat passed");
    assert_eq!((fault.reason(), fault.party().unwrap_or_default()), (reason, party));
    assert!(fault.to_string().contains(party));
    assert_eq!([found[0].fault, found[2].fault], [None, None]);
}

#[test]
fn a_raised_or_lowered_price_fails() {
    assert_fails(sold(1, Some(2), 601), UnprovedPrice, "cat");
    assert_fails(sold(1, Some(2), 599), UnprovedPrice, "cat");
    assert_fails(sold(1, Some(3), 400), HigherBid, "cat");
    assert_fails(sold(1, None, 100), HigherBid, "ann");
}

#[test]
fn the_wrong_winner_fails() {
    assert_fails(sold(2, Some(3), 400), HigherBid, "bob");
    assert_fails(sold(2, Some(1), 900), WrongWinner, "cat");
    // Every upper bound and the equality are true here, so only the second commitment helps.
    assert_fails(sold(0, Some(1), 900), WrongWinner, "ann");
    assert_fails(USUAL.messages(&Sale::default()), NotBelowReserve, "ann");
}

#[test]
fn a_tie_against_the_rule_fails() {
    let tied = Auction::new(&[50, 50, 50], 0);
    assert_fails(tied.messages(&Sale::to(1, Some(0), 50)), WrongWinner, "bob");
    assert_fails(tied.messages(&Sale::to(1, Some(2), 50)), HigherBid, "ann");
}

#[test]
fn the_winner_s_own_bid_as_the_price_fails() {
    assert_fails(sold(1, Some(1), 900), OwnBidAsPrice, "bob");
    assert_fails(sold(1, Some(2), 900), UnprovedPrice, "cat");
}

#[test]
fn an_invented_or_ignored_reserve_fails() {
    assert_fails(sold(1, None, 800), InventedReserve, "news");
    let dearer = changed(|auction| auction.reserve = 800);
    assert_fails(dearer.messages(&Sale::to(1, Some(2), 600)), BelowReserve, "news");

    let mut messages = honest(&dearer);
    let end = dearer.header().len();
    messages[0][end..end + 64].copy_from_slice(&honest(&USUAL)[0][end..end + 64]);
    assert_fails(messages, SellerSignature, "news");
}

#[test]
fn a_bid_dropped_added_or_changed_after_signing_fails() {
    let with_entries = |entries: &[Vec<u8>]| {
        let [_, outcome, proofs] = honest(&USUAL);
        [[signed("news", &USUAL.header()), entries.concat()].concat(), outcome, proofs]
    };
    let others = Auction::new(&[201, 900, 600, 400, 0], 100).entries;
    assert_fails(with_entries(&USUAL.entries[..3]), BidDropped, "news");
    assert_fails(with_entries(&[&USUAL.entries[..], &others[4..]].concat()), BidAdded, "news");
    assert_fails(with_entries(&others[..4]), BidChanged, "news");
    assert_fails(with_entries(&vec![others[0].clone(); 1_025]), TooManyBids, "");
    let twice = changed(|auction| auction.bids[3].bidder = "ann").sealed();
    assert_fails(honest(&twice), RepeatedBidder, "ann");
}

#[test]
fn a_chain_value_offered_as_a_seed_fails() {
    // One step along Cat's chain would pass for the seed of a bid of 602, if it were hashed as one.
    let value = chain(&USUAL.bids[2].seeds[0], 1);
    let offer = |seed: Vec<u8>| {
        USUAL.messages_with(&Sale::to(1, Some(2), 602), |values| values[2] = seed.clone())
    };
    assert_fails(offer(value.into()), NotASeed, "cat");
    assert_fails(offer([value, value].concat()), NotASeed, "cat");
    assert_fails(offer([PATTERN, &value].concat()), UnprovedPrice, "cat");

    let unpatterned = changed(|auction| auction.bids[2].seeds[0][0] ^= 1).sealed();
    assert_fails(honest(&unpatterned), NotASeed, "cat");
    let tied = Auction::new(&[900, 600, 600], 0);
    let seed = &tied.bids[2].seeds[0];
    assert_fails(
        tied.messages_with(&tied.true_sale(), |it| it[2] = seed.clone()),
        HigherBid,
        "cat",
    );
}

#[test]
fn a_proof_from_another_auction_fails() {
    // The other has the very same amounts, seeds and nonces.
    let other = changed(|auction| auction.name = "other").sealed();
    let ([list, outcome, proofs], [_, other_outcome, other_proofs]) =
        (honest(&USUAL), honest(&other));
    assert_fails([list.clone(), outcome.clone(), other_proofs.clone()], ForeignProofs, "");
    assert_fails([list.clone(), other_outcome, other_proofs], ForeignOutcome, "");
    assert_fails(honest(&changed(|it| it.entries = other.entries.clone())), BidderSignature, "ann");

    let mut fresh = changed(|auction| auction.name = "other");
    fresh.bids[3].seeds[0][63] ^= 1;
    let relabelled = [&proofs[..42], &honest(&fresh.sealed())[2][42..]].concat();
    assert_fails([list, outcome, relabelled], HigherBid, "dan");
}

#[test]
fn a_copied_commitment_cannot_be_opened() {
    let mut copied = Auction::new(&[900, 600, 600], 0);
    let mut sealed = copied.bids[2].sealed(&copied);
    sealed.truncate(sealed.len() - 128);
    sealed.extend(&copied.entries[1][4..68]);
    let sealed = signed("cat", &sealed);
    copied.entries[2] = sealed[sealed.len() - 132..].to_vec();
    copied.bids[2] = copied.bids[1].clone();
    assert_fails(honest(&copied), HigherBid, "cat");
}

#[test]
fn a_bad_or_unknown_signature_fails() {
    for byte in [0, 40] {
        let mut messages = honest(&USUAL);
        messages[0][USUAL.header().len() + byte] ^= 1;
        assert_fails(messages, SellerSignature, "news");
        let mut messages = honest(&USUAL);
        let start = messages[1].len() - 64;
        messages[1][start + byte] ^= 1;
        assert_fails(messages, AuctioneerSignature, "exchange");
        assert_fails(honest(&changed(|it| it.entries[3][68 + byte] ^= 1)), BidderSignature, "dan");
    }
    // Each of these has a key, but for another role.
    assert_fails(honest(&changed(|it| it.seller = "eve").sealed()), UnknownSeller, "eve");
    assert_fails(honest(&changed(|it| it.auctioneer = "news")), UnknownAuctioneer, "news");
    let shill = changed(|auction| auction.bids[2].bidder = "exchange").sealed();
    assert_fails(honest(&shill), UnknownBidder, "exchange");
}

#[test]
fn signatures_that_cancel_in_a_batch_or_are_not_reduced_fail() {
    let with_s = |change: &dyn Fn(&mut [u8; 32])| {
        let mut messages = honest(&USUAL);
        change(messages[1].last_chunk_mut().unwrap());
        messages
    };
    let plus =
        |error: Scalar| with_s(&|s| *s = (Scalar::from_bytes_mod_order(*s) + error).to_bytes());
    for audited in audit(&[plus(Scalar::ONE), plus(-Scalar::ONE)]) {
        assert_eq!(audited.fault.map(|fault| fault.reason()), Some(AuctioneerSignature));
    }
    // s + ℓ, as s + (ℓ − 1) + 1.
    let wrapped = with_s(&|s| {
        let mut carry = 1;
        for (byte, term) in s.iter_mut().zip((-Scalar::ONE).to_bytes()) {
            carry += u16::from(*byte) + u16::from(term);
            (*byte, carry) = (carry as u8, carry >> 8);
        }
    });
    assert_fails(wrapped, AuctioneerSignature, "exchange");
}

#[test]
fn an_outcome_or_proofs_that_do_not_fit_fail() {
    let without = |unopened: &[usize]| Sale { unopened: unopened.into(), ..USUAL.true_sale() };
    let unsold = Auction::new(&[1, 2], 50);
    for sale in [without(&[3, 0]), without(&[0, 0]), without(&[4]), without(&[1]), without(&[2])] {
        assert_fails(USUAL.messages(&sale), BadOutcome, "exchange");
    }
    assert_fails(sold(4, Some(1), 900), BadOutcome, "exchange");
    assert_fails(sold(1, Some(4), 700), BadOutcome, "exchange");
    for sale in [Sale { price: 1, ..Sale::default() }, Sale { setter: Some(0), ..Sale::default() }]
    {
        assert_fails(unsold.messages(&sale), BadOutcome, "exchange");
    }
    let sale = USUAL.true_sale();
    assert_fails(USUAL.messages_with(&sale, |values| values.truncate(3)), ProofCount, "");
    assert_fails(USUAL.messages_with(&sale, |values| values.push(vec![0; 32])), ProofCount, "");
    assert_fails(USUAL.messages(&without(&[9; 1_025])), Unreadable, "");
    assert_fails(honest(&changed(|auction| auction.tie_rule = 2)), BadTieRule, "");
    assert_fails(honest(&changed(|auction| auction.reserve = M + 1)), BadCents, "");
}

#[test]
fn a_bid_of_exactly_the_reserve_is_neither_unsold_nor_passed_over() {
    let auction = Auction::new(&[50, 50], 50);
    assert_fails(auction.messages(&Sale::default()), NotBelowReserve, "ann");
    assert_fails(auction.messages(&Sale::to(1, None, 50)), HigherBid, "ann");
    assert_fails(Auction::new(&[49], 50).messages(&Sale::to(0, None, 50)), WrongWinner, "ann");
}

#[test]
fn a_bid_that_is_called_unopened_is_named_unless_a_proof_fails_too() {
    let ignoring_bob = |price| Sale { unopened: vec![1], ..Sale::to(2, Some(3), price) };
    assert_fails(USUAL.messages(&ignoring_bob(400)), UnopenedBid, "bob");
    assert_fails(USUAL.messages(&ignoring_bob(401)), UnprovedPrice, "dan");
}

#[test]
fn what_was_signed_is_evidence_whatever_else_the_row_has() {
    let [list, outcome, proofs] = honest(&USUAL);
    let forged = |message: &[u8]| [&message[..message.len() - 64], &[0; 64][..]].concat();
    let (none, junk) = (Vec::new(), vec![1]);
    for (messages, reason, evidence) in [
        ([&list, &none, &none], Unaudited, [true, false]),
        ([&list, &outcome, &none], Unaudited, [true, true]),
        ([&list, &junk, &none], Unreadable, [true, false]),
        ([&list, &none, &proofs], Unreadable, [true, false]),
        ([&list, &outcome, &junk], Unreadable, [true, true]),
        ([&list, &forged(&outcome), &none], AuctioneerSignature, [true, false]),
        ([&forged(&list), &outcome, &none], BidChanged, [false, false]),
    ] {
        let audited = audit(&[messages.map(Vec::clone)])[0];
        assert_eq!(audited.fault.map(|fault| fault.reason()), Some(reason));
        assert_eq!([audited.list.is_some(), audited.outcome.is_some()], evidence, "{reason:?}");
    }
}

#[test]
fn a_chain_that_is_too_long_proves_nothing() {
    assert_fails(Auction::new(&[-1], 0).messages(&Sale::default()), NotBelowReserve, "ann");
    assert_fails(honest(&Auction::new(&[M, M + 1], 0)), WrongWinner, "bob");
}

/// Runs a function in the place of a device.
struct Stand<F>(F);

impl<F: Fn(&mut [Link], &[u32]) + Send + Sync> ChainHasher for Stand<F> {
    fn width(&self) -> usize {
        1
    }

    fn advance(&self, links: &mut [Link], steps: &[u32]) -> Result<(), KernelError> {
        self.0(links, steps);
        Ok(())
    }
}

#[test]
fn a_price_out_of_range_is_refused_before_any_hashing() {
    let idle = Stand(|links: &mut [Link], _: &[u32]| assert!(links.is_empty()));
    for price in [-1, M + 1, (1 << 32) + 600, i64::MAX, i64::MIN] {
        let audited = audit_on(&idle, &PARTIES, &[sold(1, Some(2), price)]).unwrap()[0];
        assert_eq!((audited.fault, audited.outcome), (Some(PriceOutOfRange.into()), None));
    }
}

#[test]
fn a_faulty_device_accuses_no_one() {
    let faulty = Stand(|links: &mut [Link], steps: &[u32]| {
        Cpu::detect().advance(links, steps).unwrap();
        links[1] = hash(&[]);
    });
    let outcome = audit_on(&faulty, &PARTIES, &[honest(&USUAL)]);
    assert!(matches!(outcome, Err(KernelError::Device { .. })));
}

/// Every claim about every auction of three bids from 0 to 2, across several signature batches.
#[test]
fn only_the_true_winner_and_price_ever_pass() {
    let (mut cases, mut messages) = (Vec::new(), Vec::new());
    for digits in 0..27 {
        let bids = Auction::new(&[digits % 3, digits / 3 % 3, digits / 9], 0);
        for (reserve, tie_rule) in [(0, 0), (1, 1), (2, 0)] {
            let auction = Auction { reserve, tie_rule, ..bids.clone() };
            let sale = |n: usize| Sale::to(n % 3, (n / 3 % 4).checked_sub(1), n as i64 / 12);
            for sale in (0..36).map(sale).chain([Sale::default()]) {
                messages.push(auction.messages(&sale));
                cases.push((sale, auction.true_sale()));
            }
        }
    }
    for (audited, (claimed, truth)) in audit(&messages).iter().zip(cases) {
        let is_true = (claimed.winner, claimed.price) == (truth.winner, truth.price);
        match audited.fault {
            None => assert!(is_true, "{claimed:?} passed for {truth:?}"),
            Some(_) => assert!(!is_true || claimed.setter != truth.setter, "{truth:?} failed"),
        }
        let winner = audited.sale.map(|(winner, _)| winner.to_string());
        assert_eq!(winner.as_deref(), claimed.winner.map(|place| BIDDERS[place]));
    }
}
