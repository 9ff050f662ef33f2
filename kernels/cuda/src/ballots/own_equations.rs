//! The second stage: each claim's own equation, as a product of matrices and one small MSM.

use hushmill_kernels::KernelError;
use hushmill_kernels::ballots::Claim;

use super::tuning::{PLAIN_THREADS, SELECTOR_TILE, SELECTOR_WARPS};
use super::worker::Batch;
use crate::msm::{Jobs, Rows, SCALAR_BITS, SCALAR_WORDS};
use crate::runtime::{Argument, Shape, WARP_THREADS};

/// The product of matrices takes this many bits of each challenge at a time.
const HALF_BITS: usize = 128;

impl Batch<'_> {
    pub(super) fn check_claims(
        &mut self,
        claims: &[Option<Claim>],
    ) -> Result<Vec<bool>, KernelError> {
        assert_eq!(claims.len(), self.digests.len(), "a claim or none for each row");
        self.passed.clear();
        self.claims.set(self.key.sizes, claims);

        // Both streams read the challenges, the rows and the claims. The bulk stream starts
        // before any verdict is known, so that the own equations' serial tail hides behind it.
        self.stream.follow(self.bulk)?;
        self.stream.store(&mut self.memory.claim_rows, &self.claims.rows)?;
        self.stream.store(&mut self.memory.claim_scalars, &self.claims.scalars)?;
        self.bulk.follow(self.stream)?;
        self.queue_row_terms()?;
        self.queue_base_scalars()?;
        self.queue_left_sides()?;

        let mut passed = vec![false; claims.len()];
        let left_sides = self.stream.download_points(self.memory.results.all())?;
        for (&row, left_side) in self.claims.rows.iter().zip(left_sides) {
            assert!(self.digests[row as usize].is_some(), "row {row} has a claim and no digest");
            passed[row as usize] = left_side.mul_by_cofactor().is_identity();
        }
        self.passed.clone_from(&passed);
        Ok(passed)
    }

    /// Leaves the left side of each equation in `results`.
    fn queue_left_sides(&mut self) -> Result<(), KernelError> {
        let claims_argument = self.claims_argument();
        let Self { key, stream, memory, argument, claims, .. } = self;
        let (sizes, count) = (key.sizes, claims.rows.len());
        let rows = memory.claim_rows.all();
        let scalars = stream.store(&mut memory.scalar_words, &claims.own_words)?;

        let vote_groups = sizes.votes.div_ceil(SELECTOR_WARPS);
        let warps = sizes.votes.div_ceil(vote_groups);
        let tiles = sizes.elements.div_ceil(SELECTOR_TILE);
        let halves = sizes.challenge_bits.div_ceil(HALF_BITS);
        let product_shape =
            Shape::blocks(count * tiles * halves * vote_groups, warps * WARP_THREADS);
        let claim_parts = tiles * halves * sizes.votes;
        let parts = memory.selector_parts.resize(count * claim_parts)?;
        let [tiles, halves, claims, claim_parts, index_bits, terms] =
            [tiles, halves, count, claim_parts, sizes.index_bits, sizes.own_terms()]
                .map(|size| size as u32);
        let products: [&dyn Argument; _] =
            [argument, &claims_argument, &rows, &tiles, &halves, &parts];
        let additions: [&dyn Argument; _] =
            [&parts, &claims, &claim_parts, &index_bits, &scalars, &terms];
        let jobs = Jobs {
            terms: sizes.own_terms(),
            points: Rows { items: memory.addends.all(), stride: sizes.slots(), chosen: Some(rows) },
            scalars: Rows {
                items: scalars,
                stride: sizes.own_terms() * SCALAR_WORDS,
                chosen: None,
            },
            scalar_bits: SCALAR_BITS,
        };

        // SAFETY: the rows are the batch's, and `Claims` has checked each claim's lengths.
        unsafe {
            stream.launch(&key.module, "selector_products", product_shape, &products)?;
            let shape = Shape::covering(count, PLAIN_THREADS);
            stream.launch(&key.module, "add_selector_products", shape, &additions)?;
            memory.msm.queue(stream, &jobs, memory.results.resize(count)?)
        }
    }
}
