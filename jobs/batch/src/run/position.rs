//! Reads a job's files in order, from where a checkpoint left off.

use hushmill_tables::{Batch, Batches, InputFile, ReadOptions};
use serde::{Deserialize, Serialize};

use super::RunError;

/// The number of rows read from each file so far. The last file may have more.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Position {
    pub(super) rows: Vec<u64>,
}

impl Position {
    pub(crate) fn total_rows(&self) -> u64 {
        self.rows.iter().sum()
    }
}

pub(crate) struct RowReader<'a> {
    files: &'a [InputFile],
    options: ReadOptions,
    position: Position,
    batches: Option<Batches>,
    /// The file that `batches` reads, or will.
    file: usize,
}

impl<'a> RowReader<'a> {
    pub(crate) fn new(files: &'a [InputFile], options: ReadOptions, start: Position) -> Self {
        let file = start.rows.len().saturating_sub(1);
        Self { files, options, position: start, batches: None, file }
    }

    /// Just after the last batch that was returned.
    pub(crate) fn position(&self) -> &Position {
        &self.position
    }

    /// A batch, and the index of its file.
    pub(crate) fn next_batch(&mut self) -> Result<Option<(u32, Batch)>, RunError> {
        while let Some(file) = self.files.get(self.file) {
            self.position.rows.resize(self.file + 1, 0);
            let batches = match &mut self.batches {
                Some(batches) => batches,
                None => {
                    let unread = self.position.rows[self.file]..u64::MAX;
                    self.batches.insert(file.read(&self.options.clone().rows(vec![unread]))?)
                }
            };
            if let Some(batch) = batches.next().transpose()? {
                self.position.rows[self.file] += batch.len() as u64;
                return Ok(Some((self.file as u32, batch)));
            }
            (self.batches, self.file) = (None, self.file + 1);
        }
        Ok(None)
    }
}
