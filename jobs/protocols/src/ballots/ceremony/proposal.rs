//! The messages that bring keys. Each is signed by the key that it brings, which shows damage and
//! nothing more: only the fingerprint tells whose the keys are.

use super::identity::{Identity, PublicKeys};
use super::message::{Message, Refusal, Round, read_header};
use super::party::Party;
use super::terms::{Terms, TermsError};
use crate::ballots::campaign::Campaign;
use crate::format::FormatError;

/// A proposal follows nothing.
const NO_CONTEXT: [u8; 32] = [0; 32];

/// The first message: the terms, and the keys of the party who asks.
pub struct Proposal {
    message: Message,
    pub(super) keys: PublicKeys,
    terms: Terms,
}

impl Proposal {
    /// The proposer's fresh keys make it unlike any other.
    pub fn new(proposer: &Identity, terms: Terms) -> Result<Self, TermsError> {
        terms.check(proposer.party())?;
        let keys = proposer.public_keys();
        let mut body = keys.to_bytes();
        serde_json::to_writer(&mut body, &terms).expect("the terms are plain data");
        let message = Message::sign(proposer, Round::Proposal, &NO_CONTEXT, &body);
        Ok(Self { message, keys, terms })
    }

    /// Reads and checks one.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, Refusal> {
        let (sender, mut reader) = read_header(&bytes, Round::Proposal, &NO_CONTEXT)?;
        let keys = PublicKeys::read(&mut reader)?;
        let message =
            Message::verify(bytes, (Round::Proposal, sender), &NO_CONTEXT, &keys.signing)?;
        let json = message.body().get(PublicKeys::BYTES..).ok_or(FormatError::Damaged)?;
        let terms: Terms = serde_json::from_slice(json).map_err(|_| FormatError::Damaged)?;
        terms.check(sender)?;
        Ok(Self { message, keys, terms })
    }

    /// The file, and who sent it.
    pub fn message(&self) -> &Message {
        &self.message
    }

    /// The hash of the file.
    pub fn id(&self) -> [u8; 32] {
        blake3::hash(self.message.as_bytes()).into()
    }

    /// What is proposed.
    pub fn terms(&self) -> &Terms {
        &self.terms
    }
}

/// An invited party's keys.
pub struct Hello {
    message: Message,
    pub(super) keys: PublicKeys,
}

impl Hello {
    /// Answers a proposal.
    pub fn new(proposal: &Proposal, identity: &Identity) -> Self {
        let keys = identity.public_keys();
        let message = Message::sign(identity, Round::Hello, &proposal.id(), &keys.to_bytes());
        Self { message, keys }
    }

    /// Reads and checks that of `sender`.
    pub fn from_bytes(proposal: &Proposal, sender: Party, bytes: Vec<u8>) -> Result<Self, Refusal> {
        let (_, mut reader) = read_header(&bytes, Round::Hello, &proposal.id())?;
        let keys = PublicKeys::read(&mut reader)?;
        let message =
            Message::verify(bytes, (Round::Hello, sender), &proposal.id(), &keys.signing)?;
        if message.body().len() != PublicKeys::BYTES {
            return Err(FormatError::Damaged.into());
        }
        Ok(Self { message, keys })
    }

    /// Checks that a helper signs with the key that the campaign pins, if it pins any.
    pub fn check_against(&self, campaign: &Campaign) -> Result<(), Refusal> {
        let Some(signers) = campaign.signers() else { return Ok(()) };
        let place = self.message.sender().trustee().map(|number| number as usize - 1);
        let pinned = place.and_then(|place| signers.trustees.get(place));
        if pinned == Some(&self.keys.signing) { Ok(()) } else { Err(Refusal::Stranger) }
    }

    /// The file, and who sent it.
    pub fn message(&self) -> &Message {
        &self.message
    }
}
