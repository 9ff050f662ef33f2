//! `ballots simulate`: many ballots quickly, and the counts that they should give.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use hushmill_engine::{Engine, Progress};
use hushmill_protocols::ballots::{
    Campaign, CastError, Credential, EnrollerKey, Simulator, Tampering, TrusteeKey, Vote, Voter,
    is_window_name,
};
use hushmill_run::{RunError, invalid_before, seed_or_new};
use hushmill_tables::Location;
use rand::rngs::ChaCha20Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde::Serialize;

use crate::BallotsError;
use crate::buckets::MAX_BUCKETS;
use crate::catalog::Ad;
use crate::counts::{BucketCounts, CountsWriter};
use crate::keys::{read_campaign, read_enroller_key, read_key};
use crate::table::BallotWriter;

/// The file size does not depend on the threads, so that a seed always gives the same files.
const FILE_BYTES: usize = 128 << 20;
const MOST_FILE_ROWS: usize = 4096;

/// Generate test ballots quickly. They are valid and distinct, but hide nothing
#[derive(Clone, Debug, clap::Args)]
#[command(after_help = "Example:\n  hushmill ballots simulate --campaign keys/campaign.pub \
    --key keys/trustee-1.key --window 2026-01-31 --count 1000 --out load")]
pub struct Simulate {
    /// campaign.pub
    #[arg(long, value_name = "FILE", value_parser = Location::parse)]
    pub campaign: Location,
    /// The keys of enough trustees to decrypt
    #[arg(long = "key", value_name = "FILE", required = true, num_args = 1..)]
    pub keys: Vec<PathBuf>,
    /// For an enrolled campaign, the key that certifies the made-up clients
    #[arg(long, value_name = "FILE")]
    pub enroller_key: Option<PathBuf>,
    /// The window of the ballots
    #[arg(long, value_name = "NAME")]
    pub window: String,
    /// How many ballots, each from its own client
    #[arg(long, value_name = "N")]
    pub count: u64,
    /// How many buckets, which take turns row by row
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub bucket_count: u32,
    /// The share of ballots that cheat
    #[arg(long, value_name = "SHARE", default_value_t = 0.0)]
    pub invalid: f64,
    /// The same seed gives the same ballots [default: a random one]
    #[arg(long, value_name = "S")]
    pub seed: Option<u64>,
    /// The folder for ballots/ and truth.parquet
    #[arg(long, value_name = "DIR", value_parser = Location::parse)]
    pub out: Location,
}

impl Simulate {
    fn check(&self) -> Result<(), BallotsError> {
        let refuse = |option, problem| Err(BallotsError::BadOption { option, problem });
        if !(0.0..=1.0).contains(&self.invalid) {
            refuse("invalid", "must be from 0 to 1".to_owned())
        } else if !(1..=MAX_BUCKETS).contains(&(self.bucket_count as usize)) {
            refuse("bucket-count", format!("must be from 1 to {MAX_BUCKETS}"))
        } else if !is_window_name(&self.window) {
            Err(CastError::Window.into())
        } else if !self.out.join("ballots").list()?.is_empty() {
            Err(RunError::Occupied { out: self.out.to_string(), entry: "ballots".into() }.into())
        } else {
            Ok(())
        }
    }
}

/// What `ballots simulate` made.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SimulateSummary {
    /// All ballots.
    pub ballots: u64,
    /// Those with a false proof, which the truth leaves out.
    pub invalid: u64,
    /// The seed that makes them again.
    pub seed: u64,
}

/// By bucket and vote.
type Truth = BTreeMap<u32, BTreeMap<Vote, u64>>;

struct Generator<'a> {
    engine: &'a Engine,
    job: &'a Simulate,
    campaign: Campaign,
    keys: Vec<TrusteeKey>,
    enroller: Option<EnrollerKey>,
    seed: u64,
    truth: Mutex<Truth>,
}

/// Writes ballots that verify but hide nothing. Ads are as popular as Zipf's law has it.
pub fn simulate(engine: &Engine, job: &Simulate) -> Result<SimulateSummary, BallotsError> {
    job.check()?;
    let campaign = read_campaign(&job.campaign)?;
    let keys = job.keys.iter().map(|key| read_key(&campaign, key)).collect::<Result<_, _>>()?;
    let enroller =
        job.enroller_key.as_ref().map(|key| read_enroller_key(&campaign, key)).transpose()?;
    if campaign.is_enrolled() && enroller.is_none() {
        let problem = "is needed, since this campaign is enrolled".to_owned();
        return Err(BallotsError::BadOption { option: "enroller-key", problem });
    }
    let per_file =
        (FILE_BYTES / campaign.ballot_bytes(&job.window)).clamp(16, MOST_FILE_ROWS) as u64;
    let seed = seed_or_new(job.seed);
    let generator =
        Generator { engine, job, campaign, keys, enroller, seed, truth: Mutex::default() };

    let progress = engine.progress("simulate", "ballots", Some(job.count));
    let write_file = |file: u64| {
        let rows = file * per_file..job.count.min((file + 1) * per_file);
        generator.write_file(file, rows, &progress)
    };
    let files = job.count.div_ceil(per_file).max(1);
    engine.install(|| (0..files).into_par_iter().try_for_each(write_file))?;
    generator.write_truth()?;
    Ok(SimulateSummary {
        ballots: job.count,
        invalid: invalid_before(job.count, job.invalid),
        seed,
    })
}

fn bucket_name(bucket: u32) -> String {
    format!("bucket-{bucket}")
}

impl Generator<'_> {
    fn write_file(
        &self,
        file: u64,
        rows: Range<u64>,
        progress: &Progress,
    ) -> Result<(), BallotsError> {
        let Self { job, campaign, seed, .. } = self;
        let stream = format!("{seed} {file} {} {}", hex::encode(campaign.id()), job.window);
        let rng = &mut ChaCha20Rng::from_seed(blake3::hash(stream.as_bytes()).into());
        let mut simulator = Simulator::new(campaign, &self.keys, rng).ok_or_else(|| {
            let needed = campaign.parameters().threshold;
            let problem = format!("needs the keys of {needed} different trustees");
            BallotsError::BadOption { option: "key", problem }
        })?;
        let mut cheats = vec![false; (rows.end - rows.start) as usize];
        let [before, after] = [rows.start, rows.end].map(|rows| invalid_before(rows, job.invalid));
        cheats[..(after - before) as usize].fill(true);
        cheats.shuffle(rng);

        let mut table =
            BallotWriter::create(&job.out.join(&format!("ballots/part-{file:05}.parquet")))?;
        for (row, cheats) in rows.zip(cheats) {
            self.engine.check_cancelled()?;
            let bucket = (row % u64::from(job.bucket_count)) as u32;
            let name = format!("client-{seed}-{row}");
            let credential = self.credential(&name);
            let client = credential.as_ref().map_or(name, Credential::client);
            let voter = Voter { client: &client, bucket: &bucket_name(bucket) };
            let votes = self.votes(rng);
            let tampering = Tampering::CHEATS.choose(rng).copied().filter(|_| cheats);
            let ballot = match &credential {
                None => simulator.ballot(&job.window, voter, &votes, tampering, rng),
                Some(it) => simulator.enrolled_ballot(
                    &job.window,
                    (voter.bucket, it),
                    &votes,
                    tampering,
                    rng,
                ),
            };
            table.push(voter, &ballot?)?;
            if !cheats {
                let mut truth = self.truth.lock().unwrap_or_else(PoisonError::into_inner);
                let counts = truth.entry(bucket).or_default();
                votes.iter().for_each(|&vote| *counts.entry(vote).or_default() += 1);
            }
            progress.advance(1);
        }
        Ok(table.finish()?)
    }

    fn credential(&self, name: &str) -> Option<Credential> {
        let enroller = self.enroller.as_ref()?;
        let key = enroller.key_for(&self.campaign, name);
        let certificate = enroller.certify(&self.campaign, &key.public()).ok()?;
        Credential::new(key, certificate)
    }

    /// Three ballots in four are full. Half of the votes go to an ad's first counter.
    fn votes(&self, rng: &mut ChaCha20Rng) -> Vec<Vote> {
        let parameters = self.campaign.parameters();
        let most = parameters.votes;
        let count = if rng.random_ratio(3, 4) { most } else { rng.random_range(1..=most) };
        let vote = |_| {
            // A uniform logarithm makes a slot's chance fall as 1/rank.
            let rank = f64::from(parameters.ads + 1).powf(rng.random()) as u32;
            let any_counter = rng.random_range(0..parameters.counters.len() as u32);
            let counter = if rng.random() { 0 } else { any_counter };
            Vote { slot: rank.clamp(1, parameters.ads) - 1, counter }
        };
        (0..count).map(vote).collect()
    }

    fn write_truth(self) -> Result<(), BallotsError> {
        let counters = &self.campaign.parameters().counters;
        let mut table = CountsWriter::create(&self.job.out.join("truth.parquet"), &[])?;
        for (bucket, votes) in self.truth.into_inner().unwrap_or_else(PoisonError::into_inner) {
            let named = |(vote, count): (Vote, u64)| {
                let ad = Ad { name: vote.slot.to_string(), values: Vec::new() };
                ((ad, counters[vote.counter as usize].as_str()), count)
            };
            table.write(&BucketCounts {
                window: &self.job.window,
                bucket: &bucket_name(bucket),
                values: Vec::new(),
                counts: votes.into_iter().map(named).collect(),
            })?;
        }
        Ok(table.finish()?)
    }
}
