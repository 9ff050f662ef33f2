//! The tables of `pir lookup`: keys in, and keys with their values out.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use arrow_array::{ArrayRef, BinaryArray, RecordBatch, StringArray};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use hushmill_engine::Engine;
use hushmill_protocols::pir::table::{EntryKey, Value};
use hushmill_tables::{Column, InputFile, Location, ReadAhead, ReadOptions, Step, TableWriter};

use crate::PirError;

/// Null if the input has none.
type Key = Option<Vec<u8>>;

/// The keys of all input files, in order.
pub(crate) struct Keys {
    steps: ReadAhead<()>,
    names: std::vec::IntoIter<String>,
    /// The name of the file that is being read.
    file: String,
    read: VecDeque<Key>,
    are_binary: bool,
}

impl Keys {
    /// Reads the first rows, so that a wrong file is refused before any server is asked.
    pub(crate) fn open(engine: &Engine, files: &[InputFile]) -> Result<Self, PirError> {
        let memory = engine.memory() as usize;
        let options =
            ReadOptions::new(&[Column::verbatim("key").max_bytes(EntryKey::MAX_KEY_BYTES)]);
        let options = options.memory_bytes(memory / 4).batch_bytes((memory / 64).min(1 << 20));
        let names: Vec<_> = files.iter().map(|file| file.name().to_owned()).collect();
        let mut keys = Self {
            steps: ReadAhead::new(files, 0, options, 1, |_| Ok(())),
            names: names.into_iter(),
            file: String::new(),
            read: VecDeque::new(),
            are_binary: false,
        };
        keys.fill(1).map(|()| keys)
    }

    /// Whether the input has them as bytes, and not as text or numbers.
    pub(crate) fn are_binary(&self) -> bool {
        self.are_binary
    }

    /// The next `count`, or all that are left.
    pub(crate) fn next(&mut self, count: usize) -> Result<Option<Vec<Key>>, PirError> {
        self.fill(count)?;
        let keys: Vec<_> = self.read.drain(..count.min(self.read.len())).collect();
        Ok((!keys.is_empty()).then_some(keys))
    }

    fn fill(&mut self, count: usize) -> Result<(), PirError> {
        while self.read.len() < count
            && let Some(step) = self.steps.next()
        {
            let Step::Rows(batch) = step? else {
                self.file = self.names.next().unwrap_or_default();
                continue;
            };
            if let Some(i) = (0..batch.len()).find(|&i| batch.fault(0, i).is_some()) {
                let (place, complaint) = (batch.place(i), batch.complaint(0, i));
                return Err(PirError::BadRow { file: self.file.clone(), place, complaint });
            }
            self.are_binary |= batch.is_binary(0);
            self.read.extend((0..batch.len()).map(|i| batch.bytes(0, i).map(Vec::from)));
        }
        Ok(())
    }
}

/// Writes on a thread of its own. Values take longer than nulls, and that must not set the pace
/// of the requests. Dropped, it leaves no file.
pub(crate) struct Output {
    sender: SyncSender<Message>,
    writer: Option<JoinHandle<Result<u64, PirError>>>,
}

enum Message {
    Rows(Vec<Key>, Vec<Value>),
    Finish,
    Abandon,
}

impl Output {
    pub(crate) fn create(out: &Location, binary_keys: bool, text: bool) -> Result<Self, PirError> {
        let field = |name, is_text| {
            Field::new(name, if is_text { DataType::Utf8 } else { DataType::Binary }, true)
        };
        let schema = Arc::new(Schema::new(vec![field("key", !binary_keys), field("value", text)]));
        let mut table = TableWriter::create(out, Arc::clone(&schema))?;
        let (sender, receiver) = sync_channel(2);
        let writer = thread::spawn(move || {
            let mut found = 0;
            loop {
                let (keys, values) = match receiver.recv() {
                    Ok(Message::Rows(keys, values)) => (keys, values),
                    Ok(Message::Finish) => return Ok(table.finish().map(|()| found)?),
                    Ok(Message::Abandon) | Err(_) => return Ok(found),
                };
                let pairs = keys.iter().zip(values);
                let values: Vec<_> =
                    pairs.map(|(key, value)| value.filter(|_| key.is_some())).collect();
                found += values.iter().flatten().count() as u64;
                table.write(&to_batch(&schema, [keys, values])?)?;
            }
        });
        Ok(Self { sender, writer: Some(writer) })
    }

    /// Never fails, since the requests must go on regardless.
    pub(crate) fn push(&self, keys: Vec<Key>, values: Vec<Value>) {
        self.sender.send(Message::Rows(keys, values)).unwrap_or_default();
    }

    /// Makes the table appear, and says how many values it has.
    pub(crate) fn finish(mut self) -> Result<u64, PirError> {
        self.sender.send(Message::Finish).unwrap_or_default();
        self.writer.take().expect("it runs until now").join().expect("writing does not panic")
    }
}

impl Drop for Output {
    /// Waits, so that the unfinished file is gone before the process is.
    fn drop(&mut self) {
        self.sender.send(Message::Abandon).unwrap_or_default();
        drop(self.writer.take().map(JoinHandle::join));
    }
}

fn to_batch(schema: &SchemaRef, columns: [Vec<Value>; 2]) -> Result<RecordBatch, PirError> {
    let array = |(field, cells): (&Arc<Field>, Vec<Value>)| -> Result<ArrayRef, PirError> {
        let bytes: BinaryArray = cells.into_iter().collect();
        if field.data_type() == &DataType::Binary {
            return Ok(Arc::new(bytes));
        }
        let cure = match field.name().as_str() {
            "key" => "give all inputs one type of key",
            _ => "leave out --text",
        };
        let not_text = |_| PirError::NotText { column: field.name().clone(), cure };
        Ok(Arc::new(StringArray::try_from_binary(bytes).map_err(not_text)?))
    };
    let arrays = schema.fields().iter().zip(columns).map(array).collect::<Result<_, _>>()?;
    Ok(RecordBatch::try_new(Arc::clone(schema), arrays).expect("the columns fit the schema"))
}
