//! The roll of a held sum, which waits in the ledger to join a release.

use std::path::Path;

use hushmill_engine::{EngineError, Records};
use serde::{Deserialize, Serialize};

/// The record of every file of rolls. A tag is one, and a stub is fourteen.
pub(crate) type Word = [u8; 32];

/// Where a held sum's roll is in its file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct HeldRoll {
    pub(crate) first_word: u64,
    pub(crate) words: u64,
    #[serde(with = "hex")]
    pub(crate) blake3: [u8; 32],
}

impl HeldRoll {
    /// Gives `visit` its words, a block at a time. Damage shows at the end.
    pub(crate) fn read<E: From<EngineError>>(
        &self,
        file: &Path,
        mut visit: impl FnMut(&[Word]) -> Result<(), E>,
    ) -> Result<(), E> {
        const BLOCK_WORDS: u64 = 2048;

        let places = self.first_word..self.first_word.saturating_add(self.words);
        let (mut records, mut hasher) =
            (Records::<Word>::range(file, places), blake3::Hasher::new());
        for start in (0..self.words).step_by(BLOCK_WORDS as usize) {
            let block = records.next_block(BLOCK_WORDS.min(self.words - start) as usize)?;
            hasher.update(block.as_flattened());
            visit(&block)?;
        }
        if hasher.finalize() != self.blake3 {
            let reason = "the checksum of a sum's roll is wrong".to_owned();
            return Err(EngineError::Damaged { path: file.to_owned(), reason }.into());
        }
        Ok(())
    }
}
