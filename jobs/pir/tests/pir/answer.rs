use hushmill_tables::{Column, Inputs, ReadOptions};

use super::*;
use crate::testing::shards::assert_same_fields;

/// An output row: its id, answer and verdict.
pub(super) type Row = (String, Option<Vec<u8>>, String);

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(super) fn read_answers(sandbox: &Sandbox, table: &str) -> Vec<Row> {
    let columns = [Column::text("id"), Column::bytes("answer"), Column::text("verdict")];
    let inputs = Inputs::discover(&[sandbox.path(table).display().to_string()]).unwrap();
    let mut rows = Vec::new();
    for batch in inputs.files()[0].read(&ReadOptions::new(&columns)).unwrap() {
        let batch = batch.unwrap();
        let text = |column, i| batch.text(column, i).unwrap_or_default().to_owned();
        rows.extend(
            (0..batch.len()).map(|i| (text(0, i), batch.bytes(1, i).map(Vec::from), text(2, i))),
        );
    }
    rows
}

pub(super) fn xor_of_selected(rows: &[Vec<u8>], query: &[u8]) -> Vec<u8> {
    let mut sum = vec![0; rows.iter().map(Vec::len).max().unwrap()];
    for (_, row) in rows.iter().enumerate().filter(|(i, _)| query[i / 8] >> (i % 8) & 1 == 1) {
        sum.iter_mut().zip(row).for_each(|(sum, byte)| *sum ^= byte);
    }
    sum
}

#[test]
fn the_rows_of_a_plain_library_of_small_files_are_the_files() {
    let objects = [("B", 0), ("a a", 65_536), ("a b", 1), ("a/b", 77), ("é", 65_535)];
    let sandbox = with_films(&objects);
    sandbox.ok("pir pack films --plain --out lib");
    let lines = (0..=255).step_by(7).map(|query| format!("{query},{query:02x}\n"));
    sandbox.write("q.csv", format!("id,query\n{}", lines.collect::<String>()));
    let rows = objects.map(|(name, bytes)| content(name, bytes));
    for table in ["a.parquet", "a.arrow"] {
        sandbox.ok(&format!("pir answer q.csv --library lib/public --out {table}"));
        let answers = read_answers(&sandbox, table);
        assert_eq!(answers.len(), 37);
        for (id, answer, _) in answers {
            assert!(answer == Some(xor_of_selected(&rows, &[id.parse().unwrap()])), "{id}");
        }
    }
}

#[test]
fn a_bad_row_gets_a_verdict_and_a_bad_file_an_error() {
    let sandbox = with_films(&[("a", 3)]);
    sandbox.ok("pir pack films --plain --out lib");
    let long = "00".repeat(5000);
    let rows = format!(
        "id,query,column\n1,0101,\n2,,\n3,zz,\n4,01,1\n5,01,-1\n6,01,x\n7,{long},\n8,01,0\n"
    );
    sandbox.write("q.csv", rows);
    let summary = sandbox.ends(3, "pir answer q.csv --library lib/public --out a.parquet");
    assert_eq!(summary["status"], "too_many_rejected");
    assert_eq!(summary["verdicts"], serde_json::json!({"accepted": 1, "malformed": 7}));
    let mut expected: Vec<Row> =
        (1..8).map(|id| (id.to_string(), None, "malformed".into())).collect();
    expected.push(("8".into(), Some(content("a", 3)), "accepted".into()));
    assert_eq!(read_answers(&sandbox, "a.parquet"), expected);

    sandbox.write("none.csv", b"id,query\n");
    assert_eq!(sandbox.ok("pir answer none.csv --library lib/public --out b.parquet")["rows"], 0);
    sandbox.write("wrong.csv", b"id,question\n1,01\n");
    sandbox.refuses(
        1,
        "pir answer q.csv wrong.csv --library lib/public --out c.parquet",
        &["wrong.csv"],
    );
    assert!(!sandbox.path("c.parquet").exists());
}

#[test]
fn the_share_of_rejected_queries_is_that_of_all_shards() {
    let sandbox = with_films(&[("a", 3)]);
    sandbox.ok("pir pack films --plain --out lib");
    sandbox.write("q/0.csv", "id,query\n1,01\n2,01\n3,01\n");
    sandbox.write("q/1.csv", "id,query\n4,0101010101\n");
    let answer = "pir answer q --library lib/public";
    let shards = sandbox.run_shards(answer, "s", 2);
    for command in [answer.to_owned(), format!("pir merge {shards}")] {
        sandbox.ends(3, &format!("{command} --out a.csv"));
        let summary = sandbox.ok(&format!("{command} --max-rejected 0.25 --out a.csv"));
        assert_eq!(summary["status"], "complete");
    }
    let lenient = sandbox.run_shards(&format!("{answer} --max-rejected 0.25"), "lenient", 2);
    sandbox.ok(&format!("pir merge {lenient} --out a.csv"));
}

/// A library of 77 rows of mixed lengths in three columns, queries in two files, and the answers
/// worked out from the stored rows.
pub(super) fn mixed() -> (Sandbox, Vec<Row>) {
    let objects: Vec<_> = (0..77).map(|i| (format!("{i:02}"), i * 7919 % 20_000)).collect();
    let sandbox = with_films(&objects);
    sandbox.ok("pir pack films --chunk 4KiB --delay 0.01 --out lib");
    let rows: Vec<_> = objects.iter().map(|it| read_row(&sandbox, "lib", &it.0)).collect();

    let (mut files, mut expected) = (["id,query,column\n"; 2].map(String::from), Vec::new());
    for id in 0..40 {
        let query = content(&id.to_string(), 10);
        let whole = xor_of_selected(&rows, &query);
        let parts = [("", &whole[..]), ("0", &whole[..4096]), ("2", &whole[3 * 4096..])];
        let (column, answer) = parts[id % 3];
        files[id / 25] += &format!("{id},{},{column}\n", hex(&query));
        expected.push((id.to_string(), Some(answer.to_vec()), "accepted".into()));
    }
    sandbox.write("q/0.csv", &files[0]);
    sandbox.write("q/1.csv", &files[1]);
    (sandbox, expected)
}

pub(super) const ANSWER: &str = "pir answer q --library lib/public --out a.parquet";

#[test]
fn answers_do_not_depend_on_threads_or_on_the_library_fitting_in_memory() {
    let (sandbox, expected) = mixed();
    for options in ["", "--threads 1", "--threads 3 --memory 1MiB"] {
        let summary = sandbox.ok(&format!("{ANSWER} --device cpu {options}"));
        assert_eq!(summary["devices"][0]["rows"], 40);
        assert!(read_answers(&sandbox, "a.parquet") == expected, "{options}");
        fs::remove_file(sandbox.path("a.parquet")).unwrap();
    }
    sandbox.refuses(1, &format!("{ANSWER} --memory 64KiB"), &["needs --memory"]);
}

#[test]
fn pyarrow_writes_the_queries_and_checks_the_answers() {
    let objects: Vec<_> = (0..67).map(|i| (format!("{i:02}"), 31 * i)).collect();
    let sandbox = with_films(&objects);
    sandbox.ok("pir pack films --plain --out lib");
    if sandbox.python("pir/with_pyarrow.py", &["ask"]) {
        sandbox.ok("pir answer q --library lib/public --out a.parquet");
        sandbox.python("pir/with_pyarrow.py", &["check"]);
    }
}

#[test]
fn shards_of_one_library_merge_into_one_process_s_answers() {
    let (sandbox, expected) = mixed();
    let shards = sandbox.run_shards("pir answer q --library lib/public", "s", 3);
    let merged = sandbox.ok(&format!("pir merge {shards} --out merged.arrow"));
    assert!(read_answers(&sandbox, "merged.arrow") == expected);
    assert_same_fields(&merged, &sandbox.ok(ANSWER), &["generation", "answer_bytes"]);

    sandbox.ok("pir pack films --out other");
    sandbox.ok("pir answer q --library other/public --shard 1/3 --out foreign");
    sandbox.refuses(1, "pir merge s0 foreign s2 --out b.arrow", &["foreign", "--library"]);
}
