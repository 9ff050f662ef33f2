//! What lets a killed run go on: an append-only log, and checkpoints of the job's own state.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bytemuck::Pod;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::json::write_checked_json;
use crate::{EngineError, IoContext, RecordFile, RecordWriter, Records, read_versioned};

const VERSION: u64 = 1;
const CHECKPOINT: &str = "checkpoint.json";
const LOG: &str = "log";

/// A checkpoint waits for this many times what the last one took, so they cost under 5%.
const WORK_PER_CHECKPOINT: u32 = 20;

/// A log of records `T`, and a state. A resumed journal has both as of the last checkpoint.
pub struct Journal<T> {
    folder: PathBuf,
    log: RecordWriter<T>,
    interval: Duration,
    due: Instant,
}

#[derive(Serialize, Deserialize)]
struct Checkpoint<S> {
    version: u64,
    log: RecordFile,
    state: S,
}

impl<T: Pod> Journal<T> {
    /// Opens the journal in a locked folder, with the last checkpoint's state if there is one.
    /// Checkpoints are at least `interval` apart; zero asks for one at every chance.
    pub fn open<S: DeserializeOwned>(
        folder: &Path,
        interval: Duration,
    ) -> Result<(Self, Option<S>), EngineError> {
        fs::create_dir_all(folder).or_cannot("create", folder)?;
        let (log, state) = match read_checkpoint::<S>(&folder.join(CHECKPOINT))? {
            Some(last) => (RecordWriter::resume(&folder.join(LOG), &last.log)?, Some(last.state)),
            None => (RecordWriter::create(&folder.join(LOG))?, None),
        };
        let due = Instant::now() + interval;
        Ok((Self { folder: folder.to_owned(), log, interval, due }, state))
    }

    /// Adds records, which last once the next checkpoint is written.
    pub fn append(&mut self, records: &[T]) -> Result<(), EngineError> {
        self.log.write(records)
    }

    /// Whether it is time for a checkpoint.
    pub fn is_due(&self) -> bool {
        Instant::now() >= self.due
    }

    /// Makes the log and the state durable together. `state` first syncs any files that it names.
    pub fn checkpoint<S: Serialize>(
        &mut self,
        state: impl FnOnce() -> Result<S, EngineError>,
    ) -> Result<(), EngineError> {
        let began = Instant::now();
        let checkpoint = Checkpoint { version: VERSION, state: state()?, log: self.log.sync()? };
        write_checked_json(&self.folder.join(CHECKPOINT), &checkpoint)?;
        if !self.interval.is_zero() {
            self.due = Instant::now() + self.interval.max(began.elapsed() * WORK_PER_CHECKPOINT);
        }
        Ok(())
    }

    /// The log so far.
    pub fn records(&mut self) -> Result<Records<T>, EngineError> {
        Ok(self.log.flush()?.read(&self.folder.join(LOG)))
    }
}

fn read_checkpoint<S: DeserializeOwned>(path: &Path) -> Result<Option<Checkpoint<S>>, EngineError> {
    if !path.exists() {
        return Ok(None);
    }
    read_versioned(path, VERSION).map(Some)
}
