//! The tables of `pir answer`: queries in, and answers out.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryArray, RecordBatch, StringArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use bytes::Bytes;
use hushmill_engine::Buffer;
use hushmill_tables::{Batch, Column, ReadOptions};

use crate::library::{Library, Query};

const ID: usize = 0;
const QUERY: usize = 1;
const COLUMN: usize = 2;

pub(super) const ACCEPTED: &str = "accepted";
pub(super) const MALFORMED: &str = "malformed";

pub(super) fn read_options(library: &Library) -> ReadOptions {
    // Far enough over the right length that a near miss is reported with its own.
    let query = Column::bytes("query").max_bytes(2 * library.generation().query_bytes() + 64);
    ReadOptions::new(&[Column::text("id").exact(), query, Column::integer("column").optional()])
}

pub(super) fn output_schema() -> SchemaRef {
    Arc::new(Schema::new(vec![
        Field::new("id", DataType::Utf8, true),
        Field::new("answer", DataType::Binary, true),
        Field::new("verdict", DataType::Utf8, false),
        Field::new("detail", DataType::Utf8, true),
    ]))
}

/// One row of the input.
pub(super) struct Request {
    pub(super) id: Option<String>,
    /// What it asks, or why it is malformed.
    pub(super) asked: Result<Asked, String>,
}

pub(super) struct Asked {
    pub(super) query: Query,
    pub(super) chunks: Range<u64>,
    /// Where those lie in the whole row's answer.
    bytes: Range<u64>,
}

impl Request {
    pub(super) fn read(library: &Library, batch: &Batch, i: usize) -> Self {
        Self { id: batch.text(ID, i).map(str::to_owned), asked: Asked::read(library, batch, i) }
    }

    pub(super) fn answer_bytes(&self) -> u64 {
        self.asked.as_ref().map_or(0, |asked| asked.bytes.end - asked.bytes.start)
    }

    pub(super) fn verdict(&self) -> &'static str {
        if self.asked.is_ok() { ACCEPTED } else { MALFORMED }
    }
}

impl Asked {
    pub(super) fn new(library: &Library, query: Query, columns: Range<usize>) -> Self {
        let chunks = library.generation().layout().chunks_of(columns);
        let offset = |chunk| library.generation().answer_bytes(0..chunk);
        Self { query, bytes: offset(chunks.start)..offset(chunks.end), chunks }
    }

    fn read(library: &Library, batch: &Batch, i: usize) -> Result<Self, String> {
        for (column, name) in [(ID, "id"), (QUERY, "query"), (COLUMN, "column")] {
            if let Some(fault) = batch.fault(column, i) {
                return Err(format!("{name}: {fault}"));
            }
        }
        batch.text(ID, i).ok_or("id is null")?;
        let bits = batch.bytes(QUERY, i).ok_or("query is null")?;
        let (generation, layout) = (library.generation(), library.generation().layout());
        let query = library.query(bits).ok_or_else(|| {
            format!("query has {} bytes, not {}", bits.len(), generation.query_bytes())
        })?;
        let columns = match batch.integer(COLUMN, i).map(usize::try_from) {
            None => 0..layout.columns(),
            Some(Ok(column)) if column < layout.columns() => column..column + 1,
            Some(_) => return Err(format!("column is not from 0 to {}", layout.columns() - 1)),
        };
        Ok(Self::new(library, query, columns))
    }
}

/// The output rows of these requests, whose answers lie end to end and are under 2 GiB in all.
pub(super) fn output(requests: &[Request], answers: Buffer) -> RecordBatch {
    let lengths = requests.iter().map(|request| request.answer_bytes() as usize);
    let answered: NullBuffer = requests.iter().map(|request| request.asked.is_ok()).collect();
    let answers = Bytes::from_owner(answers);
    let answers =
        BinaryArray::new(OffsetBuffer::from_lengths(lengths), answers.into(), Some(answered));
    let text = |field: fn(&Request) -> Option<&str>| -> ArrayRef {
        Arc::new(requests.iter().map(field).collect::<StringArray>())
    };
    let columns = vec![
        text(|request| request.id.as_deref()),
        Arc::new(answers),
        text(|request| Some(request.verdict())),
        text(|request| request.asked.as_ref().err().map(String::as_str)),
    ];
    RecordBatch::try_new(output_schema(), columns).expect("the columns fit the schema")
}
