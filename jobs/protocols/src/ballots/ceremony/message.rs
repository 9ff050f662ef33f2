//! The signed envelope of everything on a board.

use ed25519_dalek::{Signature, Signer, VerifyingKey};

use super::identity::Identity;
use super::party::Party;
use super::terms::TermsError;
use crate::ballots::signatures::is_signed_by;
use crate::format::{Binary, FormatError, Reader};

const KIND: Binary = Binary::new(b"HUSHCMSG", "a ceremony's message");

const HEADER_BYTES: usize = KIND.header_bytes() + 1 + 4 + 32;

/// What a message adds to its body.
pub(super) const ENVELOPE_BYTES: usize = HEADER_BYTES + Signature::BYTE_SIZE;

/// The kinds of message. A party sends at most one of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the specification describes each")]
pub enum Round {
    Proposal = 0,
    Hello = 1,
    Dealing = 2,
    Acceptance = 3,
    Approval = 4,
    Complaint = 5,
    Masks = 6,
    Sum = 7,
}

impl Round {
    /// All of them, in order.
    pub const ALL: [Self; 8] = {
        use Round::*;
        [Proposal, Hello, Dealing, Acceptance, Approval, Complaint, Masks, Sum]
    };

    /// As files are named.
    pub fn name(self) -> &'static str {
        match self {
            Self::Proposal => "proposal",
            Self::Hello => "hello",
            Self::Dealing => "dealing",
            Self::Acceptance => "acceptance",
            Self::Approval => "approval",
            Self::Complaint => "complaint",
            Self::Masks => "masks",
            Self::Sum => "sum",
        }
    }
}

/// Why a file is not the message that belongs in its place. Anyone who can write to the board could
/// be the cause. Each text completes a sentence that begins with the file's name.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Refusal {
    #[error(transparent)]
    Format(#[from] FormatError),
    #[error("is of another ceremony, or its sender confirmed another fingerprint")]
    OtherCeremony,
    #[error("is another party's message, or that of another round")]
    Misplaced,
    #[error("lacks its sender's signature, so it was cut short, damaged or forged")]
    Unsigned,
    #[error("is not signed with the key that the campaign has for this trustee")]
    Stranger,
    #[error("has terms that are not allowed: {0}")]
    Terms(#[from] TermsError),
}

/// A message that its sender has signed for this ceremony and round. Its body may still be false.
pub struct Message {
    sender: Party,
    bytes: Vec<u8>,
}

impl Message {
    /// Who signed it.
    pub fn sender(&self) -> Party {
        self.sender
    }

    /// The file.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(super) fn body(&self) -> &[u8] {
        &self.bytes[HEADER_BYTES..self.bytes.len() - Signature::BYTE_SIZE]
    }

    pub(super) fn sign(identity: &Identity, round: Round, context: &[u8; 32], body: &[u8]) -> Self {
        let mut bytes = KIND.begin(ENVELOPE_BYTES + body.len());
        bytes.push(round as u8);
        bytes.extend(identity.party().0.to_le_bytes());
        bytes.extend(context);
        bytes.extend(body);
        let signature = identity.signer.sign(&signed_digest(&bytes));
        bytes.extend(signature.to_bytes());
        Self { sender: identity.party(), bytes }
    }

    pub(super) fn verify(
        bytes: Vec<u8>,
        (round, sender): (Round, Party),
        context: &[u8; 32],
        key: &VerifyingKey,
    ) -> Result<Self, Refusal> {
        let (claimed, reader) = read_header(&bytes, round, context)?;
        if claimed != sender {
            return Err(Refusal::Misplaced);
        } else if reader.rest().len() < Signature::BYTE_SIZE {
            return Err(Refusal::Unsigned);
        }
        let (signed, signature) = bytes.split_at(bytes.len() - Signature::BYTE_SIZE);
        if !is_signed_by(key, &signed_digest(signed), signature) {
            return Err(Refusal::Unsigned);
        }
        Ok(Self { sender, bytes })
    }
}

/// The sender that a file claims, and what follows its header. Nothing is authenticated yet.
pub(super) fn read_header<'a>(
    bytes: &'a [u8],
    round: Round,
    context: &[u8; 32],
) -> Result<(Party, Reader<'a>), Refusal> {
    let mut reader = KIND.open(bytes)?;
    if reader.array()? != [round as u8] {
        return Err(Refusal::Misplaced);
    }
    let sender = Party(reader.u32()?);
    if reader.array()? != *context {
        return Err(Refusal::OtherCeremony);
    }
    Ok((sender, reader))
}

fn signed_digest(bytes: &[u8]) -> [u8; 32] {
    blake3::derive_key("hushmill ceremony v1 signature", bytes)
}
