//! The messages of an auction, its parties' keys, and pools of chains.

use std::sync::LazyLock;

use hushmill_kernels::Cpu;
use hushmill_protocols::auctions::{
    Audit, Chains, List, Opening, Outcome, Parties, PoolHeader, Record, SealedBid, SecretKey,
    Witness, check_openings, prove,
};

use crate::samples;

static PARTIES: LazyLock<Parties> = LazyLock::new(|| {
    Parties::parse(str::from_utf8(&samples::file("auctions/parties.pub")).unwrap()).unwrap()
});

/// The list, the outcome and the proofs of an honest auction.
static HONEST: LazyLock<[Vec<u8>; 3]> = LazyLock::new(|| {
    ["list", "outcome", "proofs"].map(|name| samples::file(&format!("auctions/{name}")))
});

/// An honest auction fails its audit if the input takes the place of any of its messages.
pub fn read(bytes: &[u8]) {
    let [list, outcome, proofs] = &*HONEST;
    let honest = Record { list, outcome, proofs };
    let records = [
        Record { list: bytes, ..honest },
        Record { outcome: bytes, ..honest },
        Record { proofs: bytes, ..honest },
    ];
    let audit = Audit::begin(&PARTIES, &records, &mut samples::rng());
    for (audited, replaced) in audit.finish(&Cpu::detect()).unwrap().iter().zip(&*HONEST) {
        assert_eq!(audited.fault.is_none(), bytes == replaced, "{audited:?}");
    }
    read_as_auctioneer(bytes);
    read_as_bidder(bytes);
}

/// One frozen file of each kind.
pub fn seeds() -> Vec<Vec<u8>> {
    let others = ["bid", "opening", "parties.pub", "party.key", "pool", "witnesses"];
    let others = others.map(|name| samples::file(&format!("auctions/{name}")));
    [&HONEST[..], &others].concat()
}

fn read_as_auctioneer(bytes: &[u8]) {
    if let Ok(opening) = Opening::from_bytes(bytes) {
        assert_eq!(*opening.to_bytes(), bytes);
        check_openings(vec![opening]);
    }
    let (list, outcome) = (List::from_bytes(bytes), Outcome::from_bytes(bytes));
    let witnesses = Witness::decode(bytes);
    if list.is_ok() || outcome.is_ok() || witnesses.is_ok() {
        let list = list.or_else(|_| List::from_bytes(&HONEST[0])).unwrap();
        let outcome = outcome.or_else(|_| Outcome::from_bytes(&HONEST[1])).unwrap();
        let honest_witnesses = |_| Witness::decode(&samples::file("auctions/witnesses"));
        outcome.sale(&list);
        prove(&[(&list, &outcome, &witnesses.or_else(honest_witnesses).unwrap())]);
    }
}

fn read_as_bidder(bytes: &[u8]) {
    if let Ok(bid) = SealedBid::from_bytes(bytes) {
        assert_eq!(bid.to_bytes(), bytes);
    }
    if let Some((header, chains)) = bytes.split_at_checked(PoolHeader::BYTES) {
        assert!(PoolHeader::from_bytes(header).ok().is_none_or(|read| read.to_bytes() == header));
        assert!(Chains::from_bytes(chains).ok().is_none_or(|read| *read.into_bytes() == chains));
    }
    if let Ok(text) = str::from_utf8(bytes) {
        let _ = Parties::parse(text).map(|parties| parties.digest());
        if let Ok(key) = SecretKey::parse(text) {
            assert!(Parties::parse(&key.public_line()).unwrap().knows(&key));
        }
    }
}
