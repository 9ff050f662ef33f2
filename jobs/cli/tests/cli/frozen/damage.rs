//! Whatever has happened to a stored file, the command that reads it ends with a result or an
//! error, and soon.

use std::ops::Range;
use std::process::{Command, Output};

use super::{CAMPAIGN, STAR, WINDOW, files_below, restore, thaw};
use crate::testing::sandbox::Sandbox;

/// Hundreds of times what any of the commands takes.
const PATIENCE_SECONDS: &str = "20";

/// A job's samples, a command, and the beginnings of the names of the files that it reads.
struct Reader(&'static str, String, &'static [&'static str]);

fn readers() -> Vec<Reader> {
    let ballots =
        |command: &str, files| Reader("ballots", format!("ballots {command} {CAMPAIGN}"), files);
    let enrolled =
        |command: &str, files| Reader("enrolled", format!("ballots {command} {CAMPAIGN}"), files);
    let other = |job, command: &str, files| Reader(job, command.to_owned(), files);
    let late = format!("verify late.parquet {WINDOW}");
    let aggregate = format!("star aggregate first.parquet second.parquet {STAR} --ledger ledger");
    let resume = "feldman verify secp256k1.csv --group secp256k1 --out unfinished";
    let making = "ballots ceremony step --as 1 --board making/board --state making/trustee-1";
    let repair = "ballots ceremony step --as 2 --board repair/board --state repair/trustee-2";
    vec![
        ballots(&format!("{late} --max-per-client 9 --out next"), &["keys/ledger/"]),
        ballots(&format!("{late} --ledger ledger-2 --out next"), &["ledger-2/"]),
        ballots(&format!("{late} --out unfinished"), &["unfinished/"]),
        ballots("merge shard --out next", &["shard/"]),
        ballots("decrypt run/release --key keys/trustee-1.key --out 1", &["keys/trustee-1"]),
        ballots("tally run/release --shares 1.share 2.share --out c.csv", &["run/release", "1."]),
        ballots("withdraw run", &["run/summary.json", "keys/ledger/ledger.json"]),
        other("ballots", "run nightly.toml --date 2026-01-05", &["nightly.toml"]),
        other("signed", "run nightly.toml --date 2026-01-06 --close-all", &["keys/", "runs/"]),
        other("signed", "ballots status nightly.toml", &["keys/ledger/ledger.json"]),
        other("ceremony", making, &["making/board/", "making/trustee-1/"]),
        other("ceremony", repair, &["repair/board/", "repair/trustee-2/"]),
        other("enrolled", "run nightly.toml --date 2026-01-06 --close-all", &["keys/ledger/runs/"]),
        enrolled(
            "trustee --key keys/trustee-2.key --releases runs",
            &["keys/trustee-2.h", "runs/2026-01-06/release/"],
        ),
        enrolled(
            "enroller enrol clients.csv --key enroller/enroller.key --out c.csv",
            &["enroller/"],
        ),
        enrolled("audit runs/2026-01-05 --ballots ballots", &["runs/2026-01-05/release/rolls"]),
        other("cost", "cost rates.json --prices prices.toml --html page.html", &[""]),
        other("dlog", "dlog merge shard --out logs.csv", &["shard/"]),
        other("dlog", "dlog table --bits 16 --entries 64 --out again.dlog", &["again."]),
        other("feldman", "feldman merge shard --out next", &["shard/"]),
        other("feldman", resume, &["unfinished/"]),
        other("pir", "pir merge shard --out answers.csv", &["shard/"]),
        other("pir", "pir pack films --from lib --out next", &["lib/"]),
        other("table", "pir pack 2.csv --key id --value name --from next --out n", &["next/"]),
        other("table", "pir check --library packed/public", &["packed/public/rows"]),
        other("star", &format!("{aggregate} --out next"), &["ledger/"]),
        other("star", "star merge shard --no-ledger --out next", &["shard/"]),
    ]
}

/// Where a JSON or TOML file has a number as a value.
fn numbers_in(text: &[u8]) -> Vec<Range<usize>> {
    let is_digit = |byte: &u8| byte.is_ascii_digit() || *byte == b'.';
    let begins_value = |&start: &usize| {
        let before = text[..start].trim_ascii_end().last();
        text[start].is_ascii_digit() && before.is_some_and(|byte| b":=[,".contains(byte))
    };
    let length = |start: usize| text[start..].iter().take_while(|byte| is_digit(byte)).count();
    (0..text.len()).filter(begins_value).map(|start| start..start + length(start)).collect()
}

/// Each damaged copy of a file, with what was done to it.
fn damaged(file: &[u8]) -> Vec<(String, Vec<u8>)> {
    let replaced = |range: Range<usize>, new: &[u8]| {
        let what = format!("{range:?} made {}", new.escape_ascii());
        (what, [&file[..range.start], new, &file[range.end..]].concat())
    };
    let end = file.len();
    let mut copies = vec![replaced(0..end, b""), replaced(end / 2..end, b"")];
    if str::from_utf8(file).is_ok() {
        for number in numbers_in(file) {
            let extremes = ["0", "4294967295", "18446744073709551615"];
            copies.extend(extremes.map(|extreme| replaced(number.clone(), extreme.as_bytes())));
        }
    } else {
        let starts = (0..end.saturating_sub(4)).step_by(4);
        let some = starts.filter(|start| *start < 64 || start % (end / 32 * 4).max(4) == 0);
        copies.extend(some.map(|start| replaced(start..start + 4, &[0xff; 4])));
    }
    copies
}

/// What went wrong, unless the command ended in time with one of its own statuses.
fn crash_of(sandbox: &Sandbox, command: &str) -> Option<String> {
    let mut limited = Command::new("timeout");
    limited.args(["--signal=KILL", PATIENCE_SECONDS, crate::PROGRAM]);
    limited.args(command.split_whitespace()).args(["--memory", "64MiB", "--quiet"]);
    let Output { status, stderr, .. } = limited.current_dir(sandbox.path("")).output().unwrap();
    let said = || format!("{status}, {:.300}", stderr.escape_ascii().to_string());
    (!matches!(status.code(), Some(0..=4))).then(said)
}

/// Tries one in `stride` of all the damaged copies, and lists those that crash the command.
fn crashes(stride: usize) -> Vec<String> {
    let (mut crashes, mut seen) = (Vec::new(), 0);
    for Reader(job, command, beginnings) in readers() {
        let whole = thaw(job);
        let paths = files_below(&whole.path(""));
        let names = paths.iter().map(|path| path.strip_prefix(whole.path("")).unwrap());
        let is_read = |name: &&str| beginnings.iter().any(|beginning| name.starts_with(beginning));
        for name in names.map(|name| name.to_str().unwrap()).filter(is_read) {
            for (what, bytes) in damaged(&whole.read(name)) {
                seen += 1;
                if seen % stride != 0 {
                    continue;
                }
                let sandbox = thaw(job);
                restore(&sandbox, name, &bytes);
                if let Some(crash) = crash_of(&sandbox, &command) {
                    crashes.push(format!("{command}: {name}, {what}: {crash}"));
                }
            }
        }
    }
    assert!(seen > 1000, "only {seen} copies");
    crashes
}

#[test]
fn some_damage_crashes_no_command() {
    let crashes = crashes(23);
    assert!(crashes.is_empty(), "{}", crashes.join("\n"));
}

#[test]
#[ignore = "runs some thousands of commands"]
fn no_damage_crashes_a_command() {
    let crashes = crashes(1);
    assert!(crashes.is_empty(), "{}", crashes.join("\n"));
}
