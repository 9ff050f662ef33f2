//! How every row is cut into chunks and columns, and when each chunk is due.

use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::DocumentError;
use super::error::require;
use super::row::MAX_CHUNK_OVERHEAD;

const CHUNK_BYTES: RangeInclusive<usize> = 1 << 12..=1 << 24;
const ROW_BYTES: RangeInclusive<u64> = 1..=1 << 40;
const BITS_PER_SECOND: RangeInclusive<u64> = 1_000..=1_000_000_000_000;
const DELAY_MS: RangeInclusive<u64> = 1..=3_600_000;
const MAX_COLUMNS: usize = 64;

/// The shape and pace that all rows of a generation share. Chunks and columns count from 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    row_bytes: u64,
    chunk_bytes: usize,
    /// The first chunk of each column.
    columns: Vec<u64>,
    bits_per_second: u64,
    delay_ms: u64,
}

impl Layout {
    /// Makes columns of doubling width. The first plays for the delay less one chunk, which is
    /// Popcorn's d − ε.
    pub fn doubling(
        row_bytes: u64,
        chunk_bytes: usize,
        bits_per_second: u64,
        delay: Duration,
    ) -> Result<Self, DocumentError> {
        let delay_ms = delay.as_millis().try_into().unwrap_or(u64::MAX);
        let mut layout =
            Self { row_bytes, chunk_bytes, columns: vec![0], bits_per_second, delay_ms };
        layout.check()?;
        let delay_chunks = bits_per_second * delay_ms / 8_000 / chunk_bytes as u64;
        let first = delay_chunks.saturating_sub(1).max(1);
        let starts = std::iter::successors(Some(first), |start| Some(2 * start + first));
        let chunks = layout.chunks();
        layout.columns.extend(starts.take_while(|&start| start < chunks));
        Ok(layout)
    }

    /// A row that is answered whole, as a table's is. Nothing is played, so the rate has no effect.
    pub(super) fn whole(row_bytes: usize) -> Self {
        Self {
            row_bytes: row_bytes as u64,
            chunk_bytes: row_bytes.next_power_of_two().max(*CHUNK_BYTES.start()),
            columns: vec![0],
            bits_per_second: *BITS_PER_SECOND.end(),
            delay_ms: 1_000,
        }
    }

    pub(super) fn check(&self) -> Result<(), DocumentError> {
        let chunk_fits = CHUNK_BYTES.contains(&self.chunk_bytes);
        require(
            chunk_fits && self.chunk_bytes.is_power_of_two(),
            "a chunk is a power of two from 4KiB to 16MiB",
        )?;
        require(ROW_BYTES.contains(&self.row_bytes), "a row is from 1 byte to 1TiB long")?;
        require(
            BITS_PER_SECOND.contains(&self.bits_per_second),
            "the bitrate is from 0.001 to 1,000,000 Mbps",
        )?;
        require(DELAY_MS.contains(&self.delay_ms), "the delay is from 0.001 to 3,600 seconds")?;
        require(
            self.columns.first() == Some(&0)
                && self.columns.len() <= MAX_COLUMNS
                && self.columns.iter().chain([&self.chunks()]).is_sorted_by(|a, b| a < b),
            "the row is divided among 1 to 64 columns",
        )
    }

    /// The length of every row, padding included.
    pub fn row_bytes(&self) -> u64 {
        self.row_bytes
    }

    /// The length of every chunk but the last.
    pub fn chunk_bytes(&self) -> usize {
        self.chunk_bytes
    }

    /// The chunks in a row.
    pub fn chunks(&self) -> u64 {
        self.row_bytes.div_ceil(self.chunk_bytes as u64)
    }

    /// Where these chunks lie in a row.
    pub fn bytes_of(&self, chunks: Range<u64>) -> Range<u64> {
        let offset = |chunk: u64| (chunk * self.chunk_bytes as u64).min(self.row_bytes);
        offset(chunks.start)..offset(chunks.end)
    }

    /// The length of one chunk.
    pub fn chunk_len(&self, chunk: u64) -> usize {
        let bytes = self.bytes_of(chunk..chunk + 1);
        (bytes.end - bytes.start) as usize
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns.len()
    }

    /// The chunks of these columns. Columns past the last have none.
    pub fn chunks_of(&self, columns: Range<usize>) -> Range<u64> {
        let start = |column| self.columns.get(column).copied().unwrap_or(self.chunks());
        start(columns.start)..start(columns.end)
    }

    /// The column that holds a chunk.
    pub fn column_of(&self, chunk: u64) -> usize {
        self.columns.partition_point(|&start| start <= chunk) - 1
    }

    /// The playback rate.
    pub fn bits_per_second(&self) -> u64 {
        self.bits_per_second
    }

    /// How long after its request a player starts.
    pub fn delay(&self) -> Duration {
        Duration::from_millis(self.delay_ms)
    }

    /// How long after its start a player needs a chunk.
    pub fn playing_time(&self, chunk: u64) -> Duration {
        let bits = 8 * chunk * (self.chunk_bytes - MAX_CHUNK_OVERHEAD) as u64;
        Duration::from_secs_f64(bits as f64 / self.bits_per_second as f64)
    }
}
