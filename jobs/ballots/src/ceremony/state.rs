//! A party's own folder: a seat for each of its ceremonies, and the files that they make.

use std::fs;
use std::path::{self, Component, Path, PathBuf};

use hushmill_engine::{IoContext, Lock, create_private_folder, rename_durably};
use hushmill_protocols::ballots::Campaign;
use hushmill_protocols::ballots::ceremony::{Identity, Party, Proposal};
use hushmill_run::{read_secret, replace_secret};
use hushmill_tables::Location;

use super::error::CeremonyError;
use super::seat::{Seat, exists};
use crate::keys::OPERATOR_KEY;

pub(super) const CAMPAIGN: &str = "campaign.pub";
pub(super) const LEDGER: &str = "ledger";

const SEAT_PREFIX: &str = "ceremony-";
const DRAFT: &str = ".ceremony-draft";

/// Where a party meets the others, and where it keeps what is its own.
#[derive(Clone, Debug, clap::Args)]
pub struct Places {
    /// The folder or S3 prefix that every party can read and write. It need not be trusted
    #[arg(long, value_name = "DIR", value_parser = Location::parse)]
    pub board: Location,
    /// This party's private folder, where its key ends up
    #[arg(long, value_name = "DIR")]
    pub state: PathBuf,
}

/// `operator.key` or `trustee-J.key`.
pub(super) fn key_name(party: Party) -> String {
    party.trustee().map_or(OPERATOR_KEY.to_owned(), |number| format!("trustee-{number}.key"))
}

pub(super) fn history_name(trustee: Party) -> String {
    format!("{}.{}", trustee.name(), crate::history::EXTENSION)
}

/// A state that only this process is using.
pub(super) struct State {
    folder: PathBuf,
    _lock: Lock,
}

impl State {
    pub(super) fn lock(places: &Places) -> Result<Self, CeremonyError> {
        let folder = places.state.clone();
        if let Some(board) = places.board.as_path()
            && resolved(&folder)?.starts_with(resolved(board)?)
        {
            let problem = "must lie outside --board, or the other parties could read its secrets";
            return Err(CeremonyError::option("state", problem));
        }
        create_private_folder(&folder)?;
        Ok(Self { _lock: Lock::folder(&folder)?, folder })
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    fn seat_names(&self) -> Result<Vec<String>, CeremonyError> {
        let mut names = Vec::new();
        for entry in fs::read_dir(&self.folder).or_cannot("list", &self.folder)? {
            let entry = entry.or_cannot("list", &self.folder)?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with(SEAT_PREFIX) && entry.path().join("proposal").exists() {
                names.push(name);
            }
        }
        Ok(names)
    }

    /// The seat that it has in this ceremony, which must be that of `party`.
    pub(super) fn seat_in(
        &self,
        proposal: &Proposal,
        party: Party,
    ) -> Result<Option<Seat>, CeremonyError> {
        let prefix = seat_prefix(proposal);
        let Some(name) = self.seat_names()?.into_iter().find(|it| it.starts_with(&prefix)) else {
            return Ok(None);
        };
        let (owner, seat) = (&name[prefix.len()..], Seat { folder: self.path(&name) });
        if owner != party.name() {
            let problem = format!(
                "names {party}, but {} has joined this ceremony as {owner}; each party needs a \
                 --state of its own",
                self.folder.display()
            );
            return Err(CeremonyError::option("as", problem));
        } else if seat.proposal()?.id() != proposal.id() {
            return Err(in_use(&seat));
        }
        Ok(Some(seat))
    }

    /// A state has at most one ceremony that is not over.
    pub(super) fn unfinished(&self) -> Result<Option<Seat>, CeremonyError> {
        for name in self.seat_names()? {
            let seat = Seat { folder: self.path(&name) };
            if seat.receipt()?.is_none() {
                return Ok(Some(seat));
            }
        }
        Ok(None)
    }

    /// Makes a seat, with whatever `furnish` adds to it, whole or not at all.
    pub(super) fn take_seat(
        &self,
        proposal: &Proposal,
        identity: &Identity,
        furnish: impl FnOnce(&Seat) -> Result<(), CeremonyError>,
    ) -> Result<Seat, CeremonyError> {
        let draft = Seat::draft(self.path(DRAFT), proposal, identity)?;
        furnish(&draft)?;
        draft.move_to(self.path(&(seat_prefix(proposal) + &identity.party().name())))
    }

    /// Refuses at the start what could not be written at the end.
    pub(super) fn require_room(&self, names: &[String]) -> Result<(), CeremonyError> {
        for name in names {
            if exists(&self.path(name))? {
                return Err(self.occupied(name));
            }
        }
        Ok(())
    }

    pub(super) fn occupied(&self, name: &str) -> CeremonyError {
        CeremonyError::Occupied { file: self.path(name).display().to_string() }
    }

    /// Writes a key by way of the seat, so that a kill leaves no stray copy of it.
    pub(super) fn deliver_key(
        &self,
        seat: &Seat,
        party: Party,
        key: &[u8],
    ) -> Result<(), CeremonyError> {
        let name = key_name(party);
        let (aside, file) = (seat.private("delivered"), self.path(&name));
        if !exists(&file)? {
            replace_secret(&aside, key)?;
            rename_durably(&aside, &file)?;
        } else if *read_secret(&file, key.len() as u64 + 1)? != key {
            return Err(self.occupied(&name));
        }
        Ok(())
    }

    pub(super) fn deliver_campaign(&self, campaign: &Campaign) -> Result<(), CeremonyError> {
        Ok(Location::from(self.path(CAMPAIGN)).write_new(campaign.as_bytes())?)
    }
}

pub(super) fn in_use(seat: &Seat) -> CeremonyError {
    CeremonyError::StateInUse { folder: seat.folder.display().to_string() }
}

fn seat_prefix(proposal: &Proposal) -> String {
    format!("{SEAT_PREFIX}{}-", hex::encode(&proposal.id()[..8]))
}

/// The true path of a folder that may not exist yet.
fn resolved(folder: &Path) -> Result<PathBuf, CeremonyError> {
    let mut so_far = PathBuf::new();
    for part in path::absolute(folder).or_cannot("open", folder)?.components() {
        if part == Component::ParentDir {
            so_far.pop();
        } else {
            so_far.push(part);
            so_far = so_far.canonicalize().unwrap_or(so_far);
        }
    }
    Ok(so_far)
}
