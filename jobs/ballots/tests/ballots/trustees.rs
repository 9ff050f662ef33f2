//! Shares, their proofs, the audit, and a trustee's memory.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use hushmill_protocols::ballots::{Campaign, OperatorKey};

use super::{CAMPAIGN, campaign, truth};
use crate::testing::sandbox::Sandbox;

/// Five shares of a release of two aggregates, and its counts.
fn three_of_five() -> (Sandbox, Vec<String>) {
    let (sandbox, mut clients) =
        campaign("--ads 5 --lanes 2 --min-clients 3 --trustees 5 --threshold 3");
    let rows = [clients.rows("w", "a", 0..6), clients.rows("w", "b", 0..3)].concat();
    sandbox.write_ballots("in.parquet", &rows);
    sandbox.verify("in.parquet --window w --out run");
    (1..=5).for_each(|trustee| sandbox.decrypt("run", trustee));
    (sandbox, truth(&rows))
}

fn public(command: &str, trustees: &[u32]) -> String {
    let shares: Vec<String> =
        trustees.iter().map(|trustee| format!("run-{trustee}.share")).collect();
    format!("ballots {command} run/release {CAMPAIGN} --shares {}", shares.join(" "))
}

fn tally(trustees: &[u32]) -> String {
    public("tally", trustees) + " --out counts.csv"
}

#[test]
fn every_three_of_five_give_the_same_counts_and_two_do_not() {
    let (sandbox, counts) = three_of_five();
    sandbox.refuses(4, &tally(&[2, 5]), &["3 different trustees", "there are 2"]);
    sandbox.refuses(4, &tally(&[2, 5, 5]), &["there are 2"]);
    assert!(!sandbox.path("counts.csv").exists());
    sandbox.ok(&tally(&[1, 1, 2, 3]));
    for members in (0u32..32).filter(|members| members.count_ones() == 3) {
        let trustees: Vec<u32> =
            (1..=5).rev().filter(|trustee| members >> (trustee - 1) & 1 == 1).collect();
        sandbox.ok(&tally(&trustees));
        assert_eq!(sandbox.counts("counts.csv"), counts, "{trustees:?}");
    }
}

#[test]
fn a_wrong_share_names_its_trustee() {
    let (sandbox, counts) = three_of_five();
    // A trustee that decrypts with other secrets signs what it does, and its proof is false.
    let mut key = sandbox.read("keys/trustee-2.key");
    key[46..110].rotate_left(32);
    let (body, checksum) = key.split_last_chunk_mut().unwrap();
    *checksum = *blake3::hash(body).as_bytes();
    sandbox.write("keys/trustee-2.key", key);
    sandbox.decrypt("run", 2);
    sandbox.refuses(3, &tally(&[1, 2, 3]), &["run-2.share", "trustee 2's proof is false"]);

    // Whoever changes a share on its way cannot put the blame on the trustee.
    let mut share = sandbox.read("run-4.share");
    *share.iter_mut().nth_back(128).unwrap() ^= 0x80;
    sandbox.write("changed.share", share);
    let changed = tally(&[1, 3]).replace("--shares", "--shares changed.share");
    sandbox.refuses(3, &changed, &["changed.share", "damaged or forged"]);

    let share = sandbox.read("run-5.share");
    sandbox.write("run-5.share", &share[..share.len() - 1]);
    let summary = sandbox.ok(&tally(&[1, 2, 3, 4, 5]));
    assert_eq!(sandbox.counts("counts.csv"), counts);
    assert_eq!(summary["trustees"], serde_json::json!([1, 3, 4]));
    let rejected = summary["rejected_shares"].to_string();
    assert!(rejected.contains("trustee 2") && rejected.contains("trustee 5"), "{rejected}");
}

#[test]
fn the_audit_needs_no_key_and_fails_on_any_changed_count() {
    let (sandbox, _) = three_of_five();
    sandbox.ok(&tally(&[1, 2, 3]));
    (1..=5).for_each(|n| fs::remove_file(sandbox.path(&format!("keys/trustee-{n}.key"))).unwrap());
    let audit = public("audit", &[3, 4, 5]) + " --counts published.csv";
    let text = String::from_utf8(sandbox.read("counts.csv")).unwrap();
    let lines: Vec<&str> = text.lines().collect();
    let (header, first, rest) = (lines[0], lines[1], lines[2..].join("\n"));
    sandbox.write("published.csv", format!("{header}\n{rest}\n{first}\n"));
    sandbox.ok(&audit);
    let (counted, release) = first.rsplit_once(',').unwrap();
    for changed in [
        format!("{counted}0,{release}"),
        String::new(),
        format!("{first}\n{first}"),
        format!("{first}\nw,c,0,view,1,{release}"),
    ] {
        sandbox.write("published.csv", format!("{header}\n{changed}\n{rest}\n"));
        sandbox.refuses(3, &audit, &["published.csv", "1 place", "decrypts to"]);
    }
    sandbox
        .write("published.csv", format!("{text}w,c,0,view,1,{release}\nw,c,0,view,-1,{release}\n"));
    sandbox.refuses(3, &audit, &["negative count"]);
}

#[test]
fn a_changed_release_is_refused() {
    let (sandbox, _) = three_of_five();
    let manifest = String::from_utf8(sandbox.read("run/release/manifest.json")).unwrap();
    let decrypt =
        format!("ballots decrypt run/release {CAMPAIGN} --key keys/trustee-1.key --out x.share");
    let write = |manifest: &str| sandbox.write("run/release/manifest.json", manifest);
    write(&manifest.replace("\"b\"", "\"c\""));
    sandbox.refuses(3, &decrypt, &["signature"]);
    sandbox.refuses(3, &tally(&[1, 2, 3]), &["signature"]);

    // The operator's own signature excuses nothing.
    let campaign = Campaign::from_bytes(sandbox.read("keys/campaign.pub")).unwrap();
    let operator = OperatorKey::from_bytes(&campaign, &sandbox.read("keys/operator.key")).unwrap();
    let write_signed = |manifest: &str| {
        write(manifest);
        let digest = blake3::hash(manifest.as_bytes());
        sandbox.write("run/release/signature", operator.sign(digest.as_bytes()));
    };
    write_signed(&manifest.replace("\"b\"", "\"c\""));
    sandbox.refuses(3, &tally(&[1, 2, 3]), &["another release"]);
    for ballots in [2, 21846] {
        write_signed(&manifest.replace("\"ballots\": 3", &format!("\"ballots\": {ballots}")));
        sandbox.refuses(3, &decrypt, &[&format!("claims {ballots} ballots")]);
    }
    write_signed(&manifest.replace("\"version\": 2", "\"version\": 3"));
    sandbox.refuses(1, &decrypt, &["manifest.json", "newer"]);
    let columns = (manifest.replace("\"bucket_columns\": []", "\"bucket_columns\": [\"Count\"]"))
        .replace("\"bucket_values\": []", "\"bucket_values\": [\"9\"]");
    write_signed(&columns);
    sandbox.refuses(1, &decrypt, &["manifest.json", "second column"]);

    write_signed(&manifest);
    let mut aggregates = sandbox.read("run/release/aggregates.bin");
    sandbox.write("run/release/aggregates.bin", [&aggregates[..], &[0]].concat());
    sandbox.refuses(1, &decrypt, &["aggregates.bin", "damaged"]);
    aggregates[..128].rotate_left(64);
    sandbox.write("run/release/aggregates.bin", aggregates);
    sandbox.refuses(1, &decrypt, &["aggregates.bin", "damaged"]);
    assert!(!sandbox.path("x.share").exists());
}

#[test]
fn a_damaged_release_is_not_remembered_so_its_run_can_be_withdrawn() {
    let (sandbox, mut clients) = campaign("--ads 3 --min-clients 3");
    sandbox.write_ballots("in.parquet", &clients.rows("w", "a", 0..3));
    sandbox.verify("in.parquet --window w --out run");
    let mut aggregates = sandbox.read("run/release/aggregates.bin");
    aggregates[70] ^= 1;
    sandbox.write("run/release/aggregates.bin", aggregates);
    let decrypt = format!("ballots decrypt run {CAMPAIGN} --key keys/trustee-1.key --out x.share");
    sandbox.refuses(1, &decrypt, &["damaged"]);
    assert_eq!(sandbox.ok(&format!("ballots withdraw run {CAMPAIGN}"))["forgotten"], 3);
}

#[test]
fn a_trustee_opens_one_chain_in_any_order_and_refuses_a_fork() {
    let (sandbox, mut clients) = campaign("--ads 3 --min-clients 3");
    let (rows, backup) = (clients.rows("w", "a", 0..10), sandbox.copied_ledger("backup"));
    for (night, rows) in ["one", "two", "three"].iter().zip([&rows[..4], &rows[4..7], &rows[7..]]) {
        sandbox.write_ballots(&format!("{night}.arrow"), rows);
        sandbox.verify(&format!("{night}.arrow --window w --out {night}"));
    }
    ["three", "one", "one", "two"].iter().for_each(|night| sandbox.decrypt(night, 1));

    // All but one of the first night's ballots: the difference would be that one.
    sandbox.write_ballots("fork.arrow", &rows[..3]);
    sandbox.verify(&format!("fork.arrow --window w {backup} --out fork"));
    let decrypt =
        format!("ballots decrypt fork/release {CAMPAIGN} --key keys/trustee-1.key --out x.share");
    sandbox.refuses(3, &decrypt, &["forks", "trustee-1.history", "number 1"]);
    assert!(!sandbox.path("x.share").exists());
}

#[test]
fn keys_are_private_never_replaced_and_of_one_campaign() {
    let (sandbox, _) = three_of_five();
    let mode = fs::metadata(sandbox.path("keys/trustee-1.key")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
    sandbox.refuses(1, "ballots keygen --ads 5 --out keys", &["never replaced"]);
    for precious in ["keys/trustee-1.key", "keys/trustee-1.history", "keys/trustee-2.key"] {
        let decrypt = format!("ballots decrypt run {CAMPAIGN} --key keys/trustee-1.key");
        sandbox.refuses(2, &format!("{decrypt} --out {precious}"), &[precious, "not a share"]);
    }
    sandbox.ok("ballots keygen --ads 5 --out other");
    let decrypt = format!("ballots decrypt run/release {CAMPAIGN} --out x.share --key");
    sandbox.refuses(1, &format!("{decrypt} other/trustee-1.key"), &["another campaign"]);
    sandbox.refuses(1, &format!("{decrypt} keys/campaign.pub"), &["not a trustee's key"]);

    sandbox.write("foreign", r#"{"version": 1, "campaign": "00", "releases": []}"#);
    let foreign = format!("{decrypt} keys/trustee-1.key --history foreign");
    sandbox.refuses(1, &foreign, &["foreign", "another campaign"]);
}
