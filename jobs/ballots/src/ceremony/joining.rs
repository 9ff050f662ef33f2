//! From a party's hello to a roster that people have confirmed.

use std::ops::ControlFlow;

use hushmill_protocols::ballots::Campaign;
use hushmill_protocols::ballots::ceremony::{Fingerprint, Hello, Party, Proposal, Roster, Round};
use hushmill_tables::Location;

use super::board::{SMALL_MESSAGE_BYTES, Slot};
use super::error::CeremonyError;
use super::progress::Stage;
use super::seat::Seat;

/// Refuses to write over a hello that someone else sent under this party's number.
pub(super) fn require_place(
    board: &Location,
    proposal: &Proposal,
    party: Party,
    own: Option<&[u8]>,
) -> Result<(), CeremonyError> {
    let slot = Slot::new(board, Round::Hello, party);
    let other = slot.read(SMALL_MESSAGE_BYTES)?.filter(|found| Some(found.as_slice()) != own);
    if other.is_some_and(|bytes| Hello::from_bytes(proposal, party, bytes).is_ok()) {
        return Err(CeremonyError::PlaceTaken { file: slot.file.to_string(), party });
    }
    Ok(())
}

pub(super) struct Joining<'a> {
    pub(super) board: &'a Location,
    pub(super) seat: &'a Seat,
    pub(super) proposal: &'a Proposal,
    pub(super) party: Party,
    /// That of a repair, whose keys its helpers must sign with.
    pub(super) campaign: Option<&'a Campaign>,
}

impl Joining<'_> {
    /// The roster, once `given` or an earlier step has confirmed it.
    pub(super) fn roster(
        &self,
        given: Option<Fingerprint>,
    ) -> Result<ControlFlow<Stage, Roster>, CeremonyError> {
        let is_confirmed = self.seat.is_confirmed()?;
        let (mut hellos, mut parties) = (Vec::new(), Vec::new());
        for sender in self.proposal.terms().invited() {
            // Its own keys never come from the board, or all could agree on swapped ones.
            if is_confirmed || sender == self.party {
                let parse = |bytes| Hello::from_bytes(self.proposal, sender, bytes);
                hellos.push(self.seat.read(Round::Hello, sender, parse)?);
            } else if let Some(hello) = self.fetch(sender)? {
                hellos.push(hello);
            } else {
                parties.push(sender);
            }
        }
        if !parties.is_empty() {
            let stage = Stage::Waiting { round: Round::Hello, parties, fingerprint: None };
            return Ok(ControlFlow::Break(stage));
        }

        let roster = Roster::new(self.proposal, &hellos);
        let seen = roster.fingerprint();
        match given {
            Some(given) if given != seen => return Err(CeremonyError::OtherFingerprint { seen }),
            _ if is_confirmed => {}
            None => return Ok(ControlFlow::Break(Stage::Unconfirmed(seen))),
            Some(_) => {
                hellos
                    .iter()
                    .try_for_each(|hello| self.seat.keep(Round::Hello, hello.message()))?;
                self.seat.confirm()?;
            }
        }
        Ok(ControlFlow::Continue(roster))
    }

    fn fetch(&self, sender: Party) -> Result<Option<Hello>, CeremonyError> {
        let slot = Slot::new(self.board, Round::Hello, sender);
        let check = |bytes| {
            let hello = Hello::from_bytes(self.proposal, sender, bytes)?;
            self.campaign.map_or(Ok(()), |campaign| hello.check_against(campaign))?;
            Ok(hello)
        };
        let hello = slot.read(SMALL_MESSAGE_BYTES)?.map(check);
        hello.transpose().map_err(|refusal| slot.refuse(refusal))
    }
}
