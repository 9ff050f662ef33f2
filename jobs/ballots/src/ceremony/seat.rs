//! What one party keeps of one ceremony: its secret, and the messages that it sent or relied on.

use std::fs;
use std::path::{Path, PathBuf};

use hushmill_engine::{
    IoContext, create_private_folder, read_versioned, remove_if_present, rename_durably,
    sync_folder, write_durably, write_json,
};
use hushmill_protocols::ballots::ceremony::{Identity, Message, Party, Proposal, Refusal, Round};
use hushmill_run::{read_secret, replace_secret};
use serde::{Deserialize, Serialize};

use super::board::file_name;
use super::error::CeremonyError;

/// All that is erased at the end: the secret, and results that are not yet to be used.
const PRIVATE: &str = "private";
const SECRET: &str = "secret";
const SECRET_LIMIT: u64 = 1 << 10;

/// An empty file. Once it is there, the hellos beside it are those that people compared.
const CONFIRMED: &str = "confirmed";

const RECEIPT: &str = "done.json";
const RECEIPT_VERSION: u64 = 1;

/// What a party's finished part of a ceremony came to.
#[derive(Serialize, Deserialize)]
pub(super) struct Receipt {
    version: u64,
    pub(super) fingerprint: String,
    pub(super) campaign: String,
    /// Their names in the state.
    pub(super) files: Vec<String>,
}

impl Receipt {
    pub(super) fn new(fingerprint: impl ToString, campaign: [u8; 32], files: Vec<String>) -> Self {
        let (fingerprint, campaign) = (fingerprint.to_string(), hex::encode(campaign));
        Self { version: RECEIPT_VERSION, fingerprint, campaign, files }
    }
}

/// A folder in a locked state.
pub(super) struct Seat {
    pub(super) folder: PathBuf,
}

impl Seat {
    /// Starts one that is yet to be moved into its place.
    pub(super) fn draft(
        folder: PathBuf,
        proposal: &Proposal,
        identity: &Identity,
    ) -> Result<Self, CeremonyError> {
        remove_if_present(&folder)?;
        let seat = Self { folder };
        create_private_folder(&seat.folder.join(PRIVATE))?;
        replace_secret(&seat.private(SECRET), &identity.to_bytes())?;
        seat.keep(Round::Proposal, proposal.message())?;
        Ok(seat)
    }

    pub(super) fn move_to(self, folder: PathBuf) -> Result<Self, CeremonyError> {
        rename_durably(&self.folder, &folder)?;
        Ok(Self { folder })
    }

    pub(super) fn private(&self, name: &str) -> PathBuf {
        self.folder.join(PRIVATE).join(name)
    }

    pub(super) fn identity(&self) -> Result<Identity, CeremonyError> {
        let file = self.private(SECRET);
        Identity::from_bytes(&read_secret(&file, SECRET_LIMIT)?)
            .map_err(|cause| damaged(&file, cause.into()))
    }

    pub(super) fn proposal(&self) -> Result<Proposal, CeremonyError> {
        self.read(Round::Proposal, Party::OPERATOR, Proposal::from_bytes)
    }

    fn file(&self, round: Round, sender: Party) -> PathBuf {
        self.folder.join(file_name(round, sender))
    }

    pub(super) fn has(&self, round: Round, sender: Party) -> Result<bool, CeremonyError> {
        exists(&self.file(round, sender))
    }

    pub(super) fn keep(&self, round: Round, message: &Message) -> Result<(), CeremonyError> {
        Ok(write_durably(&self.file(round, message.sender()), message.as_bytes())?)
    }

    pub(super) fn forget(&self, round: Round, sender: Party) -> Result<(), CeremonyError> {
        Ok(remove_if_present(&self.file(round, sender))?)
    }

    /// A message that it has kept.
    pub(super) fn read<T>(
        &self,
        round: Round,
        sender: Party,
        parse: impl FnOnce(Vec<u8>) -> Result<T, Refusal>,
    ) -> Result<T, CeremonyError> {
        let file = self.file(round, sender);
        parse(fs::read(&file).or_cannot("read", &file)?).map_err(|refusal| damaged(&file, refusal))
    }

    pub(super) fn is_confirmed(&self) -> Result<bool, CeremonyError> {
        exists(&self.folder.join(CONFIRMED))
    }

    pub(super) fn confirm(&self) -> Result<(), CeremonyError> {
        Ok(write_durably(&self.folder.join(CONFIRMED), &[])?)
    }

    /// `None` until the party's part is over.
    pub(super) fn receipt(&self) -> Result<Option<Receipt>, CeremonyError> {
        let file = self.folder.join(RECEIPT);
        Ok(exists(&file)?.then(|| read_versioned(&file, RECEIPT_VERSION)).transpose()?)
    }

    /// Records the end, and erases the one secret that opens the party's letters on the board.
    pub(super) fn finish(&self, receipt: &Receipt) -> Result<(), CeremonyError> {
        if self.receipt()?.is_none() {
            write_json(&self.folder.join(RECEIPT), receipt)?;
        }
        remove_if_present(&self.folder.join(PRIVATE))?;
        Ok(sync_folder(&self.folder)?)
    }
}

pub(super) fn exists(file: &Path) -> Result<bool, CeremonyError> {
    Ok(file.try_exists().or_cannot("open", file)?)
}

fn damaged(file: &Path, refusal: Refusal) -> CeremonyError {
    CeremonyError::DamagedState { file: file.display().to_string(), refusal }
}
