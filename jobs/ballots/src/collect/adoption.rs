//! Publishes the journals that other collectors have left.
//!
//! It takes no lock. A piece is removed only once a file has its rows, and a file's name fixes its
//! content, so a race can at worst store a ballot twice. The night counts it once.

use std::collections::BTreeSet;

use chrono::{NaiveDate, Utc};
use hushmill_tables::{Location, REQUESTS_IN_FLIGHT, in_flight};

use super::budget::Budget;
use super::health::Health;
use super::layout::{BatchName, DayFolder, Published};
use super::rows::{self, bytes_of};
use crate::BallotsError;

/// A night waits a week for its input, unless its job file says otherwise.
const DAYS_AT_START: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sweep {
    /// Every journal of the last month, since any may be this collector's own from before a crash.
    AtStart,
    /// The overdue ones of today and yesterday.
    Routine,
}

pub(super) struct Adopter<'a> {
    pub(super) out: &'a Location,
    pub(super) budget: Budget,
    pub(super) health: &'a Health,
}

impl Adopter<'_> {
    /// One journal that cannot be read holds up no other.
    pub(super) fn sweep(&self, sweep: Sweep) -> Result<(), BallotsError> {
        let now = Utc::now();
        let count = if sweep == Sweep::AtStart { DAYS_AT_START } else { 2 };
        let days = std::iter::successors(Some(now.date_naive()), NaiveDate::pred_opt).take(count);
        let folders = Vec::from_iter(days.map(|day| DayFolder::new(self.out, day)));
        let journals = in_flight(&folders, REQUESTS_IN_FLIGHT, DayFolder::pieces)?;

        let mut outcome = Ok(());
        for (folder, mut batches) in folders.iter().zip(journals) {
            outcome = outcome.and(folder.remove_abandoned().map_err(Into::into));
            batches.retain(|name, _| sweep == Sweep::AtStart || name.overdue_at < now.timestamp());
            if batches.is_empty() {
                continue;
            }
            let published = folder.published()?;
            for (batch, pieces) in batches {
                outcome = outcome.and(self.adopt(folder, batch, &pieces, &published));
            }
        }
        outcome
    }

    fn adopt(
        &self,
        folder: &DayFolder,
        batch: BatchName,
        pieces: &BTreeSet<u32>,
        published: &Published,
    ) -> Result<(), BallotsError> {
        let unpublished = pieces.iter().copied().filter(|&it| !published.has(batch, it));
        let mut unpublished = unpublished.peekable();
        while let Some(first) = unpublished.next() {
            let (mut rows, mut bytes, mut last) = (Vec::new(), 0, first);
            loop {
                let file = folder.piece(batch, last);
                let piece = match rows::read(&file, self.budget.ballot_bytes) {
                    // Its owner or another collector has published it meanwhile.
                    Err(_) if !file.exists()? => return Ok(()),
                    piece => piece?,
                };
                bytes += bytes_of(&piece);
                rows.extend(piece);
                let follows = |&next: &u32| next == last + 1 && bytes < self.budget.file_bytes;
                let Some(next) = unpublished.next_if(follows) else { break };
                last = next;
            }
            if folder.file(batch).exists()? {
                break;
            }
            rows::write(&folder.adopted_file(batch, first, last), &rows)?;
            self.health.files.inc();
            self.health.adopted.inc_by(rows.len() as u64);
            tracing::info!("published {} ballots from the journal {batch}", rows.len());
        }
        Ok(folder.remove_pieces(batch, pieces.iter().copied())?)
    }
}
