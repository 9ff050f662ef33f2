//! What other programs leave in a folder beside its data, and what that says of the data.

use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use crate::error::Cause;

/// Where a collector keeps the rows that it has acknowledged and not yet published. Each name in it
/// begins with the Unix time by which they should have been, and a dash.
pub const JOURNAL_FOLDER: &str = "_collecting";

/// Markers, checksums and unfinished output are not data. A folder `_day=1` is a partition.
pub(crate) fn is_data(name: &str, is_folder: bool) -> bool {
    let marker = name.starts_with('_') && !(is_folder && name.contains('='));
    let leftover = name.ends_with(".crc") || name.ends_with("_$folder$");
    !(name.starts_with('.') || marker || leftover && !is_folder)
}

pub(crate) fn is_data_path(relative: &str, is_folder: bool) -> bool {
    let mut parts = relative.rsplit('/').filter(|part| !matches!(*part, "" | "." | ".."));
    parts.next().is_none_or(|last| is_data(last, is_folder)) && parts.all(|p| is_data(p, true))
}

/// Whether Spark wrote this file as text. It gives a part with no rows no header either.
pub(crate) fn is_part(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.starts_with("part-") && ![".parquet", ".arrow"].iter().any(|it| name.ends_with(it))
}

/// Why a file that was found in a folder is left out, though its name does not hide it.
pub(crate) fn side_file(path: &str, size: u64) -> Option<&'static str> {
    let endings = [".csv.metadata", ".txt.metadata", "-manifest.csv"];
    let athena = endings.iter().any(|ending| path.ends_with(ending));
    let query = path.rsplit('/').next()?.strip_suffix(endings[2]);
    // A query's id is a UUID.
    if athena && query.is_none_or(|id| id.len() == 36 && id.matches('-').count() == 4) {
        Some("Athena's notes on a query")
    } else {
        (size == 0 && is_part(path)).then_some("an empty part")
    }
}

/// The folder that a table of this one's files would have its records in.
pub(crate) fn table_root(folder: &Path) -> &Path {
    let is_inner = |it: &&Path| {
        it.file_name().is_some_and(|name| name == "data" || name.to_string_lossy().contains('='))
    };
    folder.ancestors().find(|it| !is_inner(it)).unwrap_or(folder)
}

/// The names of the entries that [`objection`] looks at, for a quick look into a folder.
pub(crate) const RECORDS: [&str; 5] =
    ["_delta_log", ".hoodie", "_spark_metadata", "_temporary", "metadata"];

/// If `path` shows that the files of some folder are not simply the rows of a table, that folder's
/// part of `path`, and why.
pub(crate) fn objection(path: &str) -> Option<(&str, Cause)> {
    let managed = |kind| {
        format!(
            "this is {kind}, whose folder also holds deleted and replaced rows; export its current \
             rows to plain Parquet, or name the current files one by one"
        )
    };
    let mut start = 0;
    for part in path.split('/') {
        let problem = match part {
            "_delta_log" => managed("a Delta table"),
            ".hoodie" => managed("a Hudi table"),
            "_spark_metadata" => managed("the output of a Spark stream"),
            "metadata" if path.ends_with(".metadata.json") => managed("an Iceberg table"),
            JOURNAL_FOLDER if is_overdue(&path[start + part.len()..]) => format!(
                "a collector has left ballots in its {part}, and without them the counts would be \
                 short; start `hushmill ballots collect` on the same --out, which publishes them"
            ),
            _ if part == "_temporary" || part.starts_with(".spark-staging-") => format!(
                "a Spark write to this folder has not finished, as its {part} shows; wait for it, \
                 or if it failed, write the folder again"
            ),
            _ => {
                start += part.len() + 1;
                continue;
            }
        };
        return Some((&path[..start], Cause::NotPlainFiles(problem)));
    }
    None
}

/// `name` is that of a journal's file, after its slash.
fn is_overdue(name: &str) -> bool {
    let seconds = name.strip_prefix('/').and_then(|name| name.split_once('-')?.0.parse().ok());
    let now = UNIX_EPOCH.elapsed().unwrap_or_default();
    name.ends_with(".arrow") && seconds.is_some_and(|seconds| Duration::from_secs(seconds) < now)
}
