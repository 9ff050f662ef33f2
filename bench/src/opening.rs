//! The whole of `ballots decrypt`, `tally` and `audit`, on a release of full aggregates.

use std::fs;
use std::path::Path;

use curve25519_dalek::EdwardsPoint;
use hushmill_ballots::keygen;
use hushmill_kernels::ed25519::{Affine, Point, add_assign_affine, batch_to_affine, decode_points};
use hushmill_protocols::ballots::{Ballot, Campaign, Release, Roll, Voter, cast};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use crate::aggregates::{parameters, plaintexts};
use crate::engines::{ALL_CORES, cpu_engine};
use crate::race::{Race, Runner};
use crate::releases::{call_on_one_core, publish};
use crate::{Bench, Failure};

const WINDOW: &str = "night";

/// Three of five, whose Lagrange weights are fractions.
const QUORUM: [u32; 3] = [1, 2, 5];

pub(crate) fn run(bench: &mut Bench) -> Result<(), Failure> {
    let (ads, aggregates) = if bench.quick { (1000, 2) } else { (4000, 12) };
    let mut parameters = parameters(ads, 8);
    (parameters.trustees, parameters.threshold) = (5, 3);
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    keygen(&cpu_engine(ALL_CORES)?, &parameters, folder)?;
    write_release(folder, aggregates)?;

    // Each word that begins with a slash is a file in the folder.
    let call = |line: &str| -> Result<(), Failure> {
        let line = format!("ballots {line} --campaign /campaign.pub --threads 1 --device cpu -q");
        let word = |word: &str| match word.strip_prefix('/') {
            Some(file) => folder.join(file).into(),
            None => word.into(),
        };
        call_on_one_core(line.split(' ').map(word))
    };
    let decrypt = |j| format!("decrypt /release --key /trustee-{j}.key --out /{j}.share");
    QUORUM.into_iter().try_for_each(|trustee| call(&decrypt(trustee)))?;
    let shares = format!("/release --shares {}", QUORUM.map(|j| format!("/{j}.share")).join(" "));

    for (step, line) in [
        ("decrypt", decrypt(QUORUM[0])),
        ("tally", format!("tally {shares} --out /counts.parquet")),
        ("audit", format!("audit {shares} --counts /counts.parquet")),
    ] {
        bench.run(Race {
            case: format!("{step}, {aggregates} full aggregates of {ads} ads, 3 of 5, one core"),
            unit: "aggregates",
            ours: Runner::fallible("hushmill", aggregates.into(), || call(&line)),
            peers: Vec::new(),
            floor: None,
        })?;
    }
    Ok(())
}

/// Each aggregate has a bucket of its own, which gives the most rows of counts.
fn write_release(folder: &Path, aggregates: u32) -> Result<(), Failure> {
    let campaign = Campaign::from_bytes(fs::read(folder.join("campaign.pub"))?)?;
    let (parameters, mut rng) = (campaign.parameters(), ChaCha8Rng::seed_from_u64(1));
    let voter = Voter { client: "client", bucket: "bucket" };
    let blank = cast(&campaign, WINDOW, voter, &[], &mut rng)?;
    let blank = Ballot::parse(&campaign, &blank).map_err(|_| "a ballot is malformed")?;
    let zeros = decode_points(blank.points(voter).ciphertext, campaign.ballot_key().encoding);
    let zeros = zeros.ok_or("a ballot has a bad point")?;

    let mut slots: Vec<u32> = (0..parameters.ads).collect();
    let (mut release, mut sums) = (Release::new(&campaign, Vec::new(), Vec::new()), Vec::new());
    for bucket in 0..aggregates {
        slots.shuffle(&mut rng);
        let values = plaintexts(&campaign, &slots, 1.0, &mut rng)?;
        let counts: Vec<_> =
            values.into_iter().map(|it| EdwardsPoint::mul_base(&it.into())).collect();
        let mut sum: Vec<Point> = zeros.iter().copied().map(Point::from).collect();
        add_assign_affine(&mut sum[1..], &Affine::batch_from_dalek(&counts));
        let (bucket, sum) = (format!("bucket-{bucket:03}"), batch_to_affine(&sum));
        // None of these commands reads the rolls.
        let ballots = (parameters.capacity(), Roll::new([0; 32]));
        sums.extend(release.add(WINDOW, (&bucket, &[]), ballots, &sum));
    }
    publish(folder, &campaign, &release, &sums)
}
