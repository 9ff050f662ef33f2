//! The nightly ballot job: from events to ballots, to aggregates, to counts that anyone can audit.

#![forbid(unsafe_code)]

mod audit;
mod buckets;
mod calendar;
mod cast;
mod catalog;
pub mod ceremony;
mod close;
mod collect;
mod command;
mod counts;
mod demo;
mod endorsed;
mod endorsements;
mod enroller;
mod error;
mod history;
mod init;
mod keygen;
mod keys;
mod ledger;
mod nights;
mod pin;
mod release;
mod respelling;
mod rolls;
mod shares;
mod simulate;
mod stamps;
mod sum_file;
mod table;
mod tally;
mod totals;
mod trustee;
mod verify;
mod withdraw;

pub use collect::{Collect, Collector};
pub use command::{Command, DemoArguments, RunArguments};
pub use error::BallotsError;
pub use init::{Signing, init_ledger};
pub use keygen::keygen;
pub use simulate::{Simulate, simulate};
pub use verify::{Verify, VerifyDetails, verify};
