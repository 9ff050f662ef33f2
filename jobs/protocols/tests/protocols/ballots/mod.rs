mod agreement;
mod cancelling;
mod enrolment;
mod findings;
mod forgeries;
mod formats;
mod late_votes;
mod places;
mod proofs;
mod second_client;
mod second_verifier;
mod signatures;
mod specification;
mod trustees;

use curve25519_dalek::Scalar;
use hushmill_protocols::ballots::{BallotFormat, Parameters, Vote, Voter};
use num_bigint::BigUint;
use rand::SeedableRng;
use rand::rngs::ChaCha20Rng;

const WINDOW: &str = "2026-01-31";
const VOTER: Voter = Voter { client: "device-17", bucket: "NZ" };

fn parameters(ads: u32, lanes: u32) -> Parameters {
    let mut parameters = Parameters::new(ads, vec!["view".into(), "click".into()]);
    parameters.lanes = lanes;
    parameters
}

fn of_format_1(ads: u32, lanes: u32) -> Parameters {
    let mut parameters = parameters(ads, lanes);
    (parameters.format, parameters.votes) = (BallotFormat::One, 3);
    parameters
}

fn of_both_formats(ads: u32, lanes: u32) -> [Parameters; 2] {
    [of_format_1(ads, lanes), parameters(ads, lanes)]
}

const fn vote(slot: u32, counter: u32) -> Vote {
    Vote { slot, counter }
}

fn rng(seed: u64) -> ChaCha20Rng {
    ChaCha20Rng::seed_from_u64(seed)
}

/// Gives a changed file its checksum, as a forger would.
fn reseal(file: &mut [u8]) {
    let (body, checksum) = file.split_last_chunk_mut().unwrap();
    *checksum = *blake3::hash(body).as_bytes();
}

/// Makes an encoded scalar another encoding of the same one.
fn add_group_order(scalar: &mut [u8]) {
    let order = BigUint::from_bytes_le((-Scalar::ONE).as_bytes()) + 1u8;
    scalar.copy_from_slice(&(BigUint::from_bytes_le(scalar) + order).to_bytes_le());
}
