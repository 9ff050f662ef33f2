//! `ballots trustee`, beside the operator's `hushmill run` with the example job file.

use std::fs;

use serde_json::Value;

use super::{Enrolled, as_trustee, enrolled, pooled};
use crate::s3_server::Server;
use crate::testing::sandbox::{Sandbox, tool};
use crate::{Row, campaign, truth};

const EXAMPLE: &str = include_str!("../../../../nightly.toml");
const DATED: &str = "--releases runs/{date} --inbox inbox/{date}";

fn day(number: u32) -> String {
    format!("2026-03-{number:02}")
}

fn run_for(number: u32) -> String {
    format!("run nightly.toml --date {}", day(number))
}

impl Sandbox {
    /// Runs a trustee's night, and returns the state of each release that was not done before.
    #[track_caller]
    fn trustee(&self, status: i32, trustee: u32, places: &str) -> Vec<String> {
        let summary =
            self.ends(status, &format!("ballots trustee {} {places}", as_trustee(trustee)));
        let state = |release: &Value| release["state"].as_str().unwrap().to_owned();
        summary["releases"].as_array().unwrap().iter().map(state).collect()
    }
}

impl Enrolled {
    fn deliver(&mut self, night: u32, file: &str, voters: &[(u32, &str, u32, u32)]) -> Vec<Row> {
        let rows = voters
            .iter()
            .flat_map(|&(window, bucket, first, end)| self.rows(&day(window), bucket, first..end));
        let rows: Vec<Row> = rows.collect();
        self.sandbox.write_ballots(&format!("ballots/{}/{file}.parquet", day(night)), &rows);
        rows
    }
}

#[test]
fn five_trustees_follow_an_enrolled_campaign_over_nights_with_one_away() {
    let mut it = enrolled("--ads 3 --min-clients 3 --trustees 5 --threshold 3");
    it.sandbox.write("nightly.toml", EXAMPLE);
    it.sandbox.refuses(4, &format!("ballots trustee {} {DATED}", as_trustee(2)), &["no release"]);
    let first = it.deliver(1, "0", &[(1, "a", 0, 4), (1, "b", 4, 6), (1, "c", 6, 7)]);
    let sandbox = &it.sandbox;
    let waiting = sandbox.ends(4, &run_for(1));
    assert!(
        waiting["waiting"].as_str().unwrap().contains("endorsements of 4 trustees"),
        "{waiting}"
    );
    assert_eq!(sandbox.trustee(4, 2, DATED), ["waiting"]);
    assert_eq!(sandbox.trustee(4, 2, DATED), ["waiting"]);
    // Trustee 3 cannot see the inbox, nor the others what it delivers, until the operator passes it on.
    assert_eq!(sandbox.trustee(4, 3, "--releases runs"), ["waiting"]);
    let status = sandbox.ok("ballots status nightly.toml");
    assert_eq!(status["nights"][0]["runs"][0]["awaited_endorsements"].to_string(), "[4,5]");
    assert_eq!(sandbox.trustee(4, 4, DATED), ["waiting"]);
    sandbox.ends(4, &run_for(1));
    assert_eq!(sandbox.trustee(0, 3, "--releases runs"), ["delivered"]);
    assert_eq!(sandbox.trustee(0, 2, DATED), ["delivered"]);
    assert!(sandbox.trustee(0, 2, DATED).is_empty());
    assert_eq!(sandbox.ok(&run_for(1))["tally"]["rejected_shares"].to_string(), "[]");
    assert_eq!(sandbox.counts("counts"), truth(&first[..4]));

    // A late file makes a follow-up run, and the next night pools the thin buckets.
    let late = it.deliver(1, "late", &[(1, "d", 0, 3)]);
    let second = it.deliver(2, "0", &[(2, "a", 0, 3), (1, "e", 0, 3)]);
    let sandbox = &it.sandbox;
    sandbox.ends(4, &run_for(2));
    assert_eq!(sandbox.trustee(4, 2, DATED), ["waiting"; 2]);
    assert_eq!(sandbox.trustee(4, 4, DATED), ["waiting"; 2]);
    assert_eq!(sandbox.trustee(0, 5, DATED), ["passed", "delivered", "delivered"]);
    assert_eq!(sandbox.trustee(0, 2, DATED), ["delivered"; 2]);
    sandbox.ok(&run_for(2));
    assert_eq!(
        sandbox.counts("counts"),
        truth(&[&first[..4], &pooled(&first[4..]), &late, &second].concat())
    );

    // The inbox may be emptied. Everyone ends up remembering only the open window.
    fs::remove_dir_all(sandbox.path("inbox")).unwrap();
    assert!(sandbox.trustee(0, 2, DATED).is_empty());
    assert_eq!(sandbox.trustee(0, 3, DATED), ["passed"; 2]);
    assert_eq!([1, 2, 3, 4, 5].map(|trustee| sandbox.remembered(trustee)), [2; 5]);
}

#[test]
fn a_release_that_is_half_copied_forged_or_foreign_holds_up_no_other() {
    let (sandbox, mut clients) = campaign("--ads 3 --min-clients 3 --trustees 3");
    sandbox.write("nightly.toml", EXAMPLE.replace("inbox/{date}", "inbox"));
    let mut all = Vec::new();
    for night in 1..=3 {
        let rows = clients.rows(&day(night), "a", 0..3);
        sandbox.write_ballots(&format!("ballots/{}/0.parquet", day(night)), &rows);
        all.extend(rows);
    }
    sandbox.ends(4, &run_for(3));
    let copy = |night| {
        sandbox.copy_folder(&format!("runs/{}/release", day(night)), &format!("out[1]/{night}"))
    };
    fs::create_dir(sandbox.path("out[1]")).unwrap();
    (1..=3).for_each(copy);
    let campaign_id = hex::encode(clients.campaign.id());
    let foreign = sandbox.manifest("out[1]/1").to_string().replace(&campaign_id, &"0".repeat(64));
    sandbox.write("out[1]/foreign/manifest.json", foreign);
    sandbox.write("out[1]/1/signature", sandbox.read("out[1]/3/signature"));
    fs::remove_file(sandbox.path("out[1]/2/aggregates.bin")).unwrap();

    let places = "--releases out[1]/ --inbox inbox";
    assert_eq!(sandbox.trustee(3, 2, places), ["refused", "waiting", "delivered"]);
    copy(1);
    assert_eq!(sandbox.trustee(4, 2, places), ["delivered", "waiting"]);
    copy(2);
    assert_eq!(sandbox.trustee(2, 2, "--releases out[1] --inbox inbox/{date}"), ["failed"; 3]);
    assert_eq!(sandbox.trustee(0, 2, places), ["delivered"]);
    sandbox.ok(&run_for(3));
    assert_eq!(sandbox.counts("counts"), truth(&all));
}

#[test]
fn trustees_and_the_operator_meet_in_s3() {
    let Some(weed) = tool("HUSHMILL_WEED") else { return };
    let (mut it, store) = (enrolled("--ads 3 --min-clients 3 --trustees 3"), Sandbox::new());
    let server = Server::start(weed, &store.path(""));
    it.sandbox.set("AWS_ENDPOINT_URL", server.endpoint());
    it.sandbox.set("AWS_ACCESS_KEY_ID", "dummy");
    it.sandbox.set("AWS_SECRET_ACCESS_KEY", "secret");
    let in_s3 = |text: &str| {
        text.replace("runs/", "s3://night/runs/").replace("inbox/", "s3://night/inbox/")
    };
    it.sandbox.write("nightly.toml", in_s3(EXAMPLE));
    let rows = it.deliver(1, "0", &[(1, "a", 0, 4)]);

    let sandbox = &it.sandbox;
    for shard in 0..2 {
        sandbox.ok(&format!("{} --shard {shard}/2", run_for(1)));
    }
    sandbox.ends(4, &format!("{} --merge 2", run_for(1)));
    assert_eq!(sandbox.trustee(4, 2, &in_s3(DATED)), ["waiting"]);
    assert_eq!(
        sandbox.trustee(0, 3, &in_s3("--releases runs/ --inbox inbox/{date}")),
        ["delivered"]
    );
    sandbox.ok(&run_for(1));
    assert_eq!(sandbox.counts("counts"), truth(&rows));
}
