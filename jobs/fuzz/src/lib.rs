//! Every parser that reads bytes from outside, in a form that a fuzzer can drive.
//!
//! A module's `read` gives its input to each parser of one family, and then uses what they accept.
//! It panics if one does, or if one accepts what it must not. Its `seeds` are good inputs.

// The tests count allocations, and an allocator cannot be written without unsafe code.
#![cfg_attr(not(test), forbid(unsafe_code))]

pub mod audits;
pub mod ballots;
pub mod ceremonies;
pub mod keys;
pub mod lookups;
pub mod manifests;
pub mod poplar;
pub mod queries;
pub mod reports;
pub mod shares;
pub mod stubs;
pub mod tables;
pub mod tickets;

mod samples;
#[cfg(test)]
mod tests;

/// One family of parsers.
pub struct Target {
    /// Its program in `fuzz_targets/`.
    pub name: &'static str,
    /// Feeds it one input.
    pub read: fn(&[u8]),
    /// Inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

macro_rules! targets {
    ($($name:ident),*) => {
        &[$(Target { name: stringify!($name), read: $name::read, seeds: $name::seeds }),*]
    };
}

/// Every target.
pub const TARGETS: &[Target] = targets!(
    audits, ballots, ceremonies, keys, lookups, manifests, poplar, queries, reports, shares, stubs,
    tables, tickets
);
