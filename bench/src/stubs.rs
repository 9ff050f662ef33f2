//! The whole of `ballots endorse`, beside one signature check of ed25519-dalek for each stub.

use std::fs;
use std::path::Path;

use curve25519_dalek::{EdwardsPoint, Scalar};
use ed25519_dalek::{Signer, SigningKey, Verifier};
use hushmill_ballots::keygen;
use hushmill_kernels::ed25519::Affine;
use hushmill_protocols::ballots::{
    Campaign, ClientKey, Credential, EnrollerKey, Release, Roll, Scope,
};
use rand::rngs::ChaCha20Rng;
use rand::{RngExt, SeedableRng};

use crate::aggregates::parameters;
use crate::cores::pin_to;
use crate::engines::{ALL_CORES, cpu_engine};
use crate::race::{Race, Runner};
use crate::releases::{call_on_one_core, publish};
use crate::{Bench, Failure};

const WINDOW: &str = "night";

pub(crate) fn run(bench: &mut Bench) -> Result<(), Failure> {
    let (ads, aggregates) = if bench.quick { (100, 1) } else { (4000, 12) };
    let (enroller, mut parameters) = (EnrollerKey::generate(), parameters(ads, 8));
    parameters.enroller = Some(enroller.public());
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    keygen(&cpu_engine(ALL_CORES)?, &parameters, folder)?;
    write_release(folder, &enroller, aggregates)?;
    let stubs = aggregates * parameters.capacity();

    // The peer's keys are decompressed beforehand, and its messages are as short as a stub's.
    let rng = &mut ChaCha20Rng::seed_from_u64(2);
    let signed = |_| {
        let (key, message) = (SigningKey::from_bytes(&rng.random()), rng.random::<[u8; 32]>());
        (key.verifying_key(), message, key.sign(&message))
    };
    let signatures: Vec<_> = (0..stubs / 4).map(signed).collect();
    let dalek = || {
        let _pinned = pin_to(1)?;
        Ok(signatures.iter().try_for_each(|(key, message, it)| key.verify(message, it))?)
    };

    let (history, key) = (folder.join("trustee-1.history"), folder.join("trustee-1.key"));
    let empty_history = fs::read(&history)?;
    let [release, campaign, key] = [folder.join("release"), folder.join("campaign.pub"), key]
        .map(|it| it.display().to_string());
    // With the smaller memory, batches are short and the ids are sorted on disk.
    for memory in ["1GiB", "8MiB"] {
        let endorse = || -> Result<(), Failure> {
            // A trustee checks a release only once.
            fs::write(&history, &empty_history)?;
            let files = ["ballots", "endorse", &release, "--campaign", &campaign, "--key", &key];
            let words = files.into_iter().chain(["--threads", "1", "--memory", memory, "-q"]);
            call_on_one_core(words.map(Into::into))
        };
        bench.run(Race {
            case: format!("{stubs} clients' stubs, {ads} ads, --memory {memory}, one core"),
            unit: "stubs",
            ours: Runner::fallible("hushmill", stubs as f64, endorse),
            peers: vec![Runner::fallible("ed25519-dalek", signatures.len() as f64, dalek)],
            floor: None,
        })?;
    }
    Ok(())
}

/// Full aggregates. A trustee decodes all their points, and uses only K.
fn write_release(folder: &Path, enroller: &EnrollerKey, aggregates: u64) -> Result<(), Failure> {
    let campaign = Campaign::from_bytes(fs::read(folder.join("campaign.pub"))?)?;
    let (capacity, rng) = (campaign.parameters().capacity(), &mut ChaCha20Rng::seed_from_u64(1));
    let mut release = Release::new(&campaign, Vec::new(), Vec::new());
    let (mut sums, mut rolls) = (Vec::new(), Roll::header());
    for bucket in (0..aggregates).map(|bucket| format!("bucket-{bucket:03}")) {
        let scope = Scope::new(&campaign, WINDOW, &bucket);
        let (start, mut total) = (rolls.len(), Scalar::ZERO);
        for _ in 0..capacity {
            let (key, r) = (ClientKey::generate(rng), Scalar::random(rng));
            let certificate = enroller.certify(&campaign, &key.public())?;
            let credential = Credential::new(key, certificate).ok_or("a key is not certified")?;
            rolls.extend(credential.stub(&scope, &rng.random(), &r, rng));
            total += r;
        }
        let k = Affine::from_dalek(&EdwardsPoint::mul_base(&total));
        let sum = [&[k], &campaign.ballot_key().keys[..]].concat();
        let roll = Roll::new(blake3::hash(&rolls[start..]).into());
        sums.extend(release.add(WINDOW, (&bucket, &[]), (capacity, roll), &sum));
    }
    publish(folder, &campaign, &release, &sums)?;
    Ok(fs::write(folder.join("release/rolls.bin"), rolls)?)
}
