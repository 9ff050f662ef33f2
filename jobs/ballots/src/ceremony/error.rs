//! Why a ceremony cannot go on.

use hushmill_protocols::ballots::ceremony::{
    Complaint, Fingerprint, Party, Refusal, RepairFault, TermsError,
};
use hushmill_run::{Classified, FailureKind, RunError, impl_from_run_errors};

use crate::BallotsError;

const START_AGAIN: &str = "Find out why, and then start again on a new board";

/// A slip, a broken board, or a party that cheats. To wait for others is not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum CeremonyError {
    #[error(transparent)]
    Run(#[from] RunError),
    #[error(transparent)]
    Ballots(#[from] BallotsError),
    #[error(transparent)]
    Terms(#[from] TermsError),
    #[error("--{option} {problem}")]
    BadOption { option: &'static str, problem: String },

    #[error(
        "there is no proposal on the board {board}; check --board, and that `hushmill ballots \
         ceremony propose` or `repair` has been run on it"
    )]
    NoProposal { board: String },
    #[error("{file} {refusal}; check --board, or have the ceremony proposed on a new board")]
    BadProposal { file: String, refusal: Refusal },
    #[error("{file} is of another ceremony, and a board serves only one; choose a new --board")]
    BoardInUse { file: String },
    #[error(
        "{folder} is of an unfinished ceremony with another board or proposal; check --board and \
         --state. If that ceremony has been given up, delete that folder"
    )]
    StateInUse { folder: String },
    #[error(
        "{file} already exists, and a ceremony never replaces a campaign or a key; choose another \
         --state"
    )]
    Occupied { file: String },
    #[error("{file} {refusal}. It is this party's own copy, so the ceremony must start again")]
    DamagedState { file: String, refusal: Refusal },

    #[error(
        "{file} has other keys for {party} than this party's. If you have joined before, give the \
         same --state. Otherwise someone else has taken this number, or the board has swapped the \
         keys: confirm no fingerprint until you know which. Whoever has the wrong number deletes \
         that file and its own state"
    )]
    PlaceTaken { file: String, party: Party },
    #[error(
        "{file} {refusal}. Nothing in it was used; {sender} puts it right by running its step \
         again. If {sender} never sent it, delete it"
    )]
    Refused { file: String, sender: Party, refusal: Refusal },
    #[error(
        "that is not the fingerprint that this party sees, which is {seen}. The board may be \
         showing the parties different keys, so nothing was sent. {START_AGAIN}"
    )]
    OtherFingerprint { seen: Fingerprint },
    #[error("{0}. The ceremony has failed, and the others have been told. {START_AGAIN}")]
    Found(Complaint),
    #[error(
        "{accuser} complains that {complaint}. That does not show which of them is at fault, but \
         the ceremony has failed. {START_AGAIN}"
    )]
    Complained { accuser: Party, complaint: Complaint },
    #[error("{0} approved another campaign than this party worked out. {START_AGAIN}")]
    OtherApproval(Party),
    #[error("{0}. No key was written. {START_AGAIN}, with other helpers if you can")]
    NotRebuilt(#[from] RepairFault),
}

impl Classified for CeremonyError {
    fn kind(&self) -> FailureKind {
        use CeremonyError::*;
        match self {
            Run(error) => error.kind(),
            Ballots(error) => error.kind(),
            Terms(_) | BadOption { .. } => FailureKind::Usage,
            NoProposal { .. } | DamagedState { .. } => FailureKind::Input,
            BoardInUse { .. } | StateInUse { .. } | Occupied { .. } => FailureKind::Conflict,
            BadProposal { .. }
            | PlaceTaken { .. }
            | Refused { .. }
            | OtherFingerprint { .. }
            | Found(_)
            | Complained { .. }
            | OtherApproval(_)
            | NotRebuilt(_) => FailureKind::CheckFailed,
        }
    }
}

impl_from_run_errors!(CeremonyError);

impl CeremonyError {
    pub(super) fn option(option: &'static str, problem: impl ToString) -> Self {
        Self::BadOption { option, problem: problem.to_string() }
    }
}
