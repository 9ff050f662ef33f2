//! Ballots in memory, and the tables of them that a collector writes and reads back.

use std::sync::Arc;

use hushmill_protocols::ballots::{MAX_LABEL_BYTES, Voter};
use hushmill_tables::{Column, Inputs, Location, ReadOptions, TableError};

use crate::BallotsError;
use crate::table::{BallotWriter, for_each_record};

/// What the allocator and the lists of rows take for each.
const ROW_OVERHEAD_BYTES: usize = 256;

pub(super) struct Row {
    pub(super) client: String,
    pub(super) bucket: String,
    pub(super) ballot: Vec<u8>,
}

impl Row {
    pub(super) fn bytes(&self) -> usize {
        self.client.len() + self.bucket.len() + self.ballot.len() + ROW_OVERHEAD_BYTES
    }
}

pub(super) fn bytes_of(rows: &[Arc<Row>]) -> usize {
    rows.iter().map(|row| row.bytes()).sum()
}

/// Stores a table durably, whole or not at all, with each bucket's rows together.
pub(super) fn write<'a>(
    file: &Location,
    rows: impl IntoIterator<Item = &'a Arc<Row>>,
) -> Result<(), TableError> {
    let mut rows = Vec::from_iter(rows);
    rows.sort_by(|a, b| a.bucket.cmp(&b.bucket));
    let mut table = BallotWriter::create(file)?;
    for row in rows {
        table.push(Voter { client: &row.client, bucket: &row.bucket }, &row.ballot)?;
    }
    table.finish()
}

pub(super) fn read(file: &Location, ballot_bytes: usize) -> Result<Vec<Arc<Row>>, BallotsError> {
    let label = |name| Column::text(name).exact().max_bytes(MAX_LABEL_BYTES);
    let ballot = Column::bytes("ballot").max_bytes(ballot_bytes);
    let options = ReadOptions::new(&[label("client"), label("bucket"), ballot]);
    let mut rows = Vec::new();
    for_each_record(&Inputs::discover(&[file.to_string()])?, &options, |record| {
        let (client, bucket) = (record.text(0)?.to_owned(), record.text(1)?.to_owned());
        rows.push(Arc::new(Row { client, bucket, ballot: record.bytes(2)?.to_vec() }));
        Ok(())
    })?;
    Ok(rows)
}
