//! The auctioneer's commands.

use std::path::PathBuf;

use hushmill_batch::auctions::{SettleDetails, prove, settle};
use hushmill_tables::Location;

use crate::global::Global;
use crate::outcome::{Failure, Outcome};

/// Auctioneer: check the openings, and sign each winner and price
///
/// Settle an auction once, when its openings are in. An audit that sees two outcomes for it names
/// the auctioneer.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    hushmill auctions settle closed/lists.parquet --openings */openings.parquet \\\n    \
    --key keys/exchange/party.key --parties parties.pub --out settled")]
pub(crate) struct Settle {
    /// The lists.parquet of `auctions close`: files, folders, globs or s3:// prefixes
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<String>,
    /// The openings.parquet of `auctions open`
    #[arg(long, value_name = "INPUT", required = true, num_args = 1..)]
    openings: Vec<String>,
    /// The auctioneer's party.key
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// Every party's party.pub, joined
    #[arg(long, value_name = "FILE", value_parser = Location::parse)]
    parties: Location,
    /// The run's folder, on a local disk
    #[arg(long, value_name = "RUN", value_parser = Location::parse)]
    out: Location,
}

impl Settle {
    pub(super) fn run(self, global: &Global) -> Result<Outcome, Failure> {
        let Self { inputs, openings, key, parties, out } = self;
        let summary = settle(&global.cpu_engine()?, &inputs, &openings, &key, &parties, &out)?;
        let SettleDetails { sold, unsold, revenue_cents, unopened_bids, .. } = summary.details;
        let (outcomes, secrets) = (out.join("outcomes.parquet"), out.join("secrets.parquet"));
        let lines = format!(
            "{sold} sold for {revenue_cents} cents, {unsold} unsold, {unopened_bids} bids unopened\n\
             publish {outcomes}, and keep {secrets} to yourself for `auctions prove`"
        );
        Ok(Outcome::of_run(&summary, &lines))
    }
}

/// Auctioneer: prove each winner and price, showing no other bid
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hushmill auctions prove settled/secrets.parquet --out proved")]
pub(crate) struct Prove {
    /// The secrets.parquet of `auctions settle`, or any of its rows
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<String>,
    /// The run's folder
    #[arg(long, value_name = "RUN", value_parser = Location::parse)]
    out: Location,
}

impl Prove {
    pub(super) fn run(self, global: &Global) -> Result<Outcome, Failure> {
        let summary = prove(&global.cpu_engine()?, &self.inputs, &self.out)?;
        let lines = format!("send {} to the auditors", self.out.join("audits.parquet"));
        Ok(Outcome::of_run(&summary, &lines))
    }
}
