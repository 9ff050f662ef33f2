//! The names in one day's folder. They are all that collectors know of each other.
//!
//! | Name | Holds |
//! |---|---|
//! | `_collecting/BATCH.N.arrow` | Piece N of a batch's journal, which nights leave out |
//! | `BATCH.parquet` | What its owner published, after which none of its pieces is needed |
//! | `BATCH.FIRST-LAST.parquet` | Exactly those pieces, which another collector adopted |

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::RangeInclusive;

use chrono::{DateTime, NaiveDate, Utc};
use hushmill_tables::{JOURNAL_FOLDER, Location, TableError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct BatchName {
    /// The Unix time after which a journal that is still there has been left behind.
    pub(super) overdue_at: i64,
    random: u64,
}

impl BatchName {
    pub(super) fn new(overdue_at: DateTime<Utc>) -> Self {
        Self { overdue_at: overdue_at.timestamp(), random: rand::random() }
    }

    fn parse(text: &str) -> Option<Self> {
        let (time, random) = text.split_once('-')?;
        Some(Self { overdue_at: time.parse().ok()?, random: u64::from_str_radix(random, 16).ok()? })
    }
}

impl fmt::Display for BatchName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}-{:016x}", self.overdue_at, self.random)
    }
}

pub(super) struct DayFolder(Location);

/// Which pieces of each batch are in files that nights read.
pub(super) struct Published(BTreeMap<BatchName, Vec<RangeInclusive<u32>>>);

impl DayFolder {
    pub(super) fn new(out: &Location, day: NaiveDate) -> Self {
        Self(out.join(&day.to_string()))
    }

    pub(super) fn piece(&self, batch: BatchName, number: u32) -> Location {
        self.journal().join(&piece_name(batch, number))
    }

    pub(super) fn file(&self, batch: BatchName) -> Location {
        self.0.join(&format!("{batch}.parquet"))
    }

    pub(super) fn adopted_file(&self, batch: BatchName, first: u32, last: u32) -> Location {
        self.0.join(&format!("{batch}.{first}-{last}.parquet"))
    }

    /// The pieces that each batch has now.
    pub(super) fn pieces(&self) -> Result<BTreeMap<BatchName, BTreeSet<u32>>, TableError> {
        let parse = |name: &String| {
            let (batch, number) = name.strip_suffix(".arrow")?.split_once('.')?;
            Some((BatchName::parse(batch)?, number.parse().ok()?))
        };
        let mut pieces: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for (batch, number) in self.journal().list()?.iter().filter_map(parse) {
            pieces.entry(batch).or_default().insert(number);
        }
        Ok(pieces)
    }

    /// This lists the whole day, so it is only for when a journal has changed hands.
    pub(super) fn published(&self) -> Result<Published, TableError> {
        let parse = |name: &String| {
            let stem = name.strip_suffix(".parquet")?;
            let Some((batch, range)) = stem.split_once('.') else {
                return Some((BatchName::parse(stem)?, 0..=u32::MAX));
            };
            let (first, last) = range.split_once('-')?;
            Some((BatchName::parse(batch)?, first.parse().ok()?..=last.parse().ok()?))
        };
        let mut ranges: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (batch, range) in self.0.list()?.iter().filter_map(parse) {
            ranges.entry(batch).or_default().push(range);
        }
        Ok(Published(ranges))
    }

    pub(super) fn remove_pieces(
        &self,
        batch: BatchName,
        numbers: impl Iterator<Item = u32>,
    ) -> Result<(), TableError> {
        self.journal().remove_each(&Vec::from_iter(numbers.map(|it| piece_name(batch, it))))
    }

    /// Frees the disk of what killed collectors were writing.
    pub(super) fn remove_abandoned(&self) -> Result<(), TableError> {
        self.0.remove_abandoned()?;
        self.journal().remove_abandoned()
    }

    fn journal(&self) -> Location {
        self.0.join(JOURNAL_FOLDER)
    }
}

impl Published {
    pub(super) fn has(&self, batch: BatchName, number: u32) -> bool {
        self.0.get(&batch).is_some_and(|ranges| ranges.iter().any(|it| it.contains(&number)))
    }
}

fn piece_name(batch: BatchName, number: u32) -> String {
    format!("{batch}.{number}.arrow")
}
