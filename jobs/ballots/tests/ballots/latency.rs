//! A night in a distant S3 takes few requests, and few round trips.

use std::collections::HashSet;

use super::{CAMPAIGN, Row, campaign};
use crate::testing::sandbox::Sandbox;
use crate::testing::slow_store::{Request, SlowStore, round_trips};

const FILES: usize = 120;
const VERIFY: &str =
    "ballots verify s3://night/in --window w --max-rejected 1 --memory 2GiB --threads 1";

/// A row that is as costly to fetch as a ballot for 4,000 ads, and costs nothing to refuse.
fn bulky_row(number: usize) -> Row {
    Row {
        client: Some(format!("c{number}")),
        bucket: Some(format!("b{}", number % 3)),
        ballot: Some(vec![number as u8; 529_000]),
        votes: Vec::new(),
    }
}

fn write_one_per_file(sandbox: &Sandbox, rows: impl IntoIterator<Item = Row>) {
    hushmill_engine::remove_if_present(&sandbox.path("night/in")).unwrap();
    for (file, row) in rows.into_iter().enumerate() {
        sandbox.write_ballots(&format!("night/in/{file:03}.parquet"), &[row]);
    }
}

fn describe(what: &str, requests: &[Request]) {
    let bytes: usize = requests.iter().map(|request| request.bytes_sent).sum();
    let (count, trips) = (requests.len(), round_trips(requests));
    println!("{what}: {count} requests, {trips} round trips, {bytes} bytes");
}

/// Verifies a night of one file for each row, tiny and then bulky, and returns the requests.
fn small_file_nights() -> [Vec<Request>; 2] {
    let (mut sandbox, mut clients) = campaign("--ads 3 --min-clients 3");
    let store = SlowStore::start(&mut sandbox);
    write_one_per_file(&sandbox, clients.rows("w", "a", 0..FILES as u32));
    assert_eq!(
        sandbox.ok(&format!("{VERIFY} {CAMPAIGN} --out s3://night/tiny"))["released"],
        FILES
    );
    let tiny = store.take_requests();
    describe("tiny ballots", &tiny);

    write_one_per_file(&sandbox, (0..FILES).map(bulky_row));
    assert_eq!(
        sandbox.ends(3, &format!("{VERIFY} {CAMPAIGN} --out s3://night/bulky"))["rows"],
        FILES
    );
    let bulky = store.take_requests();
    describe("bulky ballots", &bulky);
    [tiny, bulky]
}

#[test]
fn small_files_take_few_requests_and_round_trips() {
    for requests in small_file_nights() {
        assert!(requests.len() <= 4 * FILES, "{} requests", requests.len());
        let mut seen = HashSet::new();
        let by_plan =
            requests.iter().filter(|it| it.key.starts_with("in/") && seen.insert(&it.key));
        let trips = round_trips(by_plan);
        assert!(trips <= FILES / 6, "the plan took {trips} round trips");
        assert!(round_trips(&requests) <= 100, "{} round trips", round_trips(&requests));
    }
}

#[test]
fn a_large_file_is_planned_without_its_ballots_and_read_with_many_requests_in_flight() {
    let (mut sandbox, _) = campaign("--ads 3");
    let store = SlowStore::start(&mut sandbox);
    sandbox.write_ballots("night/in/a.parquet", &(0..250).map(bulky_row).collect::<Vec<_>>());
    let size = sandbox.path("night/in/a.parquet").metadata().unwrap().len() as usize;
    let bytes = |requests: &[Request]| requests.iter().map(|it| it.bytes_sent).sum::<usize>();

    // The plan stops at the second file, so these requests are all its own.
    sandbox.write("night/in/b.csv", "client,bucket\n");
    sandbox.refuses(1, &format!("{VERIFY} {CAMPAIGN} --out run"), &["b.csv"]);
    let plan = store.take_requests();
    describe("the plan", &plan);
    assert!(bytes(&plan) < size / 200 && round_trips(&plan) <= 7);

    std::fs::remove_file(sandbox.path("night/in/b.csv")).unwrap();
    assert_eq!(sandbox.ends(3, &format!("{VERIFY} {CAMPAIGN} --out run"))["rows"], 250);
    let run = store.take_requests();
    describe("the run", &run);
    assert!(bytes(&run) < size + size / 20, "{} of {size} bytes", bytes(&run));
    let in_round = |one: &Request| run.iter().filter(|it| it.round == one.round).count();
    let most_large = run.iter().filter(|it| it.bytes_sent > 1 << 20).map(in_round).max();
    assert!(run.len() <= size >> 20 && most_large >= Some(4), "{most_large:?} in flight");
}

#[test]
fn a_merge_fetches_its_shards_side_by_side() {
    const SHARDS: usize = 30;
    let (mut sandbox, mut clients) = campaign("--ads 3 --min-clients 3");
    let store = SlowStore::start(&mut sandbox);
    write_one_per_file(&sandbox, clients.rows("w", "a", 0..SHARDS as u32));
    let mut merge = format!("ballots merge {CAMPAIGN} --memory 2GiB --out s3://night/run");
    for index in 0..SHARDS {
        sandbox
            .verify(&format!("night/in --window w --shard {index}/{SHARDS} --out night/{index}"));
        merge += &format!(" s3://night/{index}");
    }
    assert_eq!(sandbox.ok(&merge)["released"], SHARDS);
    let requests = store.take_requests();
    describe("the merge", &requests);
    assert!(requests.len() <= 6 * SHARDS, "{} requests", requests.len());
    assert!(round_trips(&requests) <= SHARDS, "{} round trips", round_trips(&requests));
}
