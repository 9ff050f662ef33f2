//! What each of staging's sorts needs of a [`Row`]. Their size decides its time and its disk.

use bytemuck::{Pod, Zeroable};

use super::row::{Finding, Row};
use crate::ledger::ClientId;

/// Where a valid ballot is, and where it would count.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Origin {
    pub(super) position: u64,
    pub(super) bucket: u32,
    pub(super) window: u32,
}

impl Origin {
    pub(super) fn of(row: &Row) -> Self {
        Self { position: row.position, bucket: row.bucket, window: row.window.into() }
    }

    pub(super) fn group(&self) -> (u32, u32) {
        (self.window, self.bucket)
    }

    pub(super) fn by_group(&self, other: &Self) -> std::cmp::Ordering {
        (self.group(), self.position).cmp(&(other.group(), other.position))
    }
}

/// A valid ballot, for finding duplicates.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Candidate {
    pub(super) id: [u8; 32],
    pub(super) client: ClientId,
    pub(super) origin: Origin,
}

/// A ballot that is no duplicate, for counting its client's.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct First {
    pub(super) client: ClientId,
    pub(super) origin: Origin,
    /// Its place in its window's file of ballots.
    pub(super) record: u64,
}

/// A valid ballot, as a term of its segment's sum.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Term {
    pub(super) client: ClientId,
    pub(super) digest: [u8; 16],
    pub(super) origin: Origin,
    /// Its place in the log of entries, or `u64::MAX`.
    pub(super) entry: u64,
    pub(super) segment: u32,
    /// 1 once it is known not to count, and otherwise 0.
    pub(super) dropped: u32,
}

impl Term {
    pub(super) fn of(row: &Row, entry: Option<u64>) -> Self {
        let (Row { client, digest, segment, .. }, entry) = (*row, entry.unwrap_or(u64::MAX));
        Self { client, digest, origin: Origin::of(row), entry, segment, dropped: 0 }
    }

    pub(super) fn entry(&self) -> Option<u64> {
        Some(self.entry).filter(|&entry| entry != u64::MAX)
    }

    pub(super) fn counts(&self) -> bool {
        self.dropped == 0
    }
}

/// The verdict of a row that is not accepted.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Refusal {
    pub(super) position: u64,
    /// For a duplicate: the original's position, and its run's place in the ledger.
    pub(super) original_position: u64,
    pub(super) original_entry: u32,
    pub(super) finding: Finding,
    padding: u16,
}

impl Refusal {
    pub(super) fn new(position: u64, finding: Finding) -> Self {
        Self { position, finding, ..Self::zeroed() }
    }

    pub(super) fn duplicate(position: u64, original_position: u64, original_entry: u32) -> Self {
        Self { original_position, original_entry, ..Self::new(position, Finding::DUPLICATE) }
    }

    pub(super) fn by_position(&self, other: &Self) -> std::cmp::Ordering {
        self.position.cmp(&other.position)
    }
}
