//! Where a node finds each row of a generation. No client sees this, and nobody signs it, since
//! every row is checked against the manifest.
//!
//! ```text
//! index = "hushmillrows" ‖ version ‖ packs ‖ (hash ‖ bytes) × packs ‖ run… ‖ checksum
//! run   = rows ‖ pack ‖ offset          rows that lie end to end
//! ```

use super::{Digest, DocumentError, Manifest};
use crate::format::{Binary, FormatError, Reader, seal};

const FORMAT: Binary = Binary::new(b"hushmillrows", "an index of rows").with_version_bytes(4);

/// In place of a pack's number.
const OWN_FILE: u32 = u32::MAX;

/// A file of many rows, end to end. Later generations may use only some of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pack {
    /// The hash of the file, which names it.
    pub digest: Digest,
    /// Its length.
    pub bytes: u64,
}

/// Where a row begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// One of [`Index::packs`].
    pub pack: u32,
    /// The byte of that.
    pub offset: u64,
}

/// A generation's packs, and its rows' places in them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Index {
    /// The files.
    pub packs: Vec<Pack>,
    /// By row. One without a place has a file of its own.
    pub places: Vec<Option<Place>>,
}

impl Index {
    /// The longest file: a run and a pack for each row.
    pub const MAX_BYTES: usize = 64 * Manifest::MAX_ROWS;

    /// As it is stored. `lengths` are the rows' own, without padding.
    pub fn encode(&self, lengths: &[u64]) -> Vec<u8> {
        let mut file = FORMAT.begin(0);
        file.extend((self.packs.len() as u32).to_le_bytes());
        for pack in &self.packs {
            file.extend(pack.digest.0.into_iter().chain(pack.bytes.to_le_bytes()));
        }
        let continues =
            |row: usize| self.places[row] == after(self.places[row - 1], lengths[row - 1]);
        let mut first = 0;
        while let Some(&start) = self.places.get(first) {
            let rows = 1 + (first + 1..self.places.len()).take_while(|&row| continues(row)).count();
            let Place { pack, offset } = start.unwrap_or(Place { pack: OWN_FILE, offset: 0 });
            file.extend([rows as u32, pack].into_iter().flat_map(u32::to_le_bytes));
            file.extend(offset.to_le_bytes());
            first += rows;
        }
        seal(&mut file);
        file
    }

    /// Reads the index of rows of these lengths, and checks that each lies within its pack.
    pub fn decode(file: &[u8], lengths: &[u64]) -> Result<Self, DocumentError> {
        let read_u64 = |reader: &mut Reader| reader.array().map(u64::from_le_bytes);
        let (mut reader, _) = FORMAT.open_sealed(file)?;
        let mut index = Self::default();
        for _ in 0..reader.u32()? {
            let digest = Digest(reader.array()?);
            index.packs.push(Pack { digest, bytes: read_u64(&mut reader)? });
        }
        let mut lengths = lengths.iter();
        while lengths.len() > 0 {
            let (rows, pack, offset) = (reader.u32()?, reader.u32()?, read_u64(&mut reader)?);
            let mut place = (pack != OWN_FILE).then_some(Place { pack, offset });
            for _ in 0..rows {
                let &length = lengths.next().ok_or(FormatError::Damaged)?;
                if place.is_some_and(|place| !index.holds(place, length)) {
                    return Err(FormatError::Damaged.into());
                }
                index.places.push(place);
                place = after(place, length);
            }
        }
        reader.end()?;
        Ok(index)
    }

    fn holds(&self, place: Place, length: u64) -> bool {
        let (pack, end) = (self.packs.get(place.pack as usize), place.offset.checked_add(length));
        pack.zip(end).is_some_and(|(pack, end)| end <= pack.bytes)
    }
}

fn after(place: Option<Place>, length: u64) -> Option<Place> {
    place.map(|place| Place { offset: place.offset + length, ..place })
}
