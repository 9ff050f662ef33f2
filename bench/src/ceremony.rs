//! A whole key ceremony on one core, and one trustee's check of the dealings beside dalek.

use std::hint::black_box;
use std::path::Path;

use curve25519_dalek::edwards::CompressedEdwardsY;
use curve25519_dalek::traits::VartimeMultiscalarMul;
use curve25519_dalek::{EdwardsPoint, Scalar};
use hushmill_ballots::ceremony::{HelperFiles, Places, Status, Step, propose, step};
use hushmill_kernels::ballots::challenges;
use hushmill_protocols::ballots::Parameters;
use hushmill_protocols::ballots::ceremony::{
    Dealings, Hello, Identity, Party, Proposal, Roster, Terms, deal,
};

use crate::engines::cpu_engine;
use crate::race::{Race, Runner};
use crate::report::Observation;
use crate::system::processor_time;
use crate::{Bench, Failure};

const TRUSTEES: u32 = 5;
const THRESHOLD: u32 = 3;
const COUNTERS: u32 = 8;

const WEIGHT_BITS: u32 = 128;
const SCALAR_BITS: u32 = 252;

pub(crate) fn run(bench: &mut Bench) -> Result<(), Failure> {
    let ads = if bench.quick { 40 } else { 4000 };
    let mut parameters = Parameters::new(ads, (0..COUNTERS).map(|it| it.to_string()).collect());
    (parameters.trustees, parameters.threshold) = (TRUSTEES, THRESHOLD);
    let case = format!("{THRESHOLD} of {TRUSTEES} trustees, {ads} ads of {COUNTERS} counters");

    let figures = time_parties(&parameters, tempfile::tempdir()?.path())?;
    let whole = format!("{case}: processor seconds for all of a party's steps");
    bench.report.observations.push(Observation { benchmark: bench.name, case: whole, figures });
    race_checks(bench, &parameters, case)
}

/// The parties take turns, as the commands do, until all are done.
fn time_parties(parameters: &Parameters, folder: &Path) -> Result<Vec<(String, f64)>, Failure> {
    let engine = cpu_engine(1)?;
    let places = |party: Party| Places {
        board: folder.join("board").into(),
        state: folder.join(party.name()),
    };
    let mut parties = Terms::Campaign(parameters.clone()).invited();
    parties.push(Party::OPERATOR);
    let mut seconds = vec![0.0; parties.len()];
    let used = processor_time();
    propose(&engine, parameters, &places(Party::OPERATOR))?;
    seconds[parties.len() - 1] += (processor_time() - used).as_secs_f64();

    let (mut confirm, mut done) = (None, 0);
    while done < parties.len() {
        done = 0;
        for (&party, seconds) in parties.iter().zip(&mut seconds) {
            let job =
                Step { party, places: places(party), confirm, helper: HelperFiles::default() };
            let used = processor_time();
            let progress = step(&engine, &job)?;
            *seconds += (processor_time() - used).as_secs_f64();
            confirm = confirm.or(progress.fingerprint.map(|it| it.parse()).transpose()?);
            done += usize::from(progress.status == Status::Done);
        }
    }
    Ok(parties.iter().map(|party| party.name()).zip(seconds).collect())
}

/// Ours is the whole check, with its hashing and the opening of a letter.
fn race_checks(bench: &mut Bench, parameters: &Parameters, case: String) -> Result<(), Failure> {
    let terms = Terms::Campaign(parameters.clone());
    let trustees: Vec<Identity> = terms.invited().into_iter().map(Identity::generate).collect();
    let proposal = Proposal::new(&Identity::generate(Party::OPERATOR), terms)?;
    let hellos: Vec<Hello> = trustees.iter().map(|it| Hello::new(&proposal, it)).collect();
    let roster = Roster::new(&proposal, &hellos);
    let dealing = deal(&roster, parameters, &trustees[0]);

    let engine = cpu_engine(1)?;
    let check = || Dealings::new(&roster, parameters, &trustees[1]).add(&dealing);
    let keys = parameters.elements();
    bench.run(Race {
        case: format!("{case}: checking one dealing, one core"),
        unit: "keys",
        ours: Runner::fallible("hushmill", keys as f64, || Ok(engine.install(check)?)),
        peers: vec![dalek(keys)],
        floor: None,
    })
}

/// Only the curve work of the same batched check: it decompresses and folds t + 1 rows of points,
/// and folds one of them again under the weighted challenges.
fn dalek(keys: usize) -> Runner<'static> {
    let weights = challenges(&[1; 32], keys, WEIGHT_BITS);
    let scalars = challenges(&[2; 32], keys, SCALAR_BITS);
    let compress = |scalar| EdwardsPoint::mul_base(scalar).compress();
    let row: Vec<CompressedEdwardsY> = scalars.iter().map(compress).collect();
    Runner::new("curve25519-dalek, curve work alone", keys as f64, move || {
        let read = |_| black_box(&row).iter().filter_map(CompressedEdwardsY::decompress).collect();
        let rows: Vec<Vec<EdwardsPoint>> = (0..=THRESHOLD).map(read).collect();
        let fold = |by: &[Scalar], row| EdwardsPoint::vartime_multiscalar_mul(by, row);
        rows.iter().map(|row| fold(&weights, row)).sum::<EdwardsPoint>() + fold(&scalars, &rows[0])
    })
}
