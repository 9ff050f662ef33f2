//! One pass over the input: the segments whose sums fit in memory together.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};

use hushmill_engine::{Device, Engine, Spans};
use hushmill_kernels::KernelError;
use hushmill_kernels::ballots::{BallotBatch, ResidentBallotKey};
use hushmill_kernels::ed25519::{Point, add_assign_points};

use super::row::Row;
use crate::ledger::Word;

/// A segment and a window. The plan cannot cut by window, which is inside the ballot.
pub(super) type SumKey = (u32, u16);

/// Rows for the journal, with the entries of those that have one, in the same order.
#[derive(Default)]
pub(super) struct Finished {
    pub(super) rows: Vec<Row>,
    pub(super) entries: Vec<Word>,
}

/// What workers have finished. A unit's sums, rows and positions go in together.
pub(super) struct Pass {
    pub(super) segments: Range<u32>,
    /// Workers share it while they commit; a checkpoint takes it alone, and so sees whole units.
    gate: RwLock<()>,
    sums: Mutex<BTreeMap<SumKey, Arc<Mutex<Vec<Point>>>>>,
    /// By device.
    holders: Mutex<BTreeMap<usize, Holder>>,
    /// The rows that are not yet in the journal.
    rows: Mutex<Finished>,
    done: Mutex<Spans>,
}

/// A device, which may keep its part of the sums until the next snapshot.
struct Holder {
    key: Arc<dyn ResidentBallotKey>,
    /// Those that it has finished since the last one.
    rows: u64,
}

/// A device has failed with sums on it, so the pass no longer adds up.
pub(super) struct SumsLost;

/// A pass at a moment between commits.
pub(super) struct Snapshot<'a> {
    pub(super) rows: Finished,
    pub(super) done: Spans,
    pub(super) keys: Vec<SumKey>,
    pub(super) sums: Vec<&'a [Point]>,
}

/// One unit on its way in.
pub(super) struct Commit<'a> {
    pass: &'a Pass,
    _gate: RwLockReadGuard<'a, ()>,
}

/// A panic ends the run, but a checkpoint might still follow it, and must not see half a unit.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("a worker panicked while it committed")
}

/// What the kernels call a sum. Names are in the order of their keys.
fn name_of((segment, window): SumKey) -> u64 {
    u64::from(segment) << 16 | u64::from(window)
}

fn key_of(name: u64) -> SumKey {
    ((name >> 16) as u32, name as u16)
}

impl Pass {
    pub(super) fn new(segments: Range<u32>, done: Spans) -> Self {
        let (gate, sums, holders, rows) = Default::default();
        Self { segments, gate, sums, holders, rows, done: Mutex::new(done) }
    }

    /// Names the key whose workers will commit from this device.
    pub(super) fn enlist(&self, device: &Device, key: &Arc<dyn ResidentBallotKey>) {
        lock(&self.holders).insert(device.index(), Holder { key: Arc::clone(key), rows: 0 });
    }

    pub(super) fn begin_commit(&self) -> Commit<'_> {
        Commit { pass: self, _gate: self.gate.read().unwrap_or_else(PoisonError::into_inner) }
    }

    pub(super) fn add(&self, key: SumKey, terms: &[Point]) {
        let sum = lock(&self.sums).entry(key).or_default().clone();
        let mut sum = lock(&sum);
        if sum.is_empty() {
            sum.extend_from_slice(terms);
        } else {
            add_assign_points(&mut sum, terms);
        }
    }

    pub(super) fn take_rows(&self) -> Finished {
        std::mem::take(&mut lock(&self.rows))
    }

    /// Gathers the devices' sums, and holds up all commits while `save` runs.
    pub(super) fn snapshot<T>(
        &self,
        engine: &Engine,
        save: impl FnOnce(Snapshot<'_>) -> T,
    ) -> Result<T, SumsLost> {
        let _gate = self.gate.write().unwrap_or_else(PoisonError::into_inner);
        let mut holders = lock(&self.holders);
        for (&device, holder) in holders.iter() {
            if let Err(fault) = holder.key.settle(&mut |name, sum| self.add(key_of(name), sum)) {
                engine.retire(&engine.devices()[device], &fault);
                return Err(SumsLost);
            }
        }
        holders.values_mut().for_each(|holder| holder.rows = 0);

        let sums = lock(&self.sums);
        let locked: Vec<_> = sums.values().map(|sum| lock(sum)).collect();
        let done = lock(&self.done).clone();
        Ok(save(Snapshot {
            rows: self.take_rows(),
            done,
            keys: sums.keys().copied().collect(),
            sums: locked.iter().map(|sum| sum.as_slice()).collect(),
        }))
    }

    /// Takes back each device's credit for the rows since the last snapshot.
    pub(super) fn abandon(self, engine: &Engine) {
        for (&device, holder) in lock(&self.holders).iter() {
            engine.devices()[device].forget(holder.rows);
        }
    }
}

impl Commit<'_> {
    /// Adds each group of the batch's rows to the sum of its key.
    pub(super) fn add_groups(
        &self,
        batch: &mut dyn BallotBatch,
        groups: &BTreeMap<SumKey, Vec<usize>>,
    ) -> Result<(), KernelError> {
        let names: Vec<u64> = groups.keys().copied().map(name_of).collect();
        let groups: Vec<&[usize]> = groups.values().map(Vec::as_slice).collect();
        batch.add_groups(&names, &groups, &mut |name, sum| self.pass.add(key_of(name), sum))
    }

    /// `spans` cover the unit's rows, and rows that this pass has no use for.
    pub(super) fn finish(self, device: usize, unit: Finished, spans: Vec<Range<u64>>) {
        let (Self { pass, .. }, Finished { rows, entries }) = (self, unit);
        lock(&pass.holders).get_mut(&device).expect("it has enlisted").rows += rows.len() as u64;
        let mut finished = lock(&pass.rows);
        finished.rows.extend(rows);
        finished.entries.extend(entries);
        drop(finished);
        let mut done = lock(&pass.done);
        spans.into_iter().for_each(|span| done.insert(span));
    }
}
