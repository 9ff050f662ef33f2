//! The thread that turns batches into files, so that no upload waits for a large write.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::thread::sleep;
use std::time::{Duration, Instant};

use hushmill_tables::{Location, TableError};

use super::adoption::{Adopter, Sweep};
use super::batch::Batch;
use super::budget::Budget;
use super::health::Health;

const SWEEP_PAUSE: Duration = Duration::from_secs(60);
const RETRY_PAUSE: Duration = Duration::from_secs(1);

pub(super) struct Publisher {
    pub(super) out: Location,
    pub(super) budget: Budget,
    pub(super) health: Arc<Health>,
}

impl Publisher {
    /// Ends with the journal's thread. An error means that a batch stays in the journal.
    pub(super) fn run(self, batches: Receiver<Batch>) -> Result<(), TableError> {
        let adopter = Adopter { out: &self.out, budget: self.budget, health: &self.health };
        let (mut sweep, mut sweep_at) = (Sweep::AtStart, Instant::now());
        loop {
            if sweep_at <= Instant::now() {
                match adopter.sweep(sweep) {
                    Ok(()) => sweep = Sweep::Routine,
                    Err(error) => tracing::error!("cannot publish earlier journals: {error}"),
                }
                sweep_at = Instant::now() + SWEEP_PAUSE;
            }
            match batches.recv_timeout(sweep_at.saturating_duration_since(Instant::now())) {
                Ok(batch) => self.publish(&batch)?,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
        }
    }

    /// Keeps trying while the collector runs. The next batch waits, and then uploads are refused.
    fn publish(&self, batch: &Batch) -> Result<(), TableError> {
        loop {
            let is_last_try = self.health.is_stopping();
            let outcome = batch.publish();
            self.health.publisher.note("publish files", &outcome);
            match outcome {
                Ok(()) => break,
                Err(error) if is_last_try => return Err(error),
                Err(_) => sleep(RETRY_PAUSE),
            }
        }
        self.health.files.inc_by(u64::from(batch.rows() > 0));
        self.health.unpublished.dec_by(batch.rows() as i64);
        Ok(())
    }
}
