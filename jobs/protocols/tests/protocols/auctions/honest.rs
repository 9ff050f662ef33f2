//! Honest parties make the second implementation's bytes, and pass.

use hushmill_kernels::Cpu;
use hushmill_protocols::auctions::{
    AuctionId, Chains, List, Opening, Outcome, Parties, Reason, Simulator, check_openings, prove,
    seal, settle,
};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::second::{Auction, BIDDERS, Bid, M, PATTERN, Sale, secret_key};
use super::{Messages, audit, audit_on};

/// The product's auctioneer, on the second implementation's list and openings.
fn settle_and_prove(auction: &Auction) -> Messages {
    let list = List::from_bytes(&auction.messages(&auction.true_sale())[0]).unwrap();
    let opening = |bid: &Bid| Opening::from_bytes(&bid.opening(auction)).unwrap();
    let checked = check_openings(auction.bids.iter().map(opening).collect());
    let (commitments, witnesses): (Vec<_>, Vec<_>) = checked.into_iter().unzip();
    assert!(list.entries().iter().map(|entry| entry.commitments).eq(commitments));

    let opened: Vec<_> = witnesses.iter().cloned().map(Some).collect();
    let outcome = settle(&secret_key("auctioneer", "exchange"), &list, &opened);
    let proofs = prove(&[(&list, &outcome, &witnesses)]).remove(0).unwrap();
    [list.to_bytes(), outcome.to_bytes(), proofs]
}

/// Returns the winner and the price.
#[track_caller]
fn assert_passes(auction: &Auction) -> Option<(String, i64)> {
    let messages = settle_and_prove(auction);
    assert!(messages == auction.messages(&auction.true_sale()));
    let audited = audit(&[messages])[0];
    assert_eq!(audited.fault, None);
    audited.sale.map(|(winner, price)| (winner.to_string(), price))
}

#[test]
fn one_bidder_ties_the_extremes_and_no_sale_all_pass() {
    for (bids, reserve, sale) in [
        (&[700][..], 250, Some(("ann", 250))),
        (&[250], 250, Some(("ann", 250))),
        (&[0], 0, Some(("ann", 0))),
        (&[M], M, Some(("ann", M))),
        (&[0, M], 0, Some(("bob", 0))),
        (&[0, 0, 0], 0, Some(("ann", 0))),
        (&[3, M, M], 0, Some(("bob", M))),
        (&[M - 1, M], 0, Some(("bob", M - 1))),
        (&[40, 40, 90, 40], 10, Some(("cat", 40))),
        (&[100, 900, 499], 500, Some(("bob", 500))),
        (&[100, 499, 0], 500, None),
        (&[M - 1], M, None),
        (&[], 0, None),
    ] {
        let sale = sale.map(|(winner, price)| (winner.to_owned(), price));
        assert_eq!(assert_passes(&Auction::new(bids, reserve)), sale, "{bids:?} over {reserve}");
    }
}

#[test]
fn seeded_auctions_pass_under_both_tie_rules() {
    let rng = &mut StdRng::seed_from_u64(12);
    for _ in 0..40 {
        // Few amounts make ties likely, and these lie around the checkpoints.
        let amounts = [0, 499, 500, 501, 9_500, M, rng.random_range(0..=M)];
        let count = rng.random_range(1..=BIDDERS.len());
        let bids: Vec<_> = (0..count).map(|_| *amounts.choose(rng).unwrap()).collect();
        let auction = Auction::new(&bids, *amounts.choose(rng).unwrap());
        assert_passes(&Auction { tie_rule: rng.random_range(0..2), ..auction });
    }
}

#[test]
fn the_random_rule_lets_any_of_the_tied_bidders_win() {
    let tied = Auction { tie_rule: 1, ..Auction::new(&[70, 70, 70], 0) };
    let winner = |reserve| assert_passes(&Auction { reserve, ..tied.clone() }).unwrap().0;
    let winners: std::collections::BTreeSet<_> = (0..16).map(winner).collect();
    assert!(winners.into_iter().eq(["ann", "bob", "cat"]));
}

#[test]
fn the_auctioneer_makes_no_proofs_of_what_is_false() {
    let auction = Auction::new(&[900, 600, 400], 0);
    let opening = |bid: &Bid| Opening::from_bytes(&bid.opening(&auction)).unwrap();
    let checked = check_openings(auction.bids.iter().map(opening).collect());
    let witnesses: Vec<_> = checked.into_iter().map(|(_, witness)| witness).collect();
    let list = List::from_bytes(&auction.messages(&auction.true_sale())[0]).unwrap();
    let other = Auction { reserve: 1, ..auction.clone() };
    for (source, sale, known, reason) in [
        (&auction, Sale::to(0, Some(1), 601), 3, Reason::ForeignWitnesses),
        (&auction, Sale::to(0, Some(2), 400), 3, Reason::ForeignWitnesses),
        (&auction, Sale::to(2, Some(0), 900), 3, Reason::ForeignWitnesses),
        (&auction, auction.true_sale(), 2, Reason::ForeignWitnesses),
        (&auction, Sale::to(3, Some(0), 900), 3, Reason::BadOutcome),
        (&other, other.true_sale(), 3, Reason::ForeignOutcome),
    ] {
        let outcome = Outcome::from_bytes(&source.messages(&sale)[1]).unwrap();
        let refusal = prove(&[(&list, &outcome, &witnesses[..known])]).remove(0).unwrap_err();
        assert_eq!(refusal.reason(), reason, "{sale:?}");
    }
}

#[test]
fn commitments_match_a_plain_sha_256_loop_with_and_without_checkpoints() {
    let (rng, auction) = (&mut StdRng::seed_from_u64(1), Auction::new(&[], 0));
    let id = AuctionId { seller: "news".parse().unwrap(), name: "slot".parse().unwrap() };
    let amounts = [0, 1, 499, 500, 501, 5_000, 9_499, 9_500, 9_999, 10_000];
    let stored = |chains: Chains| Chains::from_bytes(&chains.into_bytes()).unwrap();
    let mut chains: Vec<_> =
        Chains::precompute(amounts.len(), rng).into_iter().map(stored).collect();
    chains.extend(amounts.map(|_| Chains::fresh(rng)));
    let amounts = amounts.into_iter().cycle();
    let bids = amounts.clone().zip(chains).map(|(cents, chains)| (id, cents, chains));

    for ((sealed, opening), cents) in
        seal(&secret_key("bidder", "ann"), bids, rng).iter().zip(amounts)
    {
        let opening = opening.to_bytes();
        let &[nonce, upper, lower] = opening[opening.len() - 96..].as_chunks().0 else { panic!() };
        let seeds = [upper, lower].map(|secret| [PATTERN, &secret].concat());
        let bid = Bid { bidder: "ann", cents: cents.into(), nonce, seeds };
        assert_eq!(*opening, bid.opening(&auction));
        assert_eq!(sealed.to_bytes(), bid.sealed(&auction), "{cents} cents");
    }
}

#[test]
fn checkpoints_that_come_with_an_opening_are_not_trusted() {
    let rng = &mut StdRng::seed_from_u64(2);
    let mut bytes = Chains::fresh(rng).into_bytes();
    // The first checkpoint of the first chain, under a checksum that fits.
    bytes[42] ^= 1;
    let end = bytes.len() - 32;
    let checksum = blake3::hash(&bytes[..end]);
    bytes[end..].copy_from_slice(checksum.as_bytes());
    let id = AuctionId { seller: "news".parse().unwrap(), name: "slot".parse().unwrap() };
    let bids = [(id, 9_999, Chains::from_bytes(&bytes).unwrap())];
    let (sealed, opening) = seal(&secret_key("bidder", "ann"), bids, rng).remove(0);
    assert_ne!(check_openings(vec![opening])[0].0, sealed.entry.commitments);
}

#[test]
fn the_simulator_s_truth_is_the_audit_s_at_any_price() {
    let rng = &mut StdRng::seed_from_u64(3);
    for (bidders, price) in [(1, Some(0)), (2, Some(10_000)), (4, None)] {
        let simulator = Simulator::new(bidders, price, rng).unwrap();
        let mut made: Vec<_> = (0..40).map(|number| simulator.dishonest(number, rng)).collect();
        made.extend((0..5).map(|number| simulator.honest(number, rng)));
        let messages: Vec<_> = made
            .iter()
            .map(|it| [it.list.to_bytes(), it.outcome.to_bytes(), it.proofs.clone()])
            .collect();
        let parties = Parties::parse(&simulator.parties()).unwrap();
        for (audited, made) in
            audit_on(&Cpu::detect(), &parties, &messages).unwrap().iter().zip(&made)
        {
            assert_eq!(audited.fault, made.cheat.map(|(_, fault)| fault), "{:?}", made.cheat);
            if let (None, Some(price)) = (made.cheat, price) {
                assert_eq!(audited.sale.unwrap().1, i64::from(price));
            }
        }
    }
}
