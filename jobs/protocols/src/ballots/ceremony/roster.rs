//! Every party's keys. Each later message and letter is bound to their fingerprint.

use std::collections::BTreeMap;

use zeroize::Zeroizing;

use super::fingerprint::Fingerprint;
use super::identity::{Identity, PublicKeys};
use super::message::{Message, Refusal, Round};
use super::party::Party;
use super::proposal::{Hello, Proposal};

/// The parties of one ceremony. Use it for nothing until people have confirmed its fingerprint.
pub struct Roster {
    fingerprint: Fingerprint,
    proposer: Party,
    keys: BTreeMap<Party, PublicKeys>,
}

impl Roster {
    /// # Panics
    ///
    /// Unless there is a hello of each invited party, in order.
    pub fn new(proposal: &Proposal, hellos: &[Hello]) -> Self {
        let senders = hellos.iter().map(|hello| hello.message().sender());
        assert!(senders.eq(proposal.terms().invited()), "a hello of each invited party");
        let proposer = proposal.message().sender();
        let mut keys = BTreeMap::from([(proposer, proposal.keys.clone())]);
        let mut hasher = blake3::Hasher::new_derive_key("hushmill ceremony v1 fingerprint");
        hasher.update(&proposal.id());
        for hello in hellos {
            hasher.update(&hello.keys.to_bytes());
            keys.insert(hello.message().sender(), hello.keys.clone());
        }
        Self { fingerprint: Fingerprint(hasher.finalize().into()), proposer, keys }
    }

    /// What people compare.
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// Everyone, the proposer too.
    pub fn parties(&self) -> impl Iterator<Item = Party> {
        self.keys.keys().copied()
    }

    /// Checks that `bytes` are what `sender` signed for this round of this ceremony.
    pub fn verify(&self, round: Round, sender: Party, bytes: Vec<u8>) -> Result<Message, Refusal> {
        let keys = self.keys.get(&sender).ok_or(Refusal::Misplaced)?;
        Message::verify(bytes, (round, sender), &self.fingerprint.0, &keys.signing)
    }

    pub(super) fn proposer(&self) -> Party {
        self.proposer
    }

    pub(super) fn keys_of(&self, party: Party) -> &PublicKeys {
        &self.keys[&party]
    }

    pub(super) fn sign(&self, sender: &Identity, round: Round, body: &[u8]) -> Message {
        Message::sign(sender, round, &self.fingerprint.0, body)
    }

    pub(super) fn seal(&self, round: Round, from: Party, to: Party, letter: &[u8]) -> Vec<u8> {
        self.keys_of(to).seal(&self.address(round, from, to), letter)
    }

    pub(super) fn unseal(
        &self,
        round: Round,
        from: Party,
        to: &Identity,
        sealed: &[u8],
    ) -> Option<Zeroizing<Vec<u8>>> {
        to.unseal(&self.address(round, from, to.party()), sealed)
    }

    /// HPKE's `info`, so that nobody can pass another's letter off as its own.
    pub(super) fn address(&self, round: Round, from: Party, to: Party) -> [u8; 32] {
        let mut hasher = blake3::Hasher::new_derive_key("hushmill ceremony v1 letter");
        hasher.update(&self.fingerprint.0).update(&[round as u8]);
        hasher.update(&from.0.to_le_bytes()).update(&to.0.to_le_bytes()).finalize().into()
    }
}
