//! A signed message that is false, and how a party tells the others of it.

use super::identity::Identity;
use super::message::{Message, Round};
use super::party::Party;
use super::roster::Roster;

/// What is wrong with a signed message. Each text completes a sentence that begins with its sender.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Fault {
    #[error("signed a message that is malformed")]
    Malformed = 0,
    #[error("did not prove that it knows the secrets that it dealt")]
    FalseProof = 1,
    #[error("sealed a letter that does not open")]
    Unreadable = 2,
    #[error("dealt a share that does not match its commitments")]
    WrongShare = 3,
    #[error("accepted other dealings, so either it lies or some trustee dealt twice")]
    OtherDealings = 4,
    #[error("named a signing key that is weak, or that another party also named")]
    BadSigningKey = 5,
}

/// It ends the ceremony. It proves nothing to others, who cannot open the accuser's letters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{accused} {fault}")]
pub struct Complaint {
    /// Who signed the false message.
    pub accused: Party,
    /// What is false in it.
    pub fault: Fault,
}

impl Fault {
    const ALL: [Self; 6] = {
        use Fault::*;
        [Malformed, FalseProof, Unreadable, WrongShare, OtherDealings, BadSigningKey]
    };

    pub(super) fn of(self, message: &Message) -> Complaint {
        Complaint { accused: message.sender(), fault: self }
    }
}

impl Complaint {
    /// The message that tells the others.
    pub fn sign(&self, roster: &Roster, accuser: &Identity) -> Message {
        let body = [&[self.fault as u8], &self.accused.0.to_le_bytes()[..]].concat();
        roster.sign(accuser, Round::Complaint, &body)
    }

    /// What such a message says. One that cannot be read accuses its own sender.
    pub fn read(message: &Message) -> Self {
        if let [code, accused @ ..] = message.body()
            && let Some(&fault) = Fault::ALL.get(usize::from(*code))
            && let Ok(accused) = accused.try_into()
        {
            Self { accused: Party(u32::from_le_bytes(accused)), fault }
        } else {
            Fault::Malformed.of(message)
        }
    }
}
