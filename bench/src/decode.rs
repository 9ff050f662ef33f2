//! Decoding a full aggregate with no stored table, on one core.

use hushmill_dlog::PackedDecoder;
use hushmill_engine::Engine;
use hushmill_kernels::ballots::suite::{self, Shape};
use hushmill_kernels::walks::multiple;
use hushmill_protocols::ballots::{Campaign, deal};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use crate::aggregates::{most_votes, parameters, plaintexts};
use crate::ballot_kernels::check_and_sum;
use crate::engines::cpu_engine;
use crate::race::{Race, Runner};
use crate::{Bench, Failure};

const ADS: u32 = 4000;

/// The yardstick is this many ballots. A batch of some of them is timed.
const YARDSTICK_BALLOTS: f64 = 200.0;

pub(crate) fn run(bench: &mut Bench) -> Result<(), Failure> {
    let engine = cpu_engine(1)?;
    beside_verifying(bench, &engine)?;
    with_round_slots(bench, &engine)
}

fn beside_verifying(bench: &mut Bench, engine: &Engine) -> Result<(), Failure> {
    let batch = if bench.quick { 2 } else { 50 };
    let mut synthetic = suite::Campaign::new(Shape::USUAL);
    let ballots: Vec<_> = (0..batch).map(|_| synthetic.ballot()).collect();
    let points: Vec<_> = ballots.iter().map(|ballot| ballot.points()).collect();
    let claims: Vec<_> = ballots.iter().map(|ballot| Some(ballot.claim.clone())).collect();
    let mut worker = bench.device.ballot_key(&synthetic.key)?.worker()?;

    let cases = [(ADS, 8, 1.0), (10 * ADS, 8, 1.0), (ADS, 2, 0.8), (ADS, 2, 1.2)];
    for &(ads, counters, exponent) in &cases[..if bench.quick { 1 } else { cases.len() }] {
        let (campaign, _) = deal(&parameters(ads, counters))?;
        let verify = || check_and_sum(&mut *worker.load(&points)?, &claims);
        let share = f64::from(batch) / YARDSTICK_BALLOTS;
        bench.run(Race {
            case: format!("{ads} ads, {counters} counters, Zipf {exponent}, one core"),
            unit: "jobs",
            ours: decoding(
                "decoding, with a new box",
                engine,
                &campaign,
                &shuffled(ads),
                exponent,
            )?,
            peers: vec![Runner::fallible("verifying 200 ballots of 8,000 points", share, verify)],
            floor: None,
        })?;
    }
    Ok(())
}

/// A few equally popular ads, in evenly spaced slots and in random ones.
fn with_round_slots(bench: &mut Bench, engine: &Engine) -> Result<(), Failure> {
    let (campaign, _) = deal(&parameters(ADS, 8))?;
    for spacing in [500, 100] {
        let round: Vec<u32> = (0..ADS).step_by(spacing).collect();
        let random = &shuffled(ADS)[..round.len()];
        bench.run(Race {
            case: format!("every {spacing}th slot of {ADS}, one core"),
            unit: "jobs",
            ours: decoding("round slots", engine, &campaign, &round, 0.0)?,
            peers: vec![decoding("random slots", engine, &campaign, random, 0.0)?],
            floor: None,
        })?;
    }
    Ok(())
}

fn shuffled(ads: u32) -> Vec<u32> {
    let mut slots: Vec<u32> = (0..ads).collect();
    slots.shuffle(&mut ChaCha8Rng::seed_from_u64(1));
    slots
}

fn decoding<'a>(
    name: &str,
    engine: &'a Engine,
    campaign: &'a Campaign,
    slots: &[u32],
    exponent: f64,
) -> Result<Runner<'a>, Failure> {
    let parameters = campaign.parameters();
    let values = plaintexts(campaign, slots, exponent, &mut ChaCha8Rng::seed_from_u64(2))?;
    let aggregate: Vec<_> = values.iter().map(|&value| multiple(value)).collect();
    Ok(Runner::fallible(name, 1.0, move || {
        let mut decoder = PackedDecoder::new(engine, parameters.lanes, parameters.lane_bits, None)?;
        let found = decoder.decode(&aggregate, most_votes(parameters))?;
        let is_right = found.into_iter().eq(values.iter().copied().map(Some));
        if is_right { Ok(()) } else { Err("a counter was decoded wrongly".into()) }
    }))
}
