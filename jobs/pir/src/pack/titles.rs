//! What `pack` says of a folder's objects, and of what their padding costs.

use std::cmp::Reverse;
use std::fmt;

use hushmill_engine::ByteSize;
use hushmill_protocols::pir::Generation;
use serde::Serialize;

use super::sources::Source;

/// Half of a large folder can be longer than its mean.
const MOST_LISTED: usize = 1000;

const MEDIA: [&str; 22] = [
    "aac", "avi", "flac", "flv", "m2ts", "m4a", "m4s", "m4v", "mka", "mkv", "mov", "mp3", "mp4",
    "mpeg", "mpg", "oga", "ogg", "ogv", "opus", "wav", "webm", "wmv",
];

/// A folder's part of the summary.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct FolderReport {
    /// The titles.
    pub objects: usize,
    /// Those whose rows are an earlier generation's.
    pub kept: usize,
    /// The earlier generation's titles that this one lacks.
    pub removed: usize,
    /// The hidden files and folders that were not packed.
    pub left_out: Vec<String>,
    /// The length of each column.
    pub column_bytes: Vec<u64>,
    /// The length of all titles.
    pub content_bytes: u64,
    /// What the rows hold besides. It is sent, but neither stored nor computed on.
    pub waste_bytes: u64,
    /// That, as a share of all rows.
    pub waste: f64,
    /// The row size if one was given, and otherwise the mean length of a title.
    pub target_bytes: u64,
    /// The titles over that length.
    #[serde(flatten)]
    pub long: LongObjects,
}

impl FolderReport {
    pub(super) fn new(
        sources: &[Source],
        left_out: Vec<String>,
        row_size: Option<u64>,
        bitrate: Bitrate,
    ) -> Self {
        let content_bytes: u64 = sources.iter().map(|source| source.bytes).sum();
        let target_bytes = row_size.unwrap_or(content_bytes.div_ceil(sources.len() as u64));
        let (objects, long) = (sources.len(), LongObjects::over(target_bytes, sources, bitrate));
        Self { objects, left_out, content_bytes, target_bytes, long, ..Self::default() }
    }

    pub(super) fn with_rows_of(self, generation: &Generation) -> Self {
        let layout = generation.layout();
        let all_bytes = generation.rows() as u64 * layout.row_bytes();
        let columns = (0..layout.columns()).map(|i| layout.bytes_of(layout.chunks_of(i..i + 1)));
        Self {
            column_bytes: columns.map(|bytes| bytes.end - bytes.start).collect(),
            waste_bytes: all_bytes - self.content_bytes,
            waste: 1.0 - self.content_bytes as f64 / all_bytes as f64,
            ..self
        }
    }
}

/// A library's playback rate.
#[derive(Clone, Copy)]
pub(super) struct Bitrate {
    pub(super) bits_per_second: u64,
    /// Whoever gives `--mbps` has media, whatever the files are called.
    pub(super) is_chosen: bool,
}

impl Bitrate {
    fn applies_to(self, name: &str) -> bool {
        let is_media = |(_, ending): (&str, &str)| MEDIA.contains(&&*ending.to_ascii_lowercase());
        self.is_chosen || name.rsplit_once('.').is_some_and(is_media)
    }
}

/// The titles over some length.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct LongObjects {
    /// How many there are.
    pub long_count: usize,
    /// The longest thousand, from the longest.
    pub long_objects: Vec<LongObject>,
}

impl LongObjects {
    pub(super) fn over(target: u64, sources: &[Source], bitrate: Bitrate) -> Self {
        let mut long: Vec<_> = sources.iter().filter(|source| source.bytes > target).collect();
        long.sort_by_key(|source| Reverse(source.bytes));
        let mbps = bitrate.bits_per_second as f64 / 1e6;
        let describe = |&&Source { ref name, bytes, .. }: &&Source| LongObject {
            name: name.to_string(),
            bytes,
            fit_mbps: bitrate.applies_to(name).then(|| mbps * target as f64 / bytes as f64),
        };
        let long_objects = long.iter().take(MOST_LISTED).map(describe).collect();
        Self { long_count: long.len(), long_objects }
    }

    pub(super) fn examples(&self) -> String {
        let examples: Vec<_> = self.long_objects.iter().take(10).map(ToString::to_string).collect();
        examples.join(", ")
    }
}

/// A title that is longer than the target.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LongObject {
    /// Its name.
    pub name: String,
    /// Its length.
    pub bytes: u64,
    /// For media, the bitrate at which it would fit, if it has the library's now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fit_mbps: Option<f64>,
}

impl fmt::Display for LongObject {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(mbps) = self.fit_mbps else {
            return write!(formatter, "{:?} has {}", self.name, ByteSize(self.bytes));
        };
        // Rounded down, so that it does fit.
        let scale = 10f64.powf(2.0 - mbps.log10().floor()).max(1.0);
        write!(formatter, "{:?} would fit at {} Mbps", self.name, (mbps * scale).floor() / scale)
    }
}
