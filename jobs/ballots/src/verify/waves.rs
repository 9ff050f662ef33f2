//! Makes sums out of whole segments and moved ballots, as many at a time as fit in memory.

use std::sync::{Mutex, PoisonError};

use hushmill_engine::{EngineError, Sorter};
use hushmill_kernels::ed25519::{Affine, Point, add_assign_affine};
use rayon::prelude::*;

use super::extracts::Term;
use super::judge::Sorts;
use super::moves::{Move, NOWHERE, Wave};
use super::passes::Passes;
use crate::BallotsError;
use crate::sum_file::for_each_affine;

pub(super) struct Waves<'a> {
    input: &'a Passes<'a>,
    moves: Sorter<Move>,
    move_count: u64,
}

impl<'a> Waves<'a> {
    pub(super) fn new(input: &'a Passes<'a>, sorts: Sorts<'_>) -> Self {
        let moves = sorts.by(|a: &Move, b: &Move| (a.wave, a.position).cmp(&(b.wave, b.position)));
        Self { input, moves, move_count: 0 }
    }

    fn wave_of(&self, sum: u32) -> u64 {
        (sum as usize / self.input.budget.sums) as u64
    }

    /// Notes a ballot that its segment puts in the sum `from`, and that belongs in `to`.
    pub(super) fn place(&mut self, term: &Term, from: u32, to: u32) -> Result<(), EngineError> {
        if from == to {
            return Ok(());
        } else if from != NOWHERE && to != NOWHERE && self.wave_of(from) != self.wave_of(to) {
            self.place(term, from, NOWHERE)?;
            return self.place(term, NOWHERE, to);
        }
        self.move_count += 1;
        let (wave, position) = (self.wave_of(from.min(to)), term.origin.position);
        self.moves.push(Move { wave, position, digest: term.digest, from, to })
    }

    /// Gives `visit` each of `count` sums in order: that of its `terms`, corrected by the moves.
    pub(super) fn run<T: Iterator<Item = Result<Vec<Affine>, EngineError>>>(
        self,
        count: usize,
        terms: impl Fn(usize) -> T + Sync,
        mut visit: impl FnMut(usize, &[Affine]) -> Result<(), BallotsError>,
    ) -> Result<(), BallotsError> {
        let (input, mut moves) = (self.input, self.moves.finish()?);
        let (engine, size) = (input.engine, input.budget.sums);
        let points = input.context.campaign.parameters().elements() + 1;
        let progress = engine.progress("merge", "ballots", Some(self.move_count));
        for (number, first) in (0..).zip((0..count).step_by(size)) {
            engine.check_cancelled()?;
            let start = |place| sum_of(terms(place), points).map(Mutex::new);
            let places = (first..count.min(first + size)).into_par_iter();
            let sums = engine.install(|| places.map(start).collect::<Result<_, _>>())?;
            let wave = Wave { input, number, first, sums };
            wave.correct(&mut moves, &progress)?;

            let unlock =
                |sum: Mutex<Vec<Point>>| sum.into_inner().unwrap_or_else(PoisonError::into_inner);
            let sums: Vec<Vec<Point>> = wave.sums.into_iter().map(unlock).collect();
            let sums: Vec<&[Point]> = sums.iter().map(Vec::as_slice).collect();
            for_each_affine(engine, &sums, |place, sum| visit(first + place, sum))?;
        }
        assert!(moves.peek().is_none(), "every move is in some wave");
        Ok(())
    }
}

fn sum_of(
    mut terms: impl Iterator<Item = Result<Vec<Affine>, EngineError>>,
    points: usize,
) -> Result<Vec<Point>, EngineError> {
    let mut sum = match terms.next().transpose()? {
        Some(first) => first.into_iter().map(Point::from).collect(),
        None => vec![Point::IDENTITY; points],
    };
    for term in terms {
        add_assign_affine(&mut sum, &term?);
    }
    Ok(sum)
}
