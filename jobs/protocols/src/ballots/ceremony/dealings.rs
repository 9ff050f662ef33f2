//! From every trustee's dealing to a campaign that all have approved.

use curve25519_dalek::Scalar;
use ed25519_dalek::VerifyingKey;
use hushmill_kernels::ed25519::{Affine, Point, add_assign_affine, batch_to_affine};
use zeroize::Zeroizing;

use super::batch::{CHUNK, Secrets, add_to, evaluate_vartime};
use super::complaint::{Complaint, Fault};
use super::dealing::Dealing;
use super::identity::{Identity, read_verifying_key};
use super::message::{Message, Round};
use super::party::Party;
use super::roster::Roster;
use crate::ballots::campaign::Campaign;
use crate::ballots::keys::{TrusteeKey, signing_key_of};
use crate::ballots::parameters::Parameters;
use crate::ballots::signers::Signers;
use crate::parallel;

/// The sum of the dealings that one party has checked. It holds only one of them at a time.
pub struct Dealings<'a> {
    roster: &'a Roster,
    parameters: &'a Parameters,
    identity: &'a Identity,
    added: u32,
    /// Row k has the sums of the A_{k,i}.
    commitments: Vec<Vec<Point>>,
    /// The operator has none.
    shares: Option<Secrets>,
    transcript: blake3::Hasher,
}

impl<'a> Dealings<'a> {
    /// None yet.
    pub fn new(roster: &'a Roster, parameters: &'a Parameters, identity: &'a Identity) -> Self {
        let elements = parameters.elements();
        let zeros = |_| Zeroizing::new(vec![Scalar::ZERO; elements]);
        Self {
            roster,
            parameters,
            identity,
            added: 0,
            commitments: vec![vec![Point::IDENTITY; elements]; parameters.threshold as usize],
            shares: identity.party().trustee().map(zeros),
            transcript: blake3::Hasher::new_derive_key("hushmill ceremony v1 transcript"),
        }
    }

    /// Checks a dealing and adds it.
    ///
    /// # Panics
    ///
    /// Unless they come in order, from trustee 1.
    pub fn add(&mut self, message: &Message) -> Result<(), Complaint> {
        assert_eq!(message.sender(), Party(self.added + 1), "dealings come in order");
        let blame = |fault: Fault| fault.of(message);
        let dealing = Dealing::check(self.roster, self.parameters, message).map_err(blame)?;
        if let Some(sums) = &mut self.shares {
            add_to(sums, &dealing.shares_of(self.roster, self.identity).map_err(blame)?);
        }
        for (sums, row) in self.commitments.iter_mut().zip(&dealing.commitments) {
            add_assign_affine(sums, row);
        }
        self.transcript.update(blake3::hash(message.as_bytes()).as_bytes());
        self.added += 1;
        Ok(())
    }

    fn transcript(&self) -> [u8; 32] {
        assert_eq!(self.added, self.parameters.trustees, "every trustee has dealt");
        self.transcript.finalize().into()
    }

    /// A trustee's word that all its shares are right, with the signing key that they give it.
    ///
    /// # Panics
    ///
    /// For the operator, or if a dealing is missing.
    pub fn accept(&self) -> Message {
        let shares = self.shares.as_ref().expect("only a trustee accepts");
        let key = signing_key_of(self.identity.party().0, shares).verifying_key();
        let body = [self.transcript(), key.to_bytes()].concat();
        self.roster.sign(self.identity, Round::Acceptance, &body)
    }

    /// The campaign, and a trustee's key. Neither is to be used until every trustee approves.
    ///
    /// # Panics
    ///
    /// Unless it has each trustee's dealing and acceptance, in order.
    pub fn conclude(
        self,
        acceptances: &[Message],
    ) -> Result<(Campaign, Option<TrusteeKey>), Complaint> {
        let signers = self.signers(acceptances)?;
        let keys = self.evaluate(0);
        let verification_keys = (1..=self.parameters.trustees)
            .flat_map(|trustee| self.evaluate(trustee))
            .map(|key| key.compress());
        let campaign = Campaign::new(self.parameters, &keys, verification_keys, &signers)
            .expect("checked parameters and keys make a valid file");
        let trustee = self.identity.party().0;
        let key = self.shares.map(|shares| TrusteeKey::new(&campaign, trustee, shares));
        Ok((campaign, key))
    }

    fn signers(&self, acceptances: &[Message]) -> Result<Signers, Complaint> {
        let senders = acceptances.iter().map(|message| message.sender().0);
        assert!(senders.eq(1..=self.parameters.trustees), "an acceptance of each trustee");
        let operator = self.roster.keys_of(Party::OPERATOR).signing;
        let mut trustees: Vec<VerifyingKey> = Vec::new();
        for message in acceptances {
            let ([transcript, key], []) = message.body().as_chunks() else {
                return Err(Fault::Malformed.of(message));
            };
            if *transcript != self.transcript() {
                return Err(Fault::OtherDealings.of(message));
            }
            // With another's key, a trustee would be counted as having signed what that one did.
            let is_new = |key: &VerifyingKey| *key != operator && !trustees.contains(key);
            let key = read_verifying_key(key).filter(is_new);
            trustees.push(key.ok_or(Fault::BadSigningKey.of(message))?);
        }
        Ok(Signers { operator, trustees })
    }

    /// κ_i(x)·g for each i: the p_i at 0, and a trustee's V_i at its number.
    fn evaluate(&self, x: u32) -> Vec<Affine> {
        let eighth = |i: usize| match x {
            0 => self.commitments[0][i],
            _ => evaluate_vartime(self.commitments.iter().map(|row| row[i]), x),
        };
        let elements = self.parameters.elements();
        let chunks = parallel::map(elements.div_ceil(CHUNK), |chunk| {
            let places = chunk * CHUNK..elements.min((chunk + 1) * CHUNK);
            batch_to_affine(&places.map(|i| eighth(i).mul_by_cofactor()).collect::<Vec<_>>())
        });
        chunks.concat()
    }
}

/// A trustee's word that it has its key to this very campaign.
pub fn approve(roster: &Roster, trustee: &Identity, campaign: &Campaign) -> Message {
    roster.sign(trustee, Round::Approval, &campaign.id())
}

/// Whether an approval is of this campaign.
pub fn check_approval(approval: &Message, campaign: &Campaign) -> bool {
    approval.body() == campaign.id()
}
