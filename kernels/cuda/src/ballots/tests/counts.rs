//! What the simulator counts: which kernels ran, and how much they multiplied.

use std::collections::BTreeMap;
use std::{env, fs};

use hushmill_kernels::ballots::BallotKernels;
use hushmill_kernels::ballots::suite::{Campaign, Shape};

use super::{FATBIN, SMALL, ballots, verify};
use crate::runtime::testing::simulated_gpu;
use crate::{Gpu, msm};

const COUNTS: &str = "HUSHMILL_SIM_COUNTS";

/// The simulator counts PTX instructions. A field product has 68 multiplies of two instructions,
/// for the low half and the high half, and 5 of one.
const PRODUCT_MULTIPLIES: f64 = 141.0;

/// A simulated card of an H100's size.
fn counting_gpu() -> Option<&'static Gpu> {
    let file = tempfile::NamedTempFile::new().unwrap();
    simulated_gpu(&[(COUNTS, file.path().to_str().unwrap()), ("HUSHMILL_SIM_SMS", "132")])
}

/// Each kernel's multiplies since the last call, as field products.
fn take_products() -> BTreeMap<String, f64> {
    let path = env::var(COUNTS).unwrap();
    let mut products = BTreeMap::new();
    for line in fs::read_to_string(&path).unwrap().lines() {
        let launch: serde_json::Value = serde_json::from_str(line).unwrap();
        let total = products.entry(launch["kernel"].as_str().unwrap().to_owned()).or_default();
        *total += launch["multiplies"].as_f64().unwrap() / PRODUCT_MULTIPLIES;
    }
    fs::write(path, "").unwrap();
    products
}

#[test]
#[ignore = "slow: run by .ci/full"]
fn the_self_test_runs_every_kernel() {
    let Some(gpu) = counting_gpu() else { return };
    gpu.ballot_key(&Campaign::new(SMALL).key).unwrap();
    let ran = take_products();
    for entry in FATBIN.ptxas_report.split("Compiling entry function '").skip(1) {
        let kernel = entry.split('\'').next().unwrap();
        assert!(ran.contains_key(kernel), "{kernel}");
    }
}

#[test]
#[ignore = "slow: run by .ci/full"]
fn a_batch_multiplies_little_more_than_the_floor() {
    const BALLOTS: usize = 64;
    let Some(gpu) = counting_gpu() else { return };
    let shape = Shape::USUAL;
    let mut campaign = Campaign::new(shape);
    let mut worker = gpu.ballot_key(&campaign.key).unwrap().worker().unwrap();
    take_products();
    verify(&mut *worker, &ballots(&mut campaign, BALLOTS)).unwrap();

    // A check and an addition for each point, 32 wide multiplies for each vote, and three MSMs.
    let per_point = 3.0 + 7.0 + (2 * 32 * shape.votes) as f64 / PRODUCT_MULTIPLIES;
    let floor = per_point * shape.elements as f64
        + msm::floor(shape.elements, shape.challenge_bits as usize)
        + msm::floor(shape.proof_points, 252)
        + msm::floor(shape.elements, 252) / BALLOTS as f64;
    let mut total = 0.0;
    for (kernel, products) in take_products() {
        println!("{kernel:24}{:>10.0}", products / BALLOTS as f64);
        total += products / BALLOTS as f64;
    }
    println!("{total:.0} products a ballot, {:.2} times the floor of {floor:.0}", total / floor);
    assert!(total < 1.3 * floor);
}
