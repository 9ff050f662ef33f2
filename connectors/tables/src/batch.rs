//! Rows of one file, in the types that the job asked for.

use std::sync::Arc;

use arrow_array::{Array, Int64Array, LargeBinaryArray, LargeStringArray};
use arrow_buffer::ScalarBuffer;

/// What a value costs besides its own bytes: an offset, an integer or a row number.
pub(crate) const SLOT_BYTES: usize = 8;

/// Why one value is unreadable.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fault {
    TooLong,
    NotUtf8,
    NotHex,
    NotHexOrBase64,
    NotInteger,
    Rounded,
    OutOfRange,
    ExtraFields,
    BadQuote,
    JoinedRows,
}

impl Fault {
    fn message(self) -> &'static str {
        match self {
            Self::TooLong => "the value is too long",
            Self::NotUtf8 => "the value is not UTF-8 text",
            Self::NotHex => "the value is not hex, with two digits a byte",
            Self::NotHexOrBase64 => "the value is not hex or base64",
            Self::OutOfRange => "the value is outside the range of its type",
            Self::BadQuote => {
                "the row has text after a closing quote; write a quote inside a value as two, not \
                 with a backslash (in Spark, set escape to a quote)"
            }
            Self::JoinedRows => {
                "a quote seems to join this row to a later one; remove or double it, or if it is \
                 meant, take the line break out of the value"
            }
            Self::NotInteger => "the value is not a whole number of at most 64 bits",
            Self::Rounded => {
                "the value was rounded as a floating-point number; export the column as text"
            }
            Self::ExtraFields => {
                "the row has more fields than the header; quote values that hold the separator"
            }
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Values {
    Text(LargeStringArray),
    Bytes(LargeBinaryArray),
    Integer(Int64Array),
}

#[derive(Clone, Debug)]
pub(crate) struct BatchColumn {
    pub(crate) name: Arc<str>,
    pub(crate) present: bool,
    pub(crate) binary: bool,
    pub(crate) values: Values,
    /// Sorted by index in the batch. Each of these values is null.
    pub(crate) faults: Vec<Unreadable>,
}

#[derive(Clone, Debug)]
pub(crate) struct Unreadable {
    pub(crate) index: usize,
    pub(crate) fault: Fault,
    /// Its start, as the file has it. Bytes are never shown, since they may be secret.
    pub(crate) shown: String,
}

impl BatchColumn {
    fn slice(&self, offset: usize, len: usize) -> Self {
        let values = match &self.values {
            Values::Text(array) => Values::Text(array.slice(offset, len)),
            Values::Bytes(array) => Values::Bytes(array.slice(offset, len)),
            Values::Integer(array) => Values::Integer(array.slice(offset, len)),
        };
        let first = self.faults.partition_point(|it| it.index < offset);
        let inside = self.faults[first..].iter().take_while(|it| it.index < offset + len);
        let moved = |it: &Unreadable| Unreadable { index: it.index - offset, ..it.clone() };
        let faults = inside.map(moved).collect();
        Self { name: self.name.clone(), values, faults, ..*self }
    }

    fn value_bytes(&self) -> usize {
        let offsets = match &self.values {
            Values::Text(array) => array.value_offsets(),
            Values::Bytes(array) => array.value_offsets(),
            Values::Integer(_) => return 0,
        };
        (offsets[offsets.len() - 1] - offsets[0]) as usize
    }
}

/// Rows of one file, in file order. Clones and slices share their values.
///
/// `column` is an index into the columns of the [`ReadOptions`](crate::ReadOptions), and `i` one
/// into the batch. The accessors panic on an index out of range or a column of another kind.
#[derive(Clone, Debug)]
pub struct Batch {
    pub(crate) rows: ScalarBuffer<u64>,
    /// The line on which each row begins, in a file of text.
    pub(crate) lines: Option<ScalarBuffer<u64>>,
    pub(crate) columns: Vec<BatchColumn>,
}

impl Batch {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there are no rows, which only a slice can have.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The row's number in its file, from 0.
    pub fn row(&self, i: usize) -> u64 {
        self.rows[i]
    }

    /// Where a person finds the row: `line 4` in a file of text, and `row 2` in any other.
    pub fn place(&self, i: usize) -> String {
        match &self.lines {
            Some(lines) => format!("line {}", lines[i]),
            None => format!("row {}", self.rows[i]),
        }
    }

    /// A value of a text column, unless it is null or unreadable.
    pub fn text(&self, column: usize, i: usize) -> Option<&str> {
        match &self.columns[column].values {
            Values::Text(array) => array.is_valid(i).then(|| array.value(i)),
            _ => panic!("column {column} was not asked for as text"),
        }
    }

    /// A value of a bytes column, unless it is null or unreadable.
    pub fn bytes(&self, column: usize, i: usize) -> Option<&[u8]> {
        match &self.columns[column].values {
            Values::Bytes(array) => array.is_valid(i).then(|| array.value(i)),
            _ => panic!("column {column} was not asked for as bytes"),
        }
    }

    /// A value of an integer column, unless it is null or unreadable.
    pub fn integer(&self, column: usize, i: usize) -> Option<i64> {
        match &self.columns[column].values {
            Values::Integer(array) => array.is_valid(i).then(|| array.value(i)),
            _ => panic!("column {column} was not asked for as an integer"),
        }
    }

    /// Why a value is unreadable. `None` for a good value and for a null.
    pub fn fault(&self, column: usize, i: usize) -> Option<&str> {
        Some(self.unreadable(column, i)?.fault.message())
    }

    /// Whether a value is unreadable because it is over its column's limit.
    pub fn is_too_long(&self, column: usize, i: usize) -> bool {
        self.unreadable(column, i).is_some_and(|it| matches!(it.fault, Fault::TooLong))
    }

    /// A sentence on a value that is needed, and is null or unreadable.
    pub fn complaint(&self, column: usize, i: usize) -> String {
        let name = &self.columns[column].name;
        let Some(Unreadable { fault, shown, .. }) = self.unreadable(column, i) else {
            return format!("its {name} is empty");
        };
        let value = if shown.is_empty() { String::new() } else { format!(" {shown:?}") };
        format!("its {name}{value} cannot be read: {}", fault.message())
    }

    fn unreadable(&self, column: usize, i: usize) -> Option<&Unreadable> {
        let faults = &self.columns[column].faults;
        Some(&faults[faults.binary_search_by_key(&i, |it| it.index).ok()?])
    }

    /// Whether the file, or a partition in its path, has this column.
    pub fn has_column(&self, column: usize) -> bool {
        self.columns.get(column).is_some_and(|column| column.present)
    }

    /// Whether a value of this column, here or earlier in the file, was stored as bytes. A
    /// [`Column::verbatim`](crate::Column::verbatim) gives text and numbers as bytes too.
    pub fn is_binary(&self, column: usize) -> bool {
        self.columns[column].binary
    }

    /// The asked columns under their asked names, then any others under the file's.
    pub fn column_names(&self) -> Vec<&str> {
        self.columns.iter().map(|column| &*column.name).collect()
    }

    /// The size of these rows, as `batch_bytes` counts it. A slice keeps its whole batch alive.
    pub fn memory_bytes(&self) -> usize {
        let values: usize = self.columns.iter().map(BatchColumn::value_bytes).sum();
        values + SLOT_BYTES * self.len() * (self.columns.len() + 1)
    }

    /// The `len` rows from `offset` on.
    pub fn slice(&self, offset: usize, len: usize) -> Self {
        let rows = self.rows.slice(offset, len);
        let lines = self.lines.as_ref().map(|lines| lines.slice(offset, len));
        Self { rows, lines, columns: self.columns.iter().map(|c| c.slice(offset, len)).collect() }
    }
}
