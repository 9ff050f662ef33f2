//! Writes each recipe's roll: an aggregate's into the release, and a held sum's into the ledger.

use std::path::Path;

use hushmill_engine::{Merged, RecordWriter};
use hushmill_protocols::ballots::{Campaign, Roll};
use hushmill_tables::{BlobWriter, Location};

use super::arrange::Recipe;
use super::entries::Listed;
use super::pool::Pool;
use crate::ledger::{HeldPart, HeldRoll, Ledger, WindowFile, Word};
use crate::{BallotsError, release};

/// Entries are hashed and written in blocks of about this many words.
const BLOCK_WORDS: usize = 2048;

pub(super) struct RollWriter<'a> {
    campaign: &'a Campaign,
    source: Source<'a>,
    released: BlobWriter,
    /// For each of the run's windows.
    held: Vec<RecordWriter<Word>>,
}

struct Source<'a> {
    ledger: &'a Ledger,
    listed: Merged<Listed>,
}

impl Source<'_> {
    /// Gives `sink` the rolls of `carried`, and then the new entries of the recipe at `place`.
    /// Returns their number of words, and their hash.
    fn copy<'p>(
        &mut self,
        carried: impl IntoIterator<Item = &'p HeldPart>,
        place: Option<usize>,
        mut sink: impl FnMut(&[Word]) -> Result<(), BallotsError>,
    ) -> Result<(u64, [u8; 32]), BallotsError> {
        let mut hasher = blake3::Hasher::new();
        let mut pass_on = |words: &[Word]| {
            hasher.update(words.as_flattened());
            sink(words)
        };
        for part in carried {
            let file = self.ledger.file_of(part, WindowFile::HeldRolls);
            part.roll.iter().try_for_each(|roll| roll.read(&file, &mut pass_on))?;
        }
        let mut block = Vec::new();
        while let Some(entry) = self.listed.next_if(|it| Some(it.recipe as usize) == place)? {
            block.push(entry.tag);
            block.extend_from_slice(&entry.rest);
            if block.len() >= BLOCK_WORDS {
                pass_on(&block)?;
                block.clear();
            }
        }
        pass_on(&block)?;
        Ok((hasher.count() / size_of::<Word>() as u64, hasher.finalize().into()))
    }
}

impl<'a> RollWriter<'a> {
    /// `listed` is by recipe, and recipes must be written in that order.
    pub(super) fn create(
        campaign: &'a Campaign,
        (ledger, listed): (&'a Ledger, Merged<Listed>),
        release_folder: &Location,
        (record_in, windows): (&Path, usize),
    ) -> Result<Self, BallotsError> {
        let mut released = BlobWriter::create(&release_folder.join(release::ROLLS))?;
        released.write(&Roll::header())?;
        let create = |place| RecordWriter::create(&WindowFile::HeldRolls.path(record_in, place));
        let held = (0..windows).map(create).collect::<Result<_, _>>()?;
        Ok(Self { campaign, source: Source { ledger, listed }, released, held })
    }

    pub(super) fn hold(&mut self, place: usize, recipe: &Recipe) -> Result<HeldRoll, BallotsError> {
        let file = &mut self.held[recipe.window];
        let first_word = file.records();
        let (words, blake3) =
            self.source.copy(recipe.carried.as_deref(), Some(place), |it| Ok(file.write(it)?))?;
        Ok(HeldRoll { first_word, words, blake3 })
    }

    /// Makes the held rolls durable, and readable for the pools.
    pub(super) fn finish_holding(&mut self) -> Result<(), BallotsError> {
        assert!(self.source.listed.peek().is_none(), "every entry is in some roll");
        Ok(self.held.iter_mut().try_for_each(|file| file.sync().map(drop))?)
    }

    pub(super) fn release(&mut self, place: usize, recipe: &Recipe) -> Result<Roll, BallotsError> {
        self.release_all(recipe.carried.as_deref(), Some(place), recipe.ballots)
    }

    pub(super) fn release_pool(&mut self, pool: &Pool) -> Result<Roll, BallotsError> {
        let parts = pool.parts.iter().map(|(_, part)| part);
        let mut roll = self.release_all(parts, None, pool.ballots())?;
        if self.campaign.is_enrolled() {
            roll.pooled = pool.parts.iter().map(|(it, part)| (it.clone(), part.ballots)).collect();
        }
        Ok(roll)
    }

    fn release_all<'p>(
        &mut self,
        carried: impl IntoIterator<Item = &'p HeldPart>,
        place: Option<usize>,
        ballots: u64,
    ) -> Result<Roll, BallotsError> {
        let write = |words: &[Word]| Ok(self.released.write(words.as_flattened())?);
        let (words, blake3) = self.source.copy(carried, place, write)?;
        let entry_words = Roll::entry_bytes(self.campaign) / size_of::<Word>();
        let mut roll = Roll::new(blake3);
        roll.unlisted = ballots.saturating_sub(words / entry_words as u64);
        Ok(roll)
    }

    pub(super) fn finish(self) -> Result<(), BallotsError> {
        Ok(self.released.finish()?)
    }
}
