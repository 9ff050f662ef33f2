//! Divides `--memory` among the parts of a collector.

use hushmill_engine::{Engine, EngineError};
use hushmill_protocols::ballots::{Campaign, MAX_WINDOW_BYTES};
use hushmill_tables::Location;

/// Larger files verify no faster, and would hold uploads up for longer when the store is slow.
const MOST_FILE_BYTES: usize = 256 << 20;
/// Uploads that wait together and have this size are a good file as they are.
const LARGE_BYTES: usize = 32 << 20;

/// The program, its threads and the catalogs.
const BASE_BYTES: usize = 24 << 20;
/// What each of the two writers buffers beyond its ballots: a row group, and in S3 its parts too.
const DISK_WRITER_BYTES: usize = 18 << 20;
const S3_WRITER_BYTES: usize = 50 << 20;
/// A connection's buffers, while it uploads.
const CONNECTION_BYTES: usize = 128 << 10;

/// One each for uploads, the group that is being stored, the batch that is filling, what its last
/// group adds beyond that, the batch that is being published, and the memory of clients.
const SHARES: usize = 6;

#[derive(Clone, Copy)]
pub(super) struct Budget {
    /// No ballot of the campaign is longer.
    pub(super) ballot_bytes: usize,
    /// For one upload, until it is answered.
    pub(super) upload_bytes: usize,
    /// For all uploads, and again for the memory of clients.
    pub(super) share_bytes: usize,
    /// A group or a batch is full at this size.
    pub(super) file_bytes: usize,
    /// A group of this size skips the journal.
    pub(super) large_bytes: usize,
}

impl Budget {
    pub(super) fn new(
        engine: &Engine,
        campaign: &Campaign,
        out: &Location,
    ) -> Result<Self, EngineError> {
        let ballot_bytes = campaign.ballot_bytes("") + MAX_WINDOW_BYTES;
        let upload_bytes = ballot_bytes + CONNECTION_BYTES;
        let buffers = if out.as_path().is_some() { DISK_WRITER_BYTES } else { S3_WRITER_BYTES };
        let writer_bytes = buffers + 4 * ballot_bytes;
        let fixed = BASE_BYTES + 3 * campaign.as_bytes().len() + 2 * writer_bytes;
        let least = fixed + SHARES * 4 * upload_bytes;
        engine.require_memory("collecting this campaign's ballots", least as u64)?;
        let share_bytes = (engine.memory() as usize - fixed) / SHARES;
        let file_bytes = MOST_FILE_BYTES.min(share_bytes - ballot_bytes);
        let large_bytes = LARGE_BYTES.min(file_bytes / 2);
        Ok(Self { ballot_bytes, upload_bytes, share_bytes, file_bytes, large_bytes })
    }
}
