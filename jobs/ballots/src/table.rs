//! Tables in which a bad row is an error, because there is no verdict to give it: events,
//! catalogs, buckets and counts. Also the table of ballots that clients write.

use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryArray, RecordBatch, StringArray};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use hushmill_protocols::ballots::Voter;
use hushmill_tables::{Batch, Inputs, Location, ReadOptions, TableError, TableWriter};

use crate::BallotsError;
use crate::respelling::is_respelled;

/// One row of such a table.
pub(crate) struct Record<'a> {
    file: &'a str,
    pub(crate) batch: &'a Batch,
    index: usize,
}

/// Gives `visit` every row of every file, in order.
pub(crate) fn for_each_record(
    inputs: &Inputs,
    options: &ReadOptions,
    mut visit: impl FnMut(&Record<'_>) -> Result<(), BallotsError>,
) -> Result<(), BallotsError> {
    for file in inputs.files() {
        for batch in file.read(options)? {
            let batch = &batch?;
            (0..batch.len())
                .try_for_each(|index| visit(&Record { file: file.name(), batch, index }))?;
        }
    }
    Ok(())
}

impl<'a> Record<'a> {
    /// An error that names this row.
    pub(crate) fn refuse(&self, problem: String) -> BallotsError {
        BallotsError::BadRow {
            file: self.file.to_owned(),
            place: self.batch.place(self.index),
            problem,
        }
    }

    fn refuse_value(&self, column: usize) -> BallotsError {
        self.refuse(self.batch.complaint(column, self.index))
    }

    /// A value that may be missing or empty, but not unreadable.
    pub(crate) fn optional_text(&self, column: usize) -> Result<Option<&'a str>, BallotsError> {
        match self.batch.fault(column, self.index) {
            Some(_) => Err(self.refuse_value(column)),
            None => Ok(self.batch.text(column, self.index).filter(|text| !text.is_empty())),
        }
    }

    /// Refuses a window that is one of `windows` as a spreadsheet or a person has respelled it.
    pub(crate) fn check_window<'w>(
        &self,
        typed: &str,
        mut windows: impl Iterator<Item = &'w str>,
    ) -> Result<(), BallotsError> {
        match windows.find(|window| is_respelled(typed, window)) {
            None => Ok(()),
            Some(window) => Err(self.refuse(format!(
                "its window {typed:?} may mean {window:?}; write it exactly so, and have a \
                 spreadsheet keep that column as text"
            ))),
        }
    }

    /// A value that is only copied. One that is no short text, such as an ad's image, is left out.
    pub(crate) fn label(&self, column: usize) -> Option<String> {
        self.batch.text(column, self.index).filter(|text| !text.is_empty()).map(str::to_owned)
    }

    /// The place of the column with this name, in any case.
    pub(crate) fn column(&self, name: &str) -> Option<usize> {
        self.batch.column_names().iter().position(|known| known.eq_ignore_ascii_case(name.trim()))
    }

    /// As [`Record::optional_text`], for a column that may be missing too.
    pub(crate) fn named(&self, name: &str) -> Result<Option<&'a str>, BallotsError> {
        self.column(name).map_or(Ok(None), |column| self.optional_text(column))
    }

    pub(crate) fn text(&self, column: usize) -> Result<&'a str, BallotsError> {
        self.optional_text(column)?.ok_or_else(|| self.refuse_value(column))
    }

    pub(crate) fn bytes(&self, column: usize) -> Result<&'a [u8], BallotsError> {
        self.batch.bytes(column, self.index).ok_or_else(|| self.refuse_value(column))
    }

    /// `None` if it is missing, empty or unreadable.
    pub(crate) fn readable_bytes(&self, column: usize) -> Option<&'a [u8]> {
        self.batch.bytes(column, self.index).filter(|bytes| !bytes.is_empty())
    }

    pub(crate) fn integer(&self, column: usize) -> Result<i64, BallotsError> {
        self.batch.integer(column, self.index).ok_or_else(|| self.refuse_value(column))
    }
}

/// Writes `client`, `bucket` and `ballot`.
pub(crate) struct BallotWriter {
    table: TableWriter,
    schema: SchemaRef,
}

impl BallotWriter {
    pub(crate) fn create(out: &Location) -> Result<Self, TableError> {
        let schema = Arc::new(Schema::new(vec![
            Field::new("client", DataType::Utf8, false),
            Field::new("bucket", DataType::Utf8, false),
            Field::new("ballot", DataType::Binary, false),
        ]));
        Ok(Self { table: TableWriter::create(out, schema.clone())?, schema })
    }

    pub(crate) fn push(&mut self, voter: Voter<'_>, ballot: &[u8]) -> Result<(), TableError> {
        let columns: Vec<ArrayRef> = vec![
            Arc::new(StringArray::from_iter_values([voter.client])),
            Arc::new(StringArray::from_iter_values([voter.bucket])),
            Arc::new(BinaryArray::from_iter_values([ballot])),
        ];
        let row = RecordBatch::try_new(self.schema.clone(), columns);
        self.table.write(&row.expect("the columns fit the schema"))
    }

    pub(crate) fn finish(self) -> Result<(), TableError> {
        self.table.finish()
    }
}
