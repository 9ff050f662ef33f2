//! The ballots of one coming file. Each is in memory, and durable in a piece of the journal.

use std::sync::Arc;
use std::time::Duration;

use chrono::{DateTime, NaiveDate, NaiveTime, TimeDelta, Utc};
use hushmill_tables::{Location, TableError};

use super::layout::{BatchName, DayFolder};
use super::rows::{self, Row, bytes_of};

/// A day's last batch is due this long before midnight, so a night may start on the stroke.
const BEFORE_MIDNIGHT: TimeDelta = TimeDelta::seconds(15);

/// A batch that is this long past due has lost its collector. S3 is retried for two minutes.
const GRACE: TimeDelta = TimeDelta::minutes(5);

pub(super) struct Batch {
    pub(super) day: NaiveDate,
    pub(super) due_at: DateTime<Utc>,
    pub(super) bytes: usize,
    name: BatchName,
    folder: DayFolder,
    /// A piece that failed has no rows. It keeps its number, since the store may have it after all.
    pieces: Vec<Vec<Arc<Row>>>,
}

impl Batch {
    /// `None` if the day is so nearly over that its ballots must go straight into files.
    pub(super) fn open(
        out: &Location,
        day: NaiveDate,
        now: DateTime<Utc>,
        lifetime: Duration,
    ) -> Option<Self> {
        let midnight = day.succ_opt()?.and_time(NaiveTime::MIN).and_utc();
        let due_at = (now + lifetime).min(midnight - BEFORE_MIDNIGHT);
        let name = BatchName::new((due_at + GRACE).min(midnight));
        let folder = DayFolder::new(out, day);
        (now < due_at).then(|| Self { day, due_at, bytes: 0, name, folder, pieces: Vec::new() })
    }

    /// Makes the rows durable, as the journal's next piece.
    pub(super) fn add(&mut self, rows: Vec<Arc<Row>>) -> Result<(), TableError> {
        let written = rows::write(&self.folder.piece(self.name, self.pieces.len() as u32), &rows);
        let rows = if written.is_ok() { rows } else { Vec::new() };
        self.bytes += bytes_of(&rows);
        self.pieces.push(rows);
        written
    }

    pub(super) fn rows(&self) -> usize {
        self.pieces.iter().map(Vec::len).sum()
    }

    /// Writes the file, and then removes the journal. It can be repeated after a failure.
    pub(super) fn publish(&self) -> Result<(), TableError> {
        let file = self.folder.file(self.name);
        if !file.exists()? {
            let own = self.unadopted()?;
            if !own.is_empty() {
                rows::write(&file, own.into_iter().flatten())?;
            }
        }
        self.folder.remove_pieces(self.name, 0..self.pieces.len() as u32)
    }

    /// A collector that starts adopts every journal, since it cannot tell whose owner lives. A piece
    /// is left out only for a file that names it, never for being gone.
    fn unadopted(&self) -> Result<Vec<&Vec<Arc<Row>>>, TableError> {
        let mut pieces = Vec::from_iter((0..).zip(&self.pieces).filter(|(_, it)| !it.is_empty()));
        if let Some(&(first, _)) = pieces.first()
            && !self.folder.piece(self.name, first).exists()?
        {
            let published = self.folder.published()?;
            pieces.retain(|&(number, _)| !published.has(self.name, number));
        }
        Ok(pieces.into_iter().map(|(_, rows)| rows).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_journal_outlasts_its_day() {
        let (out, day) = (Location::parse("out").unwrap(), "2026-01-31".parse().unwrap());
        let at = |time: &str| format!("2026-{time}Z").parse::<DateTime<Utc>>().unwrap();
        let times = |now| {
            let batch = Batch::open(&out, day, at(now), Duration::from_secs(60))?;
            Some((batch.due_at, DateTime::from_timestamp(batch.name.overdue_at, 0)?))
        };
        assert_eq!(times("01-31T12:00:00"), Some((at("01-31T12:01:00"), at("01-31T12:06:00"))));
        assert_eq!(times("01-31T23:59:30"), Some((at("01-31T23:59:45"), at("02-01T00:00:00"))));
        assert_eq!([times("01-31T23:59:45"), times("02-01T00:00:01")], [None, None]);
    }
}
