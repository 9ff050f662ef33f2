//! Reads moved ballots again, and corrects the sums that they leave and join.

use std::collections::BTreeMap;
use std::iter;
use std::sync::{Arc, Mutex, PoisonError};

use bytemuck::{Pod, Zeroable};
use hushmill_engine::{Buffers, Device, Fault, Merged, Progress, Work};
use hushmill_kernels::KernelError;
use hushmill_kernels::ballots::{BallotWorker, ResidentBallotKey};
use hushmill_kernels::ed25519::{Point, add_assign_points};
use hushmill_protocols::ballots::{Ballot, Voter};

use super::lines::{Line, Lines, Stream, changed, extend_ranges, lazily, read_lines};
use super::passes::Passes;
use super::row::half;
use crate::BallotsError;

/// The most moves that one reader takes at a time.
const SOURCE_MOVES: usize = 1 << 16;

/// Each may be a group of its own, whose sum then waits on the host until all have arrived.
const MOST_UNIT_MOVES: usize = 16;

/// The sum of a ballot that does not count.
pub(super) const NOWHERE: u32 = u32::MAX;

/// `from` and `to` are places among the sums, both in `wave`, or [`NOWHERE`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Move {
    pub(super) wave: u64,
    pub(super) position: u64,
    pub(super) digest: [u8; 16],
    pub(super) from: u32,
    pub(super) to: u32,
}

/// The sums of one wave of recipes.
pub(super) struct Wave<'a> {
    pub(super) input: &'a Passes<'a>,
    pub(super) number: u64,
    /// The place of its first recipe.
    pub(super) first: usize,
    pub(super) sums: Vec<Mutex<Vec<Point>>>,
}

impl Wave<'_> {
    /// Takes this wave's moves from the front of `moves`, and carries them out.
    pub(super) fn correct(
        &self,
        moves: &mut Merged<Move>,
        progress: &Progress,
    ) -> Result<(), BallotsError> {
        if moves.peek().is_none_or(|next| next.wave != self.number) {
            return Ok(());
        }
        let buffers = self.input.budget.buffers(self.input.engine);
        let sources = iter::from_fn(|| {
            let position = moves.peek().filter(|next| next.wave == self.number)?.position;
            Some(self.source(moves, position, &buffers))
        });
        self.input.engine.run(self, &self.input.budget.crew, sources, progress, Ok)
    }

    /// The next moves, which are in the file that has `position`.
    fn source<'a>(
        &'a self,
        moves: &mut Merged<Move>,
        position: u64,
        buffers: &'a Buffers,
    ) -> Result<Stream<'a, Lines<(Move, Line)>>, BallotsError> {
        let plan = self.input.plan;
        let file = &plan.files[plan.file_at(position)];
        let (mut taken, mut positions) = (Vec::new(), Vec::new());
        while taken.len() < SOURCE_MOVES
            && let Some(next) =
                moves.next_if(|it| it.wave == self.number && it.position < file.positions.end)?
        {
            extend_ranges(&mut positions, next.position..next.position + 1);
            taken.push(next);
        }
        let lines = lazily(move || read_lines(self.input, buffers, file, &positions));
        let mut taken = taken.into_iter();
        let mut pair = move |line| (taken.next().expect("each line was asked for"), line);
        Ok(Box::new(lines.map(move |lines| Ok(lines?.map(&mut pair)))))
    }

    fn add(&self, part: u32, terms: &[Point]) {
        let sum = &self.sums[part as usize - self.first];
        add_assign_points(&mut sum.lock().unwrap_or_else(PoisonError::into_inner), terms);
    }
}

impl Work for Wave<'_> {
    type Unit = Lines<(Move, Line)>;
    type Resident = Arc<dyn ResidentBallotKey>;
    type Worker = Box<dyn BallotWorker>;
    type Output = ();
    type Error = BallotsError;

    fn prepare(&self, device: &Device) -> Result<Self::Resident, KernelError> {
        device.kernels()?.ballot_key(self.input.context.campaign.ballot_key())
    }

    fn most_rows(&self, device: &Device, _: &Self::Resident) -> usize {
        self.input.budget.unit_rows(device).min(MOST_UNIT_MOVES)
    }

    fn row_cost(&self) -> f64 {
        self.input.budget.row_bytes as f64
    }

    fn worker(&self, key: &Self::Resident) -> Result<Self::Worker, KernelError> {
        key.worker()
    }

    fn process(
        &self,
        worker: &mut Self::Worker,
        Lines { rows: unit, .. }: &Self::Unit,
    ) -> Result<(), Fault<BallotsError>> {
        let Passes { plan, context, .. } = self.input;
        let differs = |moved: &Move| Fault::Run(changed(&plan.files[plan.file_at(moved.position)]));
        let mut points = Vec::with_capacity(unit.len());
        for (moved, line) in unit {
            let ballot =
                line.ballot().and_then(|bytes| Ballot::parse(&context.campaign, bytes).ok());
            let (Some(ballot), Some(client), Some(bucket)) = (ballot, line.client(), line.bucket())
            else {
                return Err(differs(moved));
            };
            points.push(ballot.points(Voter { client, bucket }));
        }

        let mut batch = worker.load(&points)?;
        let mut groups: BTreeMap<(u32, u32), Vec<usize>> = BTreeMap::new();
        for (row, ((moved, _), digest)) in unit.iter().zip(batch.digests()).enumerate() {
            // Only the very ciphertext that was verified may change a sum.
            if digest.as_ref().map(half) != Some(moved.digest) {
                return Err(differs(moved));
            }
            groups.entry((moved.from, moved.to)).or_default().push(row);
        }
        let ends: Vec<(u32, u32)> = groups.keys().copied().collect();
        let groups: Vec<&[usize]> = groups.values().map(Vec::as_slice).collect();
        Ok(batch.sum_groups(&groups, &mut |group, sum| {
            let (from, to) = ends[group];
            if from != NOWHERE {
                self.add(from, &sum.iter().map(|&point| -point).collect::<Vec<_>>());
            }
            if to != NOWHERE {
                self.add(to, sum);
            }
        })?)
    }
}
