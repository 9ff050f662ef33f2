//! Reads `rolls.bin` of a release, a block at a time, and checks each roll's hash.

use std::ops::Range;

use hushmill_protocols::ballots::{Campaign, Roll};
use hushmill_protocols::format::FormatError;
use hushmill_tables::{BlobReader, Location};

use crate::BallotsError;
use crate::release::{ROLLS, ReleaseReader};

pub(crate) struct Rolls<'a> {
    release: &'a ReleaseReader<'a>,
    file: Location,
    reader: BlobReader,
    pub(crate) entry_bytes: usize,
}

/// Entries of one aggregate and bucket that follow each other.
pub(crate) struct Stretch<'a> {
    pub(crate) aggregate: usize,
    pub(crate) bucket: &'a str,
    /// The place of the first in its roll.
    pub(crate) first: u64,
    pub(crate) entries: &'a [u8],
}

impl<'a> Rolls<'a> {
    pub(crate) fn open(
        campaign: &Campaign,
        release: &'a ReleaseReader<'a>,
    ) -> Result<Self, BallotsError> {
        let (file, aggregates) = (release.folder.join(ROLLS), &release.manifest.aggregates);
        if aggregates.iter().any(|entry| entry.roll.is_none()) {
            let problem = "hushmill 0.1.0 made this release, so it does not list its ballots";
            let file = release.folder.to_string();
            return Err(BallotsError::BadFile { file, problem: problem.to_owned() });
        }
        let reader = BlobReader::open(&file)?;
        let header = reader.read(0, reader.size().min(Roll::HEADER_BYTES as u64) as usize)?;
        Roll::check_header(&header).map_err(BallotsError::format(&file))?;
        let rolls = Self { release, file, reader, entry_bytes: Roll::entry_bytes(campaign) };
        if rolls.reader.size() != rolls.offset_of(aggregates.len()) {
            return Err(rolls.damaged());
        }
        Ok(rolls)
    }

    pub(crate) fn of(&self, aggregate: usize) -> &'a Roll {
        self.release.manifest.aggregates[aggregate].roll.as_ref().expect("opening checked that")
    }

    fn length_of(&self, aggregate: usize) -> u64 {
        self.release.manifest.aggregates[aggregate].ballots - self.of(aggregate).unlisted
    }

    fn offset_of(&self, aggregate: usize) -> u64 {
        let entries: u64 = (0..aggregate).map(|earlier| self.length_of(earlier)).sum();
        entries.saturating_mul(self.entry_bytes as u64).saturating_add(Roll::HEADER_BYTES as u64)
    }

    fn damaged(&self) -> BallotsError {
        BallotsError::format(&self.file)(FormatError::Damaged.into())
    }

    /// The buckets of a roll that have entries, each with their places in it.
    fn buckets_of(&self, aggregate: usize) -> Vec<(usize, &'a str, Range<u64>)> {
        let (own, pooled) =
            (&self.release.manifest.aggregates[aggregate].bucket, &self.of(aggregate).pooled);
        let whole = pooled.is_empty().then(|| (own.as_str(), self.length_of(aggregate)));
        let all = pooled.iter().map(|(bucket, count)| (bucket.as_str(), *count)).chain(whole);
        let mut end = 0;
        let placed = |(bucket, count)| {
            end += count;
            (aggregate, bucket, end - count..end)
        };
        all.filter(|&(_, count)| count > 0).map(placed).collect()
    }

    /// Gives `visit` these aggregates' entries in order, at most `block` at a time. Each byte is
    /// read once, so what it saw is what the manifest pins, provided that this succeeds.
    pub(crate) fn for_each_block(
        &self,
        aggregates: Range<usize>,
        block: usize,
        mut visit: impl FnMut(&[Stretch<'_>]) -> Result<(), BallotsError>,
    ) -> Result<(), BallotsError> {
        let (mut offset, end) = (self.offset_of(aggregates.start), self.offset_of(aggregates.end));
        let mut buckets = aggregates.flat_map(|it| self.buckets_of(it)).peekable();
        let mut hasher = blake3::Hasher::new();
        while offset < end {
            let length = (end - offset).min((block * self.entry_bytes) as u64);
            let bytes = self.reader.read(offset, length as usize)?;
            offset += length;

            let (mut rest, mut stretches) = (&bytes[..], Vec::new());
            while !rest.is_empty() {
                let (aggregate, bucket, left) = buckets.peek_mut().expect("they fill the file");
                let count = (left.end - left.start).min((rest.len() / self.entry_bytes) as u64);
                let entries;
                (entries, rest) = rest.split_at(count as usize * self.entry_bytes);
                stretches.push(Stretch {
                    aggregate: *aggregate,
                    bucket,
                    first: left.start,
                    entries,
                });
                hasher.update(entries);
                left.start += count;
                if left.start == self.length_of(*aggregate) {
                    if hasher.finalize() != self.of(*aggregate).blake3 {
                        return Err(self.damaged());
                    }
                    hasher.reset();
                }
                buckets.next_if(|(.., left)| left.is_empty());
            }
            visit(&stretches)?;
        }
        Ok(())
    }
}
