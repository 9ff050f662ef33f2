//! The load generator, which is also a cheating prover.
//!
//! It holds the secret keys and steps r by one, so an element costs one addition. Its ballots are
//! valid and distinct, but any two of them reveal each other's votes, and each gives some bits away.

use curve25519_dalek::constants::{ED25519_BASEPOINT_POINT, EIGHT_TORSION};
use curve25519_dalek::{EdwardsPoint, Scalar};
use hushmill_kernels::ed25519::{Affine, Point, add_assign_affine, batch_to_affine};
use rand::{CryptoRng, RngExt};
use zeroize::Zeroizing;

use super::bases::PEDERSEN_BASE;
use super::client::check_request;
use super::keys::lagrange_weights;
use super::prover::{Liberties, Mark, Prover};
use super::{Campaign, CastError, Credential, TrusteeKey, Vote, Voter};
use crate::parallel;

/// A proof masks only the highest bits of an element's index, which bounds the work for a vote.
const MASKED_ELEMENT_BITS: usize = 6;

/// What a dishonest client does to a ballot before it proves it as best it can.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tampering {
    /// The first vote counts twice.
    DoubleCount,
    /// One is taken from some counter.
    NegativeCount,
    /// There are m + 1 votes in all.
    ExtraVote,
    /// One element gains D − 1: a count moved up a lane, by a borrow.
    LaneBorrow,
    /// One element gains D^L, past its top lane.
    LaneOverflow,
    /// One element is encrypted under r + 1.
    OtherRandomness,
    /// One element gains the Pedersen base h.
    PedersenPart,
    /// K and one element gain points of order 8. The ballot stays valid.
    SmallOrderParts,
}

impl Tampering {
    /// Those that make a ballot invalid.
    pub const CHEATS: [Self; 7] = [
        Self::DoubleCount,
        Self::NegativeCount,
        Self::ExtraVote,
        Self::LaneBorrow,
        Self::LaneOverflow,
        Self::OtherRandomness,
        Self::PedersenPart,
    ];
}

/// Makes one ballot after another.
pub struct Simulator<'a> {
    campaign: &'a Campaign,
    secret_keys: Zeroizing<Vec<Scalar>>,
    r: Scalar,
    /// r·g, and then each r·p_i.
    blank: Vec<Point>,
}

impl<'a> Simulator<'a> {
    /// `None` unless `keys` are from at least `threshold` different trustees.
    pub fn new(
        campaign: &'a Campaign,
        keys: &[TrusteeKey],
        rng: &mut impl CryptoRng,
    ) -> Option<Self> {
        let mut keys: Vec<&TrusteeKey> = keys.iter().collect();
        keys.sort_by_key(|key| key.trustee());
        keys.dedup_by_key(|key| key.trustee());
        let keys = keys.get(..campaign.parameters().threshold as usize)?;
        let weights = lagrange_weights(&keys.iter().map(|key| key.trustee()).collect::<Vec<_>>());
        let secret = |i: usize| keys.iter().zip(&weights).map(|(key, w)| key.shares[i] * w).sum();
        let secret_keys: Vec<Scalar> = (0..campaign.parameters().elements()).map(secret).collect();

        let r = Scalar::random(rng);
        let times_r = |secret: &Scalar| point_of(&EdwardsPoint::mul_base(&(secret * r)));
        let mut blank = vec![times_r(&Scalar::ONE)];
        blank.extend(parallel::map(secret_keys.len(), |i| times_r(&secret_keys[i])));
        Some(Self { campaign, secret_keys: Zeroizing::new(secret_keys), r, blank })
    }

    /// The next ballot. A cheat's illegal plaintext is, at random, either committed to, which
    /// breaks a membership proof, or hidden behind legal commitments, which breaks the key equation.
    pub fn ballot(
        &mut self,
        window: &str,
        voter: Voter<'_>,
        votes: &[Vote],
        tampering: Option<Tampering>,
        rng: &mut impl CryptoRng,
    ) -> Result<Vec<u8>, CastError> {
        if self.campaign.is_enrolled() {
            return Err(CastError::NoCredential);
        }
        self.step(window, voter, votes, tampering, rng)
    }

    /// As [`Self::ballot`], in an enrolled campaign. Even a cheat's stub holds.
    pub fn enrolled_ballot(
        &mut self,
        window: &str,
        (bucket, credential): (&str, &Credential),
        votes: &[Vote],
        tampering: Option<Tampering>,
        rng: &mut impl CryptoRng,
    ) -> Result<Vec<u8>, CastError> {
        credential.require_for(self.campaign)?;
        let voter = Voter { client: &credential.client(), bucket };
        let ballot = self.step(window, voter, votes, tampering, rng)?;
        Ok(credential.sign(self.campaign, ballot, voter, &self.r, rng))
    }

    fn step(
        &mut self,
        window: &str,
        voter: Voter<'_>,
        votes: &[Vote],
        tampering: Option<Tampering>,
        rng: &mut impl CryptoRng,
    ) -> Result<Vec<u8>, CastError> {
        check_request(self.campaign, window, voter, votes)?;
        let (parameters, key) = (self.campaign.parameters(), self.campaign.ballot_key());
        self.r += Scalar::ONE;
        self.blank[0] += key.bases[0];
        add_assign_affine(&mut self.blank[1..], &key.keys);

        let marks = Mark::all(self.campaign, votes);
        let mut ciphertext = self.blank.clone();
        for mark in &marks[..votes.len()] {
            let vote = EdwardsPoint::mul_base(&mark.weight(parameters));
            ciphertext[1 + mark.element as usize] += point_of(&vote);
        }
        let target = match votes {
            [] => Mark { element: 0, lane: 0 },
            _ => marks[0],
        };
        let element = target.element as usize;
        let excess = tampering.map(|it| self.tamper(it, target, votes.len(), &mut ciphertext));

        let ciphertext = batch_to_affine(&ciphertext);
        let prover = Prover::new(self.campaign, (window, voter), &ciphertext, &marks, rng);
        let terms = prover.challenges.iter().zip(self.secret_keys.iter());
        let folded_secret = Zeroizing::new(terms.map(|(a, secret)| a * secret).sum::<Scalar>());
        let committed_excess = excess.filter(|_| rng.random()).unwrap_or(Scalar::ZERO);
        let liberties = Liberties {
            excess: committed_excess * prover.challenges[element],
            bare_bits: parameters.element_index_bits().saturating_sub(MASKED_ELEMENT_BITS),
        };
        Ok(prover.finish(&self.r, &EdwardsPoint::mul_base(&folded_secret), liberties, rng))
    }

    /// Changes the target's element, and returns what that adds to its plaintext, if known.
    fn tamper(
        &self,
        tampering: Tampering,
        target: Mark,
        votes: usize,
        ciphertext: &mut [Point],
    ) -> Scalar {
        let parameters = self.campaign.parameters();
        let element = target.element as usize;
        let power_of_d = |lanes: u32| Scalar::from(1u128 << (lanes * parameters.lane_bits));
        let plain = |excess: Scalar| (excess, point_of(&(ED25519_BASEPOINT_POINT * excess)));
        let (excess, addend) = match tampering {
            Tampering::DoubleCount => plain(target.weight(parameters)),
            Tampering::NegativeCount => plain(-Scalar::from(parameters.votes + 1)),
            Tampering::ExtraVote => plain(Scalar::from(parameters.votes + 1 - votes as u32)),
            Tampering::LaneBorrow => plain(power_of_d(1) - Scalar::ONE),
            Tampering::LaneOverflow => plain(power_of_d(parameters.lanes)),
            Tampering::OtherRandomness => {
                (Scalar::ZERO, self.campaign.ballot_key().keys[element].into())
            }
            Tampering::PedersenPart => (Scalar::ZERO, point_of(&PEDERSEN_BASE)),
            Tampering::SmallOrderParts => {
                ciphertext[0] += point_of(&EIGHT_TORSION[3]);
                (Scalar::ZERO, point_of(&EIGHT_TORSION[1]))
            }
        };
        ciphertext[1 + element] += addend;
        excess
    }
}

fn point_of(point: &EdwardsPoint) -> Point {
    Affine::from_dalek(point).into()
}
