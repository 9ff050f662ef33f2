//! One segment's tiles, and what proves that each holds the bytes that the publisher signed.
//!
//! A row's hashes can be checked only from its start and in whole chunks, and a tile cuts across
//! that. So all rows are checked once, and a checksum of each tile is kept from that reading. It
//! catches a disk's faults and an operator's mistakes. Clients catch a node that cheats.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use hushmill_engine::Engine;
use hushmill_protocols::pir::Digest;

use super::tiling::Tiling;
use super::warehouse::Homes;
use crate::PirError;
use crate::library::{Library, Segment};
use crate::tile::HostTile;

pub(super) struct Stack {
    pub(super) tiling: Tiling,
    bands: usize,
    /// By tile. Each is the sum of its rows' checksums, which can then be added in any order.
    checksums: Vec<AtomicU32>,
    /// By slot, if the segment is one of a table's packs.
    pub(super) leaves: Vec<Digest>,
    /// A tile is in both only while the CPU works beside a GPU.
    pub(super) on_gpus: Homes,
    pub(super) on_host: Homes,
}

impl Stack {
    /// Reads the first `chunks` of each of the segment's rows.
    pub(super) fn checked(
        engine: &Engine,
        library: &Library,
        segment: &Segment,
        tiling: Tiling,
        chunks: u64,
    ) -> Result<Self, PirError> {
        let bands = segment.slots.len().div_ceil(tiling.band).max(1);
        let (on_gpus, on_host, checksums, leaves) = Default::default();
        let mut stack = Self { tiling, bands, checksums, leaves, on_gpus, on_host };
        let longest = library.rows.spans.iter().map(|span| span.bytes).max().unwrap_or(0);
        let end = longest.min(library.generation().layout().bytes_of(0..chunks).end);
        stack
            .checksums
            .resize_with(end.div_ceil(tiling.width) as usize * bands, AtomicU32::default);
        stack.leaves = library.check_segment(engine, segment, chunks, |slot, offset, chunk| {
            let offsets = (offset..).step_by(tiling.width as usize);
            for (offset, piece) in offsets.zip(chunk.chunks(tiling.width as usize)) {
                let sum = &stack.checksums[stack.number(offset, slot)];
                sum.fetch_add(checksum(slot, piece), Ordering::Relaxed);
            }
        })?;
        Ok(stack)
    }

    /// That of the tile which has this byte of this slot.
    pub(super) fn number(&self, offset: u64, slot: usize) -> usize {
        (offset / self.tiling.width) as usize * self.bands + slot / self.tiling.band
    }

    /// Fills a tile from disk, and fails unless it is as it was when the rows were checked.
    pub(super) fn read(
        &self,
        library: &Library,
        segment: &Segment,
        (slots, bytes): (Range<usize>, &Range<u64>),
        matrix: &mut HostTile,
    ) -> Result<(), PirError> {
        let (first, mut sum) = (slots.start, 0u32);
        let mut cursor =
            library.rows.cursor(slots.map(|it| library.span_of(segment, it).part(bytes)));
        matrix.fill(|row, bytes| {
            let piece =
                cursor.read(bytes).map_err(|it| library.damaged(segment, first + row, it))?;
            sum = sum.wrapping_add(checksum(first + row, piece));
            Ok(())
        })?;
        let expected = self.checksums.get(self.number(bytes.start, first));
        if sum != expected.map_or(0, |expected| expected.load(Ordering::Relaxed)) {
            return Err(PirError::RowsChanged { path: library.rows.path.clone() });
        }
        Ok(())
    }
}

/// It starts from the row's slot, so that two rows cannot be swapped. Padding adds nothing.
fn checksum(slot: usize, piece: &[u8]) -> u32 {
    if piece.is_empty() {
        return 0;
    }
    let mut hasher = crc32fast::Hasher::new_with_initial(slot as u32);
    hasher.update(piece);
    hasher.finalize()
}
