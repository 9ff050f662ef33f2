//! Ballots, through the whole verifier.

use std::sync::LazyLock;

use hushmill_kernels::Cpu;
use hushmill_kernels::ballots::BallotKernels;
use hushmill_protocols::ballots::{Ballot, Campaign, Voter};

use crate::samples::{self, CAMPAIGN, SIGNED};

const VOTER: Voter = Voter { client: "ann", bucket: "nz" };

static CAST: LazyLock<Vec<Vec<u8>>> = LazyLock::new(seeds);

/// No ballot but one that the voter cast may verify.
pub fn read(bytes: &[u8]) {
    let is_valid = verifies(&CAMPAIGN, bytes) || verifies(&SIGNED, bytes);
    assert!(!is_valid || CAST.iter().any(|cast| cast == bytes), "a forgery verifies");
}

/// Ballots of the frozen campaigns, one of each format.
pub fn seeds() -> Vec<Vec<u8>> {
    let of_campaign = |(campaign, table): (&Campaign, &str)| {
        let ballots = samples::column(table, "ballot");
        assert!(ballots.iter().any(|ballot| verifies(campaign, ballot)));
        ballots
    };
    let newer = (&*SIGNED, "signed/ballots/2026-01-05/0.parquet");
    [(&*CAMPAIGN, "ballots/monday.parquet"), newer].map(of_campaign).concat()
}

fn verifies(campaign: &Campaign, bytes: &[u8]) -> bool {
    let Ok(ballot) = Ballot::parse(campaign, bytes) else { return false };
    let points = [ballot.points(VOTER)];
    let id = points[0].id(campaign.ballot_key().encoding);
    let key = Cpu::detect().ballot_key(campaign.ballot_key()).unwrap();
    let mut worker = key.worker().unwrap();
    let mut batch = worker.load(&points).unwrap();
    let Some(digest) = batch.digests()[0] else { return false };
    assert!(id.is_some(), "a ballot whose points decode has an id");
    let claim = ballot.claim(&digest, &mut samples::rng());
    batch.check_own_equations(&[Some(claim)]).unwrap()[0]
        && batch.key_defects(&[&[0]]).unwrap()[0].is_identity()
}
