//! The commands that make campaigns and ballots.

use std::path::PathBuf;

use hushmill_run::{Failure, Global, Outcome};

use super::campaign_options::CampaignOptions;
use crate::cast::{Cast, cast};
use crate::{Simulate, keygen, simulate};

/// Make a campaign, its ledger, and a key and a history for each trustee
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  hushmill ballots keygen --ads 4000 --trustees 5 --threshold 3 --out keys"
)]
pub struct KeygenArguments {
    #[command(flatten)]
    campaign: CampaignOptions,
    /// The folder for campaign.pub, the ledger and the keys
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl KeygenArguments {
    pub(super) fn run(self, global: &Global) -> Result<Outcome, Failure> {
        let parameters = self.campaign.parameters()?;
        let made = keygen(&global.cpu_engine()?, &parameters, &self.out)?;
        let mut text = format!(
            "wrote {}, its ledger and {} key(s), of which {} decrypt\n\
             a ballot has {} bytes, for {} vote(s) in {} lane(s); an aggregate holds {} ballots",
            made.campaign_file.display(),
            parameters.trustees,
            parameters.threshold,
            made.ballot_bytes,
            parameters.votes,
            parameters.lanes,
            made.capacity,
        );
        text += &format!("\nclients pin its id, {}", made.campaign);
        if parameters.enroller.is_some() {
            let needed = parameters.endorsements_needed();
            text += &format!("\nit is enrolled, so {needed} trustee(s) must endorse each release");
        }
        Ok(Outcome::new(text, &made))
    }
}

impl Cast {
    pub(super) fn run(self, global: &Global) -> Result<Outcome, Failure> {
        let made = cast(&global.cpu_engine()?, &self)?;
        let text =
            format!("cast {} events in {} ballots to {}", made.events, made.ballots, self.out);
        Ok(Outcome::new(text, &made))
    }
}

impl Simulate {
    pub(super) fn run(self, global: &Global) -> Result<Outcome, Failure> {
        let made = simulate(&global.cpu_engine()?, &self)?;
        let (ballots, invalid, seed) = (made.ballots, made.invalid, made.seed);
        let text =
            format!("wrote {ballots} ballots, {invalid} invalid, to {} (seed {seed})", self.out);
        Ok(Outcome::new(text, &made))
    }
}
