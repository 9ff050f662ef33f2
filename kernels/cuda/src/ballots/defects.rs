//! The third stage: the key equations. Each row keeps the terms of its own points. Those of the
//! campaign's points are found for a whole set, by one MSM over the key and one over the bases.

use hushmill_kernels::KernelError;
use hushmill_kernels::ed25519::Point;

use super::layout::{ListsArgument, index_count};
use super::tuning::{FOLD_WARPS, FOLD_WARPS_PER_SM, PLAIN_THREADS};
use super::worker::Batch;
use crate::msm::{Jobs, Rows, SCALAR_BITS, SCALAR_WORDS, quads};
use crate::runtime::{Argument, Shape, WARP_THREADS};

impl Batch<'_> {
    /// Queues the scalars of g, h and each H, for each row with a claim.
    pub(super) fn queue_base_scalars(&mut self) -> Result<(), KernelError> {
        let claims = self.claims_argument();
        let Self { key, stream, memory, digests, .. } = self;
        let (rows, bases) = (memory.claim_rows.all(), key.sizes.key_bases);
        let scalars = memory.base_scalars.resize(index_count(digests.len() * bases)? as usize)?;
        let shape = Shape::covering(rows.len() * bases, PLAIN_THREADS);
        let arguments: [&dyn Argument; _] = [&claims, &rows, &(rows.len() as u32), &scalars];
        // SAFETY: the rows are the batch's, and `scalars` has room for every row.
        unsafe { stream.launch(&key.module, "weigh_bases", shape, &arguments) }
    }

    /// Queues C, which is most of all the work, and then the own terms of each row with a claim.
    pub(super) fn queue_row_terms(&mut self) -> Result<(), KernelError> {
        let claims = self.claims_argument();
        let Self { key, bulk, memory, argument, digests, .. } = self;
        let (sizes, rows) = (key.sizes, memory.claim_rows.all());
        if rows.len() == 0 {
            return Ok(());
        }
        let terms = memory.row_terms.resize(digests.len() * sizes.row_terms)?;
        let sums = memory.c_sums.resize(rows.len())?;

        let (elements, chosen) = (memory.addends.all().skip(sizes.own_terms()), Some(rows));
        let jobs = Jobs {
            terms: sizes.elements,
            points: Rows { items: elements, stride: sizes.slots(), chosen },
            scalars: Rows {
                items: memory.challenges.all(),
                stride: sizes.challenge_stride(),
                chosen,
            },
            scalar_bits: sizes.challenge_bits,
        };
        let arguments: [&dyn Argument; _] =
            [argument, &claims, &rows, &(rows.len() as u32), &sums, &terms];
        let shape = quads(sizes.row_terms * rows.len());
        // SAFETY: the rows are the batch's, and `terms` has room for every row.
        unsafe {
            memory.bulk_msm.queue(bulk, &jobs, sums)?;
            bulk.launch(&key.module, "scale_row_terms", shape, &arguments)
        }
    }

    pub(super) fn defects(&mut self, sets: &[&[usize]]) -> Result<Vec<Point>, KernelError> {
        for &row in sets.iter().copied().flatten() {
            assert_eq!(self.passed.get(row), Some(&true), "row {row} passed its own equation");
        }
        // The sets of a single row go last, so their rows end the lists.
        let mut order: Vec<usize> = (0..sets.len()).collect();
        order.sort_by_key(|&set| sets[set].len() == 1);
        let ordered: Vec<&[usize]> = order.iter().map(|&set| sets[set]).collect();
        let (folded, singles) = ordered.split_at(ordered.partition_point(|set| set.len() != 1));

        let lists = self.memory.lists.store(self.stream, &ordered)?;
        self.memory.results.resize(sets.len())?;
        self.queue_base_sums(&lists, sets.len())?;
        self.queue_folded_sets(&lists, folded)?;
        self.queue_single_rows(singles.len())?;

        self.stream.follow(self.bulk)?;
        let (terms, sums) = (self.memory.row_terms.all(), self.memory.results.all());
        let shape = Shape::blocks(sets.len(), WARP_THREADS);
        let (row_terms, base_sums) = (self.key.sizes.row_terms as u32, self.memory.base_sums.all());
        let arguments: [&dyn Argument; _] = [&lists, &row_terms, &terms, &base_sums, &sums];
        // SAFETY: each set has both sums, and each of its rows has terms, since it passed.
        unsafe { self.stream.launch(&self.key.module, "total_defects", shape, &arguments) }?;

        let mut defects = vec![Point::IDENTITY; sets.len()];
        for (&set, &defect) in order.iter().zip(self.stream.download_points(sums)?) {
            defects[set] = defect;
        }
        Ok(defects)
    }

    /// Finds the terms of g, h and each H for all `count` lists.
    fn queue_base_sums(&mut self, lists: &ListsArgument, count: usize) -> Result<(), KernelError> {
        let Self { key, stream, memory, .. } = self;
        let (bases, stride) = (key.sizes.key_bases, key.sizes.key_bases * SCALAR_WORDS);
        let shape = Shape::covering(index_count(count * bases)? as usize, PLAIN_THREADS);
        let folded = memory.base_words.resize(count * stride)?;
        let arguments: [&dyn Argument; _] =
            [lists, &(count as u32), &(bases as u32), &memory.base_scalars.all(), &folded];
        let jobs = Jobs {
            terms: bases,
            points: Rows { items: key.addends.all(), stride: 0, chosen: None },
            scalars: Rows { items: folded, stride, chosen: None },
            scalar_bits: SCALAR_BITS,
        };
        // SAFETY: the lists hold rows that passed, and `folded` has a row for each list.
        unsafe {
            stream.launch(&key.module, "fold_base_scalars", shape, &arguments)?;
            memory.msm.queue(stream, &jobs, memory.base_sums.resize(count)?)
        }
    }

    /// Finds the term of P for the first lists, from full-width scalars summed over their rows.
    fn queue_folded_sets(
        &mut self,
        lists: &ListsArgument,
        sets: &[&[usize]],
    ) -> Result<(), KernelError> {
        let claims = self.claims_argument();
        let Self { key, stream, memory, argument, .. } = self;
        let Some(largest) = sets.iter().map(|set| set.len()).max() else { return Ok(()) };
        let elements = key.sizes.elements;
        let stride = elements * SCALAR_WORDS;
        let folded = memory.scalar_words.resize(sets.len() * stride)?;

        let blocks = sets.len() * elements.div_ceil(WARP_THREADS);
        let warps = (key.sm_count() * FOLD_WARPS_PER_SM / blocks).min(largest).clamp(1, FOLD_WARPS);
        let shape = Shape::blocks(blocks, warps * WARP_THREADS);
        let arguments: [&dyn Argument; _] = [argument, lists, &claims, &folded];
        let jobs = Jobs {
            terms: elements,
            points: Rows { items: key.public_keys(), stride: 0, chosen: None },
            scalars: Rows { items: folded, stride, chosen: None },
            scalar_bits: SCALAR_BITS,
        };
        // SAFETY: the lists hold rows that passed, and `folded` has a row for each set.
        unsafe {
            stream.launch(&key.module, "fold_key_scalars", shape, &arguments)?;
            memory.msm.queue(stream, &jobs, memory.results.all().slice(0..sets.len()))
        }
    }

    /// Finds the term of P for the last `count` lists, of a row each, from its short challenges.
    fn queue_single_rows(&mut self, count: usize) -> Result<(), KernelError> {
        let claims = self.claims_argument();
        let Self { key, stream, memory, .. } = self;
        let (rows, sums) = (memory.lists.rows.all(), memory.results.all());
        let (rows, sums) = (rows.skip(rows.len() - count), sums.skip(sums.len() - count));
        let (challenges, stride) = (memory.challenges.all(), key.sizes.challenge_stride());
        let jobs = Jobs {
            terms: key.sizes.elements,
            points: Rows { items: key.public_keys(), stride: 0, chosen: None },
            scalars: Rows { items: challenges, stride, chosen: Some(rows) },
            scalar_bits: key.sizes.challenge_bits,
        };
        let arguments: [&dyn Argument; _] = [&claims, &rows, &(count as u32), &sums];
        // SAFETY: there are `count` rows and sums, and the rows passed.
        unsafe {
            memory.msm.queue(stream, &jobs, sums)?;
            stream.launch(&key.module, "scale_key_sums", quads(count), &arguments)
        }
    }
}
