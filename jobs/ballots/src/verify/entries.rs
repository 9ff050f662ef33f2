//! Each valid ballot's entry for a roll: its tag, or its stub.
//!
//! Entries have a log of their own, in the order of the rows that have one. So the sorts that
//! judge the rows never carry them, and they are sorted once, when their aggregates are known.

use std::io::{self, BufRead, Write};
use std::path::PathBuf;

use bytemuck::{Pod, Zeroable};
use hushmill_engine::{EngineError, Merged, RecordFile, Spill};
use hushmill_protocols::ballots::{Campaign, Roll, Tag};

use super::judge::Sorts;
use crate::ledger::Word;

/// The name of that log, in a journal and in a shard.
pub(super) const FILE: &str = "entries";

type Words = Box<dyn Iterator<Item = Result<Word, EngineError>> + Send>;

/// The log of entries, in one file for each process that worked.
pub(super) struct Entries {
    words: Words,
    entry_words: usize,
}

/// The entry at a place in that log belongs in the roll of a recipe.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Placement {
    pub(super) entry: u64,
    pub(super) recipe: u64,
}

/// An entry with its recipe. Sorting by tag hides the order in which ballots arrived.
pub(super) struct Listed {
    pub(super) recipe: u64,
    pub(super) tag: Tag,
    /// The rest of a stub.
    pub(super) rest: Box<[Word]>,
}

impl Spill for Listed {
    fn heap_bytes(&self) -> usize {
        size_of_val(&*self.rest)
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        [self.recipe as u32, self.rest.len() as u32].write(out)?;
        out.write_all(&self.tag)?;
        out.write_all(self.rest.as_flattened())
    }

    fn read(from: &mut impl BufRead) -> io::Result<Self> {
        let ([recipe, words], tag): ([u32; 2], _) = (Spill::read(from)?, Spill::read(from)?);
        let mut rest = vec![Word::default(); words as usize].into_boxed_slice();
        from.read_exact(rest.as_flattened_mut())?;
        Ok(Self { recipe: recipe.into(), tag, rest })
    }
}

impl Entries {
    /// `logs` are each in a folder. Work that release 0.1.0 did has none.
    pub(super) fn new(campaign: &Campaign, logs: Vec<(PathBuf, Option<RecordFile>)>) -> Self {
        let logs = logs.into_iter().filter_map(|(folder, log)| Some(log?.read(&folder.join(FILE))));
        let entry_words = Roll::entry_bytes(campaign) / size_of::<Word>();
        Self { words: Box::new(logs.flatten()), entry_words }
    }

    /// Reads the next entry into `entry`, and says whether there was one.
    pub(super) fn read_into(&mut self, entry: &mut Vec<Word>) -> Result<bool, EngineError> {
        entry.clear();
        for word in self.words.by_ref().take(self.entry_words) {
            entry.push(word?);
        }
        Ok(!entry.is_empty())
    }

    /// The entries that have a place, by recipe and tag. `placements` are by entry.
    pub(super) fn sort(
        mut self,
        mut placements: Merged<Placement>,
        sorts: Sorts<'_>,
    ) -> Result<Merged<Listed>, EngineError> {
        let mut listed = sorts
            .by(|a: &Listed, b: &Listed| a.recipe.cmp(&b.recipe).then_with(|| a.tag.cmp(&b.tag)));
        let (mut place, mut entry) = (0, Vec::new());
        while self.read_into(&mut entry)? {
            if let Some(Placement { recipe, .. }) = placements.next_if(|it| it.entry == place)? {
                listed.push(Listed { recipe, tag: entry[0], rest: entry[1..].into() })?;
            }
            place += 1;
        }
        assert!(placements.peek().is_none(), "each listed row has an entry");
        listed.finish()
    }
}
