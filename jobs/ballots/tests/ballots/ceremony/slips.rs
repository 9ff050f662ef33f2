//! What people get wrong. Each slip is named, and the ceremony then goes on.

use std::os::unix::fs::symlink;

use super::second::fingerprint_text;
use super::{EVERYONE, SMALL, finished, joined, new_sandbox, propose, step, step_on};

fn step_in(party: &str, state: &str) -> String {
    format!("ballots ceremony step --as {party} --board board --state {state}")
}

#[test]
fn a_wrong_party_or_state_is_named() {
    let sandbox = joined();
    for party in ["0", "-1", "ann", "1.5"] {
        sandbox.refuses(
            2,
            &format!("ballots ceremony step --as={party} --board b --state s"),
            &["from 1"],
        );
    }
    sandbox.refuses(2, &step("4"), &["trustee 4", "invites trustee 1, trustee 2, trustee 3"]);
    sandbox.refuses(2, &step_in("2", "of-1"), &["--as", "as trustee-1"]);
    sandbox.refuses(2, &step_in("1", "of-operator"), &["--as", "as operator"]);
    sandbox.refuses(2, &step_in("operator", "elsewhere"), &["--state", "made this proposal"]);
    sandbox.refuses(3, &step_in("1", "elsewhere"), &["give the same --state"]);
    sandbox.refuses(2, &format!("{} --key some.key", step("1")), &["helpers of a repair"]);
    sandbox.ends(4, &step_in("Trustee-1", "./of-1/"));
    sandbox.finish("board", &EVERYONE);
}

#[test]
fn a_wrong_board_is_named_and_gets_nothing() {
    let sandbox = joined();
    sandbox.refuses(1, &step_on("bored", "1"), &["no proposal on the board bored"]);
    sandbox.ok(&propose(SMALL, "other").replace("of-operator", "rival"));
    sandbox.refuses(1, &step_on("other", "1"), &["unfinished ceremony", "check --board"]);
    assert_eq!(sandbox.names_in("other"), ["proposal"]);
    assert!(!sandbox.path("bored").exists());
    sandbox.finish("board", &EVERYONE);
}

#[test]
fn no_secret_is_put_on_the_board() {
    let sandbox = new_sandbox();
    sandbox.refuses(2, &propose(SMALL, "."), &["outside --board"]);
    sandbox.ok(&propose(SMALL, "board"));
    symlink(sandbox.path("board"), sandbox.path("link")).unwrap();
    for state in ["board", "board/1", "link/deep/1", "of-operator/../board/1", "new/../board/1"] {
        sandbox.refuses(2, &step_in("1", state), &["outside --board"]);
    }
    assert_eq!(sandbox.names_in("board"), ["proposal"]);
}

#[test]
fn of_two_parties_with_one_number_the_second_is_told() {
    let sandbox = new_sandbox();
    sandbox.ok(&propose(SMALL, "board"));
    sandbox.ends(4, &step("1"));
    sandbox.refuses(3, &step_in("1", "of-2"), &["taken this number"]);
    // Trustee 2 takes the number 3 before its owner comes, and then does as the message says.
    sandbox.ends(4, &step_in("3", "of-2"));
    sandbox.refuses(3, &step("3"), &["trustee-3.hello", "deletes that file and its own state"]);
    sandbox.remove("board/trustee-3.hello");
    sandbox.remove("of-2");
    sandbox.finish("board", &EVERYONE);
}

#[test]
fn a_mistyped_fingerprint_is_a_slip_and_a_respelled_one_is_none() {
    let sandbox = joined();
    let fingerprint = fingerprint_text(&sandbox);
    let other_digit = if fingerprint.starts_with('0') { "1" } else { "0" };
    for typed in [
        format!("{other_digit}{}", &fingerprint[1..]),
        format!("O{}", &fingerprint[1..]),
        format!("{fingerprint}0"),
        fingerprint[..19].to_owned(),
    ] {
        sandbox.refuses(2, &format!("{} --confirm {typed}", step("1")), &["mistyped"]);
    }
    assert!(!sandbox.path("board/trustee-1.dealing").exists());
    for (party, typed) in [
        ("1", fingerprint.to_uppercase().replace('-', " ")),
        ("2", format!("“{}”.", fingerprint.replace('-', "‑"))),
        ("3", format!(" {}\r\n", fingerprint.replace('-', ""))),
    ] {
        sandbox.command(&step(party)).args(["--confirm", &typed]).output().unwrap();
        assert!(sandbox.path(&format!("board/trustee-{party}.dealing")).exists(), "{typed}");
    }
}

#[test]
fn a_board_or_a_state_is_not_used_twice() {
    let sandbox = finished();
    let key = sandbox.read("of-1/trustee-1.key");
    let rival = |board| propose(SMALL, board).replace("of-operator", "rival");
    sandbox.refuses(1, &rival("board"), &["board/proposal", "new --board"]);
    sandbox.remove("board/proposal");
    sandbox.refuses(1, &rival("board"), &["board/trustee-1.hello", "new --board"]);
    sandbox.refuses(1, &propose(SMALL, "next"), &["of-operator/campaign.pub", "never replaces"]);
    sandbox.ok(&rival("next"));
    sandbox.refuses(1, &step_on("next", "1"), &["of-1/campaign.pub", "never replaces"]);
    assert_eq!(sandbox.read("of-1/trustee-1.key"), key);
}

#[test]
fn a_proposal_may_be_repeated_but_not_changed() {
    let sandbox = joined();
    let proposal = sandbox.read("board/proposal");
    sandbox.ok(&propose(SMALL, "board"));
    sandbox.refuses(
        1,
        &propose(&format!("{SMALL} --threshold 3"), "board"),
        &["unfinished ceremony"],
    );
    sandbox.refuses(2, &propose(&format!("{SMALL} --threshold 4"), "new"), &["--threshold"]);
    assert_eq!(sandbox.read("board/proposal"), proposal);
}

#[test]
fn a_party_without_the_memory_learns_so_before_it_joins() {
    let sandbox = new_sandbox();
    sandbox.ok(&propose("--ads 100000 --trustees 3", "board"));
    sandbox.refuses(1, &format!("{} --memory 16MiB", step("1")), &["needs --memory"]);
    assert_eq!(sandbox.names_in("board"), ["proposal"]);
}

#[test]
fn a_state_from_an_earlier_backup_does_not_deal_again() {
    let sandbox = joined();
    sandbox.copy_folder("of-1", "backup");
    sandbox.take_turns(&["1", "2", "3"]);
    sandbox.remove("of-1");
    sandbox.rename("backup", "of-1");
    sandbox.finish("board", &EVERYONE);
}

#[test]
fn a_trustee_is_asked_to_check_the_key_that_the_enroller_was_shown() {
    let sandbox = new_sandbox();
    let made = sandbox.ok("ballots enroller keygen --out enroller");
    sandbox.ok(&propose("--ads 3 --enroller enroller/enroller.pub", "board"));
    let seen = sandbox.ends(4, &step("1"));
    assert_eq!(seen["terms"]["campaign"]["enroller"], made["enroller"].as_str().unwrap());
    assert!(seen["next"].as_str().unwrap().contains("the enroller itself"));
}
