//! `ballots decrypt`: one trustee's share of a release.

use hushmill_engine::Engine;
use hushmill_tables::Location;
use serde::Serialize;

use super::holder::{Holder, TrusteeFiles};
use crate::BallotsError;
use crate::endorsements::Endorsements;
use crate::keys::read_campaign;
use crate::release::ReleaseReader;

/// Write one trustee's share of a release, with proofs
///
/// In an enrolled campaign it first checks the release as `ballots endorse` does, and ends with
/// status 4 until enough trustees have endorsed it.
#[derive(Clone, Debug, clap::Args)]
#[command(
    after_help = "Example:\n  hushmill ballots decrypt run/release --campaign keys/campaign.pub \
    --key keys/trustee-1.key --out trustee-1.share"
)]
pub struct Decrypt {
    /// RUN/release
    #[arg(value_name = "RELEASE", value_parser = Location::parse)]
    pub(crate) release: Location,
    #[command(flatten)]
    pub(crate) files: TrusteeFiles,
    /// Files or folders with other trustees' endorsements, besides RELEASE/endorsements
    #[arg(long, value_name = "FILE", num_args = 1.., value_parser = Location::parse)]
    pub(crate) endorsements: Vec<Location>,
    /// The share
    #[arg(long, value_name = "FILE", value_parser = Location::parse)]
    pub(crate) out: Location,
}

/// What `ballots decrypt` opened, or `ballots endorse` endorsed.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct TrusteeSummary {
    /// The trustee's number.
    pub trustee: u32,
    /// The release's digest, in hex.
    pub release: String,
    /// Its aggregates.
    pub aggregates: usize,
    /// The ballots that they claim to hold.
    pub ballots: u64,
    /// The file that was written.
    pub out: String,
}

impl TrusteeSummary {
    pub(super) fn new(holder: &Holder<'_>, release: &ReleaseReader<'_>, out: &Location) -> Self {
        let entries = &release.manifest.aggregates;
        Self {
            trustee: holder.trustee(),
            release: hex::encode(release.digest),
            aggregates: entries.len(),
            ballots: entries.iter().map(|entry| entry.ballots).sum(),
            out: out.to_string(),
        }
    }
}

/// Writes a trustee's partial decryption of every aggregate, each with its proof.
pub(crate) fn decrypt(engine: &Engine, job: &Decrypt) -> Result<TrusteeSummary, BallotsError> {
    let campaign = read_campaign(&job.files.campaign)?;
    let holder = Holder::new(engine, &campaign, &job.files)?;
    let release = ReleaseReader::open(&campaign, &job.release)?;
    let share = holder.begin_share(&release, &job.out)?;
    let accepted = holder.accept(&release)?;
    accepted.open(Endorsements::find(&campaign, &release, &job.endorsements)?, share)?;
    Ok(TrusteeSummary::new(&holder, &release, &job.out))
}
