//! What the kernels find of ballots.

use std::convert::Infallible;

use hushmill_kernels::Cpu;
use hushmill_kernels::ballots::{BallotKernels, BallotPoints};
use hushmill_protocols::ballots::{Ballot, Campaign, Voter};
use rand::{CryptoRng, TryCryptoRng, TryRng};

use super::rng;
use super::second_verifier::false_equations;
use super::specification::Specification;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Found {
    Valid,
    Malformed,
    /// One that is checked for each ballot.
    FalseOwnEquation,
    /// One that is checked for a whole batch.
    FalseKeyEquation,
}

/// Whether an equation is checked for a whole batch.
pub(super) fn is_folded(spec: &Specification, equation: u8) -> bool {
    equation == 1 || spec.format == 2 && [4, 5].contains(&equation)
}

/// A broken generator, which gives every equation the same weight.
pub(super) struct OneWeight;

impl TryRng for OneWeight {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(u32::from_le_bytes([0x5b; 4]))
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(u64::from_le_bytes([0x5b; 8]))
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        bytes.fill(0x5b);
        Ok(())
    }
}

impl TryCryptoRng for OneWeight {}

/// The kernels' finding on the ballots as one batch, which is never halved.
pub(super) fn by_kernels(
    campaign: &Campaign,
    voter: Voter,
    ballots: &[impl AsRef<[u8]>],
    weights: &mut impl CryptoRng,
) -> Found {
    let parsed: Result<Vec<_>, _> =
        ballots.iter().map(|bytes| Ballot::parse(campaign, bytes.as_ref())).collect();
    let Ok(ballots) = parsed else { return Found::Malformed };
    let points: Vec<_> = ballots.iter().map(|ballot| ballot.points(voter)).collect();
    of_loaded(campaign, &ballots, &points, weights)
}

pub(super) fn of_loaded(
    campaign: &Campaign,
    ballots: &[Ballot],
    points: &[BallotPoints],
    weights: &mut impl CryptoRng,
) -> Found {
    let mut worker = Cpu::detect().ballot_key(campaign.ballot_key()).unwrap().worker().unwrap();
    let mut batch = worker.load(points).unwrap();
    let claims: Vec<_> = (ballots.iter().zip(batch.digests()))
        .map(|(ballot, digest)| digest.map(|digest| ballot.claim(&digest, weights)))
        .collect();
    let rows: Vec<usize> = (0..ballots.len()).collect();
    if claims.iter().any(Option::is_none) {
        Found::Malformed
    } else if batch.check_own_equations(&claims).unwrap().contains(&false) {
        Found::FalseOwnEquation
    } else if !batch.key_defects(&[&rows]).unwrap()[0].is_identity() {
        Found::FalseKeyEquation
    } else {
        Found::Valid
    }
}

/// The kernels' finding, which the second verifier must share.
pub(super) fn verify(campaign: &Campaign, voter: Voter, bytes: &[u8]) -> Found {
    examine(campaign, voter, bytes).0
}

/// The same, with the numbers of the false equations.
pub(super) fn examine(campaign: &Campaign, voter: Voter, bytes: &[u8]) -> (Found, Vec<u8>) {
    let spec = Specification::read(campaign.as_bytes());
    let numbers = false_equations(&spec, voter, bytes);
    let expected = match &numbers {
        None => Found::Malformed,
        Some(numbers) if numbers.is_empty() => Found::Valid,
        Some(numbers) if numbers.iter().all(|&number| is_folded(&spec, number)) => {
            Found::FalseKeyEquation
        }
        Some(_) => Found::FalseOwnEquation,
    };
    assert_eq!(by_kernels(campaign, voter, &[bytes], &mut rng(0)), expected, "{numbers:?}");
    (expected, numbers.unwrap_or_default())
}
