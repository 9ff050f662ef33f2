//! The sums that wait for more clients.
//!
//! A sum's points and clients stay in the files of the run that last changed it. Each run lists
//! the buckets that it changed, and a window's state is those lists, applied in order.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use hushmill_engine::{EngineError, RecordFile, RecordWriter, Records};
use serde::{Deserialize, Serialize};

use super::files::{BucketBallots, ClientId, read_checked, write_checked};
use super::held_roll::HeldRoll;
use crate::sum_file::{StoredSum, checksum};

/// What opening a list costs, in buckets read.
const LIST_COST: usize = 16;

/// Once reading a window's lists would cost this much more than twice its buckets, a run lists
/// them all afresh. That costs less than the lists which it replaces did to write.
const SPARE_COST: usize = 64 * LIST_COST;

/// A run's list of held sums for one window.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum HeldFile {
    /// Format version 1: every sum of the window, each with its bucket.
    #[serde(rename = "held")]
    Version1(RecordFile),
    /// The sums of every bucket that has any.
    #[serde(rename = "held_buckets")]
    AllBuckets(RecordFile),
    /// The sums of each bucket that changed; none if it was released.
    #[serde(rename = "held_changes")]
    Changes(RecordFile),
}

/// A sum with too few clients to be released.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct HeldPart {
    pub(crate) ballots: u64,
    pub(crate) clients: HeldClients,
    /// The run, and the place of the window in it, whose files have the points and clients.
    pub(crate) run: String,
    pub(crate) place: usize,
    pub(crate) sum: StoredSum,
    /// Release 0.1.0 kept none.
    pub(crate) roll: Option<HeldRoll>,
}

#[derive(Deserialize)]
struct Version1Part {
    bucket: String,
    #[serde(flatten)]
    part: HeldPart,
}

/// The distinct clients of a held sum.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum HeldClients {
    /// As format version 1 keeps them.
    Listed(Vec<ClientId>),
    /// Where they are in their file.
    Stored {
        first: u64,
        count: u64,
        #[serde(with = "hex")]
        blake3: [u8; 16],
    },
}

impl HeldClients {
    pub(crate) fn append(
        file: &mut RecordWriter<ClientId>,
        clients: &[ClientId],
    ) -> Result<Self, EngineError> {
        let (first, count) = (file.records(), clients.len() as u64);
        file.write(clients)?;
        Ok(Self::Stored { first, count, blake3: checksum(clients) })
    }

    pub(crate) fn read(&self, file: &Path) -> Result<Vec<ClientId>, EngineError> {
        let (places, expected) = match *self {
            Self::Listed(ref clients) => return Ok(clients.clone()),
            Self::Stored { first, count, blake3 } => (first..first.saturating_add(count), blake3),
        };
        let clients: Vec<ClientId> = Records::range(file, places).collect::<Result<_, _>>()?;
        if checksum(&clients) != expected {
            let reason = "the checksum of a sum's clients is wrong".to_owned();
            return Err(EngineError::Damaged { path: file.to_owned(), reason });
        }
        Ok(clients)
    }
}

/// All that one window holds.
#[derive(Default)]
pub(crate) struct Held {
    /// None is empty.
    buckets: BTreeMap<String, Vec<HeldPart>>,
    /// Since it was read.
    changed: BTreeSet<String>,
    /// Of the lists that it was read from.
    cost: usize,
}

impl Held {
    /// `lists` are a window's, oldest first. Only those since the last whole one are opened.
    pub(super) fn read(lists: &[(PathBuf, &HeldFile)]) -> Result<Self, EngineError> {
        let whole = lists.iter().rposition(|(_, list)| !matches!(list, HeldFile::Changes(_)));
        let mut held = Self::default();
        for (path, list) in &lists[whole.unwrap_or(0)..] {
            match list {
                HeldFile::Version1(file) => {
                    let parts: Vec<Version1Part> = read_checked(path, file)?;
                    held.cost += LIST_COST + parts.len();
                    parts.into_iter().for_each(|it| held.insert(it.bucket, it.part));
                }
                HeldFile::AllBuckets(file) | HeldFile::Changes(file) => {
                    held.apply(read_checked(path, file)?);
                }
            }
        }
        Ok(held)
    }

    fn apply(&mut self, list: BTreeMap<String, Box<[HeldPart]>>) {
        self.cost += LIST_COST + list.len();
        for (bucket, parts) in list {
            if parts.is_empty() {
                self.buckets.remove(&bucket);
            } else {
                self.buckets.insert(bucket, parts.into_vec());
            }
        }
    }

    fn insert(&mut self, bucket: String, part: HeldPart) {
        // Nearly every bucket has one.
        self.buckets.entry(bucket).or_insert_with(|| Vec::with_capacity(1)).push(part);
    }

    pub(crate) fn ballots(&self) -> u64 {
        self.buckets.values().flatten().map(|part| part.ballots).sum()
    }

    /// Each sum with its bucket, by bucket.
    pub(crate) fn parts(&self) -> impl Iterator<Item = (&str, &HeldPart)> {
        let buckets = self.buckets.iter();
        buckets.flat_map(|(bucket, parts)| parts.iter().map(move |part| (bucket.as_str(), part)))
    }

    pub(crate) fn by_bucket(&self, window: &str) -> Vec<BucketBallots> {
        let total = |(bucket, parts): (&String, &Vec<HeldPart>)| BucketBallots {
            window: window.to_owned(),
            bucket: bucket.clone(),
            ballots: parts.iter().map(|part| part.ballots).sum(),
        };
        self.buckets.iter().map(total).collect()
    }

    /// Removes a bucket's sums.
    pub(crate) fn take(&mut self, bucket: &str) -> Vec<HeldPart> {
        let Some((bucket, parts)) = self.buckets.remove_entry(bucket) else { return Vec::new() };
        self.changed.insert(bucket);
        parts
    }

    pub(crate) fn add(&mut self, bucket: &str, part: HeldPart) {
        self.changed.insert(bucket.to_owned());
        self.insert(bucket.to_owned(), part);
    }

    /// Writes a run's list, durably.
    pub(crate) fn write(&self, path: &Path) -> Result<HeldFile, EngineError> {
        if self.cost + LIST_COST + self.changed.len() > 2 * self.buckets.len() + SPARE_COST {
            return write_checked(path, &self.buckets).map(HeldFile::AllBuckets);
        }
        let parts_of = |bucket| self.buckets.get(bucket).map_or(&[][..], Vec::as_slice);
        let changes: BTreeMap<_, _> = self.changed.iter().map(|it| (it, parts_of(it))).collect();
        write_checked(path, &changes).map(HeldFile::Changes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn after_many_runs_the_state_is_exact_and_few_lists_are_needed() {
        let folder = tempfile::tempdir().unwrap();
        let mut sums = RecordWriter::create(&folder.path().join("sums")).unwrap();
        let sum = StoredSum::append(&mut sums, &[]).unwrap();
        let (mut lists, mut expected) = (Vec::new(), BTreeMap::<String, Vec<u64>>::new());
        let mut whole_lists = 0;
        for run in 0..150 {
            let named: Vec<_> =
                lists.iter().map(|(path, list)| (PathBuf::clone(path), list)).collect();
            let mut held = Held::read(&named).unwrap();
            let sizes = |parts: &[HeldPart]| parts.iter().map(|part| part.ballots).collect();
            let found = held.buckets.iter().map(|(bucket, parts)| (bucket.clone(), sizes(parts)));
            assert_eq!(found.collect::<BTreeMap<_, _>>(), expected, "run {run}");
            assert!(held.cost <= 2 * expected.len() + SPARE_COST);

            // A bucket is released, or left with one sum or two.
            let bucket = (run * 7 % 20).to_string();
            held.take(&bucket);
            expected.remove(&bucket);
            for ballots in run..run + run % 3 {
                let (clients, sum) = (HeldClients::Listed(Vec::new()), sum.clone());
                held.add(
                    &bucket,
                    HeldPart { ballots, clients, run: String::new(), place: 0, sum, roll: None },
                );
                expected.entry(bucket.clone()).or_default().push(ballots);
            }
            let path = folder.path().join(run.to_string());
            let list = held.write(&path).unwrap();
            if matches!(list, HeldFile::AllBuckets(_)) {
                whole_lists += 1;
                lists.iter().for_each(|(earlier, _)| std::fs::write(earlier, "unread").unwrap());
            }
            lists.push((path, list));
        }
        assert_eq!(whole_lists, 2);
    }
}
