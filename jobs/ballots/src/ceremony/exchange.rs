//! One party's sending and receiving, once it has confirmed who the others are.

use hushmill_engine::Engine;
use hushmill_protocols::ballots::ceremony::{Complaint, Identity, Message, Party, Roster, Round};
use hushmill_tables::Location;

use super::board::{SMALL_MESSAGE_BYTES, Slot};
use super::error::CeremonyError;
use super::progress::Stage;
use super::seat::Seat;

pub(super) struct Exchange<'a> {
    pub(super) engine: &'a Engine,
    pub(super) board: &'a Location,
    pub(super) seat: &'a Seat,
    pub(super) roster: &'a Roster,
    pub(super) identity: &'a Identity,
    /// No message of this ceremony is longer.
    pub(super) longest: usize,
}

impl Exchange<'_> {
    /// Posts the party's message of this round. It is made once, so a repeated step never shows
    /// the others two.
    pub(super) fn send(
        &self,
        round: Round,
        make: impl FnOnce() -> Result<Message, CeremonyError>,
    ) -> Result<(), CeremonyError> {
        let party = self.identity.party();
        if self.seat.has(round, party)? {
            return Ok(());
        }
        // A state from a backup may have forgotten what it sent.
        let message = match self.fetch(round, party) {
            Ok(Some(sent)) => sent,
            Ok(None) | Err(CeremonyError::Refused { .. }) => make()?,
            Err(error) => return Err(error),
        };
        self.seat.keep(round, &message)?;
        Slot::new(self.board, round, party).post(self.engine, message.as_bytes())
    }

    fn fetch(&self, round: Round, sender: Party) -> Result<Option<Message>, CeremonyError> {
        let slot = Slot::new(self.board, round, sender);
        let bytes = slot.read(self.longest.max(SMALL_MESSAGE_BYTES))?;
        let message = bytes.map(|bytes| self.roster.verify(round, sender, bytes));
        message.transpose().map_err(|refusal| slot.refuse(refusal))
    }

    /// Keeps each signed message that has come, so that the board cannot change it afterwards.
    /// Returns the stage to stop at, if any is missing.
    pub(super) fn collect(
        &self,
        round: Round,
        senders: &[Party],
    ) -> Result<Option<Stage>, CeremonyError> {
        let mut parties = Vec::new();
        for &sender in senders {
            self.engine.check_cancelled()?;
            if !self.seat.has(round, sender)? {
                match self.fetch(round, sender)? {
                    Some(message) => self.seat.keep(round, &message)?,
                    None => parties.push(sender),
                }
            }
        }
        if parties.is_empty() {
            return Ok(None);
        }
        // Only a party that waits heeds complaints. Once all have approved, another may be done,
        // and a late complaint must not cost this one its key.
        for accuser in self.roster.parties() {
            if let Some(message) = self.fetch(Round::Complaint, accuser)? {
                let complaint = Complaint::read(&message);
                return Err(CeremonyError::Complained { accuser, complaint });
            }
        }
        Ok(Some(Stage::Waiting { round, parties, fingerprint: Some(self.roster.fingerprint()) }))
    }

    /// One that [`Self::collect`] has kept.
    pub(super) fn message(&self, round: Round, sender: Party) -> Result<Message, CeremonyError> {
        self.engine.check_cancelled()?;
        self.seat.read(round, sender, |bytes| self.roster.verify(round, sender, bytes))
    }

    pub(super) fn messages(
        &self,
        round: Round,
        senders: &[Party],
    ) -> Result<Vec<Message>, CeremonyError> {
        senders.iter().map(|&sender| self.message(round, sender)).collect()
    }

    /// Tells the others, and returns the error to end with.
    pub(super) fn complain(&self, complaint: Complaint) -> CeremonyError {
        let sent = self.send(Round::Complaint, || Ok(complaint.sign(self.roster, self.identity)));
        sent.err().unwrap_or(CeremonyError::Found(complaint))
    }

    /// A party that has complained never goes on.
    pub(super) fn require_no_complaint(&self) -> Result<(), CeremonyError> {
        let party = self.identity.party();
        if self.seat.has(Round::Complaint, party)? {
            let message = self.message(Round::Complaint, party)?;
            return Err(CeremonyError::Found(Complaint::read(&message)));
        }
        Ok(())
    }
}
