//! The batch jobs: their tables, and the step from a record batch to kernel calls.

pub mod auctions;
pub mod ballots;
pub mod dlog;
pub mod feldman;
pub mod pass;
pub mod pir;
pub mod poplar;
pub mod run;
pub mod star;
