//! The work: checks a unit of ballots on any device, and adds the valid ones to their segments.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytemuck::Zeroable;
use hushmill_engine::{Device, Fault, Work, isolate};
use hushmill_kernels::KernelError;
use hushmill_kernels::ballots::{BallotBatch, BallotWorker, ResidentBallotKey};
use hushmill_protocols::ballots::{Ballot, Scope, Tag, Voter, check_stubs};

use super::context::Context;
use super::lines::{Line, Lines, changed, extend_ranges};
use super::partial_sums::{Finished, Pass, SumKey};
use super::passes::Passes;
use super::row::{Finding, NO_WINDOW, Row, half};
use crate::BallotsError;
use crate::ledger::{ClientId, Word};

/// A halving costs about two ballots and a single row one. With one halving for this many rows,
/// the worst unit costs about 2.3 clean ones, and a lone bad row in 64 is still found by halving.
const ROWS_PER_HALVING: usize = 8;

pub(super) struct Check<'a> {
    pub(super) input: &'a Passes<'a>,
    pub(super) pass: &'a Pass,
}

impl Work for Check<'_> {
    type Unit = Lines<Line>;
    /// Both have their device's index.
    type Resident = (usize, Arc<dyn ResidentBallotKey>);
    type Worker = (usize, Box<dyn BallotWorker>);
    type Output = ();
    type Error = Stop;

    fn prepare(&self, device: &Device) -> Result<Self::Resident, KernelError> {
        let key = device.kernels()?.ballot_key(self.input.context.campaign.ballot_key())?;
        self.pass.enlist(device, &key);
        Ok((device.index(), key))
    }

    fn most_rows(&self, device: &Device, _: &Self::Resident) -> usize {
        self.input.budget.unit_rows(device)
    }

    fn row_cost(&self) -> f64 {
        self.input.budget.row_bytes as f64
    }

    fn worker(&self, (device, key): &Self::Resident) -> Result<Self::Worker, KernelError> {
        Ok((*device, key.worker()?))
    }

    fn process(
        &self,
        (device, worker): &mut Self::Worker,
        Lines { rows: lines, .. }: &Lines<Line>,
    ) -> Result<(), Fault<Stop>> {
        let mut rows = Vec::with_capacity(lines.len());
        // These have an item for each ballot that reaches the kernels.
        let mut buckets = Vec::new();
        let (mut places, mut ballots, mut points) = (Vec::new(), Vec::new(), Vec::new());
        for line in lines {
            let mut row = self.row_of(line).map_err(|error| Fault::Run(error.into()))?;
            match self.admit(line, &mut row) {
                Ok((ballot, voter)) => {
                    places.push(rows.len());
                    points.push(ballot.points(voter));
                    ballots.push(ballot);
                    buckets.push(voter.bucket);
                }
                Err(finding) => row.finding = finding,
            }
            rows.push(row);
        }

        let mut batch = worker.load(&points)?;
        let (mut findings, tags) = findings(&mut *batch, &ballots)?;
        let entries = self.entries(&ballots, &buckets, &tags, &mut findings);
        let mut groups: BTreeMap<SumKey, Vec<usize>> = BTreeMap::new();
        for (loaded, finding) in findings.into_iter().enumerate() {
            let row = &mut rows[places[loaded]];
            row.finding = finding;
            if let (Finding::ACCEPTED, Some(digest)) = (finding, &batch.digests()[loaded]) {
                (row.id, row.digest, row.entries) = (batch.id(loaded), half(digest), 1);
                groups.entry((row.segment, row.window)).or_default().push(loaded);
            }
        }

        let mut spans = Vec::new();
        lines.iter().for_each(|line| extend_ranges(&mut spans, line.follows..line.position + 1));
        let commit = self.pass.begin_commit();
        commit.add_groups(&mut *batch, &groups)?;
        commit.finish(*device, Finished { rows, entries }, spans);
        Ok(())
    }
}

impl Check<'_> {
    fn row_of(&self, line: &Line) -> Result<Row, BallotsError> {
        let (Passes { context, plan, .. }, position) = (self.input, line.position);
        let (bucket, segment) = (plan.locate(context, line.bucket(), position))
            .filter(|(_, segment)| self.pass.segments.contains(segment))
            .ok_or_else(|| changed(&plan.files[plan.file_at(position)]))?;
        Ok(Row { position, bucket, segment, window: NO_WINDOW, ..Row::zeroed() })
    }

    /// Everything that can be decided without curve arithmetic.
    fn admit<'a>(
        &'a self,
        line: &'a Line,
        row: &mut Row,
    ) -> Result<(Ballot<'a>, Voter<'a>), Finding> {
        let Context { campaign, windows, buckets, wanted } = self.input.context;
        let missing = if line.ballot_is_unreadable() {
            Finding::UNREADABLE_BALLOT
        } else {
            Finding::NO_BALLOT
        };
        let ballot = Ballot::parse(campaign, line.ballot().ok_or(missing)?)?;
        let window = windows.binary_search_by(|window| window.as_str().cmp(ballot.window()));
        row.window = window.map_err(|_| Finding::WRONG_WINDOW)? as u16;
        let client = line.client().ok_or(Finding::BAD_CLIENT)?;
        let bucket = line.bucket().ok_or(Finding::BAD_BUCKET)?;
        if !buckets.allows(bucket) {
            return Err(Finding::UNKNOWN_BUCKET);
        }
        if campaign.is_enrolled() && ballot.named_client().ok_or(Finding::BAD_STUB)? != client {
            return Err(Finding::OTHER_CLIENT);
        }
        let voter = Voter { client, bucket };
        if wanted.as_ref().is_some_and(|tags| !tags.contains(&ballot.tag_for(voter))) {
            return Err(Finding::UNWANTED);
        }
        row.client =
            ClientId(half(blake3::keyed_hash(&campaign.id(), client.as_bytes()).as_bytes()));
        Ok((ballot, voter))
    }

    /// The entries of the valid ballots, in order. One whose stub is false is valid no longer.
    fn entries(
        &self,
        ballots: &[Ballot<'_>],
        buckets: &[&str],
        tags: &[Tag],
        findings: &mut [Finding],
    ) -> Vec<Word> {
        let campaign = &self.input.context.campaign;
        let valid: Vec<usize> =
            (0..ballots.len()).filter(|&row| findings[row] == Finding::ACCEPTED).collect();
        if !campaign.is_enrolled() {
            return valid.into_iter().map(|row| tags[row]).collect();
        }
        let stub = |&row: &usize| ballots[row].stub(&tags[row]).expect("a valid ballot has a K");
        let stubs: Vec<_> = valid.iter().map(stub).collect();
        let scope = |&row: &usize| Scope::new(campaign, ballots[row].window(), buckets[row]);
        let scoped: Vec<_> = valid.iter().map(scope).zip(&stubs).collect();
        let verdicts = check_stubs(campaign, &scoped, &mut rand::rng());
        let mut entries = Vec::new();
        for ((row, stub), verdict) in valid.into_iter().zip(&stubs).zip(verdicts) {
            match verdict {
                Ok(_) => entries.extend_from_slice(stub.as_chunks().0),
                Err(fault) => findings[row] = fault.into(),
            }
        }
        entries
    }
}

/// Each loaded ballot's verdict, which does not depend on its neighbours, and its tag.
fn findings(
    batch: &mut dyn BallotBatch,
    ballots: &[Ballot<'_>],
) -> Result<(Vec<Finding>, Vec<Tag>), KernelError> {
    let mut rng = rand::rng();
    let with_digests = ballots.iter().zip(batch.digests());
    let claims: Vec<_> = with_digests
        .map(|(ballot, digest)| Some(ballot.claim(digest.as_ref()?, &mut rng)))
        .collect();
    let holds = batch.check_own_equations(&claims)?;
    let finding = |row: usize| match (&claims[row], holds[row]) {
        (None, _) => Finding::BAD_POINT,
        (_, false) => Finding::INVALID_PROOF,
        (_, true) => Finding::ACCEPTED,
    };
    let mut findings: Vec<Finding> = (0..ballots.len()).map(finding).collect();
    let passed: Vec<usize> = (0..ballots.len()).filter(|&row| holds[row]).collect();
    for row in isolate(&passed, passed.len() / ROWS_PER_HALVING, |sets| batch.key_defects(sets))? {
        findings[row] = Finding::INVALID_PROOF;
    }
    let tags =
        claims.iter().map(|claim| claim.as_ref().map_or(Tag::default(), |it| it.x.to_bytes()));
    Ok((findings, tags.collect()))
}

/// Why the work ended early.
pub(super) enum Stop {
    /// It must go back to its last checkpoint, without the device that failed.
    SumsLost,
    Broken(BallotsError),
}

impl<E: Into<BallotsError>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Broken(error.into())
    }
}
