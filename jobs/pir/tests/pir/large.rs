//! Tables and folders at full size. With `HUSHMILL_PROGRAM` they take a release build.

use std::io::{BufRead, BufReader, BufWriter, Write};
use std::time::Instant;

use super::storage::reading_of;
use super::table::TableService;
use super::*;
use crate::testing::process::Server;

const MIB: u64 = 1 << 20;

fn key(record: u64) -> String {
    format!("+{record:011}")
}

fn value(record: u64, bytes: usize) -> String {
    format!("{:v<bytes$}", record % 99_991)
}

/// Returns the length of the keys and values.
fn write_table(sandbox: &Sandbox, records: u64, value_bytes: usize) -> u64 {
    let mut out = BufWriter::new(fs::File::create(sandbox.path("t.csv")).unwrap());
    writeln!(out, "id,name").unwrap();
    (0..records).for_each(|it| writeln!(out, "{},{}", key(it), value(it, value_bytes)).unwrap());
    out.flush().unwrap();
    records * (key(0).len() + value_bytes) as u64
}

/// Asks for about `count` keys from all over the table, and for as many that it lacks.
fn assert_finds(
    service: &TableService,
    sandbox: &Sandbox,
    (records, value_bytes): (u64, usize),
    count: u64,
) {
    let asked: Vec<_> =
        (0..2 * records).step_by((records / count) as usize + 1).chain([records - 1]).collect();
    let (summary, rows) =
        service.look_up(sandbox, &asked.iter().map(|&it| key(it)).collect::<Vec<_>>());
    for (&record, row) in asked.iter().zip(&rows) {
        let expected = if record < records { value(record, value_bytes) } else { String::new() };
        assert_eq!(*row, format!("{}|{expected}", key(record)));
    }
    assert_eq!(rows.len(), asked.len());
    assert_eq!(summary["absent"], asked.iter().filter(|&&record| record >= records).count());
}

fn peak_memory_of(server: &Server) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", server.process.0.id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    peak.unwrap().trim().parse::<u64>().unwrap() << 10
}

#[test]
#[ignore = "slow: evaluates the OPRF a million times"]
fn a_million_records_are_small_on_disk_and_on_the_network() {
    let sandbox = Sandbox::new();
    let data = write_table(&sandbox, 1_000_000, 100);
    sandbox.ok("pir pack t.csv --key id --value name --out lib");
    let files = row_files(&sandbox, "lib");
    let stored: u64 = files.values().sum();
    assert!(stored < 3 * data && sandbox.read("lib/public/manifest").len() < 1000, "{stored}");
    for name in files.keys() {
        // A child's peak memory counts this process's too, so no file is held whole.
        let file = fs::File::open(sandbox.path("lib/public/rows").join(name)).unwrap();
        let mut after_each_plus = BufReader::new(file).split(b'+').map(Result::unwrap);
        assert!(!after_each_plus.any(|bytes| bytes.starts_with(b"00000")), "every key begins so");
    }

    let service = TableService::start(&sandbox, &[""; 2]);
    assert_finds(&service, &sandbox, (1_000_000, 100), 1_000);
    let (first, _) = service.look_up(&sandbox, &[key(17)]);
    let moved =
        first["uploaded_bytes"].as_u64().unwrap() + first["downloaded_bytes"].as_u64().unwrap();
    println!(
        "{stored} bytes stored for {data}; a first look-up moves {moved} at all three servers"
    );
    assert!(moved < 64_000, "that is the bound for each");
}

#[test]
#[ignore = "slow: packs a hundred million records, in 10 GB of TMPDIR"]
fn a_hundred_million_records_keep_to_the_memory() {
    const MEMORY: u64 = 256 * MIB;
    for records in [10_000_000, 100_000_000] {
        let sandbox = Sandbox::new();
        write_table(&sandbox, records, 5);
        let (options, began) = (format!("--device cpu --memory {MEMORY}"), Instant::now());
        let packing = sandbox.peak_memory(&format!(
            "pir pack t.csv --key id --value name --plain --out lib {options}"
        ));
        let (packed, stored) =
            (began.elapsed(), row_files(&sandbox, "lib").into_values().sum::<u64>());
        let service = TableService::start(&sandbox, &[&*options; 2]);
        let (started, read) = (began.elapsed() - packed, reading_of(&service.nodes[0])[0]);

        service.look_up(&sandbox, &[key(17)]);
        let (answered, read) =
            (began.elapsed() - packed - started, reading_of(&service.nodes[0])[0] - read);
        assert_finds(&service, &sandbox, (records, 5), 100);
        let serving = peak_memory_of(&service.nodes[0]);
        println!(
            "{records} records in {stored} bytes: pack {packed:.1?} and {} MiB; two nodes start in \
             {started:.1?}, answer in {answered:.2?} by reading {read} bytes, and take {} MiB each",
            packing / MIB,
            serving / MIB
        );
        assert!(packing < MEMORY && serving < MEMORY && read <= stored);
    }
}

#[test]
#[ignore = "slow: packs 200,000 files"]
fn two_hundred_thousand_objects_keep_to_the_memory() {
    /// What a debug build's own code takes.
    const PROGRAM_BYTES: u64 = 16 * MIB;
    let objects: Vec<_> = (0..200_000).map(|i| (format!("{}/{i}", i % 100), 5 + i % 15)).collect();
    let sandbox = with_films(&objects);
    let packing = sandbox.peak_memory("pir pack films --out lib --memory 64MiB");
    assert_eq!(row_files(&sandbox, "lib").len(), 2, "a pack and its index");
    sandbox.refuses(1, "pir pack films --out less --memory 32MiB", &["needs --memory"]);

    let service = TableService::start(&sandbox, &["--device cpu --memory 64MiB"; 2]);
    let list = format!("pir list {} --memory 64MiB --json", service.options());
    sandbox.ok(&format!("pir get 7/107 {} --out got", service.options()));
    assert_eq!(sandbox.read("got"), sandbox.read("films/7/107"));
    let peaks = [packing, sandbox.peak_memory(&list), peak_memory_of(&service.nodes[0])];
    println!("pack, list and serve take {:?} MiB", peaks.map(|peak| peak / MIB));
    assert!(peaks.iter().all(|&peak| peak < 64 * MIB + PROGRAM_BYTES));
}
