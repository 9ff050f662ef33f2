//! The commands that turn a release into counts, and check them.

use hushmill_run::{Failure, Global, Outcome};
use hushmill_tables::Location;

use crate::audit::Audit;
use crate::nights::{TrusteeNight, trustee_night};
use crate::tally::{Tally, TallySummary, tally};
use crate::trustee::{Decrypt, Endorse, decrypt, endorse};

impl TrusteeNight {
    pub(super) fn run(self, global: &Global) -> Result<Outcome, Failure> {
        let done = trustee_night(&global.cpu_engine()?, &self)?;
        Ok(Outcome::new(done.text(), &done).with_shortfall(done.shortfall()))
    }
}

impl Endorse {
    pub(super) fn run(self, global: &Global) -> Result<Outcome, Failure> {
        let done = endorse(&global.cpu_engine()?, &self)?;
        let text = format!(
            "trustee {} endorses {} aggregate(s), of {} ballots, in {}",
            done.trustee, done.aggregates, done.ballots, done.out
        );
        Ok(Outcome::new(text, &done))
    }
}

impl Decrypt {
    pub(super) fn run(self, global: &Global) -> Result<Outcome, Failure> {
        let done = decrypt(&global.cpu_engine()?, &self)?;
        let text = format!(
            "wrote trustee {}'s share of {} aggregate(s), of {} ballots, to {}",
            done.trustee, done.aggregates, done.ballots, self.out
        );
        Ok(Outcome::new(text, &done))
    }
}

/// Combine the trustees' shares of a release into counts
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  hushmill ballots tally run/release --campaign keys/campaign.pub \
    --shares trustee-1.share --out counts.csv"
)]
pub struct TallyArguments {
    #[command(flatten)]
    files: Tally,
    /// The table of counts
    #[arg(long, value_name = "TABLE", value_parser = Location::parse)]
    out: Location,
}

impl TallyArguments {
    pub(super) fn run(self, global: &Global) -> Result<Outcome, Failure> {
        let done = tally(&global.engine()?, &self.files, &self.out)?;
        Ok(Outcome::new(lines_of(&done, &format!("are in {}", self.out)).join("\n"), &done))
    }
}

impl Audit {
    pub(super) fn run(self, global: &Global) -> Result<Outcome, Failure> {
        let (done, mut lines) = (self.check(&global.engine()?)?, Vec::new());
        if let Some(sums) = &done.recounted {
            lines.push(format!(
                "{} aggregate(s) are the sums of the {} valid ballots that they list",
                sums.aggregates, sums.ballots
            ));
        }
        if let Some((counts, table)) = done.counts.as_ref().zip(self.counts) {
            lines.extend(lines_of(counts, &format!("in {table} are what the release decrypts to")));
        }
        Ok(Outcome::new(lines.join("\n"), &done))
    }
}

fn lines_of(done: &TallySummary, fate: &str) -> Vec<String> {
    let mut lines = vec![format!("the {} counts of {} ballots {fate}", done.rows, done.ballots)];
    lines.extend(done.rejected_shares.iter().map(|problem| format!("left out {problem}")));
    if done.unnamed_votes > 0 {
        let votes = done.unnamed_votes;
        lines.push(format!(
            "{votes} votes for slots that the catalog leaves empty count as (slot N)"
        ));
    }
    lines
}
