//! The S of a claim, as a product of matrices.
//!
//! The challenges are cut into *runs* of 128, and the product of a vote's factors splits into one
//! over the place in a run and one over the run. The first part is a table, which is the same for
//! every run. So the runs are the rows of one matrix, and the votes' tables the columns of another.

use super::limb_product::{
    Column, LEFT_LIMB_BITS, RIGHT_LIMB_BITS, ROWS, Right, TERM_BITS, multiply,
};
use crate::Cpu;
use crate::ballots::{BallotKey, Claim};
use crate::ed25519::Exponent;
use crate::ed25519::windows::ScalarBytes;

/// Those of a challenge of 252 bits.
const MOST_LEFT_LIMBS: usize = 9;

/// The scratch space for one S after another.
pub(super) struct Selection {
    cpu: Cpu,
    run_bits: usize,
    /// Vote after vote.
    tables: Vec<Right>,
    /// Some runs of challenges, limb after limb.
    panel: Vec<Column>,
    /// For each vote, each run's inner product with its table.
    run_sums: Vec<Exponent>,
}

impl Selection {
    pub(super) fn new(cpu: Cpu, key: &BallotKey) -> Self {
        let run_bits = key.index_bits().min(TERM_BITS);
        let limbs = (key.challenge_bits as usize).div_ceil(LEFT_LIMB_BITS);
        Self {
            cpu,
            run_bits,
            tables: Vec::with_capacity(key.votes << run_bits),
            panel: vec![[0; ROWS]; limbs << run_bits],
            run_sums: vec![Exponent::ZERO; key.votes * key.keys.len().div_ceil(1 << run_bits)],
        }
    }

    pub(super) fn bytes(key: &BallotKey) -> usize {
        let per_place = key.votes * size_of::<Right>() + MOST_LEFT_LIMBS * size_of::<Column>();
        let runs = key.keys.len().div_ceil(1 << TERM_BITS);
        (per_place << TERM_BITS) + key.votes * runs * size_of::<Exponent>()
    }

    pub(super) fn of(
        &mut self,
        key: &BallotKey,
        claim: &Claim,
        challenges: &[ScalarBytes],
    ) -> Exponent {
        let votes = || claim.bits.chunks(key.vote_bits);
        self.tables.clear();
        for bits in votes() {
            let table = factor_products(claim.x, &bits[..self.run_bits]);
            self.tables.extend(table.into_iter().map(right_limbs));
        }
        for (place, runs) in challenges.chunks(ROWS << self.run_bits).enumerate() {
            self.fill_panel(runs);
            self.multiply_panel(place * ROWS);
        }

        let runs = self.run_sums.len() / key.votes;
        let mut total = Exponent::ZERO;
        for (vote, (bits, sums)) in votes().zip(self.run_sums.chunks_mut(runs)).enumerate() {
            let high_bits = &bits[self.run_bits..key.index_bits()];
            total = total + claim.vote_weights[vote] * join(claim.x, high_bits, sums);
        }
        total
    }

    fn fill_panel(&mut self, challenges: &[ScalarBytes]) {
        let run_length = 1 << self.run_bits;
        if challenges.len() < ROWS * run_length {
            self.panel.fill([0; ROWS]);
        }
        for (limb, columns) in self.panel.chunks_mut(run_length).enumerate() {
            for (row, run) in challenges.chunks(run_length).enumerate() {
                for (column, challenge) in columns.iter_mut().zip(run) {
                    column[row] = limb_of(challenge, limb, LEFT_LIMB_BITS).into();
                }
            }
        }
    }

    fn multiply_panel(&mut self, first_run: usize) {
        let run_length = 1 << self.run_bits;
        let (limbs, votes) = (self.panel.len() / run_length, self.tables.len() / run_length);
        let runs = self.run_sums.len() / votes;
        let mut products = [[[0; ROWS]; 9]; MOST_LEFT_LIMBS];
        for (table, sums) in self.tables.chunks(run_length).zip(self.run_sums.chunks_mut(runs)) {
            for (product, columns) in products.iter_mut().zip(self.panel.chunks(run_length)) {
                *product = multiply(self.cpu, columns, table);
            }
            for (row, sum) in sums[first_run..].iter_mut().take(ROWS).enumerate() {
                *sum = carry(&products[..limbs], row);
            }
        }
    }
}

/// Entry i is Π_j F_j(bit j of i). Two halves make it with about one product an entry.
fn factor_products(x: Exponent, bits: &[Exponent]) -> Vec<Exponent> {
    if let &[f] = bits {
        return vec![x - f, f];
    }
    let (low, high) = bits.split_at(bits.len() / 2);
    let (low, high) = (factor_products(x, low), factor_products(x, high));
    let mut products = Vec::with_capacity(low.len() * high.len());
    for high in high {
        products.extend(low.iter().map(|&low| low * high));
    }
    products
}

/// Σ sums\[i\]·Π_j F_j(bit j of i), in place.
fn join(x: Exponent, bits: &[Exponent], mut sums: &mut [Exponent]) -> Exponent {
    for &f in bits {
        let pairs = sums.len().div_ceil(2);
        for pair in 0..pairs {
            let second = sums.get(2 * pair + 1).map_or(Exponent::ZERO, |&sum| sum * f);
            sums[pair] = sums[2 * pair] * (x - f) + second;
        }
        sums = &mut sums[..pairs];
    }
    sums[0]
}

fn right_limbs(scalar: Exponent) -> Right {
    let bytes = scalar.to_bytes();
    std::array::from_fn(|limb| limb_of(&bytes, limb, RIGHT_LIMB_BITS))
}

#[inline(always)]
fn limb_of(scalar: &ScalarBytes, limb: usize, width: usize) -> u32 {
    let byte = (limb * width / 8).min(24);
    let word = u64::from_le_bytes(*scalar[byte..].first_chunk().expect("8 bytes remain"));
    (word >> (limb * width - 8 * byte)) as u32 & ((1 << width) - 1)
}

/// The scalar that one row's products of limbs stand for.
fn carry(products: &[[Column; 9]], row: usize) -> Exponent {
    // Each is worth 2^32 times the one before, and gets at most 18 terms below 2^96.
    let mut columns = [0u128; 18];
    for (left, products) in products.iter().enumerate() {
        for (right, product) in products.iter().enumerate() {
            let bit = left * LEFT_LIMB_BITS + right * RIGHT_LIMB_BITS;
            columns[bit / 32] += u128::from(product[row]) << (bit % 32);
        }
    }
    let (mut wide, mut carried) = ([0; 9], 0);
    for (place, column) in columns.into_iter().enumerate() {
        carried += column;
        wide[place / 2] |= u64::from(carried as u32) << (32 * (place % 2));
        carried >>= 32;
    }
    Exponent::from_wide(wide)
}
