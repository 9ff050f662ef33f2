//! `hushmill poplar helper` and `aggregate`.

use std::fs;
use std::path::{Path, PathBuf};

use hushmill_batch::poplar::{
    AggregateDetails, AggregateOptions, Helper, HelperOptions, aggregate, read_key,
};
use hushmill_protocols::poplar::Role;
use hushmill_serve::poplar::{HelperClient, HelperServer};
use hushmill_serve::remote::Remote;
use hushmill_tables::Location;

use crate::global::Global;
use crate::network::{Listen, Reach, client_runtime, until_cancelled};
use crate::outcome::{Exit, Failure, Outcome};

/// Serve the second aggregator's part of one batch; SIGHUP reads INPUT again, for the next
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hushmill poplar helper shares/helper.parquet \
    --key keys/helper.key --state helper-state --listen 127.0.0.1:8400")]
pub(crate) struct HelperArguments {
    /// Tables of the helper's shares: files, folders, globs or s3:// prefixes
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<String>,
    /// helper.key
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// Where it remembers what it has answered; keep it for as long as the task's reports exist
    #[arg(long, value_name = "DIR")]
    state: PathBuf,
    #[command(flatten)]
    listen: Listen,
}

impl HelperArguments {
    pub(super) fn run(self, global: &Global) -> Result<Outcome, Failure> {
        let key = read_key(&self.key, Role::Helper)?;
        let options = HelperOptions::new(self.inputs, key, self.state);
        self.listen.serve(|| Ok(HelperServer::new(Helper::start(global.engine()?, options)?)))
    }
}

/// With the helper, find and count each value that enough reports hold
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hushmill poplar aggregate shares/leader.parquet \
    --key keys/leader.key --helper http://127.0.0.1:8400 --state leader-state --out run")]
pub(crate) struct LeaderArguments {
    /// Tables of the leader's shares: files, folders, globs or s3:// prefixes
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<String>,
    /// leader.key
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// The helper
    #[arg(long, value_name = "URL")]
    helper: String,
    /// Where it remembers what it has said; keep it for as long as the task's reports exist
    /// [default: beside the key, as leader.key.state]
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    /// The run's folder
    #[arg(long, value_name = "RUN", value_parser = Location::parse)]
    out: Location,
    #[command(flatten)]
    reach: Reach,
}

impl LeaderArguments {
    pub(super) fn run(self, global: &Global) -> Result<Outcome, Failure> {
        let key = read_key(&self.key, Role::Leader)?;
        let remote = Remote::new(&self.helper, &self.reach.options())?;
        let (helper, runtime) = (HelperClient::new(remote, key.clone()), client_runtime()?);
        let mut options = AggregateOptions::new(self.inputs, key, self.out);
        options.state = Some(self.state.map_or_else(|| state_beside(&self.key), Ok)?);
        let summary = aggregate(&global.engine()?, &options, |request, limit| {
            runtime.block_on(until_cancelled(global, helper.exchange(request, limit)))?
        })?;
        Ok(Outcome::of_run(&summary, &describe(&summary.details, &options.out)))
    }
}

/// A leader that forgot between runs could be questioned twice, so this is not in the run's folder.
fn state_beside(key: &Path) -> Result<PathBuf, Failure> {
    let mut state = key.as_os_str().to_owned();
    state.push(".state");
    let state = PathBuf::from(state);
    fs::create_dir_all(&state).map_err(|error| {
        let problem = format!("cannot create {}: {error}; give --state", state.display());
        Failure::new(Exit::Usage, problem)
    })?;
    Ok(state)
}

fn describe(details: &AggregateDetails, out: &Location) -> String {
    let AggregateDetails { values, released, helper_only, threshold, levels, .. } = details;
    let mut lines = vec![match values {
        0 => format!("no prefix of {levels} bits has {threshold} reports, so no value has"),
        _ => format!("{values} values of {released} reports are in {}", out.join("values.parquet")),
    }];
    if *helper_only > 0 {
        lines.push(format!("{helper_only} reports are at the helper only, and were not counted"));
    }
    lines.join("\n")
}
