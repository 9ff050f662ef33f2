//! `hushmill demo`: a whole night on generated ballots, audited against the truth.

use std::path::Path;

use hushmill_engine::Engine;
use hushmill_protocols::ballots::Parameters;
use hushmill_tables::Location;

use crate::audit::audit;
use crate::nights::{CatchUp, Job, NightsSummary, catch_up};
use crate::tally::Tally;
use crate::{BallotsError, Simulate, keygen, simulate};

const DATE: &str = "2026-01-31";
const BUCKETS: u32 = 2;
const INVALID: f64 = 0.05;

const JOB_FILE: &str = r#"version = 1
campaign = "keys/campaign.pub"
input = "simulated/ballots"
windows = "{date}"
out = "runs/{date}"
keys = ["keys/trustee-1.key", "keys/trustee-3.key"]
"#;

/// The size of a [`demo`].
#[derive(Clone, Copy, Debug, clap::Args)]
pub(crate) struct Demo {
    /// Ad slots
    #[arg(long, value_name = "N", default_value_t = 500)]
    pub ads: u32,
    /// Ballots
    #[arg(long = "count", value_name = "N", default_value_t = 200)]
    #[arg(value_parser = clap::value_parser!(u64).range(20..))]
    pub ballots: u64,
}

/// Deals keys to three trustees, generates ballots, runs the night with two of the keys, and
/// fails unless the generator's own counts pass the audit. Everything is left in `out`.
pub(crate) fn demo(engine: &Engine, size: Demo, out: &Path) -> Result<NightsSummary, BallotsError> {
    let mut parameters = Parameters::new(size.ads, vec!["view".into(), "click".into()]);
    (parameters.trustees, parameters.threshold) = (3, 2);
    // Every bucket must be released, or its counts could not equal the truth.
    parameters.min_clients = (size.ballots / 4 / u64::from(BUCKETS)).clamp(1, 100) as u32;
    let keys = keygen(engine, &parameters, &out.join("keys"))?;
    let campaign = Location::from(keys.campaign_file);

    let simulated = Location::from(out.join("simulated"));
    let load = Simulate {
        campaign: campaign.clone(),
        keys: keys.key_files,
        enroller_key: None,
        window: DATE.into(),
        count: size.ballots,
        bucket_count: BUCKETS,
        invalid: INVALID,
        seed: None,
        out: simulated.clone(),
    };
    simulate(engine, &load)?;

    let job_file = out.join("nightly.toml");
    Location::from(job_file.as_path()).write_new(JOB_FILE.as_bytes())?;
    let options = CatchUp { date: Some(DATE.to_owned()), ..CatchUp::default() };
    let summary = catch_up(engine, &Job::read(&job_file, Default::default())?, &options)?;

    let run = Location::from(out.join("runs").join(DATE));
    let shares = [1, 3].map(|trustee| run.join(&format!("shares/trustee-{trustee}.share")));
    let public =
        Tally { release: run, campaign, shares: shares.into(), catalog: None, table: None };
    audit(engine, &public, &simulated.join("truth.parquet").to_string())?;
    Ok(summary)
}
