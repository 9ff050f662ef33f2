//! Parquet, Arrow IPC and CSV files.

use std::cell::Cell;
use std::sync::Once;
use std::{fs, panic};

use hushmill_tables::{Column, InputFile, Inputs, ReadOptions};
use tempfile::NamedTempFile;

use crate::samples;

const COLUMNS: [Column; 4] = [
    Column::text("client").optional(),
    Column::bytes("ballot").optional().max_bytes(1 << 20),
    Column::verbatim("bucket").optional().max_bytes(1 << 20),
    Column::integer("count").optional(),
];

/// A few bytes can truly hold billions of rows, so only the first batches are read.
const MOST_BATCHES: usize = 8;

thread_local! {
    static FILE: NamedTempFile = NamedTempFile::new().unwrap();
    static OUR_CODE_PANICKED: Cell<bool> = const { Cell::new(false) };
}

/// Rows come in order, or the file is refused.
pub fn read(bytes: &[u8]) {
    let path = FILE.with(|file| file.path().display().to_string());
    fs::write(&path, bytes).unwrap();
    let inputs = Inputs::discover(&[path]).unwrap();
    let options = ReadOptions::new(&COLUMNS).batch_rows(16).batch_bytes(1 << 20);
    // With little memory even small pages are streamed, by our own decoders.
    read_rows(&inputs.files()[0], &options.clone().memory_bytes(8 << 20).other_columns_as_text());
    read_rows(&inputs.files()[0], &options.memory_bytes(1 << 20).rows(vec![1..2, 20..40]));
    watch_contained_panics();
    assert!(!OUR_CODE_PANICKED.replace(false), "the reader caught a panic of its own code");
}

/// The frozen tables. `jobs/fuzz/run` adds those of other writers.
pub fn seeds() -> Vec<Vec<u8>> {
    samples::files(&["ballots/counts.arrow", "ballots/counts.csv", "ballots/counts.parquet"])
}

fn read_rows(file: &InputFile, options: &ReadOptions) {
    let Ok(batches) = file.read(options) else { return };
    let mut last = None;
    for batch in batches.take(MOST_BATCHES).map_while(Result::ok) {
        for i in 0..batch.len() {
            assert!(last.replace(batch.row(i)) < Some(batch.row(i)), "rows out of order");
            assert!(batch.text(0, i).is_none() || batch.fault(0, i).is_none());
            assert!(batch.bytes(1, i).is_none() || batch.fault(1, i).is_none());
            assert!(batch.integer(3, i).is_none() || batch.fault(3, i).is_none());
        }
    }
}

/// The reader turns its libraries' panics into errors, which would hide its own too. It installs a
/// hook to quieten them at its first read, so this one must come after.
fn watch_contained_panics() {
    static WATCH: Once = Once::new();
    WATCH.call_once(|| {
        samples::column("ballots/monday.parquet", "ballot");
        let quieten = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if info.location().is_some_and(|at| at.file().contains("connectors/tables/")) {
                eprintln!("{info}");
                OUR_CODE_PANICKED.set(true);
            }
            quieten(info);
        }));
    });
}
