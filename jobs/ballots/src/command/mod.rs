//! `hushmill ballots`, `run` and `demo`.

mod books;
mod campaign_options;
mod ceremony;
mod client;
mod collect;
mod enroller;
mod ledger;
mod merge;
mod night;
mod trustee;
mod verify;

use hushmill_run::{Failure, Global, Outcome};

pub use self::night::{DemoArguments, RunArguments};
use crate::audit::Audit;
use crate::cast::Cast;
use crate::nights::TrusteeNight;
use crate::trustee::{Decrypt, Endorse};
use crate::verify::MergeShards;
use crate::{Simulate, Verify};

/// Encrypted ad ballots: make, verify, decrypt, tally and audit them.
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  hushmill ballots keygen --ads 4000 --out keys")]
#[allow(missing_docs, reason = "each command's arguments describe it")]
pub enum Command {
    Keygen(client::KeygenArguments),
    #[command(subcommand)]
    Ceremony(ceremony::CeremonyCommand),
    Init(ledger::InitArguments),
    #[command(subcommand)]
    Enroller(enroller::EnrollerCommand),
    Cast(Cast),
    Collect(collect::CollectArguments),
    Simulate(Simulate),
    Verify(Verify),
    Merge(MergeShards),
    Trustee(TrusteeNight),
    Endorse(Endorse),
    Decrypt(Decrypt),
    Tally(trustee::TallyArguments),
    Audit(Audit),
    Status(books::StatusArguments),
    Report(books::ReportArguments),
    Close(ledger::CloseArguments),
    Withdraw(ledger::WithdrawArguments),
}

impl Command {
    /// Carries it out.
    pub fn run(self, global: &Global) -> Result<Outcome, Failure> {
        match self {
            Self::Keygen(arguments) => arguments.run(global),
            Self::Ceremony(command) => command.run(global),
            Self::Cast(arguments) => arguments.run(global),
            Self::Collect(arguments) => arguments.run(global),
            Self::Simulate(arguments) => arguments.run(global),
            Self::Verify(arguments) => arguments.run(global),
            Self::Merge(arguments) => arguments.run(global),
            Self::Enroller(command) => command.run(global),
            Self::Trustee(arguments) => arguments.run(global),
            Self::Endorse(arguments) => arguments.run(global),
            Self::Decrypt(arguments) => arguments.run(global),
            Self::Tally(arguments) => arguments.run(global),
            Self::Audit(arguments) => arguments.run(global),
            Self::Init(arguments) => arguments.run(),
            Self::Status(arguments) => arguments.run(global),
            Self::Report(arguments) => arguments.run(global),
            Self::Close(arguments) => arguments.run(global),
            Self::Withdraw(arguments) => arguments.run(),
        }
    }
}
