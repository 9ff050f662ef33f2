//! A worker's streams and memory, and the batch that borrows them.
//!
//! The ballots' large MSMs go on a *bulk* stream. All else is short, or a long chain on a few
//! threads, and goes on an urgent stream that overtakes them. Events order the two.

use bytemuck::Zeroable;
use hushmill_kernels::KernelError;
use hushmill_kernels::ballots::{BallotBatch, BallotPoints, BallotWorker, Claim, Digest, Id};
use hushmill_kernels::ed25519::Point;

use super::claims::{Claims, ClaimsArgument};
use super::key::ResidentKey;
use super::layout::{BatchArgument, Group, RowHeader, RowLists, ScalarBytes};
use crate::msm::{Addend, Msm};
use crate::runtime::{DeviceBuffer, Stream};

pub(super) struct Worker {
    key: ResidentKey,
    stream: Stream,
    bulk: Stream,
    memory: Memory,
    claims: Claims,
}

/// Device memory, which is kept from one batch to the next.
pub(super) struct Memory {
    // What `load` leaves, by row.
    pub(super) headers: DeviceBuffer<RowHeader>,
    pub(super) encoded: DeviceBuffer<u8>,
    pub(super) addends: DeviceBuffer<Addend>,
    pub(super) challenges: DeviceBuffer<u32>,

    // What `check_own_equations` leaves, by row.
    pub(super) claim_scalars: DeviceBuffer<ScalarBytes>,
    pub(super) base_scalars: DeviceBuffer<ScalarBytes>,
    pub(super) row_terms: DeviceBuffer<Point>,

    // The bulk stream's, from `check_own_equations` until the other follows it.
    pub(super) claim_rows: DeviceBuffer<u32>,
    pub(super) c_sums: DeviceBuffer<Point>,
    pub(super) bulk_msm: Msm,

    // Scratch, for one stage at a time.
    pub(super) chains: DeviceBuffer<Digest>,
    pub(super) selector_parts: DeviceBuffer<ScalarBytes>,
    pub(super) scalar_words: DeviceBuffer<u32>,
    pub(super) base_words: DeviceBuffer<u32>,
    pub(super) base_sums: DeviceBuffer<Point>,
    pub(super) groups: DeviceBuffer<Group>,
    pub(super) lists: RowLists,
    pub(super) piece_sums: DeviceBuffer<Point>,
    pub(super) results: DeviceBuffer<Point>,
    pub(super) msm: Msm,
}

impl Memory {
    fn new(key: &ResidentKey) -> Self {
        let device = key.module.device();
        Self {
            headers: DeviceBuffer::new(device),
            encoded: DeviceBuffer::new(device),
            addends: DeviceBuffer::new(device),
            challenges: DeviceBuffer::new(device),
            claim_scalars: DeviceBuffer::new(device),
            base_scalars: DeviceBuffer::new(device),
            row_terms: DeviceBuffer::new(device),
            claim_rows: DeviceBuffer::new(device),
            c_sums: DeviceBuffer::new(device),
            bulk_msm: Msm::new(&key.module, key.spare_waves),
            chains: DeviceBuffer::new(device),
            selector_parts: DeviceBuffer::new(device),
            scalar_words: DeviceBuffer::new(device),
            base_words: DeviceBuffer::new(device),
            base_sums: DeviceBuffer::new(device),
            groups: DeviceBuffer::new(device),
            lists: RowLists::new(device),
            piece_sums: DeviceBuffer::new(device),
            results: DeviceBuffer::new(device),
            msm: Msm::new(&key.module, key.spare_waves),
        }
    }
}

impl Worker {
    pub(super) fn new(key: ResidentKey) -> Result<Self, KernelError> {
        Ok(Self {
            stream: Stream::urgent(key.module.device())?,
            bulk: Stream::new(key.module.device())?,
            memory: Memory::new(&key),
            claims: Claims::default(),
            key,
        })
    }
}

impl BallotWorker for Worker {
    fn load<'a>(
        &'a mut self,
        ballots: &'a [BallotPoints<'a>],
    ) -> Result<Box<dyn BallotBatch + 'a>, KernelError> {
        let mut batch = Batch {
            key: &self.key,
            stream: &mut self.stream,
            bulk: &mut self.bulk,
            memory: &mut self.memory,
            claims: &mut self.claims,
            argument: BatchArgument::zeroed(),
            digests: Vec::new(),
            ids: Vec::new(),
            passed: Vec::new(),
            ran_out_of_memory: false,
        };
        batch.stage(|batch| batch.load(ballots))?;
        Ok(Box::new(batch))
    }
}

pub(super) struct Batch<'a> {
    pub(super) key: &'a ResidentKey,
    pub(super) stream: &'a mut Stream,
    pub(super) bulk: &'a mut Stream,
    pub(super) memory: &'a mut Memory,
    pub(super) claims: &'a mut Claims,
    /// Describes what `load` left in `memory`.
    pub(super) argument: BatchArgument,
    pub(super) digests: Vec<Option<Digest>>,
    pub(super) ids: Vec<Id>,
    /// Whether each row's key equation is ready. It is empty until the own equations are checked.
    pub(super) passed: Vec<bool>,
    ran_out_of_memory: bool,
}

impl Batch<'_> {
    /// Describes what `check_own_equations` left of the claims.
    pub(super) fn claims_argument(&self) -> ClaimsArgument {
        ClaimsArgument::new(self.key.sizes, self.memory.claim_scalars.all().address())
    }

    fn stage<T>(
        &mut self,
        stage: impl FnOnce(&mut Self) -> Result<T, KernelError>,
    ) -> Result<T, KernelError> {
        let result = stage(self);
        self.ran_out_of_memory |= matches!(result, Err(KernelError::OutOfMemory));
        result
    }
}

impl BallotBatch for Batch<'_> {
    fn digests(&self) -> &[Option<Digest>] {
        &self.digests
    }

    fn id(&self, row: usize) -> Id {
        self.ids[row]
    }

    fn check_own_equations(&mut self, claims: &[Option<Claim>]) -> Result<Vec<bool>, KernelError> {
        self.stage(|batch| batch.check_claims(claims))
    }

    fn key_defects(&mut self, sets: &[&[usize]]) -> Result<Vec<Point>, KernelError> {
        self.stage(|batch| batch.defects(sets))
    }

    fn sum_groups(
        &mut self,
        groups: &[&[usize]],
        sink: &mut dyn FnMut(usize, &[Point]),
    ) -> Result<(), KernelError> {
        self.stage(|batch| batch.sums(groups, sink))
    }

    fn add_groups(
        &mut self,
        names: &[u64],
        groups: &[&[usize]],
        sink: &mut dyn FnMut(u64, &[Point]),
    ) -> Result<(), KernelError> {
        self.stage(|batch| batch.add_to_totals(names, groups, sink))
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        // Arrays that were sized for too large a batch would starve a smaller one, here or in
        // another worker.
        if self.ran_out_of_memory {
            *self.memory = Memory::new(self.key);
        }
    }
}
