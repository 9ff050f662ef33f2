//! The files that a run leaves in the ledger. `ledger.json` holds their checksums.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use bytemuck::{Pod, Zeroable};
use hushmill_engine::{EngineError, IoContext, RecordFile, RecordWriter};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::stamps::FileStamp;

pub(super) const INDEX: &str = "ledger.json";

// Records are written as they lie in memory.
const _: () = assert!(cfg!(target_endian = "little"));

/// A run's files for one window.
#[derive(Clone, Copy)]
pub(crate) enum WindowFile {
    /// [`Seen`], by id.
    Ballots,
    /// [`ClientCount`], by client.
    Clients,
    /// The buckets whose held sums this run changed, or all: see [`super::HeldFile`].
    Held,
    /// The [`ClientId`]s of the sums that this run made or changed, and holds.
    HeldClients,
    /// The points of those sums.
    Sums,
    /// Their rolls.
    HeldRolls,
}

impl WindowFile {
    pub(super) const ALL: [Self; 6] =
        [Self::Ballots, Self::Clients, Self::Held, Self::HeldClients, Self::Sums, Self::HeldRolls];

    /// `place` is the window's among the run's.
    pub(crate) fn path(self, run_folder: &Path, place: usize) -> PathBuf {
        let extension = match self {
            Self::Ballots => "ballots",
            Self::Clients => "clients",
            Self::Held => "held.json",
            Self::HeldClients => "held-clients",
            Self::Sums => "sums",
            Self::HeldRolls => "held-rolls",
        };
        run_folder.join(format!("{place}.{extension}"))
    }
}

/// The first 16 bytes of the BLAKE3 hash of a client's id, keyed by the campaign's.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Pod,
    Zeroable,
    Serialize,
    Deserialize,
)]
#[repr(transparent)]
pub(crate) struct ClientId(#[serde(with = "hex")] pub(crate) [u8; 16]);

/// A ballot that has counted.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Seen {
    /// 8·K, compressed.
    pub(crate) id: [u8; 32],
    /// Its row's number among all rows of its run.
    pub(crate) position: u64,
}

/// How many of a client's ballots one run accepted.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ClientCount {
    pub(crate) client: ClientId,
    pub(crate) ballots: u64,
}

/// An input file of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct InputName {
    pub(crate) name: String,
    /// The position of its row 0.
    pub(crate) start: u64,
    /// If the run was part of a night.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) stamp: Option<FileStamp>,
}

/// The ballots of one window and bucket that are held, or have expired.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it all")]
pub struct BucketBallots {
    pub window: String,
    pub bucket: String,
    pub ballots: u64,
}

impl fmt::Display for BucketBallots {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} ballot(s) of bucket {:?} in window {}",
            self.ballots, self.bucket, self.window
        )
    }
}

/// Writes JSON durably, and returns its checksum.
pub(crate) fn write_checked(
    path: &Path,
    value: &impl Serialize,
) -> Result<RecordFile, EngineError> {
    let json = serde_json::to_vec(value).map_err(io::Error::from).or_cannot("write", path)?;
    let mut file = RecordWriter::create(path)?;
    file.write(&json)?;
    file.sync()
}

pub(crate) fn read_checked<T: DeserializeOwned>(
    path: &Path,
    file: &RecordFile,
) -> Result<T, EngineError> {
    let json: Vec<u8> = file.read(path).collect::<Result<_, _>>()?;
    serde_json::from_slice(&json).map_err(io::Error::from).or_cannot("read", path)
}
