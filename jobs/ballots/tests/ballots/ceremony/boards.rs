//! The board cheats, or is broken. Every party is honest.

use serde_json::json;

use super::second::{Second, body_of, file_of, fingerprint_text};
use super::{EVERYONE, finished, joined, step};

#[test]
fn a_swapped_key_is_seen_by_its_owner_or_in_the_fingerprint() {
    let sandbox = joined();
    let (true_fingerprint, true_hello) =
        (fingerprint_text(&sandbox), sandbox.read(&file_of("hello", 2)));
    let board = Second::stranger(&sandbox, 2);
    board.post("hello", &board.public_keys());
    let false_fingerprint = fingerprint_text(&sandbox);
    let confirm = |party, fingerprint| format!("{} --confirm {fingerprint}", step(party));
    sandbox.refuses(3, &confirm("2", &false_fingerprint), &["trustee-2.hello", "swapped"]);

    // Now the board shows trustee 2 its own keys, and the others the false ones.
    for party in ["1", "3", "operator"] {
        sandbox.refuses(
            3,
            &confirm(party, &true_fingerprint),
            &["different keys", &false_fingerprint],
        );
    }
    sandbox.write(&file_of("hello", 2), true_hello);
    sandbox.refuses(3, &confirm("2", &false_fingerprint), &["different keys"]);
    assert_eq!(sandbox.names_in("board").len(), 4, "somebody dealt");
}

#[test]
fn keys_that_are_swapped_after_the_confirmation_are_not_used() {
    let sandbox = joined();
    sandbox.take_turns(&["1"]);
    let fingerprint = fingerprint_text(&sandbox);
    let board = Second::stranger(&sandbox, 1);
    board.post("hello", &board.public_keys());
    let ran = sandbox.run(&step("1"));
    assert!(ran.stderr.contains("trustee-1.hello was not what this party sent"), "{}", ran.stderr);
    sandbox.take_turns(&["2", "3", "operator"]);

    board.post("hello", &board.public_keys());
    assert_eq!(sandbox.finish("board", &["2", "3", "operator", "1"])["fingerprint"], fingerprint);
}

#[test]
fn a_changed_proposal_is_refused_by_all_who_have_joined() {
    let sandbox = joined();
    let mut terms = sandbox.ends(4, &step("1"))["terms"].clone();
    let mut damaged = sandbox.read("board/proposal");
    damaged[130] ^= 1;
    sandbox.write("board/proposal", damaged);
    sandbox.refuses(3, &step("1"), &["board/proposal", "signature"]);

    terms["campaign"]["threshold"] = json!(1);
    Second::stranger(&sandbox, 0).propose(&terms);
    for party in EVERYONE {
        sandbox.refuses(1, &step(party), &["another board or proposal"]);
    }
    terms["campaign"]["trustees"] = json!(4_000_000_000u32);
    Second::stranger(&sandbox, 0).propose(&terms);
    sandbox.refuses(3, &step("4"), &["not allowed", "trustees"]);
}

#[test]
fn a_hello_with_a_key_of_small_order_is_refused() {
    let sandbox = joined();
    let stranger = Second::stranger(&sandbox, 2);
    for half in [0..32, 32..64] {
        let mut keys = stranger.public_keys();
        keys[half].fill(0);
        stranger.post("hello", &keys);
        sandbox.refuses(3, &step("1"), &["trustee-2.hello", "damaged"]);
    }
}

#[test]
fn a_replayed_misplaced_or_damaged_message_is_refused_until_its_sender_mends_it() {
    let (earlier, sandbox) = (finished(), joined());
    // The operator reads every round, and so far it has read none.
    sandbox.finish("board", &["1", "2", "3"]);
    let operator = format!("{} --confirm {}", step("operator"), fingerprint_text(&sandbox));
    let rounds = ["hello", "dealing", "acceptance", "approval"];
    for (place, round) in rounds.into_iter().enumerate() {
        let file = file_of(round, 2);
        let sent = sandbox.read(&file);
        let changed = |at: usize, byte: u8| [&sent[..at], &[byte], &sent[at + 1..]].concat();
        for (contents, words) in [
            (earlier.read(&file), "another ceremony"),
            (sandbox.read(&file_of(round, 3)), "another party's"),
            (sandbox.read(&file_of(rounds[(place + 1) % 4], 2)), "another round"),
            (changed(sent.len() - 65, !sent[sent.len() - 65]), "signature"),
            (sent[..sent.len() - 1].to_vec(), "cut short"),
            (changed(8, 2), "format version 2"),
            (vec![0; 2 << 20], "not a ceremony's message"),
        ] {
            sandbox.write(&file, contents);
            sandbox.refuses(3, &operator, &[&file, words, "trustee 2 puts it right"]);
        }
        sandbox.remove(&file);
        assert_eq!(sandbox.ends(4, &operator)["waiting_for"], json!(["trustee-2"]));
        sandbox.write(&file, "nonsense");
        sandbox.ok(&step("2"));
        assert_eq!(sandbox.read(&file), sent);
    }
    sandbox.ok(&operator);
}

#[test]
fn the_board_cannot_sign_a_dealing_or_a_complaint() {
    let sandbox = joined();
    sandbox.take_turns(&["1"]);
    let board = Second::stranger(&sandbox, 3);
    board.post("dealing", &body_of(&sandbox, "dealing", 1));
    sandbox.refuses(3, &step("1"), &["trustee-3.dealing", "forged"]);
    sandbox.take_turns(&["3"]);
    board.post("complaint", &[3, 2, 0, 0, 0]);
    sandbox.refuses(3, &step("1"), &["trustee-3.complaint", "forged", "delete it"]);
    sandbox.remove("board/trustee-3.complaint");
    sandbox.finish("board", &EVERYONE);
}

#[test]
fn a_pipe_on_the_board_stalls_nobody_and_a_link_is_not_written_through() {
    let sandbox = joined();
    let (piped, linked) = (file_of("hello", 2), file_of("hello", 3));
    sandbox.remove(&piped);
    let made = std::process::Command::new("mkfifo").arg(sandbox.path(&piped)).status();
    assert!(made.unwrap().success());
    sandbox.refuses(3, &step("1"), &["trustee-2.hello"]);

    sandbox.remove(&linked);
    sandbox.write("notes", "precious");
    std::os::unix::fs::symlink(sandbox.path("notes"), sandbox.path(&linked)).unwrap();
    sandbox.ends(3, &step("2"));
    sandbox.ends(4, &step("3"));
    sandbox.finish("board", &EVERYONE);
    assert_eq!(sandbox.read("notes"), b"precious");
}
