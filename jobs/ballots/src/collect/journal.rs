//! The thread that makes uploads durable. All that wait are one group, with one write.
//!
//! A group usually becomes a piece of the journal, and later part of a large file. When uploads
//! come faster than the store can write them twice, groups grow until they are files themselves.

use std::sync::mpsc::{Receiver, SyncSender};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use chrono::{NaiveDate, Utc};
use hushmill_tables::{Location, TableError};
use tokio::sync::oneshot;

use super::batch::Batch;
use super::budget::Budget;
use super::health::Health;
use super::layout::{BatchName, DayFolder};
use super::quota::{Admission, Claim, Quota};
use super::rows::{self, Row, bytes_of};

const TICK: Duration = Duration::from_millis(50);
const PROBE_PAUSE: Duration = Duration::from_secs(1);

pub(super) struct Upload {
    /// Its request owns it, so a store that hangs cannot make the queue hold ballots.
    pub(super) row: Weak<Row>,
    pub(super) day: NaiveDate,
    pub(super) claim: Claim,
    /// Is dropped if the ballot cannot be stored.
    pub(super) answer: oneshot::Sender<Admission>,
}

pub(super) struct Journal {
    pub(super) out: Location,
    pub(super) budget: Budget,
    pub(super) batch_lifetime: Duration,
    pub(super) quota: Quota,
    pub(super) health: Arc<Health>,
    /// It has no room, so at most two batches are in memory.
    pub(super) publisher: SyncSender<Batch>,
    pub(super) batch: Option<Batch>,
}

impl Journal {
    pub(super) fn run(mut self, uploads: Receiver<Upload>) {
        self.probe();
        let mut probed_at = Instant::now();
        while !self.health.is_stopping() {
            let mut group = self.next_group(&uploads);
            // Midnight can fall within a group.
            while let Some(day) = group.first().map(|(upload, _)| upload.day) {
                self.commit(day, group.extract_if(.., |(upload, _)| upload.day == day).collect());
            }
            let file_bytes = self.budget.file_bytes;
            self.hand_over_if(|batch| batch.bytes >= file_bytes || batch.due_at <= Utc::now());
            // A load balancer sends no uploads until the collector is ready again.
            if self.health.journal.is_on() && probed_at.elapsed() >= PROBE_PAUSE {
                self.probe();
                probed_at = Instant::now();
            }
        }
        self.hand_over_if(|_| true);
    }

    fn next_group(&self, uploads: &Receiver<Upload>) -> Vec<(Upload, Arc<Row>)> {
        let Ok(first) = uploads.recv_timeout(TICK) else { return Vec::new() };
        let (mut group, mut bytes) = (Vec::new(), 0);
        for upload in std::iter::once(first).chain(uploads.try_iter()) {
            let Some(row) = upload.row.upgrade() else { continue };
            bytes += row.bytes();
            group.push((upload, row));
            if bytes >= self.budget.file_bytes {
                break;
            }
        }
        group
    }

    fn commit(&mut self, day: NaiveDate, group: Vec<(Upload, Arc<Row>)>) {
        let (mut rows, mut admitted) = (Vec::new(), Vec::new());
        for (upload, row) in group {
            let admission = self.quota.admit(upload.claim);
            rows.extend((admission == Admission::New).then_some(row));
            admitted.push((upload, admission));
        }
        // A repeat shares the group's fate, since its first copy may be in this very group.
        let is_stored = rows.is_empty() || {
            let outcome = self.store(day, rows);
            self.health.journal.note("store ballots", &outcome);
            outcome.is_ok()
        };
        for (upload, admission) in admitted {
            if is_stored {
                self.health.stored.inc_by(u64::from(admission == Admission::New));
                self.health.repeats.inc_by(u64::from(admission == Admission::Repeat));
                // A client that has left will send the same bytes again.
                let _ = upload.answer.send(admission);
            } else if admission == Admission::New {
                self.quota.take_back(upload.claim);
            }
        }
    }

    fn store(&mut self, day: NaiveDate, rows: Vec<Arc<Row>>) -> Result<(), TableError> {
        let count = rows.len() as i64;
        if bytes_of(&rows) < self.budget.large_bytes
            && let Some(batch) = self.batch_of(day)
        {
            batch.add(rows)?;
            self.health.unpublished.inc_by(count);
        } else {
            rows::write(&DayFolder::new(&self.out, day).file(BatchName::new(Utc::now())), &rows)?;
            self.health.files.inc();
        }
        Ok(())
    }

    fn batch_of(&mut self, day: NaiveDate) -> Option<&mut Batch> {
        self.hand_over_if(|batch| batch.day != day);
        let open = || Batch::open(&self.out, day, Utc::now(), self.batch_lifetime);
        self.batch = self.batch.take().or_else(open);
        self.batch.as_mut()
    }

    fn hand_over_if(&mut self, is_done: impl FnOnce(&Batch) -> bool) {
        if let Some(batch) = self.batch.take_if(|batch| is_done(batch)) {
            // The publisher ends early only with an error, which is reported. The journal stays.
            let _ = self.publisher.send(batch);
        }
    }

    fn probe(&self) {
        let file = self.out.join("_probe");
        let outcome = file.write(&vec![0; self.budget.ballot_bytes]).and_then(|()| file.remove());
        self.health.journal.note("store ballots", &outcome);
    }
}
