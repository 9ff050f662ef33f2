//! A folder of many small objects, whose rows are in packs.

use super::answer::{read_answers, xor_of_selected};
use super::deliver::Service;
use super::*;
use crate::testing::process::Server;

fn ads(count: usize, most_bytes: usize) -> Vec<(String, usize)> {
    (0..count).map(|ad| (format!("{ad:04}"), most_bytes - ad * 7_919 % (most_bytes / 2))).collect()
}

#[test]
fn small_objects_share_a_file_and_the_next_generation_adds_only_what_changed() {
    let sandbox = with_films(&ads(200, 3_000));
    sandbox.write("films/long", content("long", 1 << 20));
    let first = sandbox.ok("pir pack films --delay 0.01 --mbps 400 --out old");
    assert_eq!([&first["rows"], &first["files"]], [201, 2]);

    sandbox.write("films/0007", "changed");
    fs::remove_file(sandbox.path("films/0100")).unwrap();
    let second = sandbox.ok("pir pack films --from old --out lib");
    let counts = ["kept", "removed", "files", "new_bytes"].map(|name| second[name].as_u64());
    assert_eq!(counts, [199, 1, 3, 7 + 16].map(Some));
    let service = Service::start(&sandbox, ["", "--device cpu --memory 512KiB"]);
    for name in ["0000", "0006", "0007", "0101", "0199", "long"] {
        service.assert_gets(&sandbox, name, "");
    }

    (0..90).for_each(|ad| fs::remove_file(sandbox.path(&format!("films/{ad:04}"))).unwrap());
    let third = sandbox.ok("pir pack films --from lib --out next");
    assert_eq!(
        third["stored_bytes"].as_u64(),
        third["new_bytes"].as_u64().map(|it| it + (1 << 20) + 400)
    );
    sandbox.ok("pir check --library next/public");
    damage(&sandbox, "0150", 3);
    sandbox.refuses(3, "pir check --library lib/public", &["the row of \"0150\"", ".pack"]);
}

#[test]
fn rows_in_files_of_their_own_move_into_a_pack_once_they_are_many() {
    let sandbox = with_films(&ads(64, 100));
    assert_eq!(sandbox.ok("pir pack films --out old")["files"], 64);
    sandbox.write("films/one more", "");
    let report = sandbox.ok("pir pack films --from old --out lib");
    assert_eq!([&report["kept"], &report["files"]], [64, 1]);
    assert_eq!(read_row(&sandbox, "lib", "0033"), read_row(&sandbox, "old", "0033"));
    sandbox.ok("pir check --library lib/public");
}

#[test]
fn a_table_of_queries_is_summed_over_the_bands_of_a_library_that_does_not_fit() {
    let objects = ads(700, 600);
    let sandbox = with_films(&objects);
    sandbox.ok("pir pack films --plain --out lib");
    let rows: Vec<_> = objects.iter().map(|(name, bytes)| content(name, *bytes)).collect();
    let query = |id: &str| content(id, rows.len().div_ceil(8));
    let lines = (0..60).map(|id| format!("{id},{}\n", hex::encode(query(&id.to_string()))));
    sandbox.write("q.csv", format!("id,query\n{}", lines.collect::<String>()));
    sandbox.ok("pir answer q.csv --library lib/public --threads 3 --memory 1MiB --out a.parquet");
    let answers = read_answers(&sandbox, "a.parquet");
    assert_eq!(answers.len(), 60);
    for (id, answer, _) in answers {
        assert!(answer == Some(xor_of_selected(&rows, &query(&id))), "{id}");
    }
}

/// The bytes that a server has asked the system for, and in how many calls.
#[cfg(target_os = "linux")]
pub(super) fn reading_of(server: &Server) -> [u64; 2] {
    let text = fs::read_to_string(format!("/proc/{}/io", server.process.0.id())).unwrap();
    ["rchar: ", "syscr: "]
        .map(|name| text.lines().find_map(|line| line.strip_prefix(name)).unwrap().parse().unwrap())
}

#[cfg(target_os = "linux")]
#[test]
fn one_query_reads_a_library_that_does_not_fit_once_in_large_pieces() {
    let sandbox = with_films(&ads(2_000, 4_000));
    let report = sandbox.ok("pir pack films --delay 0.01 --out lib");
    let stored = report["stored_bytes"].as_u64().unwrap();
    let service = Service::start(&sandbox, ["--device cpu --threads 1 --memory 4MiB", ""]);
    let before = reading_of(&service.nodes[0]);
    service.assert_gets(&sandbox, "1234", "");
    let after = reading_of(&service.nodes[0]);
    let (bytes, calls) = (after[0] - before[0], after[1] - before[1]);
    assert!((stored / 2..stored).contains(&bytes) && calls < 100, "{bytes} of {stored} in {calls}");
}
