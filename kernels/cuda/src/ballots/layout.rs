//! How a batch lies on the device. The headers in `device/ballots/` declare the same structs.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use hushmill_kernels::KernelError;
use hushmill_kernels::ballots::{BallotKey, Digest, Id, MAX_ELEMENTS, MAX_PROOF_POINTS, MAX_VOTES};
use hushmill_kernels::ed25519::Encoding;

use crate::runtime::{Argument, Device, DeviceBuffer, Stream, mirror};

/// A row's addends are g, h, the proof's points, K and the elements.
pub(super) const BASES: usize = 2;

/// A scalar as the device reads it: the plain integer, little-endian.
pub(super) type ScalarBytes = [u8; 32];

/// What a key says of the size of its ballots.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sizes {
    pub(super) elements: usize,
    pub(super) encoding: Encoding,
    pub(super) challenge_bits: usize,
    pub(super) proof_points: usize,
    /// The terms of a defect that are a row's own: C, and the first points of its proof.
    pub(super) row_terms: usize,
    /// The terms that rows share, the p_i aside: g, h and each H.
    pub(super) key_bases: usize,
    pub(super) votes: usize,
    pub(super) vote_bits: usize,
    pub(super) index_bits: usize,
}

impl Sizes {
    /// Panics outside the limits of [`BallotKey`], on which the kernels' bounds rest.
    pub(super) fn of(key: &BallotKey) -> Self {
        assert!((1..=MAX_ELEMENTS).contains(&key.keys.len()), "{} keys", key.keys.len());
        assert!((1..=MAX_PROOF_POINTS).contains(&key.proof_points), "{}", key.proof_points);
        assert!((1..=252).contains(&key.challenge_bits), "{}-bit challenges", key.challenge_bits);
        assert!((1..=key.proof_points).contains(&key.key_points), "{} key points", key.key_points);
        assert!((1..=MAX_VOTES).contains(&key.votes), "{} votes", key.votes);
        assert!((key.index_bits()..=32).contains(&key.vote_bits), "{} bits", key.vote_bits);
        assert!([0, key.votes * key.vote_bits].contains(&key.bit_bases.len()), "the bases H");
        Self {
            elements: key.keys.len(),
            encoding: key.encoding,
            challenge_bits: key.challenge_bits as usize,
            proof_points: key.proof_points,
            row_terms: 1 + key.key_points,
            key_bases: BASES + key.bit_bases.len(),
            votes: key.votes,
            vote_bits: key.vote_bits,
            index_bits: key.index_bits(),
        }
    }

    pub(super) fn ciphertext_points(self) -> usize {
        1 + self.elements
    }

    pub(super) fn ciphertext_bytes(self) -> usize {
        self.ciphertext_points() * self.encoding.point_bytes()
    }

    pub(super) fn proof_bytes(self) -> usize {
        self.proof_points * self.encoding.point_bytes()
    }

    /// The addends before the elements, which are the points of the own equation.
    pub(super) fn own_terms(self) -> usize {
        BASES + self.proof_points + 1
    }

    /// All of a row's addends.
    pub(super) fn slots(self) -> usize {
        self.own_terms() + self.elements
    }

    pub(super) fn challenge_words(self) -> usize {
        self.challenge_bits.div_ceil(32)
    }

    /// The words of all of a row's challenges.
    pub(super) fn challenge_stride(self) -> usize {
        self.elements * self.challenge_words()
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RowHeader {
    pub(super) context: [u8; 32],
    pub(super) digest: Digest,
    pub(super) id: Id,
    pub(super) has_bad_point: u32,
    /// The device aligns this struct to 16 bytes.
    pub(super) padding: [u32; 3],
}

mirror!(RowHeader, "ballots/batch.cuh", "RowHeader": context, digest, id, has_bad_point);

/// The kernels' `Batch`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct BatchArgument {
    pub(super) headers: u64,
    pub(super) encoded: u64,
    pub(super) addends: u64,
    pub(super) challenges: u64,
    pub(super) rows: u32,
    pub(super) elements: u32,
    pub(super) proof_points: u32,
    pub(super) point_bytes: u32,
    pub(super) challenge_bits: u32,
    pub(super) challenge_words: u32,
}

mirror!(BatchArgument, "ballots/batch.cuh", "Batch":
    headers, encoded, addends, challenges, rows, elements, proof_points, point_bytes,
    challenge_bits, challenge_words);

impl Argument for BatchArgument {}

/// The kernels' `RowLists`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ListsArgument {
    rows: u64,
    starts: u64,
}

mirror!(ListsArgument, "ballots/batch.cuh", "RowLists": rows, starts);

impl Argument for ListsArgument {}

/// Lists of rows, end to end on the device.
pub(super) struct RowLists {
    pub(super) rows: DeviceBuffer<u32>,
    starts: DeviceBuffer<u32>,
}

impl RowLists {
    pub(super) fn new(device: &Arc<Device>) -> Self {
        Self { rows: DeviceBuffer::new(device), starts: DeviceBuffer::new(device) }
    }

    /// Replaces the lists. Every row is below 2^31, as a batch's are.
    pub(super) fn store(
        &mut self,
        stream: &mut Stream,
        lists: &[&[usize]],
    ) -> Result<ListsArgument, KernelError> {
        let mut rows = Vec::new();
        let mut starts = vec![0];
        for list in lists {
            rows.extend(list.iter().map(|&row| row as u32));
            starts.push(index_count(rows.len())?);
        }
        Ok(ListsArgument {
            rows: stream.store(&mut self.rows, &rows)?.address(),
            starts: stream.store(&mut self.starts, &starts)?.address(),
        })
    }
}

/// A number of things that kernels index in 32 bits, with room for a quad each.
pub(super) fn index_count(count: usize) -> Result<u32, KernelError> {
    if count < 1 << 29 { Ok(count as u32) } else { Err(KernelError::OutOfMemory) }
}

/// The kernels' `Group`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Group {
    pub(super) sum: u64,
    pub(super) first_piece: u32,
    pub(super) end_piece: u32,
    pub(super) is_begun: u32,
    pub(super) padding: u32,
}

mirror!(Group, "ballots/sums.cuh", "Group": sum, first_piece, end_piece, is_begun);
