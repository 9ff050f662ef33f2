//! AdScale: encrypted ad ballots that are verified one by one and decrypted only as sums.
//!
//! `docs/specs/ballots.md` is the specification, and its letters are used here. By role:
//!
//! | Role | Uses |
//! |---|---|
//! | dealer | [`Parameters`], [`OperatorKey::deal`] |
//! | everyone, with no dealer | [`ceremony`] |
//! | enroller | [`EnrollerKey`], [`Certificate`] |
//! | client | [`Campaign`], [`cast`]; if enrolled, [`ClientKey`], [`Credential`], [`cast_enrolled`] |
//! | collector | [`Ballot::enrolled_client`] |
//! | verifier | [`Ballot`], whose claim the kernels check; [`Release`], [`OperatorKey`] |
//! | trustee | [`TrusteeKey`], [`check_stubs`], [`Endorsement`] |
//! | tallier, auditor | [`Trustee`], [`Quorum`] |
//! | load generator | [`Simulator`] |

mod bases;
mod campaign;
pub mod ceremony;
mod claims;
mod client;
mod credential;
mod decryption;
mod endorsement;
mod enroller;
mod error;
mod first_windows;
mod keys;
mod parameters;
mod places;
mod prover;
mod release;
mod roll;
mod signatures;
mod signers;
mod simulator;
mod stub;
mod transcript;
mod verifier;
mod window_date;
mod wire;

pub use campaign::Campaign;
pub use client::{CastError, cast, cast_enrolled};
pub use credential::{ClientKey, Credential};
pub use decryption::{PartFault, PartialDecryption, Quorum, ShareHeader, Trustee};
pub use endorsement::Endorsement;
pub use enroller::{Certificate, EnrolError, Enroller, EnrollerKey, client_id};
pub use error::FileError;
pub use first_windows::FirstWindows;
pub use keys::{TrusteeKey, deal};
pub use parameters::{BallotFormat, ParameterError, Parameters, Vote};
pub use release::{AggregateEntry, Release};
pub use roll::{POOL_BUCKET, Roll};
pub use signatures::OperatorKey;
pub use simulator::{Simulator, Tampering};
pub use stub::{CheckedStub, Scope, Stub, StubFault, Tag, check_stubs};
pub use verifier::{Ballot, BallotFault};
pub use window_date::WindowDate;
pub use wire::{MAX_LABEL_BYTES, MAX_WINDOW_BYTES, Voter, is_window_name};
