//! Collectors that are killed, that share a folder, or whose store fails.

use std::fs::{self, File};
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use super::*;
use crate::testing::process::eventually;
use crate::testing::sandbox::test_file;
use crate::testing::slow_store::{SlowStore, Trouble};

/// Uploads one ballot under new names on several connections, until `then` has returned or the
/// collector is gone. Returns the names that were acknowledged.
fn under_load(
    url: &str,
    (connections, ballot): (usize, &[u8]),
    (prefix, at_least): (&str, usize),
    then: impl FnOnce(),
) -> Vec<String> {
    let (acknowledged, is_over) = (Mutex::new(Vec::new()), Mutex::new(false));
    let send = |connection: usize| {
        for n in (0..).take_while(|_| !*is_over.lock().unwrap()) {
            let client = format!("{prefix}-{connection}-{n}");
            match try_ask(url, &upload_head(&client, ["a", "b"][n % 2]), ballot) {
                Ok(reply) if reply.status == 204 => acknowledged.lock().unwrap().push(client),
                _ => thread::sleep(Duration::from_millis(20)),
            }
        }
    };
    thread::scope(|scope| {
        for connection in 0..connections {
            scope.spawn(move || send(connection));
        }
        let began = Instant::now();
        while acknowledged.lock().unwrap().len() < at_least && began.elapsed().as_secs() < 60 {
            thread::sleep(Duration::from_millis(5));
        }
        then();
        *is_over.lock().unwrap() = true;
    });
    let acknowledged = acknowledged.into_inner().unwrap();
    assert!(acknowledged.len() >= at_least);
    acknowledged
}

#[track_caller]
fn assert_each_once(stored: &[String], acknowledged: &[String]) {
    assert!(stored.windows(2).all(|pair| pair[0] != pair[1]), "a ballot is stored twice");
    let lost = Vec::from_iter(acknowledged.iter().filter(|it| stored.binary_search(it).is_err()));
    assert!(lost.is_empty(), "lost {lost:?}");
}

#[test]
fn kills_under_load_lose_no_acknowledged_ballot() {
    let (sandbox, mut clients) = campaign("--ads 3");
    let (ballot, mut acknowledged) = (clients.row(&date(0), "a", "c").ballot.unwrap(), Vec::new());
    for round in 0..4 {
        let server = start(&sandbox, "--out in --file-seconds 0.05");
        let (url, names) = (server.url.clone(), (&*round.to_string(), 60 + 17 * round));
        acknowledged.extend(under_load(&url, (8, &ballot), names, || drop(server)));
        // What a night would read now is whole.
        stored_clients(&sandbox, "in");
    }
    assert_eq!(stop(start(&sandbox, "--out in")), 0);
    assert_each_once(&stored_clients(&sandbox, "in"), &acknowledged);
    assert!(files(&sandbox, "in").iter().all(|name| name.ends_with(".parquet")));
}

#[test]
fn a_kill_at_any_step_of_publishing_or_adopting_leaves_each_ballot_once() {
    let (sandbox, mut clients) = campaign("--ads 3");
    let rows = clients.rows(&date(0), "a", 0..2);
    let send = |url: &str, row: &Row| {
        let head = upload_head(row.client.as_ref().unwrap(), "a");
        try_ask(url, &head, row.ballot.as_ref().unwrap()).is_ok_and(|reply| reply.status == 204)
    };
    // The probe at the start takes three syncs, and the server may not be up before they end.
    for nth in 4.. {
        let out = format!("in{nth}");
        let killable = |nth: u32| {
            let mut command = sandbox.command(&format!("{COLLECT} --out {out}"));
            command.env("LD_PRELOAD", sandbox.faults_library()).env("KILL_AT", nth.to_string());
            command
        };
        let server = Server::start(&mut killable(nth));
        let taken = Vec::from_iter(rows.iter().filter(|row| send(&server.url, row)).cloned());
        server.process.signal(libc::SIGTERM);
        let was_killed = server.process.wait().code().is_none();
        // The next one dies as it adopts, or else in its probe.
        killable(1 + nth % 3).output().unwrap();

        assert_eq!(stop(start(&sandbox, &format!("--out {out}"))), 0);
        if !taken.is_empty() {
            assert_each_once(&stored_clients(&sandbox, &out), &clients_of(&taken));
        }
        if !was_killed {
            assert!(nth > 9 && taken.len() == 2);
            break;
        }
    }
}

#[test]
fn collectors_share_a_folder_and_a_newcomer_doubles_nothing() {
    let (sandbox, mut clients) = campaign("--ads 3");
    let rows = clients.rows(&date(0), "a", 0..9);
    let first = start(&sandbox, "--out in");
    store(&first, &rows[..3]);
    let second = start(&sandbox, "--out in");
    eventually("the journal is adopted", || {
        files(&sandbox, "in").iter().all(|name| name.ends_with(".parquet"))
    });
    store(&first, &rows[3..6]);
    store(&second, &rows[6..]);
    assert_eq!([stop(first), stop(second)], [0, 0]);
    assert_eq!(stored_clients(&sandbox, "in"), clients_of(&rows));
}

#[test]
fn a_night_waits_for_a_journal_that_was_left_behind() {
    let (sandbox, today) = (Sandbox::new(), date(0));
    let frozen = test_file("../../frozen");
    sandbox.write("keys/campaign.pub", fs::read(frozen.join("ballots/keys/campaign.pub")).unwrap());
    sandbox.copy_folder(frozen.join("collect/day").to_str().unwrap(), "day");
    sandbox.write("in/.keep", "");
    sandbox.rename("day", &format!("in/{today}"));
    let unfinished = sandbox.path(&format!("in/{today}/.hushmill-unfinished-old"));
    let long_ago = SystemTime::now() - Duration::from_secs(7200);
    File::create(&unfinished).unwrap().set_modified(long_ago).unwrap();

    sandbox.ok(&format!("ballots init {CAMPAIGN}"));
    let verify = format!("ballots verify in/{today} {CAMPAIGN} --window 2026-12-31");
    sandbox.refuses(1, &format!("{verify} --out run"), &["_collecting", "ballots collect"]);
    assert_eq!(stop(start(&sandbox, "--out in")), 0);
    assert_eq!(sandbox.ok(&format!("{verify} --out run"))["verdicts"], json!({"accepted": 3}));
    assert!(!unfinished.exists());
}

#[test]
fn a_full_disk_gives_503_and_loses_nothing_that_was_acknowledged() {
    let (sandbox, mut clients) = campaign("--ads 3");
    let rows = clients.rows(&date(0), "a", 0..8);
    let mut command = sandbox.command(&format!("{COLLECT} --out in"));
    let full = command.env("LD_PRELOAD", sandbox.faults_library()).env("FULL_AT", "5");
    let server = Server::start(full);
    let taken = rows.iter().take_while(|row| upload(&server, row).status == 204).count();
    assert!((1..7).contains(&taken), "{taken}");
    // A ballot that failed is no repeat.
    let reply = upload(&server, &rows[taken]);
    assert_eq!(reply.refusal(), "503 cannot_store");
    assert!(reply.head.contains("retry-after") && !server.is_ready());
    assert_eq!(ask(&server, "GET /v1/client\nx-client: ann", b"").refusal(), "503 cannot_store");
    assert_eq!(stop(server), 1);

    let server = start(&sandbox, "--out in");
    server.wait_for_metric("collect_adopted", taken as f64);
    store(&server, &rows[taken..]);
    assert_eq!(stop(server), 0);
    assert_eq!(stored_clients(&sandbox, "in"), clients_of(&rows));
}

#[test]
fn a_failing_s3_gives_503_and_what_it_took_outlasts_the_collector() {
    let (mut sandbox, mut clients) = campaign("--ads 3");
    let (s3, rows) = (SlowStore::start(&mut sandbox), clients.rows(&date(0), "a", 0..4));
    let server = start(&sandbox, "--out s3://night/in");
    store(&server, &rows[..2]);
    s3.set_trouble(Some(Trouble::Unwritable("")));
    assert_eq!(upload(&server, &rows[2]).refusal(), "503 cannot_store");
    assert!(!server.is_ready());
    s3.set_trouble(None);
    eventually("it is ready with no upload", || server.is_ready());
    store(&server, &rows[2..]);
    drop(server);

    assert_eq!(stop(start(&sandbox, "--out s3://night/in")), 0);
    assert_eq!(stored_clients(&sandbox, "night/in"), clients_of(&rows));
    assert!(files(&sandbox, "night/in").iter().all(|name| name.ends_with(".parquet")));
}

#[test]
#[ignore = "waits out the collector's patience"]
fn an_s3_that_stays_busy_gives_503_and_the_retry_is_stored_once() {
    let (mut sandbox, mut clients) = campaign("--ads 3");
    let (s3, rows) = (SlowStore::start(&mut sandbox), clients.rows(&date(0), "a", 0..2));
    let server = start(&sandbox, "--out s3://night/in");
    store(&server, &rows[..1]);
    s3.set_trouble(Some(Trouble::BusyUntil(Instant::now() + Duration::from_secs(12))));
    assert_eq!(upload(&server, &rows[1]).refusal(), "503 cannot_store");
    assert!(!server.is_ready());
    eventually("the retry is taken", || upload(&server, &rows[1]).status == 204);
    assert_eq!(stop(server), 0);
    assert_eq!(stored_clients(&sandbox, "night/in"), clients_of(&rows));
}

#[test]
#[ignore = "writes a gigabyte"]
fn more_uploads_than_fit_stay_within_memory() {
    let (sandbox, mut clients) = campaign("--ads 4000 --counters a,b,c,d,e,f,g,h");
    let ballot = clients.row(&date(0), "a", "c").ballot.unwrap();
    for (mebibytes, connections) in [(96, 64), (256, 8), (256, 300)] {
        let out = format!("in-{mebibytes}-{connections}");
        let server = start(&sandbox, &format!("--out {out} --memory {mebibytes}MiB"));
        let acknowledged = under_load(&server.url, (connections, &ballot), ("c", 700), || ());
        let status = fs::read_to_string(format!("/proc/{}/status", server.process.0.id())).unwrap();
        let peak = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap();
        let peak = peak.parse::<u64>().unwrap() / 1024;
        println!("{connections} connections peak at {peak} MiB of {mebibytes}");
        assert!(peak < mebibytes);
        assert_eq!(stop(server), 0);
        assert_each_once(&stored_clients(&sandbox, &out), &acknowledged);
    }
}
