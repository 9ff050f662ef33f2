//! Divides `--memory` among the parts of a run.
//!
//! While ballots are checked, half goes to units and workers, a quarter to partial sums and an
//! eighth to the readers' pages. Staging gives the workers' half to its sorts.

use std::sync::Arc;

use hushmill_engine::{Buffers, Crew, Device, Engine, EngineError, Room};
use hushmill_kernels::ballots::ResidentBallotKey;
use hushmill_kernels::ed25519::Point;
use hushmill_protocols::ballots::MAX_WINDOW_BYTES;

use super::context::Context;
use super::plan::Plan;

/// A unit shares one MSM over the key, which costs about two ballots.
const CPU_UNIT_ROWS: usize = 64;
/// Enough to fill the largest cards: 256 ballots at 4,000 ads.
const GPU_UNIT_BYTES: usize = 128 << 20;
const MOST_GPU_UNIT_ROWS: usize = 8192;
/// Below this, fewer workers with larger units are the better use of memory.
const SHORT_UNIT_ROWS: usize = 16;

/// The host's part of a ballot is light, so these keep a card full. More would only hold memory.
const MOST_WORKERS_PER_GPU: usize = 6;

/// The readers of an object store mostly wait, so there are as many as have their pages.
const MOST_REMOTE_READERS: usize = 32;
const REMOTE_READER_BYTES: usize = 16 << 20;

const LARGEST_BATCH_BYTES: usize = 8 << 20;
/// What a row takes beside its ballot, with labels of the usual length.
pub(super) const ROW_BYTES: usize = 128;
/// The program, its threads and its table writers.
const BASE_BYTES: usize = 16 << 20;

pub(super) struct Budget {
    pub(super) crew: Crew,
    /// For each device.
    unit_rows: Vec<usize>,
    /// The most that a row of this campaign usually takes.
    pub(super) row_bytes: usize,
    /// For each Arrow batch, several of which make a unit.
    pub(super) batch_bytes: usize,
    /// For all the batches together.
    room_bytes: usize,
    /// For each reader.
    pub(super) page_bytes: usize,
    /// How many partial sums may be in memory.
    pub(super) sums: usize,
    /// For each sort; at most five are live.
    pub(super) sort_bytes: u64,
}

/// What decides the memory of units and workers.
struct Sizes<'a> {
    engine: &'a Engine,
    /// For each device that can take the key.
    residents: Vec<(&'a Device, Arc<dyn ResidentBallotKey>)>,
    rows: u64,
    row_bytes: usize,
    /// A ballot's claim, while it is with a worker.
    claim_bytes: usize,
}

impl Sizes<'_> {
    /// With units of at most `most_rows`.
    fn unit_rows(&self, crew: &Crew, device: &Device, most_rows: usize) -> usize {
        let on_gpu = (GPU_UNIT_BYTES / self.row_bytes).next_power_of_two().max(SHORT_UNIT_ROWS);
        let usual = if device.is_gpu() { on_gpu } else { CPU_UNIT_ROWS };
        let even_share = self.rows.div_ceil(crew.workers_on(device).max(1) as u64);
        even_share.clamp(1, usual.min(most_rows) as u64) as usize
    }

    fn largest_unit(&self, crew: &Crew, most_rows: usize) -> usize {
        let devices = self.engine.devices().iter().filter(|device| crew.workers_on(device) > 0);
        devices.map(|device| self.unit_rows(crew, device, most_rows)).max().unwrap_or(1)
    }

    fn batch_bytes(&self, crew: &Crew, most_rows: usize) -> usize {
        let rows =
            (self.largest_unit(crew, most_rows) / 8).min(LARGEST_BATCH_BYTES / self.row_bytes);
        Buffers::block_bytes(rows.max(1) * self.row_bytes)
    }

    /// A unit for each worker, one that is filling, and a batch for each reader. A batch's last
    /// bytes go unused, and a unit keeps alive the batches at both of its ends.
    fn room_bytes(&self, crew: &Crew, most_rows: usize) -> usize {
        let batch_bytes = self.batch_bytes(crew, most_rows);
        let batches = |rows: usize| rows.div_ceil(batch_bytes / self.row_bytes);
        let of_device =
            |device| crew.workers_on(device) * batches(self.unit_rows(crew, device, most_rows));
        let in_hand: usize = self.engine.devices().iter().map(of_device).sum();
        (in_hand + batches(self.largest_unit(crew, most_rows)) + crew.readers()) * batch_bytes
    }

    fn cost(&self, crew: &Crew, most_rows: usize) -> usize {
        let of_device = |(device, key): &(&Device, Arc<dyn ResidentBallotKey>)| {
            let rows = self.unit_rows(crew, device, most_rows);
            let ends = self.batch_bytes(crew, most_rows);
            crew.workers_on(device) * (key.worker_bytes(rows) + rows * self.claim_bytes + ends)
        };
        self.room_bytes(crew, most_rows) + self.residents.iter().map(of_device).sum::<usize>()
    }
}

impl Budget {
    pub(super) fn new(
        engine: &Engine,
        context: &Context,
        plan: &Plan,
    ) -> Result<Self, EngineError> {
        let (key, ballot_bytes) =
            (context.campaign.ballot_key(), context.campaign.ballot_bytes(""));
        let sum_bytes = (key.keys.len() + 1) * size_of::<Point>();
        // A device that fails here fails again in the run, which reports it.
        let resident = |device| Some((device, Device::kernels(device).ok()?.ballot_key(key).ok()?));
        let sizes = Sizes {
            engine,
            residents: engine.devices().iter().filter_map(resident).collect(),
            rows: plan.rows(),
            row_bytes: ballot_bytes + MAX_WINDOW_BYTES + ROW_BYTES,
            claim_bytes: ballot_bytes - key.ciphertext_bytes() + 16 * ROW_BYTES,
        };

        let fixed = BASE_BYTES + context.campaign.as_bytes().len() + 2 * sum_bytes;
        let least_sums = context.windows.len().max(2);
        let least = (2 * sizes.cost(&engine.crew(0), 1)).max(4 * least_sums * sum_bytes);
        engine.require_memory("verifying this campaign's ballots", (fixed + least) as u64)?;
        let memory = engine.memory() as usize - fixed;

        let mut crew = full_crew(engine, plan, memory / 8);
        let mut most_rows = sizes.largest_unit(&crew, MOST_GPU_UNIT_ROWS);
        while sizes.cost(&crew, most_rows) > memory / 2 {
            match crew.smaller().filter(|_| most_rows <= SHORT_UNIT_ROWS) {
                Some(smaller) => crew = smaller,
                None if most_rows > 1 => most_rows -= 1,
                None => break,
            }
        }
        let unit_rows = |device| sizes.unit_rows(&crew, device, most_rows);
        let batch_bytes = sizes.batch_bytes(&crew, most_rows);
        let room_bytes = sizes.room_bytes(&crew, most_rows);
        Ok(Self {
            unit_rows: engine.devices().iter().map(unit_rows).collect(),
            row_bytes: sizes.row_bytes,
            batch_bytes,
            room_bytes,
            page_bytes: memory / 8 / crew.readers(),
            sums: memory / 4 / sum_bytes,
            sort_bytes: memory as u64 / 16,
            crew: crew.with_room(Room { total: room_bytes as u64, per_read: batch_bytes as u64 }),
        })
    }

    pub(super) fn unit_rows(&self, device: &Device) -> usize {
        self.unit_rows[device.index()]
    }

    /// The readers' pool, for one step. Dropping it frees the workers' half of the memory.
    pub(super) fn buffers(&self, engine: &Engine) -> Buffers {
        engine.buffers((self.room_bytes + self.crew.workers() * self.batch_bytes) as u64)
    }
}

/// `page_bytes` is for all readers.
fn full_crew(engine: &Engine, plan: &Plan, page_bytes: usize) -> Crew {
    let crew = engine.crew(usize::MAX).with_workers_per_gpu(engine, MOST_WORKERS_PER_GPU);
    let remote = plan.files.iter().filter(|planned| planned.file.is_remote());
    let stretches: usize = remote.map(|planned| planned.stretches.len()).sum();
    let readers = (page_bytes / REMOTE_READER_BYTES).min(MOST_REMOTE_READERS).min(stretches);
    let readers = readers.max(crew.readers());
    crew.with_readers(readers)
}
