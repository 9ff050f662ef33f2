//! An aggregate's roll, which lists the ballots in it: by their stubs if the campaign is enrolled,
//! and otherwise by their tags.

use serde::{Deserialize, Serialize};

use super::{Campaign, FileError, MAX_LABEL_BYTES, Stub, Tag};
use crate::format::Binary;

const KIND: Binary = Binary::new(b"HUSHROLL", "a release's rolls");

/// The bucket that pooled ballots count under.
pub const POOL_BUCKET: &str = "(other)";

/// What the manifest says of one aggregate's roll.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Roll {
    /// The hash of its entries.
    #[serde(with = "hex")]
    pub blake3: [u8; 32],
    /// The ballots that it lacks, because release 0.1.0 verified them and kept no tags.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub unlisted: u64,
    /// For an enrolled pool, the buckets that its stubs were signed for, in their order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pooled: Vec<(String, u64)>,
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}

impl Roll {
    /// The length of the header of `rolls.bin`.
    pub const HEADER_BYTES: usize = KIND.header_bytes();

    /// A whole roll of one bucket, whose entries have this hash.
    pub fn new(blake3: [u8; 32]) -> Self {
        Self { blake3, unlisted: 0, pooled: Vec::new() }
    }

    /// The start of `rolls.bin`. Each aggregate's entries follow.
    pub fn header() -> Vec<u8> {
        KIND.begin(0)
    }

    /// Checks the start of `rolls.bin`.
    pub fn check_header(bytes: &[u8]) -> Result<(), FileError> {
        Ok(KIND.open(bytes).map(drop)?)
    }

    /// The length of one ballot's entry, which begins with its tag.
    pub fn entry_bytes(campaign: &Campaign) -> usize {
        if campaign.is_enrolled() { size_of::<Stub>() } else { size_of::<Tag>() }
    }

    /// Whether it can be the roll of an aggregate with this bucket and this many ballots.
    pub(super) fn fits(&self, bucket: &str, ballots: u64) -> bool {
        let pooled = self.pooled.iter().try_fold(0u64, |sum, (bucket, ballots)| {
            sum.checked_add(*ballots).filter(|_| (1..=MAX_LABEL_BYTES).contains(&bucket.len()))
        });
        self.unlisted <= ballots
            && (self.pooled.is_empty()
                || bucket == POOL_BUCKET && pooled == Some(ballots - self.unlisted))
    }
}
