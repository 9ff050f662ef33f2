//! Trustee 3 is the second implementation, and mostly it cheats.

use curve25519_dalek::constants::EIGHT_TORSION;
use curve25519_dalek::{EdwardsPoint, Scalar};
use hushmill_protocols::ballots::Campaign;

use super::second::{Draft, KEYS, ROW, Second, body_of, points_in};
use super::{joined, step};
use crate::testing::sandbox::Sandbox;

const HONEST: [&str; 3] = ["1", "2", "operator"];
const NOTHING: EdwardsPoint = EIGHT_TORSION[0];

/// All have confirmed, and trustees 1 and 2 have dealt.
fn before_the_last_dealing() -> Sandbox {
    let sandbox = joined();
    sandbox.take_turns(&HONEST);
    sandbox
}

/// Only trustee 3's acceptance is missing.
fn before_the_last_acceptance(extra: EdwardsPoint) -> Sandbox {
    let sandbox = before_the_last_dealing();
    let third = Second::in_place_of(&sandbox, 3);
    third.post("dealing", &third.dealing(&third.draft(2, extra, 1)));
    sandbox.take_turns(&HONEST);
    sandbox
}

/// Only trustee 3's approval is missing.
fn before_the_last_approval(extra: EdwardsPoint) -> Sandbox {
    let sandbox = before_the_last_acceptance(extra);
    let third = Second::in_place_of(&sandbox, 3);
    third.post("acceptance", &third.acceptance());
    sandbox.take_turns(&HONEST);
    sandbox
}

#[test]
fn a_second_implementation_gets_the_same_keys_and_small_order_parts_reach_none() {
    let sandbox = before_the_last_approval(EIGHT_TORSION[1]);
    sandbox.assert_no_campaign();
    let third = Second::in_place_of(&sandbox, 3);
    third.post("approval", &body_of(&sandbox, "approval", 1));
    sandbox.finish("board", &HONEST);

    let rows = [1, 2, 3].map(|dealer| points_in(&body_of(&sandbox, "dealing", dealer)[..2 * ROW]));
    let key = |x: u8, i: usize| {
        let terms = rows.iter().map(|points| points[i] + points[KEYS + i] * Scalar::from(x));
        terms.sum::<EdwardsPoint>().mul_by_cofactor()
    };
    let file = sandbox.read("of-operator/campaign.pub");
    let campaign = Campaign::from_bytes(file.clone()).unwrap();
    let verification_keys = points_in(&file[file.len() - 32 - 3 * ROW..file.len() - 32]);
    for (i, share) in third.shares().iter().enumerate() {
        assert_eq!(campaign.ballot_key().keys[i].to_dalek(), key(0, i));
        assert_eq!(
            [0, 1, 2].map(|j| verification_keys[j * KEYS + i]),
            [1, 2, 3].map(|x| key(x, i))
        );
        assert_eq!(key(3, i), EdwardsPoint::mul_base(share));
    }
    // The product's trustee 3 would have named the same signing key.
    sandbox.finish("board", &["3"]);
    sandbox.release("run", &["monday"]);
    sandbox.assert_opens("run", &[1, 3]);
}

#[test]
fn a_false_dealing_is_named_by_its_victim_and_stops_everyone() {
    let eve = before_the_last_dealing();
    let third = Second::in_place_of(&eve, 3);
    let sound = |terms| third.dealing(&third.draft(terms, NOTHING, 1));
    let drafted = |change: &dyn Fn(&mut Draft)| {
        let mut draft = third.draft(2, NOTHING, 1);
        change(&mut draft);
        third.dealing(&draft)
    };
    let overwritten = |at: usize, bytes: &[u8]| {
        let mut body = sound(2);
        body[at..at + bytes.len()].copy_from_slice(bytes);
        body
    };
    let cancelling = |values: &mut [Scalar]| {
        values[0] += Scalar::ONE;
        values[1] -= Scalar::ONE;
    };
    let others = [1, 2].map(|dealer| body_of(&eve, "dealing", dealer));
    let cancel_others = |draft: &mut Draft| {
        draft.commitments[0][4] -=
            others.iter().map(|it| points_in(&it[..ROW])[4]).sum::<EdwardsPoint>();
    };
    let exchange_keys = |draft: &mut Draft| {
        draft.commitments.iter_mut().chain([&mut draft.nonces]).for_each(|row| row.swap(0, 1));
        draft.shares.iter_mut().chain([&mut draft.responses]).for_each(|row| row.swap(0, 1));
    };
    // No point has y = 2.
    let no_point = Scalar::from(2u8).to_bytes();

    let (share, proof, letter) = ("does not match", "did not prove", "does not open");
    for (body, words) in [
        (drafted(&|draft| draft.shares[0][KEYS - 1] += Scalar::ONE), share),
        (drafted(&|draft| cancelling(&mut draft.shares[0])), share),
        (drafted(&|draft| draft.shares.swap(0, 1)), share),
        (drafted(&|draft| draft.commitments[1].swap(0, 1)), share),
        (overwritten(4 * ROW, &third.seal("dealing", 1, &[0xff; ROW])), share),
        (drafted(&|draft| draft.responses[KEYS - 1] += Scalar::ONE), proof),
        (drafted(&|draft| cancelling(&mut draft.responses)), proof),
        (drafted(&cancel_others), proof),
        (drafted(&exchange_keys), proof),
        (others[1].clone(), proof),
        (overwritten(4 * ROW, &others[1][4 * ROW..]), letter),
        (overwritten(4 * ROW + 40, &[0; 16]), letter),
        (sound(3), "malformed"),
        (sound(1), "malformed"),
        (overwritten(ROW, &no_point), "malformed"),
        (overwritten(3 * ROW, &[0xff; 32]), "malformed"),
    ] {
        let sandbox = eve.branch();
        Second::in_place_of(&sandbox, 3).post("dealing", &body);
        sandbox.refuses(3, &step("1"), &["error: trustee 3", words, "start again"]);
        sandbox.refuses(3, &step("2"), &["trustee 3"]);
        sandbox.refuses(3, &step("operator"), &["trustee 1 complains that trustee 3", words]);
        assert!(!sandbox.path("board/trustee-1.acceptance").exists());
    }
}

#[test]
fn a_complaint_is_final_and_the_parties_start_again_with_fresh_secrets() {
    let sandbox = before_the_last_dealing();
    let third = Second::in_place_of(&sandbox, 3);
    third.post("dealing", b"nonsense");
    sandbox.ends(3, &step("1"));
    third.post("dealing", &third.dealing(&third.draft(2, NOTHING, 1)));
    sandbox.remove("board/trustee-1.complaint");
    sandbox.refuses(3, &step("1"), &["trustee 3", "malformed"]);
    sandbox.refuses(3, &step("2"), &["trustee 1 complains"]);
    sandbox.assert_no_campaign();

    let again = super::propose(super::SMALL, "new");
    sandbox.refuses(1, &again, &["of-operator/ceremony-", "delete that folder"]);
    for party in super::EVERYONE {
        let seat = sandbox.names_in(&format!("of-{party}")).pop().unwrap();
        sandbox.remove(&format!("of-{party}/{seat}"));
    }
    sandbox.ok(&again);
    sandbox.finish("new", &super::EVERYONE);
}

#[test]
fn a_trustee_who_deals_twice_is_found_out_before_anyone_approves() {
    let sandbox = before_the_last_dealing();
    let third = Second::in_place_of(&sandbox, 3);
    for (seed, victim) in [(1, "1"), (2, "2")] {
        third.post("dealing", &third.dealing(&third.draft(2, NOTHING, seed)));
        sandbox.ends(4, &step(victim));
    }
    third.post("acceptance", &third.acceptance());
    for party in HONEST {
        sandbox.refuses(3, &step(party), &["other dealings", "dealt twice"]);
    }
    assert!(sandbox.names_in("board").iter().all(|name| !name.ends_with("approval")));
}

#[test]
fn an_acceptance_with_a_weak_or_borrowed_signing_key_is_refused() {
    let eve = before_the_last_acceptance(NOTHING);
    let first = body_of(&eve, "acceptance", 1);
    let with_key = |key: &[u8]| [&first[..32], key].concat();
    for (body, words) in [
        (first.clone(), "also named"),
        (with_key(&body_of(&eve, "proposal", 0)[..32]), "also named"),
        (with_key(EIGHT_TORSION[1].compress().as_bytes()), "weak"),
        (with_key(&[]), "malformed"),
    ] {
        let sandbox = eve.branch();
        Second::in_place_of(&sandbox, 3).post("acceptance", &body);
        sandbox.refuses(3, &step("operator"), &["error: trustee 3", words]);
    }
}

#[test]
fn a_false_approval_gives_no_campaign_and_a_late_complaint_costs_no_key() {
    let sandbox = before_the_last_approval(NOTHING);
    let third = Second::in_place_of(&sandbox, 3);
    third.post("complaint", &[200]);
    sandbox.refuses(3, &step("1"), &["trustee 3 complains that trustee 3", "malformed"]);
    third.post("approval", &[0; 32]);
    for party in HONEST {
        sandbox.refuses(3, &step(party), &["trustee 3 approved another campaign"]);
    }
    sandbox.assert_no_campaign();

    third.post("approval", &body_of(&sandbox, "approval", 1));
    sandbox.finish("board", &HONEST);
}
