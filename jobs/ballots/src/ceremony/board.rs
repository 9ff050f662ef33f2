//! The folder or S3 prefix that all parties can read and write, and that none of them trusts.

use hushmill_engine::Engine;
use hushmill_protocols::ballots::ceremony::{Party, Proposal, Refusal, Round};
use hushmill_tables::{Cause, Location};

use super::error::CeremonyError;

/// No message is longer, but for dealings and sums.
pub(super) const SMALL_MESSAGE_BYTES: usize = 1 << 20;

/// A message has the same name on the board and in a party's state.
pub(super) fn file_name(round: Round, sender: Party) -> String {
    match round {
        Round::Proposal => round.name().to_owned(),
        _ => format!("{}.{}", sender.name(), round.name()),
    }
}

/// The place of one message on a board.
pub(super) struct Slot {
    pub(super) file: Location,
    sender: Party,
}

impl Slot {
    pub(super) fn new(board: &Location, round: Round, sender: Party) -> Self {
        Self { file: board.join(&file_name(round, sender)), sender }
    }

    pub(super) fn of_proposal(board: &Location) -> Self {
        Self::new(board, Round::Proposal, Party::OPERATOR)
    }

    /// A file over the limit is not loaded. It reads as empty, which no message is. So does a pipe
    /// or a device, which could keep a step waiting for ever.
    pub(super) fn read(&self, limit: usize) -> Result<Option<Vec<u8>>, CeremonyError> {
        if self.file.as_path().is_some_and(|path| path.exists() && !path.is_file()) {
            return Ok(Some(vec![]));
        }
        match self.file.read(limit as u64) {
            Err(error) if matches!(error.cause(), Cause::NotFound) => Ok(None),
            Err(error) if matches!(error.cause(), Cause::FileTooLarge { .. }) => Ok(Some(vec![])),
            bytes => Ok(Some(bytes?)),
        }
    }

    /// Makes it hold the party's own message, whatever has become of it.
    pub(super) fn post(&self, engine: &Engine, message: &[u8]) -> Result<(), CeremonyError> {
        match self.read(message.len())? {
            Some(found) if found == message => return Ok(()),
            Some(_) => engine.say(&format!(
                "warning: {} was not what this party sent, and is replaced",
                self.file
            )),
            None => {}
        }
        Ok(self.file.write(message)?)
    }

    pub(super) fn refuse(&self, refusal: Refusal) -> CeremonyError {
        CeremonyError::Refused { file: self.file.to_string(), sender: self.sender, refusal }
    }
}

pub(super) fn read_proposal(board: &Location) -> Result<Proposal, CeremonyError> {
    let slot = Slot::of_proposal(board);
    let bytes = slot.read(SMALL_MESSAGE_BYTES)?;
    let bytes = bytes.ok_or_else(|| CeremonyError::NoProposal { board: board.to_string() })?;
    Proposal::from_bytes(bytes)
        .map_err(|refusal| CeremonyError::BadProposal { file: slot.file.to_string(), refusal })
}
