//! What the work hands on to staging.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hushmill_engine::{DeviceUsage, EngineError};
use hushmill_kernels::ed25519::Affine;
use serde::{Deserialize, Serialize};

use super::entries::Entries;
use super::partial_sums::SumKey;
use super::row::Row;
use crate::sum_file::StoredSum;

/// Every row's finding, in no set order.
pub(super) type Log = Box<dyn Iterator<Item = Result<Row, EngineError>> + Send>;

pub(super) struct Findings {
    pub(super) log: Log,
    pub(super) entries: Entries,
    pub(super) sums: SegmentSums,
    /// The rows that an earlier attempt had finished.
    pub(super) resumed: u64,
    pub(super) devices: Vec<DeviceUsage>,
}

/// The sum of the valid ballots of one segment and window.
#[derive(Serialize, Deserialize)]
pub(super) struct SegmentSum {
    pub(super) key: SumKey,
    /// The number of its file in a folder of sums.
    pub(super) file: u32,
    pub(super) sum: StoredSum,
}

pub(super) fn sums_name(number: u32) -> String {
    format!("sums-{number}")
}

impl SegmentSum {
    pub(super) fn read(&self, folder: &Path, points: usize) -> Result<Vec<Affine>, EngineError> {
        self.sum.read(&folder.join(sums_name(self.file)), points)
    }
}

/// The sums of a run, in one folder for each process that worked.
#[derive(Default)]
pub(super) struct SegmentSums {
    folders: Vec<PathBuf>,
    sums: BTreeMap<SumKey, (usize, SegmentSum)>,
}

impl SegmentSums {
    /// Adds a folder whose segment 0 is the run's `first_segment`.
    pub(super) fn add(&mut self, folder: PathBuf, first_segment: u32, sums: Vec<SegmentSum>) {
        for sum in sums {
            let (segment, window) = sum.key;
            self.sums.insert((first_segment + segment, window), (self.folders.len(), sum));
        }
        self.folders.push(folder);
    }

    pub(super) fn into_list(self) -> Vec<SegmentSum> {
        self.sums.into_values().map(|(_, sum)| sum).collect()
    }

    /// The sum of a segment that had a valid ballot in the window.
    pub(super) fn read(&self, key: SumKey, points: usize) -> Result<Vec<Affine>, EngineError> {
        let Some((folder, sum)) = self.sums.get(&key) else {
            let path = self.folders.first().cloned().unwrap_or_default();
            return Err(EngineError::Damaged { path, reason: "a sum is missing".into() });
        };
        sum.read(&self.folders[*folder], points)
    }
}
