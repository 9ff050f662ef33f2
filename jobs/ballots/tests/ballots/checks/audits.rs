//! `ballots audit --ballots`.

use curve25519_dalek::constants::ED25519_BASEPOINT_POINT;
use curve25519_dalek::{EdwardsPoint, Scalar};
use hushmill_kernels::ed25519::{Affine, Encoding, decode_points};
use hushmill_protocols::ballots::{Ballot, Release, Roll, Tag, Tampering, Vote, Voter};
use serde_json::json;

use crate::testing::sandbox::Sandbox;
use crate::{CAMPAIGN, Clients, HOSTILE, Row, campaign, hostile_night, write_hostile_night};

const RELEASE: &str = "run/release";

fn audit(options: &str) -> String {
    format!("ballots audit {RELEASE} {CAMPAIGN} {options}")
}

fn tag_of(clients: &Clients, row: &Row) -> Tag {
    let (client, bucket) = (row.client.as_ref().unwrap(), row.bucket.as_ref().unwrap());
    let ballot = Ballot::parse(clients.campaign, row.ballot.as_ref().unwrap()).unwrap();
    ballot.tag_for(Voter { client, bucket })
}

/// A run of four ballots in each of the buckets `a` and `b`, in `in.parquet`.
fn honest_run() -> (Sandbox, Clients, Vec<Row>) {
    let (sandbox, mut clients) = campaign("--ads 3 --min-clients 3");
    let rows = [clients.rows("w", "a", 0..4), clients.rows("w", "b", 0..4)].concat();
    sandbox.write_ballots("in.parquet", &rows);
    sandbox.verify("in.parquet --window w --out run");
    (sandbox, clients, rows)
}

impl Sandbox {
    /// Makes the release anew from the first two of `rolls` and of `sums`, as its operator can.
    fn forge(&self, clients: &Clients, rolls: [&[Row]; 2], sums: [Vec<EdwardsPoint>; 2]) {
        let mut release = Release::new(clients.campaign, vec![], vec![]);
        let (mut all_sums, mut all_rolls) = (Vec::new(), Roll::header());
        for ((bucket, rows), sum) in ["a", "b"].into_iter().zip(rolls).zip(sums) {
            let tags: Vec<u8> = rows.iter().flat_map(|row| tag_of(clients, row)).collect();
            let ballots = (rows.len() as u64, Roll::new(blake3::hash(&tags).into()));
            all_sums.extend(release.add(
                "w",
                (bucket, &[]),
                ballots,
                &Affine::batch_from_dalek(&sum),
            ));
            all_rolls.extend(tags);
        }
        self.write(&format!("{RELEASE}/aggregates.bin"), all_sums);
        self.write(&format!("{RELEASE}/rolls.bin"), all_rolls);
        self.sign_manifest(clients, RELEASE, &release.to_bytes());
    }
}

fn sum_of(clients: &Clients, rows: &[Row]) -> Vec<EdwardsPoint> {
    let mut sum = vec![EdwardsPoint::default(); clients.campaign.parameters().elements() + 1];
    for row in rows {
        let ballot = Ballot::parse(clients.campaign, row.ballot.as_ref().unwrap()).unwrap();
        let bytes = ballot.points(Voter { client: "", bucket: "" }).ciphertext;
        let points = decode_points(bytes, Encoding::Uncompressed).unwrap();
        sum.iter_mut().zip(points).for_each(|(sum, point)| *sum += point.to_dalek());
    }
    sum
}

#[test]
fn a_roll_lists_the_sorted_tags_of_its_ballots() {
    let (sandbox, clients, rows) = honest_run();
    let mut tags: Vec<Tag> = rows.iter().map(|row| tag_of(&clients, row)).collect();
    tags.chunks_mut(4).for_each(<[Tag]>::sort);
    assert_eq!(
        sandbox.read("run/release/rolls.bin"),
        [b"HUSHROLL\x01\0", tags.as_flattened()].concat()
    );
    let hash = blake3::hash(tags[4..].as_flattened()).to_hex();
    assert_eq!(
        sandbox.manifest(RELEASE)["aggregates"][1]["roll"],
        json!({"blake3": hash.as_str()})
    );
}

#[test]
fn counts_moved_between_ads_pass_the_audit_of_counts_but_not_that_of_ballots() {
    let (sandbox, clients, rows) = honest_run();
    let (a, b) = rows.split_at(4);
    let (_, rest) = b[0].votes[0].split_once("|b|").unwrap();
    let (slot, counter) = rest.split_once('|').unwrap();
    let from = Vote { slot: slot.parse().unwrap(), counter: (counter == "click").into() };
    let mut moved = sum_of(&clients, b);
    for (vote, change) in
        [(from, -Scalar::ONE), (Vote { slot: (from.slot + 1) % 3, ..from }, Scalar::ONE)]
    {
        moved[1 + clients.campaign.place_of(vote).0 as usize] += ED25519_BASEPOINT_POINT * change;
    }
    sandbox.forge(&clients, [a, b], [sum_of(&clients, a), moved]);

    assert_ne!(sandbox.tally("run"), crate::truth(&rows));
    let counts = "--shares run-1.share --counts run.parquet";
    sandbox.ok(&audit(counts));
    sandbox.ok(&audit(&format!("{counts} --ballots in.parquet --aggregate 0")));
    for one in ["", "--aggregate 1"] {
        let words = ["aggregate 1", "is not the sum of the ballots in its roll"];
        sandbox.refuses(3, &audit(&format!("{counts} --ballots in.parquet {one}")), &words);
    }
}

#[test]
fn a_swapped_ballot_and_a_withheld_one_are_caught() {
    let (sandbox, mut clients, rows) = honest_run();
    assert_eq!(
        sandbox.ok(&audit("--ballots in.parquet"))["recounted"],
        json!({"aggregates": 2, "ballots": 8})
    );
    let missing = [&hex::encode(tag_of(&clients, &rows[5])), "aggregate 1", "withheld or swapped"];
    let spoilt = rows[5].clone().with_ballot(|ballot| *ballot.iter_mut().nth_back(5).unwrap() ^= 1);
    let other = clients.row("w", "b", "c1");
    for (place, instead) in
        [vec![], vec![other.clone()], vec![spoilt.clone()]].into_iter().enumerate()
    {
        sandbox.write_ballots(
            &format!("{place}.parquet"),
            &[&rows[..5], &instead, &rows[6..]].concat(),
        );
        sandbox.refuses(3, &audit(&format!("--ballots {place}.parquet")), &missing);
        sandbox.refuses(3, &audit(&format!("--ballots {place}.parquet --aggregate 1")), &missing);
        sandbox.ok(&audit(&format!("--ballots {place}.parquet --aggregate 0")));
    }
    // A spoilt copy has the same tag, and does not hide the true ballot.
    sandbox.ok(&audit("--ballots 2.parquet in.parquet"));

    // The roll is true, and the sum has another ballot in the place of one.
    let (a, b) = rows.split_at(4);
    let swapped = [&b[..1], &[other], &b[2..]].concat();
    sandbox.forge(&clients, [a, b], [sum_of(&clients, a), sum_of(&clients, &swapped)]);
    sandbox.refuses(
        3,
        &audit("--ballots in.parquet 1.parquet"),
        &["aggregate 1", "is not the sum"],
    );
}

#[test]
fn a_true_sum_of_ballots_that_must_not_count_is_caught() {
    let (sandbox, mut clients, rows) = honest_run();
    let (a, b) = rows.split_at(4);
    let invalid = clients.tampered("w", "b", "cheat", Some(Tampering::ExtraVote));
    let (foreign, same_client) = (clients.row("w", "a", "other"), clients.row("w", "b", "c0"));
    sandbox.write_ballots("more.parquet", &[invalid.clone(), foreign.clone(), same_client.clone()]);
    for (kept, added, words) in [
        (4, invalid, "not among the valid ballots"),
        (4, b[0].clone(), "lists twice"),
        (4, foreign, "of another window or bucket"),
        (2, same_client, "has 2 different client(s)"),
    ] {
        let false_roll = [&b[..kept], &[added]].concat();
        sandbox.forge(
            &clients,
            [a, &false_roll],
            [sum_of(&clients, a), sum_of(&clients, &false_roll)],
        );
        sandbox.refuses(3, &audit("--ballots in.parquet more.parquet"), &["aggregate 1", words]);
    }
}

#[test]
fn a_hostile_night_passes_however_it_was_divided() {
    // An aggregate holds five ballots, so buckets are split and ballots move between sums.
    let (sandbox, mut clients) = campaign("--ads 3 --min-clients 2 --lane-bits 4");
    let night = hostile_night(&mut clients);
    write_hostile_night(&sandbox, &night, 9);
    for shard in 0..2 {
        sandbox.verify(&format!("in {HOSTILE} --shard {shard}/2 --out {shard}"));
    }
    let run = sandbox.ok(&format!("ballots merge 0 1 {CAMPAIGN} --out run"));
    let whole = json!({"aggregates": run["aggregates"], "ballots": run["released"]});
    assert_eq!(sandbox.ok(&audit("--ballots in"))["recounted"], whole);

    // The auditor's copy may be in any order.
    let reversed: Vec<Row> = night.iter().rev().map(|(row, _)| row.clone()).collect();
    sandbox.write_ballots("reversed.parquet", &reversed);
    let memory = sandbox.least_memory(&audit("--ballots reversed.parquet"));
    assert_eq!(
        sandbox.ok(&audit(&format!("--ballots reversed.parquet --memory {memory}")))["recounted"],
        whole
    );
    let count = run["aggregates"].as_u64().unwrap();
    assert!(count >= 4);
    sandbox.ok(&audit(&format!("--ballots in --aggregate {}", count - 1)));
    sandbox.refuses(2, &audit(&format!("--ballots in --aggregate {count}")), &["counted from 0"]);
    sandbox.refuses(2, &audit("--counts counts.csv"), &["--shares"]);
    sandbox.refuses(2, &audit(""), &["--counts"]);
}

#[test]
fn held_ballots_keep_their_tags_through_later_runs_a_withdrawal_and_a_pool() {
    let (sandbox, mut clients) = campaign("--ads 3 --min-clients 3");
    for (file, voters) in
        [vec!["a0", "b0", "c1"], vec!["a1"], vec!["a2", "d2"]].into_iter().enumerate()
    {
        let rows: Vec<Row> = voters.iter().map(|it| clients.row("w", &it[..1], &it[1..])).collect();
        sandbox.write_ballots(&format!("in/{file}.parquet"), &rows);
    }
    sandbox.verify("in/0.parquet --window w --out first");
    sandbox.verify("in/1.parquet --window w --out second");
    sandbox.verify("in/2.parquet --window w --close w --out mistake");
    sandbox.ok(&format!("ballots withdraw mistake {CAMPAIGN}"));
    sandbox.verify("in/2.parquet --window w --close w --out run");
    assert_eq!(sandbox.manifest(RELEASE)["aggregates"][1]["bucket"], "(other)");
    assert_eq!(
        sandbox.ok(&audit("--ballots in"))["recounted"],
        json!({"aggregates": 2, "ballots": 6})
    );
    sandbox.refuses(3, &audit("--ballots in/2.parquet"), &["the files of an earlier run"]);
}
