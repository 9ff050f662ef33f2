//! Collects one column of a batch, converting each value to the kind that the job asked for.

use std::mem;
use std::sync::Arc;

use arrow_array::{Int64Array, LargeBinaryArray, LargeStringArray};
use arrow_buffer::{Buffer, NullBuffer, OffsetBuffer};

use super::spelling::{decode_base64, decode_hex, parse_integer, spell_uuid};
use crate::batch::{BatchColumn, Fault, Unreadable, Values};
use crate::buffers::Store;
use crate::error::{Cause, Result};
use crate::options::{Column, Kind};

/// Room for a `0x` and some padding around hex digits.
const HEX_SLACK: usize = 64;

/// How much of an unreadable value a message shows.
const SHOWN_BYTES: usize = 48;

/// Where a column's values come from.
pub(super) enum Origin {
    Field(usize),
    Partition(Option<Vec<u8>>),
    Absent,
}

/// What a file says that a run of bytes is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Text,
    Binary,
    Uuid,
}

pub(super) struct ColumnBuilder {
    name: Arc<str>,
    kind: Kind,
    max_bytes: usize,
    /// Asked text is an id, which must be exact. Other text is a label, and any number will do.
    asked: bool,
    exact: bool,
    origin: Origin,
    /// Whether a value has come as bytes.
    binary: bool,
    /// Values end to end in the first `used` bytes.
    data: Store,
    used: usize,
    /// For each row, its integer or where its value ends in `data`.
    slots: Vec<i64>,
    valid: Vec<bool>,
    faults: Vec<Unreadable>,
    scratch: Vec<u8>,
}

impl ColumnBuilder {
    pub(super) fn asked(column: &Column, origin: Origin) -> Self {
        Self {
            name: column.name.into(),
            kind: column.kind,
            max_bytes: column.max_bytes,
            asked: true,
            exact: column.exact,
            origin,
            binary: false,
            data: Store::default(),
            used: 0,
            slots: Vec::new(),
            valid: Vec::new(),
            faults: Vec::new(),
            scratch: Vec::new(),
        }
    }

    pub(super) fn other(name: &str, origin: Origin) -> Self {
        Self { name: name.into(), asked: false, ..Self::asked(&Column::text(""), origin) }
    }

    pub(super) fn with_store(self, data: Store) -> Self {
        Self { data, ..self }
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn kind(&self) -> Kind {
        self.kind
    }

    pub(super) fn is_asked(&self) -> bool {
        self.asked
    }

    pub(super) fn is_exact(&self) -> bool {
        self.exact
    }

    pub(super) fn field(&self) -> Option<usize> {
        match self.origin {
            Origin::Field(field) => Some(field),
            _ => None,
        }
    }

    pub(super) fn value_bytes(&self) -> usize {
        self.used
    }

    /// The longest text that can spell a value of this column.
    pub(super) fn text_limit(&self) -> usize {
        match self.kind {
            Kind::Bytes | Kind::Hex => self.max_bytes.saturating_mul(2).saturating_add(HEX_SLACK),
            Kind::Text | Kind::Verbatim | Kind::Integer => self.max_bytes,
        }
    }

    pub(super) fn wrong_type(&self, found: impl ToString) -> Cause {
        let wanted = match self.kind {
            Kind::Text => "text, whole numbers or dates",
            Kind::Bytes | Kind::Hex => "bytes, or text in hex",
            Kind::Verbatim => "bytes, text or whole numbers",
            Kind::Integer => "whole numbers",
        };
        Cause::WrongType { column: self.name.to_string(), found: found.to_string(), wanted }
    }

    pub(super) fn push_null(&mut self) {
        self.slots.push(self.used as i64);
        self.valid.push(false);
    }

    /// `text` is the value as the file spells it, if that is at hand.
    pub(super) fn push_fault(&mut self, fault: Fault, text: &[u8]) {
        let length = if matches!(self.kind, Kind::Text | Kind::Integer) { SHOWN_BYTES } else { 0 };
        let shown = String::from_utf8_lossy(&text[..text.len().min(length)]).into_owned();
        self.faults.push(Unreadable { index: self.valid.len(), fault, shown });
        self.push_null();
    }

    /// Adds the row's value, if the column does not come from a field.
    pub(super) fn push_constant(&mut self) {
        match &mut self.origin {
            Origin::Field(_) => {}
            Origin::Absent | Origin::Partition(None) => self.push_null(),
            Origin::Partition(Some(value)) => {
                let value = mem::take(value);
                self.push_text(&value);
                self.origin = Origin::Partition(Some(value));
            }
        }
    }

    pub(super) fn push_integer(&mut self, value: i64) {
        if self.kind == Kind::Integer {
            self.slots.push(value);
            self.valid.push(true);
        } else {
            self.push_text(value.to_string().as_bytes());
        }
    }

    pub(super) fn push_text(&mut self, text: &[u8]) {
        if text.len() > self.text_limit() {
            return self.push_fault(Fault::TooLong, text);
        }
        match self.kind {
            Kind::Text if str::from_utf8(text).is_err() => self.push_fault(Fault::NotUtf8, text),
            Kind::Text | Kind::Verbatim => {
                self.room(text.len()).copy_from_slice(text);
                self.keep(text.len());
            }
            Kind::Bytes | Kind::Hex => self.push_spelled_bytes(text.trim_ascii()),
            Kind::Integer if text.trim_ascii().is_empty() => self.push_null(),
            Kind::Integer => match parse_integer(text.trim_ascii()) {
                Some(value) => self.push_integer(value),
                None => self.push_fault(Fault::NotInteger, text),
            },
        }
    }

    fn push_spelled_bytes(&mut self, text: &[u8]) {
        let digits = match text {
            [b'0' | b'\\', b'x' | b'X', digits @ ..] => digits,
            digits => digits,
        };
        let len = digits.len() / 2;
        if len > self.max_bytes {
            self.push_fault(Fault::TooLong, text);
        } else if decode_hex(digits, self.room(len)) {
            self.keep(len);
        } else if self.kind == Kind::Hex || digits.iter().all(u8::is_ascii_hexdigit) {
            self.push_fault(Fault::NotHex, text);
        } else {
            match decode_base64(text) {
                Some(bytes) if bytes.len() <= self.max_bytes => {
                    self.room(bytes.len()).copy_from_slice(&bytes);
                    self.keep(bytes.len());
                }
                Some(_) => self.push_fault(Fault::TooLong, text),
                None => self.push_fault(Fault::NotHexOrBase64, text),
            }
        }
    }

    /// Adds a stored value of `len` bytes. `read` fetches it, straight into the batch if it needs
    /// no conversion, and is not called if the value is too long.
    pub(super) fn push_stored(
        &mut self,
        form: Form,
        len: u64,
        read: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<()> {
        self.binary |= form == Form::Binary;
        let verbatim = match self.kind {
            Kind::Bytes | Kind::Hex => form != Form::Text,
            Kind::Verbatim => form != Form::Uuid,
            Kind::Text | Kind::Integer => false,
        };
        if len > if verbatim { self.max_bytes } else { self.text_limit() } as u64 {
            self.push_fault(Fault::TooLong, &[]);
        } else if verbatim {
            read(self.room(len as usize))?;
            self.keep(len as usize);
        } else {
            let mut value = mem::take(&mut self.scratch);
            value.resize(len as usize, 0);
            read(&mut value)?;
            match (form, value.len()) {
                (Form::Uuid, 16) => self.push_text(spell_uuid(&value).as_bytes()),
                _ => self.push_text(&value),
            }
            self.scratch = value;
        }
        Ok(())
    }

    /// Space for the next value, which `keep` then makes a row.
    fn room(&mut self, len: usize) -> &mut [u8] {
        self.data.room(self.used, len)
    }

    fn keep(&mut self, len: usize) {
        self.used += len;
        self.slots.push(self.used as i64);
        self.valid.push(true);
    }

    /// Hands over the first `count` rows, at least one, and keeps the rest for the next batch.
    pub(super) fn take(&mut self, count: usize) -> BatchColumn {
        let nulls = Some(self.valid.drain(..count).collect::<NullBuffer>());
        let taken_faults = self.faults.partition_point(|it| it.index < count);
        let faults = self.faults.drain(..taken_faults).collect();
        self.faults.iter_mut().for_each(|it| it.index -= count);
        let values = match self.kind {
            Kind::Integer => {
                Values::Integer(Int64Array::new(self.slots.drain(..count).collect(), nulls))
            }
            Kind::Text => {
                let (offsets, data) = self.take_data(count);
                Values::Text(LargeStringArray::new(offsets, data, nulls))
            }
            Kind::Bytes | Kind::Hex | Kind::Verbatim => {
                let (offsets, data) = self.take_data(count);
                Values::Bytes(LargeBinaryArray::new(offsets, data, nulls))
            }
        };
        let present = !matches!(self.origin, Origin::Absent);
        BatchColumn { name: self.name.clone(), present, binary: self.binary, values, faults }
    }

    fn take_data(&mut self, count: usize) -> (OffsetBuffer<i64>, Buffer) {
        let end = self.slots[count - 1] as usize;
        let offsets = OffsetBuffer::new([0].into_iter().chain(self.slots.drain(..count)).collect());
        self.slots.iter_mut().for_each(|slot| *slot -= end as i64);

        let values = self.data.hand_over();
        let rest = &values[end..mem::take(&mut self.used)];
        if !rest.is_empty() {
            self.room(rest.len()).copy_from_slice(rest);
            self.used = rest.len();
        }
        (offsets, values.slice(..end).into())
    }
}

/// The fields of the file that these columns read.
pub(super) fn stored_fields(columns: &[ColumnBuilder]) -> Vec<usize> {
    columns.iter().filter_map(ColumnBuilder::field).collect()
}
