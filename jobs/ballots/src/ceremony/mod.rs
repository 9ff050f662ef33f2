//! `ballots ceremony`: the parties make a campaign's keys, or rebuild one, through a shared folder.
//!
//! A step goes as far as the board allows. Each message is stored in the party's state before it is
//! posted, and each that it relies on is stored before it is used, so any step can be repeated.

mod board;
mod error;
mod exchange;
mod first_windows;
mod generate;
mod joining;
mod progress;
mod repair;
mod seat;
mod start;
mod state;
mod step;

pub use error::CeremonyError;
pub use progress::{Progress, Status};
pub use repair::HelperFiles;
pub use start::{AskForRepair, ask_for_repair, propose};
pub use state::Places;
pub use step::{Step, step};
