//! Frozen samples of every format, and what damage does to them.

use hushmill_kernels::Cpu;
use hushmill_protocols::auctions::{
    Chains, List, Name, Opening, Outcome, Parties, PoolHeader, Reason, SealedBid, SecretKey,
    Witness, check_openings, prove, seal,
};

use super::audit_on;

fn frozen(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../frozen/auctions/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn frozen_text(name: &str) -> String {
    String::from_utf8(frozen(name)).unwrap()
}

fn parties() -> Parties {
    Parties::parse(&frozen_text("parties.pub")).unwrap()
}

#[test]
fn frozen_messages_are_still_read_proved_and_accepted() {
    let messages = ["list", "outcome", "proofs"].map(frozen);
    let list = List::from_bytes(&messages[0]).unwrap();
    let outcome = Outcome::from_bytes(&messages[1]).unwrap();
    let witnesses = Witness::decode(&frozen("witnesses")).unwrap();
    assert_eq!(prove(&[(&list, &outcome, &witnesses)]), [Ok(frozen("proofs"))]);
    let audited = audit_on(&Cpu::detect(), &parties(), &[messages]).unwrap()[0];
    assert_eq!((audited.fault, audited.sale), (None, Some(("ann".parse().unwrap(), 180))));

    let bid = SealedBid::from_bytes(&frozen("bid")).unwrap();
    let opening = Opening::from_bytes(&frozen("opening")).unwrap();
    assert_eq!(bid.entry, list.entries()[0]);
    assert_eq!(check_openings(vec![opening])[0].0, bid.entry.commitments);
}

#[test]
fn a_frozen_key_and_pool_still_make_a_bid_that_opens() {
    let (key, pool) = (SecretKey::parse(&frozen_text("party.key")).unwrap(), frozen("pool"));
    assert!(parties().knows(&key));
    let (header, chains) = pool.split_at(PoolHeader::BYTES);
    assert_eq!(PoolHeader::from_bytes(header).unwrap().to_bytes(), header);
    let auction = SealedBid::from_bytes(&frozen("bid")).unwrap().auction;
    let amounts = [(auction, 4_321, Chains::from_bytes(chains).unwrap())];
    let (bid, opening) = seal(&key, amounts, &mut rand::rng()).remove(0);
    assert_eq!(check_openings(vec![opening])[0].0, bid.entry.commitments);
}

#[test]
fn no_changed_cut_or_lengthened_message_passes_an_audit() {
    let (messages, mut damaged) = (["list", "outcome", "proofs"].map(frozen), Vec::new());
    for (which, message) in messages.iter().enumerate() {
        let mut add = |bytes: Vec<u8>| {
            damaged.push(messages.clone());
            damaged.last_mut().unwrap()[which] = bytes;
        };
        add([message, &[0][..]].concat());
        for place in 0..message.len() {
            add(message[..place].to_vec());
            let mut flipped = message.clone();
            flipped[place] ^= 1 << (place % 8);
            add(flipped);
        }
    }
    let found = audit_on(&Cpu::detect(), &parties(), &damaged).unwrap();
    assert_eq!(found.iter().position(|audited| audited.fault.is_none()), None);
}

#[test]
fn the_other_formats_refuse_a_wrong_length_and_a_newer_version() {
    type Reads = fn(&[u8]) -> bool;
    let formats: [(Vec<u8>, Reads); 4] = [
        (frozen("bid"), |bytes| SealedBid::from_bytes(bytes).is_ok()),
        (frozen("opening"), |bytes| Opening::from_bytes(bytes).is_ok()),
        (frozen("witnesses"), |bytes| Witness::decode(bytes).is_ok()),
        (frozen("pool").split_off(PoolHeader::BYTES), |bytes| Chains::from_bytes(bytes).is_ok()),
    ];
    for (mut bytes, reads) in formats {
        assert!(reads(&bytes) && !reads(&[&bytes[..], &[0]].concat()));
        assert!((0..bytes.len()).all(|length| !reads(&bytes[..length])));
        bytes[8] = 2;
        assert!(!reads(&bytes));
    }
    let mut witnesses = frozen("witnesses");
    witnesses[10..14].copy_from_slice(&10_001u32.to_le_bytes());
    let end = witnesses.len() - 32;
    let checksum = blake3::hash(&witnesses[..end]);
    witnesses[end..].copy_from_slice(checksum.as_bytes());
    assert_eq!(Witness::decode(&witnesses).err(), Some(Reason::BadCents.into()));
    let mut list = frozen("list");
    list[8] = 2;
    assert_eq!(List::from_bytes(&list), Err(Reason::NewerVersion.into()));
    let mut opening = frozen("opening");
    let cents = opening.len() - 100;
    opening[cents..cents + 4].copy_from_slice(&10_001u32.to_le_bytes());
    assert_eq!(Opening::from_bytes(&opening).err(), Some(Reason::BadCents.into()));
}

#[test]
fn a_name_has_one_spelling_and_no_control_character() {
    assert!(Name::new("a b").is_some());
    for text in ["", " a", "a ", "a\0", "a\0b", "a\u{1b}b"] {
        assert_eq!(Name::new(text), None, "{text:?}");
    }
}

#[test]
fn a_parties_file_may_be_untidy_but_not_unsound() {
    let text = frozen_text("parties.pub");
    let untidy = format!("# keys\r\n\r\n{}{text}", text.replace('\n', " \r\n\u{feff}"));
    assert_eq!(Parties::parse(&untidy).unwrap().digest(), parties().digest());

    let line = |key: &str| format!("hushmill-auction-party 1 bidder {key} zed");
    let base = curve25519_dalek::constants::ED25519_BASEPOINT_POINT;
    let torsion = curve25519_dalek::constants::EIGHT_TORSION;
    let key = |point: curve25519_dalek::EdwardsPoint| line(&hex::encode(point.compress().0));
    for (text, words) in [
        (String::new(), "no party"),
        (key(torsion[0]), "not a sound"),
        (key(torsion[1]), "not a sound"),
        (key(base + torsion[4]), "not a sound"),
        (format!("{}\n{}", key(base), key(base + base)), "line 2: an earlier line"),
        (key(base).replace(" 1 ", " 2 "), "upgrade"),
        (line("abc"), "64 hex digits"),
        (frozen_text("party.key"), "secret key"),
    ] {
        let error = Parties::parse(&text).err().unwrap().to_string();
        assert!(error.contains(words), "{error}");
    }
}
