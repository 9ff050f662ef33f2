//! Skipped nights, stopped gates and late files.

use std::fs;

use serde_json::json;

use super::{EXAMPLE, day, example_job, run_for};
use crate::{CAMPAIGN, Row, campaign, flow, truth};

#[test]
fn a_skipped_night_is_counted_before_its_window_closes() {
    let (sandbox, mut clients) = example_job();
    let rows = [1, 2, 3].map(|number| sandbox.deliver(&mut clients, number, "0"));
    assert_eq!(sandbox.states(), ["uncounted"; 3]);
    assert_eq!(sandbox.ok(&run_for(2))["runs"].as_array().unwrap().len(), 2);
    assert_eq!(sandbox.counts("counts/2026-03-01.parquet"), truth(&rows[0]));
    assert_eq!(sandbox.billed("counts"), truth(&rows[..2].concat()));
    assert_eq!(sandbox.states(), ["final", "open", "uncounted"]);
}

#[test]
fn input_from_before_the_first_date_is_left_alone() {
    let (sandbox, mut clients) = example_job();
    sandbox.write("nightly.toml", format!("{EXAMPLE}first_date = 2026-03-02"));
    let rows = [1, 2].map(|number| sandbox.deliver(&mut clients, number, "0"));
    sandbox.ok(&run_for(2));
    assert_eq!(sandbox.billed("counts"), truth(&rows[1]));
}

#[test]
fn input_before_the_first_night_adds_to_no_final_invoice_by_itself() {
    let (sandbox, mut clients) = example_job();
    let rows = sandbox.deliver(&mut clients, 5, "0");
    sandbox.ok(&format!("{} --close-all", run_for(5)));
    let unbilled = sandbox.copy();
    sandbox.ok("ballots report nightly.toml --from 2026-03-01 --to 2026-03-05 --out bill.csv");

    let early = sandbox.deliver(&mut clients, 2, "0");
    sandbox.refuses(1, &run_for(5), &["2026-03-02", "final invoice", "first_date = 2026-03-05"]);
    assert_eq!(sandbox.billed("counts"), truth(&rows));

    let left = sandbox.copy();
    left.write("nightly.toml", format!("{EXAMPLE}first_date = 2026-03-05"));
    left.ok(&run_for(5));
    assert_eq!(left.billed("counts"), truth(&rows));

    sandbox.write("nightly.toml", format!("{EXAMPLE}first_date = 2026-03-02"));
    unbilled.write_ballots("ballots/2026-03-02/0.parquet", &early);
    for sandbox in [sandbox, unbilled] {
        sandbox.ok(&run_for(5));
        assert_eq!(sandbox.billed("counts"), truth(rows.iter().chain(&early)));
    }
}

#[test]
fn a_stopped_night_keeps_its_window_open_and_holds_up_no_other() {
    let (sandbox, mut clients) = example_job();
    let rows = [1, 2, 3].map(|number| sandbox.deliver(&mut clients, number, "0"));
    sandbox.write_ballots("ballots/2026-03-01/junk.parquet", &clients.rows("other", "a", 0..2));
    assert_eq!(sandbox.ends(3, &run_for(3))["status"], "too_many_rejected");
    assert_eq!(sandbox.states(), ["stopped", "open", "open"]);
    assert_eq!(sandbox.billed("counts"), truth(&rows[1..].concat()));

    let mended = sandbox.copy();
    fs::remove_file(mended.path("ballots/2026-03-01/junk.parquet")).unwrap();
    mended.ok(&run_for(3));
    sandbox.ok(&format!("{} --max-rejected 0.5", run_for(3)));
    for sandbox in [mended, sandbox] {
        assert_eq!(sandbox.billed("counts"), truth(&rows.concat()));
        assert_eq!(sandbox.states(), ["final", "final", "open"]);
    }
}

#[test]
fn a_night_with_a_broken_file_is_named_and_the_others_go_on() {
    let (sandbox, mut clients) = example_job();
    let rows = [1, 2].map(|number| sandbox.deliver(&mut clients, number, "0"));
    let (file, whole) =
        ("ballots/2026-03-01/0.parquet", sandbox.read("ballots/2026-03-01/0.parquet"));
    sandbox.write(file, &whole[..whole.len() / 2]);
    sandbox.refuses(1, &run_for(2), &["night of 2026-03-01", "truncated"]);
    assert_eq!(sandbox.billed("counts"), truth(&rows[1]));
    sandbox.write(file, whole);
    sandbox.ok(&run_for(2));
    assert_eq!(sandbox.billed("counts"), truth(&rows.concat()));
}

#[test]
fn a_late_file_counts_in_a_follow_up_run_and_a_repeated_one_does_not() {
    let (sandbox, mut clients) = example_job();
    let first = sandbox.deliver(&mut clients, 1, "0");
    sandbox.ok(&run_for(1));
    let published = sandbox.read("counts/2026-03-01.parquet");
    let late = sandbox.deliver(&mut clients, 1, "late");
    sandbox.write_ballots("ballots/2026-03-01/again.parquet", &first);
    let next = sandbox.deliver(&mut clients, 2, "0");
    let summary = sandbox.ok(&run_for(2));
    assert_eq!(summary["runs"][0]["verdicts"], json!({"accepted": 4, "duplicate": 4}));
    assert_eq!(sandbox.counts("counts/2026-03-01.2.parquet"), truth(&late));
    assert_eq!(sandbox.read("counts/2026-03-01.parquet"), published);
    assert_eq!(sandbox.billed("counts"), truth(&[first, late, next].concat()));

    // Restoring the input from a backup changes its times, and nothing else.
    let (runs, file) = (sandbox.recorded_runs(), "ballots/2026-03-01/0.parquet");
    sandbox.write(file, sandbox.read(file));
    sandbox.ok(&run_for(2));
    assert_eq!(sandbox.recorded_runs(), runs);
}

#[test]
fn a_large_file_that_is_mended_in_place_is_read_again() {
    let (sandbox, mut clients) = example_job();
    let (rows, file) = (clients.rows(&day(1), "nz", 0..30), "ballots/2026-03-01/0.csv");
    sandbox.write_ballots(file, &rows);
    let mended = String::from_utf8(sandbox.read(file)).unwrap();
    sandbox.write(file, mended.replace("c15,nz", "c15,NZ"));
    assert_eq!(sandbox.ok(&run_for(1))["accepted"], 29);
    sandbox.write(file, mended);
    assert_eq!(sandbox.ok(&run_for(1))["verdicts"], json!({"accepted": 1, "duplicate": 29}));
}

#[test]
fn one_folder_for_all_nights_counts_each_file_once_and_loses_no_skipped_night() {
    for is_sharded in [false, true] {
        let (sandbox, mut clients) = example_job();
        sandbox.write("nightly.toml", EXAMPLE.replace("ballots/{date}", "ballots/*"));
        let mut rows = Vec::new();
        for number in 1..=7 {
            rows.extend(sandbox.deliver(&mut clients, number, "0"));
            if is_sharded && !(4..7).contains(&number) {
                sandbox.ok(&format!("{} --shard 0/1", run_for(number)));
                sandbox.ok(&format!("{} --merge 1", run_for(number)));
            } else if !(4..7).contains(&number) {
                sandbox.ok(&run_for(number));
            }
        }
        assert_eq!(sandbox.billed("counts"), truth(&rows));
        let report = format!("ballots report nightly.toml --from {} --to {}", day(1), day(6));
        sandbox.ok(&format!("{report} --out bill.csv"));
    }
}

#[test]
fn a_file_that_is_overwritten_with_more_ballots_is_counted_again() {
    let (sandbox, mut clients) = example_job();
    let mut rows = sandbox.deliver(&mut clients, 1, "0");
    sandbox.ok(&run_for(1));
    rows.extend(clients.rows(&day(1), "a", 4..7));
    fs::remove_file(sandbox.path("ballots/2026-03-01/0.parquet")).unwrap();
    sandbox.write_ballots("ballots/2026-03-01/0.parquet", &rows);
    assert_eq!(sandbox.ok(&run_for(1))["verdicts"], json!({"accepted": 3, "duplicate": 4}));
    assert_eq!(sandbox.billed("counts"), truth(&rows));
}

#[test]
fn a_missing_night_is_awaited_for_a_week_and_then_named_as_too_late() {
    let (waiting, mut clients) = example_job();
    let mut rows = [1, 3, 8].map(|number| waiting.deliver(&mut clients, number, "0")).concat();
    waiting.ok(&run_for(8));
    let given_up = waiting.copy();
    rows.extend(waiting.deliver(&mut clients, 2, "0"));
    waiting.ok(&run_for(8));
    assert_eq!(waiting.billed("counts"), truth(&rows));

    given_up.deliver(&mut clients, 9, "0");
    given_up.ok(&run_for(9));
    given_up.deliver(&mut clients, 2, "0");
    let ran = given_up.run(&run_for(9));
    assert!(ran.status == Some(3) && ran.stdout.contains("TOO LATE: 4 row"), "{}", ran.stdout);
    given_up.ok(&run_for(9));
    assert_eq!(given_up.status()["nights"][1]["too_late"], 4);
}

#[test]
fn a_mistyped_year_closes_no_window() {
    let (sandbox, mut clients) = example_job();
    let mut rows = sandbox.deliver(&mut clients, 1, "0");
    sandbox.refuses(1, "run nightly.toml --date 2027-03-01", &["no input", "2027-03-01"]);
    rows.extend(sandbox.deliver(&mut clients, 1, "late"));
    sandbox.ok(&run_for(1));
    assert_eq!(sandbox.billed("counts"), truth(&rows));
}

#[test]
fn shards_catch_up_and_the_merge_takes_what_came_after_them() {
    let (sandbox, mut clients) = example_job();
    let mut rows = sandbox.deliver(&mut clients, 1, "0");
    sandbox.ok(&run_for(1));
    for (number, name) in [(1, "late"), (2, "0"), (2, "1"), (3, "0")] {
        rows.extend(sandbox.deliver(&mut clients, number, name));
    }
    let shard = |index| sandbox.ok(&format!("{} --shard {index}/2", run_for(3)));
    let merge = format!("{} --merge 2", run_for(3));
    shard(0);
    rows.extend(sandbox.deliver(&mut clients, 3, "between"));
    shard(1);
    sandbox.refuses(1, &merge, &["night of 2026-03-03", "input files"]);
    assert_eq!(sandbox.states(), ["final", "open", "uncounted"]);

    shard(0);
    shard(1);
    rows.extend(sandbox.deliver(&mut clients, 3, "after"));
    sandbox.ok(&merge);
    assert_eq!(sandbox.billed("counts"), truth(&rows));
}

#[test]
fn nights_that_were_given_up_are_final_and_never_grow() {
    let (sandbox, mut clients) = example_job();
    let rows = [1, 4, 12].map(|number| sandbox.deliver(&mut clients, number, "0"));
    sandbox.ok(&run_for(12));
    let report =
        format!("ballots report nightly.toml --from {} --to {} --out b.csv", day(2), day(3));
    assert_eq!(sandbox.ok(&report)["count"], 0);
    for number in [3, 2] {
        sandbox.deliver(&mut clients, number, "0");
        assert_eq!(sandbox.ends(3, &run_for(12))["status"], "too_late");
    }
    assert_eq!(sandbox.ok(&report)["count"], 0);
    assert_eq!(sandbox.billed("counts"), truth(&rows.concat()));
}

#[test]
fn a_restored_ledger_that_is_behind_runs_no_night() {
    let (sandbox, mut clients) = example_job();
    sandbox.deliver(&mut clients, 1, "0");
    sandbox.ok(&run_for(1));
    sandbox.copy_folder("keys", "backup");
    sandbox.deliver(&mut clients, 2, "0");
    sandbox.ok(&run_for(2));
    sandbox.rename("ballots/2026-03-02", "ballots/2026-03-03");
    let restore = |folder: &str| {
        fs::remove_dir_all(sandbox.path(&format!("keys/{folder}"))).unwrap();
        sandbox.copy_folder(&format!("backup/{folder}"), &format!("keys/{folder}"));
    };
    restore("ledger");
    sandbox.refuses(3, &run_for(3), &["forks", "trustee-1.history"]);
    restore("");
    sandbox.refuses(1, &run_for(3), &["2026-03-02", "does not know", "restore"]);
    sandbox.refuses(1, "ballots status nightly.toml", &["does not know"]);
    assert!(!sandbox.path("runs/2026-03-03").exists());
}

#[test]
fn a_copy_does_not_run_into_the_originals_folders() {
    let (original, mut clients) = example_job();
    let runs = original.path("runs").display().to_string();
    original.write("nightly.toml", EXAMPLE.replace("\"runs/", &format!("\"{runs}/")));
    original.deliver(&mut clients, 1, "0");
    original.ok(&run_for(1));
    let elsewhere = original.copy();
    fs::remove_dir_all(elsewhere.path("runs")).unwrap();
    for copy in [original.copy(), elsewhere] {
        copy.deliver(&mut clients, 2, "0");
        copy.refuses(1, &run_for(2), &["is a copy", "folders of its own"]);
    }
    assert!(!original.path("runs/2026-03-02").exists());
}

#[test]
fn a_run_with_a_share_in_the_inbox_or_counts_is_not_withdrawn() {
    let (sandbox, mut clients) = campaign("--ads 4 --min-clients 3");
    sandbox.write("nightly.toml", EXAMPLE.replace("keys = [", "# keys = ["));
    fs::create_dir(sandbox.path("away")).unwrap();
    for file in ["trustee-1.key", "trustee-1.history"] {
        sandbox.rename(&format!("keys/{file}"), &format!("away/{file}"));
    }
    let rows = sandbox.deliver(&mut clients, 1, "0");
    let withdraw = format!("ballots withdraw runs/2026-03-01 {CAMPAIGN}");
    sandbox.ends(4, &run_for(1));
    sandbox.ok(&withdraw);
    sandbox.ends(4, &run_for(1));

    let share = "--key away/trustee-1.key --out inbox/2026-03-01/1.share";
    sandbox.ok(&format!("ballots decrypt runs/2026-03-01/release {CAMPAIGN} {share}"));
    sandbox.refuses(1, &withdraw, &["opened", "inbox/2026-03-01/1.share"]);
    sandbox.ok(&run_for(1));
    fs::remove_dir_all(sandbox.path("inbox")).unwrap();
    sandbox.refuses(1, &withdraw, &["opened", "counts/2026-03-01.parquet"]);
    assert_eq!(sandbox.billed("counts"), truth(&rows));
}

#[test]
fn the_gate_counts_every_rejection_but_duplicates_and_a_looping_client() {
    let (sandbox, mut clients) = example_job();
    sandbox.write("nightly.toml", EXAMPLE.replace("# buckets", "buckets"));
    sandbox.write("buckets.csv", "bucket\na\n");
    let good = sandbox.deliver(&mut clients, 1, "0");
    for (window, bucket) in [(&*day(1), "A"), ("2026-3-1", "a")] {
        let stopped = sandbox.copy();
        stopped.write_ballots("ballots/2026-03-01/1.parquet", &clients.rows(window, bucket, 0..1));
        assert_eq!(stopped.ends(3, &run_for(1))["status"], "too_many_rejected");
    }
    let looping: Vec<Row> = (0..130).map(|_| clients.row(&day(1), "a", "loop")).collect();
    sandbox.write_ballots("ballots/2026-03-01/1.parquet", &[&looping[..], &looping[..30]].concat());
    let verdicts = &sandbox.ok(&run_for(1))["verdicts"];
    assert_eq!(*verdicts, json!({"accepted": 104, "duplicate": 30, "rate_limited": 30}));
    assert_eq!(sandbox.billed("counts"), truth(good.iter().chain(&looping[..100])));
}

#[test]
fn a_campaign_may_have_its_own_limit_on_a_client() {
    let (sandbox, mut clients) = campaign("--ads 4 --min-clients 1 --max-per-client 2");
    sandbox.write_ballots("in.parquet", &[0; 3].map(|_| clients.row("w", "a", "me")));
    assert_eq!(flow(&sandbox.verify("in.parquet --window w --out run")), [2, 0, 2, 0, 0]);
}
