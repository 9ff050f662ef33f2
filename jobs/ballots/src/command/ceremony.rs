//! The commands that make a campaign with no dealer, and rebuild a lost key.

use hushmill_run::{Failure, FailureKind, Global, Outcome};

use super::campaign_options::CampaignOptions;
use crate::ceremony::{AskForRepair, Places, Status, Step, ask_for_repair, propose, step};

/// Make a campaign whose keys no one machine ever holds, or rebuild a lost key
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  hushmill ballots ceremony propose --ads 4000 --trustees 5 \
    --threshold 3 --board board --state operator")]
pub enum CeremonyCommand {
    Propose(ProposeArguments),
    Step(Step),
    Repair(AskForRepair),
}

/// Propose a campaign to its trustees, as the operator
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hushmill ballots ceremony propose --ads 4000 --trustees 5 \
    --threshold 3 --board s3://shared/ceremony --state operator")]
pub struct ProposeArguments {
    #[command(flatten)]
    campaign: CampaignOptions,
    #[command(flatten)]
    places: Places,
}

impl CeremonyCommand {
    pub(super) fn run(self, global: &Global) -> Result<Outcome, Failure> {
        let engine = global.cpu_engine()?;
        let progress = match self {
            Self::Propose(job) => propose(&engine, &job.campaign.parameters()?, &job.places)?,
            Self::Step(job) => step(&engine, &job)?,
            Self::Repair(job) => ask_for_repair(&engine, &job)?,
        };
        let waits = matches!(progress.status, Status::Waiting | Status::Unconfirmed);
        Ok(Outcome::new(&progress, &progress).with_shortfall(waits.then_some(FailureKind::Waiting)))
    }
}
