//! `hushmill ballots`, `run` and `demo`.

#[cfg(target_os = "linux")]
mod ceremony;
mod checks;
#[cfg(target_os = "linux")]
mod collect;
#[cfg(target_os = "linux")]
mod crashes;
mod cuda;
mod deployments;
mod dlog_tables;
mod events;
mod files;
mod latency;
mod ledger;
mod nights;
mod outages;
#[cfg(target_os = "linux")]
mod plan;
#[path = "../../../../connectors/tables/tests/tables/s3_server.rs"]
mod s3_server;
mod shards;
#[path = "../../../testing/mod.rs"]
mod testing;
mod trustees;
mod verdicts;

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryArray, RecordBatch, StringArray};
use hushmill_protocols::ballots::{Campaign, Simulator, Tampering, TrusteeKey, Vote, Voter};
use hushmill_tables::TableWriter;
use rand::rngs::ChaCha20Rng;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

use crate::testing::sandbox::Sandbox;

const PROGRAM: &str = env!("CARGO_BIN_EXE_ballots-commands");

const CAMPAIGN: &str = "--campaign keys/campaign.pub";

/// A row of a table of ballots, and what it should add to the counts.
#[derive(Clone)]
struct Row {
    client: Option<String>,
    bucket: Option<String>,
    ballot: Option<Vec<u8>>,
    votes: Vec<String>,
}

impl Row {
    fn with_ballot(mut self, change: impl FnOnce(&mut Vec<u8>)) -> Self {
        change(self.ballot.as_mut().unwrap());
        self
    }
}

/// Makes ballots of one campaign, with seeded votes.
struct Clients {
    campaign: &'static Campaign,
    simulator: Simulator<'static>,
    rng: ChaCha20Rng,
}

impl Clients {
    fn row(&mut self, window: &str, bucket: &str, client: &str) -> Row {
        self.tampered(window, bucket, client, None)
    }

    fn tampered(
        &mut self,
        window: &str,
        bucket: &str,
        client: &str,
        how: Option<Tampering>,
    ) -> Row {
        let (parameters, rng) = (self.campaign.parameters(), &mut self.rng);
        let votes: Vec<Vote> = (0..rng.random_range(1..=parameters.votes))
            .map(|_| Vote {
                slot: rng.random_range(0..parameters.ads),
                counter: rng.random_range(0..2),
            })
            .collect();
        let ballot = self.simulator.ballot(window, Voter { client, bucket }, &votes, how, rng);
        let name = |vote: &Vote| {
            format!(
                "{window}|{bucket}|{}|{}",
                vote.slot, parameters.counters[vote.counter as usize]
            )
        };
        Row {
            client: Some(client.to_owned()),
            bucket: Some(bucket.to_owned()),
            ballot: Some(ballot.unwrap()),
            votes: votes.iter().map(name).collect(),
        }
    }

    /// One ballot from each of these clients.
    fn rows(&mut self, window: &str, bucket: &str, clients: std::ops::Range<u32>) -> Vec<Row> {
        clients.map(|client| self.row(window, bucket, &format!("c{client}"))).collect()
    }
}

/// A sandbox with a new campaign in `keys/`. It has three votes unless the options say otherwise.
fn campaign(options: &str) -> (Sandbox, Clients) {
    let sandbox = Sandbox::new();
    let votes = if options.contains("--votes") { "" } else { "--votes 3 " };
    let made = sandbox.ok(&format!("ballots keygen {votes}{options} --out keys"));
    let campaign =
        Box::leak(Box::new(Campaign::from_bytes(sandbox.read("keys/campaign.pub")).unwrap()));
    let key = |file: &Value| {
        TrusteeKey::from_bytes(campaign, &sandbox.read(file.as_str().unwrap())).unwrap()
    };
    let keys: Vec<TrusteeKey> = made["key_files"].as_array().unwrap().iter().map(key).collect();
    let mut rng = ChaCha20Rng::seed_from_u64(1);
    let simulator = Simulator::new(campaign, &keys, &mut rng).unwrap();
    (sandbox, Clients { campaign, simulator, rng })
}

/// The plain group-by of these rows' votes.
fn truth<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Vec<String> {
    let mut counts: BTreeMap<&str, u64> = BTreeMap::new();
    for vote in rows.into_iter().flat_map(|row| &row.votes) {
        *counts.entry(vote).or_default() += 1;
    }
    sorted(counts.iter().map(|(vote, count)| format!("{vote}|{count}")).collect())
}

fn sorted(mut rows: Vec<String>) -> Vec<String> {
    rows.sort();
    rows
}

/// `accepted`, `carried`, `released`, `held` and `expired`.
fn flow(summary: &Value) -> [u64; 5] {
    ["accepted", "carried", "released", "held", "expired"]
        .map(|name| summary[name].as_u64().unwrap())
}

impl Sandbox {
    /// The `--memory` that a command asks for. It grows with the width of the processor's vectors.
    fn least_memory(&self, command: &str) -> String {
        let refusal = self.copy().run(&format!("{command} --memory 1MiB")).stderr;
        let (_, advice) = refusal.split_once("needs --memory ").expect(&refusal);
        advice.split_whitespace().next().unwrap().to_owned()
    }

    fn write_ballots(&self, name: &str, rows: &[Row]) {
        let columns: [(&str, ArrayRef, bool); 3] = [
            (
                "client",
                Arc::new(StringArray::from_iter(rows.iter().map(|it| it.client.clone()))),
                true,
            ),
            (
                "bucket",
                Arc::new(StringArray::from_iter(rows.iter().map(|it| it.bucket.clone()))),
                true,
            ),
            (
                "ballot",
                Arc::new(BinaryArray::from_iter(rows.iter().map(|it| it.ballot.clone()))),
                true,
            ),
        ];
        let batch = RecordBatch::try_from_iter_with_nullable(columns).unwrap();
        let mut table = TableWriter::create(&self.path(name).into(), batch.schema()).unwrap();
        table.write(&batch).unwrap();
        table.finish().unwrap();
    }

    #[track_caller]
    fn verify(&self, arguments: &str) -> Value {
        self.ok(&format!("ballots verify {arguments} {CAMPAIGN}"))
    }

    /// Starts a second ledger, and returns the option that names it.
    fn rehearsal_ledger(&self, folder: &str) -> String {
        self.ok(&format!("ballots init {CAMPAIGN} --ledger {folder} --unsigned"));
        format!("--ledger {folder}")
    }

    /// Copies the ledger, as restoring a backup would, and returns the option that names the copy.
    fn copied_ledger(&self, folder: &str) -> String {
        self.copy_folder("keys/ledger", folder);
        format!("--ledger {folder}")
    }

    /// How many runs the campaign's ledger has recorded.
    fn recorded_runs(&self) -> usize {
        let index: Value = serde_json::from_slice(&self.read("keys/ledger/ledger.json")).unwrap();
        index["entries"].as_array().unwrap().len()
    }

    #[track_caller]
    fn decrypt(&self, run: &str, trustee: u32) {
        let key = format!("--key keys/trustee-{trustee}.key --out {run}-{trustee}.share");
        self.ok(&format!("ballots decrypt {run}/release {CAMPAIGN} {key}"));
    }

    /// Decrypts and tallies a run of a campaign with one trustee.
    #[track_caller]
    fn tally(&self, run: &str) -> Vec<String> {
        self.decrypt(run, 1);
        self.ok(&format!(
            "ballots tally {run}/release {CAMPAIGN} --shares {run}-1.share --out {run}.parquet"
        ));
        self.counts(&format!("{run}.parquet"))
    }

    fn counts(&self, table: &str) -> Vec<String> {
        sorted(self.table(table, &["window", "bucket", "ad", "counter", "count"]))
    }

    fn verdicts(&self, run: &str) -> Vec<String> {
        self.table(&format!("{run}/verdicts"), &["verdict"])
    }
}

/// A night with every kind of bad row between good ones, and each row's verdict. It is for the
/// window `w`, the buckets `a` and `b`, and a limit of two ballots a client.
fn hostile_night(clients: &mut Clients) -> Vec<(Row, &'static str)> {
    let (_, mut strangers) = campaign("--ads 3");
    let mut odd = Vec::new();
    // Each cheat lies in one of two ways at random.
    for cheat in [Tampering::CHEATS; 3].concat() {
        odd.push((clients.tampered("w", "a", "cheat", Some(cheat)), "invalid_proof"));
    }
    let good = clients.row("w", "a", "copied");
    let (header, point) = (44, clients.campaign.parameters().point_bytes as usize);
    let changed = |change: &dyn Fn(&mut Vec<u8>)| good.clone().with_ballot(change);
    let not_a_point = |ballot: &mut Vec<u8>, at: usize| {
        // No point has y = 2.
        ballot[at..at + point].fill(0);
        ballot[at + point - 32] = 2;
    };
    let proof = header + clients.campaign.ballot_key().ciphertext_bytes();
    odd.extend([
        (Row { client: Some("thief".into()), ..good.clone() }, "invalid_proof"),
        (Row { bucket: Some("b".into()), ..good.clone() }, "invalid_proof"),
        (changed(&|it| it[header - 1] = b'v'), "invalid_proof"),
        (changed(&|it| *it.iter_mut().nth_back(5).unwrap() ^= 1), "invalid_proof"),
        (changed(&|it| not_a_point(it, header)), "malformed"),
        (changed(&|it| not_a_point(it, proof - point)), "malformed"),
        (changed(&|it| not_a_point(it, proof)), "malformed"),
        (changed(&|it| it[header + point..][..32].fill(0xff)), "malformed"),
        (changed(&|it| *it.last_mut().unwrap() = 0xff), "malformed"),
        (changed(&|it| it.truncate(it.len() - 1)), "malformed"),
        (changed(&|it| it.truncate(9)), "malformed"),
        (changed(&|it| it.push(0)), "malformed"),
        (changed(&|it| it[8] = 1), "malformed"),
        (changed(&|it| it[8] = 3), "malformed"),
        (changed(&Vec::clear), "malformed"),
        (Row { ballot: None, ..good.clone() }, "malformed"),
        (Row { client: None, ..good.clone() }, "malformed"),
        (Row { bucket: None, ..good.clone() }, "malformed"),
        (Row { client: Some("x".repeat(257)), ..good.clone() }, "malformed"),
        // The invalid copies above came first, and do not displace it.
        (good.clone(), "accepted"),
        (good.clone(), "duplicate"),
        (clients.tampered("w", "b", "torsion", Some(Tampering::SmallOrderParts)), "accepted"),
        (strangers.row("w", "a", "stranger"), "wrong_campaign"),
        (clients.row("x", "a", "late"), "wrong_window"),
        (clients.row("w", "c", "lost"), "unknown_bucket"),
        (clients.row("w", "a", "copied"), "accepted"),
        (clients.row("w", "b", "copied"), "rate_limited"),
    ]);
    let mut night = Vec::new();
    for (place, odd) in odd.into_iter().enumerate() {
        if place % 3 == 0 {
            night.push((clients.row("w", ["a", "b"][place % 2], &format!("c{place}")), "accepted"));
        }
        night.push(odd);
    }
    night
}

const HOSTILE: &str = "--window w v --buckets buckets.csv --max-per-client 2 --max-rejected 1";

/// Writes [`hostile_night`] into files of `per_file` rows. Returns its verdicts and counts.
fn write_hostile_night(
    sandbox: &Sandbox,
    night: &[(Row, &str)],
    per_file: usize,
) -> (Vec<String>, Vec<String>) {
    sandbox.write("buckets.csv", "bucket\na\nb\n");
    let rows: Vec<Row> = night.iter().map(|(row, _)| row.clone()).collect();
    for (file, rows) in rows.chunks(per_file).enumerate() {
        sandbox.write_ballots(&format!("in/{file:03}.parquet"), rows);
    }
    let accepted = night.iter().filter(|(_, verdict)| *verdict == "accepted").map(|(row, _)| row);
    (night.iter().map(|(_, verdict)| verdict.to_string()).collect(), truth(accepted))
}
