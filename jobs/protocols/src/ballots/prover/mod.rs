//! A ballot's proof, in time that does not depend on the votes or on r.
//!
//! Commitments hold the votes' members of {D^j·a_i} ∪ {0}, with a one-out-of-many proof whose form
//! depends on the format. A Schnorr-style proof shows that (K, C) encrypts their sum under P.

mod commitments;
mod format_1;
mod format_2;
mod mark;
mod selection;

use curve25519_dalek::{EdwardsPoint, Scalar};
use hushmill_kernels::ballots::{Digest, challenges};
use hushmill_kernels::ed25519::Affine;
use rand::CryptoRng;

pub(super) use self::mark::Mark;
pub(super) use self::selection::Liberties;

use self::commitments::{Opening, commit, random};
use self::format_1::Memberships;
use self::format_2::{CommittedBits, JointMembership};
use self::selection::Set;
use super::wire::begin_ballot;
use super::{BallotFormat, Campaign, Voter, transcript};

/// A ballot whose ciphertext and votes are fixed, and so its challenges.
pub(super) struct Prover<'a> {
    campaign: &'a Campaign,
    marks: &'a [Mark],
    bytes: Vec<u8>,
    /// Where the proof begins in `bytes`.
    proof_start: usize,
    /// In format 2.
    bits: Option<CommittedBits>,
    digest: Digest,
    /// The a_i.
    pub(super) challenges: Vec<Scalar>,
}

/// The secrets of the votes' proof, between its points and its responses.
enum VoteSecrets {
    Apart(Memberships),
    Joint(JointMembership),
}

impl<'a> Prover<'a> {
    /// `ciphertext` is K, then the c_i.
    pub(super) fn new(
        campaign: &'a Campaign,
        (window, voter): (&str, Voter<'_>),
        ciphertext: &[Affine],
        marks: &'a [Mark],
        rng: &mut impl CryptoRng,
    ) -> Self {
        let key = campaign.ballot_key();
        let mut bytes = begin_ballot(campaign, window);
        let header = bytes.len();
        for point in ciphertext {
            point.encode(key.encoding, &mut bytes);
        }
        let proof_start = bytes.len();
        let commits_first = campaign.parameters().format == BallotFormat::Two;
        let bits = commits_first.then(|| {
            let (bits, commitment) = CommittedBits::new(campaign, marks, rng);
            Affine::from_dalek(&commitment).encode(key.encoding, &mut bytes);
            bits
        });
        let context = transcript::context(campaign, window, voter, &bytes[proof_start..]);
        let digest = transcript::digest(&context, &bytes[header..proof_start]);
        let challenges = challenges(&digest, key.keys.len(), key.challenge_bits);
        Self { campaign, marks, bytes, proof_start, bits, digest, challenges }
    }

    /// The whole ballot. `folded_key` is P = Σ a_i·p_i.
    pub(super) fn finish(
        mut self,
        r: &Scalar,
        folded_key: &EdwardsPoint,
        liberties: Liberties,
        rng: &mut impl CryptoRng,
    ) -> Vec<u8> {
        let parameters = self.campaign.parameters();
        let masks = random(3, rng);
        let (mask_r, mask_s, mask_v) = (&masks[0], &masks[1], &masks[2]);
        let link = [
            EdwardsPoint::mul_base(mask_s) + folded_key * mask_r,
            EdwardsPoint::mul_base(mask_r),
            commit(mask_s, mask_v),
        ];
        let set = Set::new(parameters, &self.challenges, liberties);
        let mut sum = Opening::default();
        let (secrets, points) = match self.bits {
            None => {
                let (secrets, points) = Memberships::commit(&set, self.marks, &mut sum, rng);
                (VoteSecrets::Apart(secrets), [&link, &points[..]].concat())
            }
            Some(bits) => {
                let (secrets, of_bits, of_sum) =
                    JointMembership::commit(self.campaign, &set, self.marks, bits, &mut sum, rng);
                (VoteSecrets::Joint(secrets), [&of_bits, &link, &of_sum[..]].concat())
            }
        };
        for point in Affine::batch_from_dalek(&points) {
            point.encode(parameters.encoding(), &mut self.bytes);
        }
        let proof_points = &self.bytes[self.proof_start..];
        let x = transcript::proof_challenge(parameters.format, &self.digest, proof_points);

        let mut responses = vec![mask_r + x * r, mask_s + x * *sum.value, mask_v + x * *sum.blind];
        match secrets {
            VoteSecrets::Apart(secrets) => secrets.respond(&x, &mut responses),
            VoteSecrets::Joint(secrets) => secrets.respond(&x, &mut responses),
        }
        self.bytes.extend(responses.iter().flat_map(Scalar::as_bytes));
        self.bytes
    }
}
