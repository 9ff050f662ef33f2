//! Cuts a product into pieces that fit the caches.
//!
//! A *group* is a few columns that are multiplied together. They lie far apart, so that going from
//! group to group reads the matrix as a few long streams, which is what memory is fastest at.
//!
//! Two queries need only one reading of the matrix. With more, a *run* of each column in a *band* of
//! groups stays in L2, and the same run of two queries stays in L1 while they cross the band.

use std::array::from_fn;
use std::ops::Range;

use super::{Digits, Dots, STEP_ROWS, Step};
use crate::gemm::{Matrix, ResidentMatrix};

/// Two queries' digits then take 24 KiB.
const RUN_STEPS: usize = 48;

/// A band then takes 288 KiB.
const BAND_COLUMNS: usize = 96;

/// For a single reading, the digits need only stay in L2.
const STREAMING_RUN_STEPS: usize = 512;
const STREAMING_PREFETCH_BYTES: usize = 1024;

/// Adds the product to the answers, with groups of `ALONE` columns for one query and of `PAIRED`
/// for more.
pub(super) fn add_product<const ALONE: usize, const PAIRED: usize>(
    set: impl Dots,
    matrix: &Matrix,
    queries: &[&[u8]],
    answers: &mut [&mut [u8]],
    digits: &mut Vec<Digits>,
) {
    let steps = matrix.shape().rows.div_ceil(STEP_ROWS);
    let longest = if queries.len() <= 2 { STREAMING_RUN_STEPS } else { RUN_STEPS };
    let run_steps = steps.div_ceil(steps.div_ceil(longest).max(1)).max(1);
    for first in (0..steps).step_by(run_steps) {
        let steps = first..steps.min(first + run_steps);
        digits.clear();
        for query in queries {
            digits.extend(steps.clone().map(|step| set.split(words(query, step))));
        }
        let run = Run { set, matrix, steps, digits };
        if queries.len() == 1 { run.add::<ALONE>(answers) } else { run.add::<PAIRED>(answers) }
    }
}

/// Zeros past the last row cancel the matrix's padding.
fn words(query: &[u8], step: usize) -> [u32; STEP_ROWS] {
    let mut words = [0; STEP_ROWS];
    for (word, &bytes) in words.iter_mut().zip(&query.as_chunks().0[step * STEP_ROWS..]) {
        *word = u32::from_le_bytes(bytes);
    }
    words
}

struct Run<'a, S> {
    set: S,
    matrix: &'a Matrix,
    steps: Range<usize>,
    /// By query, then by step.
    digits: &'a [Digits],
}

impl<S: Dots> Run<'_, S> {
    fn add<const COLUMNS: usize>(&self, answers: &mut [&mut [u8]]) {
        let groups = self.matrix.shape().width.div_ceil(COLUMNS);
        let (pairs, last) = answers.as_chunks_mut::<2>();
        for first in (0..groups).step_by(BAND_COLUMNS / COLUMNS) {
            let band = first..groups.min(first + BAND_COLUMNS / COLUMNS);
            for (index, pair) in pairs.iter_mut().enumerate() {
                self.add_band::<2, COLUMNS>(band.clone(), 2 * index, pair);
            }
            if let Some(last) = last.first_chunk_mut() {
                self.add_band::<1, COLUMNS>(band, 2 * pairs.len(), last);
            }
        }
    }

    fn add_band<const QUERIES: usize, const COLUMNS: usize>(
        &self,
        band: Range<usize>,
        first_query: usize,
        answers: &mut [&mut [u8]; QUERIES],
    ) {
        let (shape, length) = (self.matrix.shape(), self.steps.len());
        let all_steps: &[Step] = bytemuck::cast_slice(self.matrix.padded_bytes());
        let (groups, column_steps) = (shape.width.div_ceil(COLUMNS), shape.stride() / STEP_ROWS);
        let is_whole_column = length * STEP_ROWS >= shape.rows;
        let ahead = if is_whole_column || length > RUN_STEPS {
            STREAMING_PREFETCH_BYTES
        } else {
            shape.stride()
        };
        let queries: [_; QUERIES] =
            from_fn(|i| &self.digits[(first_query + i) * length..][..length]);
        for group in band {
            let places: [usize; COLUMNS] = from_fn(|i| group + i * groups);
            // A place past the last column repeats it, and its sum is dropped.
            let start = |place: usize| place.min(shape.width - 1) * column_steps + self.steps.start;
            let columns = places.map(|place| &all_steps[start(place)..][..length]);
            for (answer, sums) in answers.iter_mut().zip(self.set.dots(queries, columns, ahead)) {
                for (place, sum) in places.into_iter().zip(sums) {
                    if let Some(word) = answer.as_chunks_mut().0.get_mut(place) {
                        *word = u32::from_le_bytes(*word).wrapping_add(sum).to_le_bytes();
                    }
                }
            }
        }
    }
}
