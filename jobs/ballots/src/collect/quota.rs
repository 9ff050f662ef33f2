//! Remembers which ballots are stored, and how many each client has in a window.
//!
//! It forgets the oldest when its memory is full, and knows nothing of other collectors. So it only
//! spares the store: the night's ledger applies both rules exactly.

use std::collections::HashMap;
use std::mem;

use super::rows::Row;

/// An entry's 21 bytes in both generations, in tables that may be half empty or growing.
const ENTRY_BYTES: usize = 128;

type Key = [u8; 16];

/// What the quota knows an upload by.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    ballot: Key,
    client: Key,
}

impl Claim {
    pub(super) fn of(row: &Row, window: &str) -> Self {
        let (client, bucket) = (row.client.as_bytes(), row.bucket.as_bytes());
        let ballot = key_of(&[client, bucket, blake3::hash(&row.ballot).as_bytes()]);
        Self { ballot, client: key_of(&[client, window.as_bytes()]) }
    }
}

fn key_of(parts: &[&[u8]]) -> Key {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
    }
    *hasher.finalize().as_bytes().first_chunk().expect("a hash is longer than a key")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Admission {
    New,
    Repeat,
    OverLimit,
}

pub(super) struct Quota {
    most_per_client: u32,
    most_entries: usize,
    newer: HashMap<Key, u32>,
    older: HashMap<Key, u32>,
}

impl Quota {
    pub(super) fn new(most_per_client: u32, memory_bytes: usize) -> Self {
        let (newer, older) = Default::default();
        Self { most_per_client, most_entries: memory_bytes / ENTRY_BYTES, newer, older }
    }

    pub(super) fn admit(&mut self, claim: Claim) -> Admission {
        if *self.count(claim.ballot) > 0 {
            return Admission::Repeat;
        } else if *self.count(claim.client) >= self.most_per_client {
            return Admission::OverLimit;
        }
        *self.count(claim.ballot) += 1;
        *self.count(claim.client) += 1;
        Admission::New
    }

    /// Undoes the admission of a ballot that could not be stored.
    pub(super) fn take_back(&mut self, claim: Claim) {
        for key in [claim.ballot, claim.client] {
            let count = self.count(key);
            *count = count.saturating_sub(1);
        }
    }

    /// Whatever is asked for moves to the newer generation, so a busy client is not forgotten.
    fn count(&mut self, key: Key) -> &mut u32 {
        let count = self.newer.remove(&key).or_else(|| self.older.remove(&key)).unwrap_or(0);
        if self.newer.len() >= self.most_entries {
            self.older = mem::take(&mut self.newer);
        }
        self.newer.entry(key).or_insert(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn claim(client: &str, ballot: u32) -> Claim {
        let ballot = ballot.to_le_bytes().into();
        Claim::of(&Row { client: client.into(), bucket: "nz".into(), ballot }, "w")
    }

    #[test]
    fn a_crowd_stays_within_memory_and_does_not_hide_a_busy_client() {
        let mut quota = Quota::new(2, 100 * ENTRY_BYTES);
        let mut taken = 0;
        for round in 0..1000 {
            assert_eq!(quota.admit(claim(&round.to_string(), 0)), Admission::New);
            taken += usize::from(quota.admit(claim("busy", round)) == Admission::New);
            assert!(quota.newer.len() + quota.older.len() <= 200);
        }
        assert_eq!(taken, 2);
    }
}
