//! Ceremonies in which nothing goes wrong.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::second::fingerprint_text;
use super::{EVERYONE, SMALL, finished, joined, new_sandbox, propose, step};
use crate::s3_server::Server;
use crate::testing::sandbox::{Sandbox, tool};

fn every_quorum_of_five_gives_the_same_counts(size: &str) {
    let sandbox = new_sandbox();
    sandbox.ok(&propose(&format!("{size} --min-clients 2 --trustees 5 --threshold 3"), "board"));
    sandbox.finish("board", &["operator", "5", "3", "1", "2", "4"]);
    sandbox.release("run", &["monday"]);
    for members in (0..32u32).filter(|members| members.count_ones() == 3) {
        let quorum: Vec<u32> = (1..=5).filter(|it| members >> (it - 1) & 1 == 1).collect();
        sandbox.assert_opens("run", &quorum);
    }
}

#[test]
fn five_trustees_make_a_campaign_that_any_three_open() {
    every_quorum_of_five_gives_the_same_counts("--ads 140");
}

#[test]
#[ignore = "full size"]
fn five_trustees_make_a_campaign_of_4000_ads() {
    every_quorum_of_five_gives_the_same_counts("--ads 4000 --counters view,click,c,d,e,f,g,h");
}

#[test]
fn the_threshold_may_be_one_or_all() {
    for (threshold, quorum) in [(1, &[3][..]), (3, &[1, 2, 3])] {
        let sandbox = new_sandbox();
        sandbox.ok(&propose(&format!("{SMALL} --threshold {threshold}"), "board"));
        sandbox.finish("board", &EVERYONE);
        sandbox.release("run", &["monday"]);
        sandbox.assert_opens("run", quorum);
    }
}

#[test]
fn each_step_says_what_it_waits_for_and_nobody_deals_unconfirmed() {
    let sandbox = new_sandbox();
    assert_eq!(sandbox.ok(&propose(SMALL, "board"))["status"], "proposed");
    let waiting = sandbox.ends(4, &step("2"));
    assert_eq!(waiting["waiting_for"], json!(["trustee-1", "trustee-3"]));
    assert_eq!((&waiting["round"], waiting.get("fingerprint")), (&json!("hello"), None));

    let sandbox = joined();
    let fingerprint = fingerprint_text(&sandbox);
    for party in EVERYONE {
        assert_eq!(sandbox.ends(4, &step(party))["fingerprint"], fingerprint);
    }
    let shown = sandbox.run(&step("1")).stdout;
    for words in ["2 of 3 trustees", "min_clients", &fingerprint, "next: ", "--confirm"] {
        assert!(shown.contains(words), "{words} not in: {shown}");
    }
    assert_eq!(sandbox.names_in("board").len(), 4);

    let dealt = sandbox.ends(4, &format!("{} --confirm {fingerprint}", step("1")));
    assert_eq!((&dealt["round"], &dealt["status"]), (&json!("dealing"), &json!("waiting")));
    // The trustees can finish without the operator, but it gets no campaign until it confirms.
    sandbox.finish("board", &["1", "2", "3"]);
    assert_eq!(sandbox.ends(4, &step("operator"))["status"], "unconfirmed");
    assert!(!sandbox.path("of-operator/campaign.pub").exists());
}

#[test]
fn each_party_ends_with_its_own_key_alone_and_a_further_step_changes_nothing() {
    let sandbox = finished();
    let mode = |name: &str| fs::metadata(sandbox.path(name)).unwrap().permissions().mode() & 0o777;
    for (party, files) in
        [("2", ["trustee-2.history", "trustee-2.key"]), ("operator", ["ledger", "operator.key"])]
    {
        let names = sandbox.names_in(&format!("of-{party}"));
        assert_eq!(names[..2], [".lock", "campaign.pub"]);
        assert_eq!(names[3..], files);
        assert!(!sandbox.path(&format!("of-{party}/{}/private", names[2])).exists());
        assert_eq!(mode(&format!("of-{party}")), 0o700);
        assert_eq!(mode(&format!("of-{party}/{}", files[1])), 0o600);
    }
    // A history or a ledger that has gone is not quietly started afresh.
    sandbox.remove("of-2/trustee-2.history");
    sandbox.remove("of-operator/ledger");
    sandbox.finish("board", &EVERYONE);
    assert!(!sandbox.path("of-2/trustee-2.history").exists());
    assert!(!sandbox.path("of-operator/ledger").exists());
}

#[test]
fn a_board_may_be_in_s3() {
    let Some(weed) = tool("HUSHMILL_WEED") else { return };
    let (mut sandbox, store) = (new_sandbox(), Sandbox::new());
    let server = Server::start(weed, &store.path(""));
    sandbox.set("AWS_ENDPOINT_URL", server.endpoint());
    sandbox.set("AWS_ACCESS_KEY_ID", "dummy");
    sandbox.set("AWS_SECRET_ACCESS_KEY", "secret");

    sandbox.refuses(1, &super::step_on("s3://night/board", "1"), &["no proposal"]);
    sandbox.ok(&propose(SMALL, "s3://night/board"));
    sandbox.finish("s3://night/board/", &EVERYONE);
    let again = propose(SMALL, "s3://night/board").replace("of-operator", "other");
    sandbox.refuses(1, &again, &["s3://night/board/proposal", "new --board"]);

    sandbox.remove("of-2");
    sandbox.ok(&super::repairs::ask("s3://night/repair", "--first-window day-1"));
    sandbox.finish("s3://night/repair", &["1", "3", "2"]);
    sandbox.release("run", &["day-1"]);
    sandbox.assert_opens("run", &[2, 3]);
}
