//! AdScale: encrypted ad ballots that are verified one by one and decrypted only as sums.
//!
//! `docs/specs/ballots.md` is the specification, and its letters are used here. By role:
//!
//! | Role | Uses |
//! |---|---|
//! | dealer | [`Parameters`], [`OperatorKey::deal`] |
//! | client | [`Campaign`], [`cast`] |
//! | verifier | [`Ballot`], whose claim the kernels check; [`Release`], [`OperatorKey`] |
//! | trustee | [`TrusteeKey`] |
//! | tallier, auditor | [`Trustee`], [`Quorum`] |
//! | load generator | [`Simulator`] |

mod bases;
mod campaign;
mod claims;
mod client;
mod decryption;
mod error;
mod keys;
mod parameters;
mod places;
mod prover;
mod release;
mod signatures;
mod signers;
mod simulator;
mod transcript;
mod verifier;
mod wire;

pub use campaign::Campaign;
pub use client::{CastError, cast};
pub use decryption::{PartFault, PartialDecryption, Quorum, ShareHeader, Trustee};
pub use error::FileError;
pub use keys::{TrusteeKey, deal};
pub use parameters::{BallotFormat, ParameterError, Parameters, Vote};
pub use release::{AggregateEntry, Release};
pub use signatures::OperatorKey;
pub use simulator::{Simulator, Tampering};
pub use verifier::{Ballot, BallotFault};
pub use wire::{MAX_LABEL_BYTES, MAX_WINDOW_BYTES, Voter, is_window_name};
