//! What a manifest says of a table.

use serde::{Deserialize, Serialize};

use super::Salt;
use crate::pir::error::require;
use crate::pir::{Digest, DocumentError, Layout, Manifest};

pub(super) const NONCE_BYTES: usize = 16;
pub(super) const HASH_BYTES: usize = 32;

/// With its path, a row is then still one chunk.
const MAX_BODY_BYTES: usize = 15 << 20;

/// A table's part of its manifest. It has this size for any number of records.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Table {
    /// Its rows.
    #[serde(flatten)]
    pub shape: Shape,
    /// What its entry keys derive from.
    pub salt: Salt,
    /// That of the [`Tree`](super::Tree) over its rows.
    pub root: Digest,
}

/// How many rows a table has, and how long they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    pub(super) rows: usize,
    pub(super) body_bytes: usize,
}

impl Shape {
    pub(in crate::pir) fn check(self) -> Result<(), DocumentError> {
        let counted = self.rows.is_power_of_two() && self.rows <= Manifest::MAX_ROWS;
        require(counted, "a table's rows are a power of two, up to 1,048,576")?;
        let sized = (NONCE_BYTES..=MAX_BODY_BYTES).contains(&self.body_bytes);
        require(sized, "the body of a table's row is from 16 bytes to 15MiB long")
    }

    /// The number of rows.
    pub fn rows(self) -> usize {
        self.rows
    }

    /// The part of a row that is stored.
    pub fn body_bytes(self) -> usize {
        self.body_bytes
    }

    /// The length of a row with its path.
    pub fn row_bytes(self) -> usize {
        self.body_bytes + HASH_BYTES * self.rows.ilog2() as usize
    }

    /// One chunk, in one column.
    pub fn layout(self) -> Layout {
        Layout::whole(self.row_bytes())
    }
}
