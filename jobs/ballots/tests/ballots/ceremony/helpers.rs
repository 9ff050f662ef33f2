//! A party to a repair is the second implementation, and mostly it cheats.

use curve25519_dalek::Scalar;
use serde_json::json;

use super::repairs::{ask, dealt};
use super::second::{KEYS, ROW, Second, bytes_of, derive_scalars, scalars_in};
use super::step;
use crate::testing::sandbox::Sandbox;

const SEED: [u8; 32] = [9; 32];

/// Trustee 1 has sent its masks, and trustee 3 only its hello.
fn before_the_last_masks() -> Sandbox {
    let sandbox = dealt();
    sandbox.ok(&ask("board", "--first-window day-1"));
    sandbox.ends(4, &step("3"));
    sandbox.take_turns(&["1", "2"]);
    sandbox
}

/// With helpers 1 and 3, each has the weight one half at 2.
fn terms_of(sandbox: &Sandbox, helper: u32) -> Vec<Scalar> {
    let key = sandbox.read(&format!("of-{helper}/trustee-{helper}.key"));
    scalars_in(&key[46..][..ROW]).iter().map(|share| share * Scalar::from(2u8).invert()).collect()
}

/// Posts trustee 3's masks, lets trustee 1 finish, and returns the sum that trustee 3 owes.
fn true_sum(sandbox: &Sandbox) -> Vec<Scalar> {
    let third = Second::in_place_of(sandbox, 3);
    third
        .post("masks", &[third.seal("masks", 1, &SEED), third.seal("masks", 3, &[0; 32])].concat());
    sandbox.ok(&step("1"));
    let masks = |seed: &[u8]| derive_scalars("hushmill ceremony v1 masks", seed, KEYS);
    let (on, off) = (masks(&third.open("masks", 1, (1, 2))), masks(&SEED));
    terms_of(sandbox, 3).iter().enumerate().map(|(i, term)| term + on[i] - off[i]).collect()
}

#[test]
fn a_second_implementation_helps_and_the_receiver_sees_only_masked_shares() {
    let sandbox = before_the_last_masks();
    let (sum, third) = (true_sum(&sandbox), Second::in_place_of(&sandbox, 3));
    let seen = scalars_in(&Second::in_place_of(&sandbox, 2).open("sum", 1, (0, 1)));
    let mut masks: Vec<_> = seen
        .iter()
        .zip(terms_of(&sandbox, 1))
        .map(|(seen, term)| (seen - term).to_bytes())
        .collect();
    masks.push([0; 32]);
    masks.sort_unstable();
    masks.dedup();
    assert_eq!(masks.len(), KEYS + 1, "a mask is zero, or serves two keys");

    third.post("sum", &third.seal("sum", 2, &bytes_of(&sum)));
    sandbox.ok(&step("2"));
    sandbox.release("run", &["day-1"]);
    sandbox.assert_opens("run", &[1, 2]);
}

#[test]
fn a_false_sum_gives_no_key() {
    let eve = before_the_last_masks();
    eve.release("run", &["day-0"]);
    eve.assert_opens("run", &[1, 3]);
    let (sum, third) = (true_sum(&eve), Second::in_place_of(&eve, 3));
    let sealed =
        |sum: &[Scalar], chain: &[u8]| third.seal("sum", 2, &[&bytes_of(sum), chain].concat());
    let shifted = |changes: &[(usize, Scalar)]| {
        let mut sum = sum.clone();
        changes.iter().for_each(|&(i, change)| sum[i] += change);
        sealed(&sum, &[])
    };
    for (body, words) in [
        (shifted(&[(KEYS - 1, Scalar::ONE)]), "do not add up"),
        (shifted(&[(0, Scalar::ONE), (1, -Scalar::ONE)]), "do not add up"),
        (sealed(&sum, &[5; 32]), "history of trustee 3 forks"),
        (sealed(&sum, &[5; 31]), "trustee 3 signed a message that is malformed"),
        (sealed(&sum[1..], &[]), "trustee 3 signed a message that is malformed"),
        (super::second::body_of(&eve, "sum", 1), "trustee 3 sealed a letter that does not open"),
    ] {
        let sandbox = eve.branch();
        Second::in_place_of(&sandbox, 3).post("sum", &body);
        sandbox.refuses(3, &step("2"), &[words, "No key was written"]);
        assert!(!sandbox.path("of-2/trustee-2.key").exists());
    }
}

#[test]
fn false_masks_stop_the_other_helpers_before_their_sums() {
    let eve = before_the_last_masks();
    for (body, words) in [(vec![1; 80], "malformed"), (vec![1; 160], "does not open")] {
        let sandbox = eve.branch();
        Second::in_place_of(&sandbox, 3).post("masks", &body);
        sandbox.refuses(3, &step("1"), &["trustee 3", words]);
        sandbox.refuses(3, &step("2"), &["trustee 1 complains that trustee 3"]);
        assert!(!sandbox.path("board/trustee-1.sum").exists());
    }
}

#[test]
fn a_stranger_cannot_pose_as_a_helper() {
    let sandbox = dealt();
    sandbox.ok(&ask("board", ""));
    let stranger = Second::stranger(&sandbox, 3);
    stranger.post("hello", &stranger.public_keys());
    for party in ["1", "2"] {
        sandbox.refuses(3, &step(party), &["trustee-3.hello", "the key that the campaign has"]);
    }
}

#[test]
fn no_helper_answers_a_request_that_would_give_away_more_than_one_lost_key() {
    let sandbox = dealt();
    let campaign = sandbox.read("of-1/campaign.pub");
    let id = hex::encode(&campaign[campaign.len() - 32..]);
    for (receiver, helpers, words) in [
        (0, json!([1, 3]), "only a trustee"),
        (4, json!([1, 3]), "no trustee 4"),
        (2, json!([1]), "exactly 2"),
        (2, json!([1, 1]), "different"),
        (2, json!([1, 2]), "not the one"),
        (2, json!([0, 1]), "different"),
        (2, json!([1, 9]), "no trustee 9"),
    ] {
        let terms = json!({"campaign": id, "helpers": helpers, "first_windows": ["day-1"]});
        Second::stranger(&sandbox, receiver).propose(&json!({ "repair": terms }));
        sandbox.refuses(3, &step("1"), &["board/proposal", words]);
        assert_eq!(sandbox.names_in("board"), ["proposal"]);
    }
}
