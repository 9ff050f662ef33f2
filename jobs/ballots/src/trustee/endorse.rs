//! `ballots endorse`: one trustee's word that a release of an enrolled campaign is safe to open.

use hushmill_engine::Engine;
use hushmill_tables::Location;

use super::decrypt::TrusteeSummary;
use super::holder::{Holder, TrusteeFiles};
use crate::BallotsError;
use crate::endorsements::Endorsements;
use crate::keys::read_campaign;
use crate::release::ReleaseReader;

/// Check the stubs of an enrolled campaign's release, and vouch for it to the other trustees
#[derive(Clone, Debug, clap::Args)]
#[command(
    after_help = "Example:\n  hushmill ballots endorse run/release --campaign keys/campaign.pub \
    --key keys/trustee-1.key"
)]
pub struct Endorse {
    /// RUN/release
    #[arg(value_name = "RELEASE", value_parser = Location::parse)]
    pub(crate) release: Location,
    #[command(flatten)]
    pub(crate) files: TrusteeFiles,
    /// The endorsement [default: in RELEASE/endorsements, where `ballots decrypt` looks]
    #[arg(long, value_name = "FILE", value_parser = Location::parse)]
    pub(crate) out: Option<Location>,
}

pub(crate) fn endorse(engine: &Engine, job: &Endorse) -> Result<TrusteeSummary, BallotsError> {
    let campaign = read_campaign(&job.files.campaign)?;
    if !campaign.is_enrolled() {
        let problem = "names no enroller, so its releases need no endorsing; use `hushmill ballots \
                       decrypt`";
        return Err(BallotsError::BadOption { option: "campaign", problem: problem.to_owned() });
    }
    let holder = Holder::new(engine, &campaign, &job.files)?;
    let release = ReleaseReader::open(&campaign, &job.release)?;
    let endorsement = holder.accept(&release)?.endorsement().expect("the campaign is enrolled");
    let out = job.out.clone().unwrap_or_else(|| Endorsements::file_in(&release, holder.trustee()));
    out.write_new(&endorsement.to_bytes())?;
    Ok(TrusteeSummary::new(&holder, &release, &out))
}
