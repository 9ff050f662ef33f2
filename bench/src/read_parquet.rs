//! Reading ballots from a file that pyarrow wrote with its defaults, beside the `parquet` crate.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::Command;

use arrow_array::cast::AsArray;
use hushmill_tables::{Column, Inputs, ReadOptions};
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;

use crate::race::{Race, Runner};
use crate::{Bench, Failure};

const BALLOT_BYTES: usize = 530_000;
const BATCH_BYTES: usize = 8 << 20;

/// Takes a path, a number of rows and a ballot's size.
const WRITER: &str = "
import os, sys, pyarrow, pyarrow.parquet
rows, size = int(sys.argv[2]), int(sys.argv[3])
clients = [f'client-{i}' for i in range(rows)]
ballots = [os.urandom(size) for _ in range(rows)]
pyarrow.parquet.write_table(pyarrow.table({'client': clients, 'ballot': ballots}), sys.argv[1])
";

/// Depends on every ballot's place, length and ends, and costs next to nothing.
fn digest(so_far: u64, ballot: &[u8]) -> u64 {
    let ends = ballot.first().into_iter().chain(ballot.last()).map(|&byte| u64::from(byte));
    ends.fold(so_far ^ ballot.len() as u64, |digest, byte| digest.wrapping_mul(257) ^ byte)
}

fn read_with_hushmill(path: &Path) -> Result<u64, Failure> {
    let columns = [Column::text("client"), Column::bytes("ballot")];
    let options = ReadOptions::new(&columns).batch_bytes(BATCH_BYTES);
    let mut sum = 0;
    for batch in Inputs::discover(&[path.display().to_string()])?.files()[0].read(&options)? {
        let batch = batch?;
        sum = (0..batch.len()).filter_map(|i| batch.bytes(1, i)).fold(sum, digest);
    }
    Ok(sum)
}

fn read_with_the_crate(path: &Path) -> Result<u64, Failure> {
    let mut sum = 0;
    for batch in ParquetRecordBatchReader::try_new(File::open(path)?, BATCH_BYTES / BALLOT_BYTES)? {
        sum = batch?.column(1).as_binary::<i32>().iter().flatten().fold(sum, digest);
    }
    Ok(sum)
}

fn read_without_decoding(path: &Path) -> Result<(), Failure> {
    let (mut file, mut batch) = (File::open(path)?, vec![0; BATCH_BYTES]);
    while file.read(&mut batch)? > 0 {}
    Ok(())
}

pub(crate) fn run(bench: &mut Bench) -> Result<(), Failure> {
    let python = std::env::var_os("HUSHMILL_PYTHON").unwrap_or("python3".into());
    if !Command::new(&python)
        .args(["-c", "import pyarrow"])
        .output()
        .is_ok_and(|o| o.status.success())
    {
        eprintln!("skipped: set HUSHMILL_PYTHON to a Python that has pyarrow");
        return Ok(());
    }
    // pyarrow puts the first 1,024 ballots in a dictionary page, and the rest in plain pages.
    let sizes: &[usize] = if bench.quick { &[32] } else { &[205, 2048] };
    sizes.iter().try_for_each(|&rows| race(bench, &python, rows))
}

fn race(bench: &mut Bench, python: &OsStr, rows: usize) -> Result<(), Failure> {
    let folder = tempfile::tempdir()?;
    let path = &folder.path().join("ballots.parquet");
    let sizes = [rows, BALLOT_BYTES].map(|size| size.to_string());
    if !Command::new(python).args(["-c", WRITER]).arg(path).args(sizes).status()?.success() {
        return Err("pyarrow could not write the file".into());
    }
    if read_with_hushmill(path)? != read_with_the_crate(path)? {
        return Err("our ballots differ from the parquet crate's".into());
    }
    let bytes = (rows * BALLOT_BYTES) as f64;
    bench.run(Race {
        case: format!("{rows} ballots of {} kB in the page cache, one core", BALLOT_BYTES / 1000),
        unit: "bytes",
        ours: Runner::fallible("hushmill", bytes, || read_with_hushmill(path)),
        peers: vec![Runner::fallible("parquet crate", bytes, || read_with_the_crate(path))],
        floor: Some(Runner::fallible("read() into one batch", bytes, || {
            read_without_decoding(path)
        })),
    })
}
