//! Threshold decryption: a trustee's part, its proof, and how parts combine.
//!
//! Trustee j publishes D_i = k_{j,i}·K′, where K′ is K without its small-order part and divided by
//! Δ, and one Chaum-Pedersen proof that a random combination of the D_i matches that of its keys V_i.

use curve25519_dalek::edwards::EdwardsBasepointTable;
use curve25519_dalek::traits::BasepointTable;
use curve25519_dalek::{EdwardsPoint, Scalar};
use ed25519_dalek::{Signature, Signer, VerifyingKey};
use hushmill_kernels::ballots::Digest;
use hushmill_kernels::ed25519::{Affine, Encoding, Point, decode_points, msm_vartime};
use rand::CryptoRng;
use zeroize::Zeroizing;

use super::campaign::SIGNED;
use super::keys::lagrange_weights;
use super::signatures::{is_signed_by, part_message};
use super::{Campaign, FileError, TrusteeKey, transcript};
use crate::format::{Binary, FormatError};
use crate::parallel;

const KIND: Binary = Binary::new(b"HUSHSHAR", "a trustee's share").up_to(SIGNED);

/// The start of a share file. One partial decryption follows for each aggregate of the release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ShareHeader {
    /// The release's digest.
    pub release: Digest,
    /// The trustee's number, from 1.
    pub trustee: u32,
}

impl ShareHeader {
    /// Its length.
    pub const BYTES: usize = KIND.header_bytes() + 32 + 32 + 4;

    /// Reads the header of a share of this campaign.
    pub fn from_bytes(campaign: &Campaign, bytes: &[u8]) -> Result<Self, FileError> {
        let mut reader = KIND.open(bytes)?;
        if reader.array()? != campaign.id() {
            return Err(FileError::OtherCampaign);
        } else if reader.version() != campaign.version() {
            return Err(FormatError::Damaged.into());
        }
        Ok(Self { release: reader.array()?, trustee: reader.u32()? })
    }
}

/// K′. The small-order part of K would leak a secret's low bits.
fn share_base(k: &Affine, scale: &Scalar) -> EdwardsPoint {
    k.to_dalek().mul_by_cofactor() * (Scalar::from(8u8) * scale).invert()
}

impl TrusteeKey {
    /// The start of this trustee's share file for a release.
    pub fn share_header(&self, campaign: &Campaign, release: &Digest) -> Vec<u8> {
        let mut bytes = KIND.begin_version(campaign.version(), ShareHeader::BYTES);
        bytes.extend(campaign.id());
        bytes.extend(release);
        bytes.extend(self.trustee().to_le_bytes());
        bytes
    }

    /// Partly decrypts the aggregate at place `aggregate` of a release, whose first point is `k`.
    pub fn decrypt(
        &self,
        release: &Digest,
        aggregate: u32,
        k: &Affine,
        rng: &mut impl CryptoRng,
    ) -> Vec<u8> {
        /// The points that share an inversion.
        const RUN: usize = 64;

        let base = EdwardsBasepointTable::create(&share_base(k, &self.share_scale));
        let runs: Vec<&[Scalar]> = self.shares.chunks(RUN).collect();
        let parts = parallel::map(runs.len(), |run| {
            let points: Vec<EdwardsPoint> = runs[run].iter().map(|share| &base * share).collect();
            EdwardsPoint::compress_batch_alloc(&points)
        });
        let mut bytes: Vec<u8> = parts.iter().flatten().flat_map(|part| part.0).collect();

        let digest = transcript::share_digest(release, aggregate, self.trustee(), &bytes);
        let weights = transcript::share_weights(&digest, self.shares.len());
        let terms = weights.iter().zip(self.shares.iter()).map(|(weight, share)| weight * share);
        let folded = Zeroizing::new(terms.sum::<Scalar>());
        let mask = Zeroizing::new(Scalar::random(rng));
        let commitments = [EdwardsPoint::mul_base(&mask), &base * &*mask];
        let challenge = transcript::share_challenge(&digest, commitments);
        bytes.extend(challenge.as_bytes());
        bytes.extend((*mask + challenge * *folded).as_bytes());
        if let Some(signer) = &self.signer {
            let message = part_message(release, aggregate, self.trustee(), &bytes);
            bytes.extend(signer.sign(&message).to_bytes());
        }
        bytes
    }
}

/// One trustee's D_i for one aggregate, whose proof has passed.
pub struct PartialDecryption(Vec<Affine>);

impl PartialDecryption {
    /// Its length in a share file.
    pub fn bytes(campaign: &Campaign) -> usize {
        let signature = if campaign.is_signed() { Signature::BYTE_SIZE } else { 0 };
        (campaign.parameters().elements() + 2) * 32 + signature
    }
}

/// A trustee, as the public knows it.
pub struct Trustee {
    number: u32,
    verification_keys: Vec<Affine>,
    signer: Option<VerifyingKey>,
    share_scale: Scalar,
}

/// Why a part of a share is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartFault {
    /// Its trustee did not write it so. Anyone on the way could be the cause.
    Unsigned,
    /// In a signed campaign, its trustee is the cause.
    FalseProof,
}

impl Trustee {
    /// `None` if the campaign has no such trustee, or its keys are not points.
    pub fn of(campaign: &Campaign, number: u32) -> Option<Self> {
        let keys = decode_points(campaign.verification_keys(number)?, Encoding::Compressed)?;
        let signer = campaign.signers().map(|signers| signers.trustees[number as usize - 1]);
        let share_scale = campaign.parameters().share_scale();
        Some(Self { number, verification_keys: keys, signer, share_scale })
    }

    /// Its number, from 1.
    pub fn number(&self) -> u32 {
        self.number
    }

    /// Checks what [`TrusteeKey::decrypt`] gave for the same arguments.
    pub fn verify(
        &self,
        release: &Digest,
        aggregate: u32,
        k: &Affine,
        bytes: &[u8],
    ) -> Result<PartialDecryption, PartFault> {
        let mut part = bytes;
        if let Some(signer) = &self.signer {
            let signed = bytes.split_last_chunk::<{ Signature::BYTE_SIZE }>();
            let (body, signature) = signed.ok_or(PartFault::Unsigned)?;
            if !is_signed_by(
                signer,
                &part_message(release, aggregate, self.number, body),
                signature,
            ) {
                return Err(PartFault::Unsigned);
            }
            part = body;
        }
        self.check_proof(release, aggregate, k, part).ok_or(PartFault::FalseProof)
    }

    fn check_proof(
        &self,
        release: &Digest,
        aggregate: u32,
        k: &Affine,
        bytes: &[u8],
    ) -> Option<PartialDecryption> {
        let (points, proof) = bytes.split_at_checked(32 * self.verification_keys.len())?;
        let (&[challenge, response], []) = proof.as_chunks() else { return None };
        let challenge = Scalar::from_canonical_bytes(challenge).into_option()?;
        let response = Scalar::from_canonical_bytes(response).into_option()?;
        let parts = decode_points(points, Encoding::Compressed)?;

        let digest = transcript::share_digest(release, aggregate, self.number, points);
        let weights = transcript::share_weights(&digest, parts.len());
        let fold = |points: &[Affine]| msm_vartime(points, &weights).to_affine().to_dalek();
        let commitments = [
            EdwardsPoint::mul_base(&response) - fold(&self.verification_keys) * challenge,
            share_base(k, &self.share_scale) * response - fold(&parts) * challenge,
        ];
        let holds = transcript::share_challenge(&digest, commitments) == challenge;
        holds.then_some(PartialDecryption(parts))
    }
}

/// Exactly `threshold` trustees, whose keys combine to the campaign's.
pub struct Quorum {
    /// Each Δ·Λ_j, as its size and whether it is negative.
    weights: Vec<Scalar>,
    is_negative: Vec<bool>,
}

impl Quorum {
    /// `None` unless the trustees are `threshold` different ones whose verification keys
    /// interpolate to the public keys. Without that check a dealer could make false counts audit.
    pub fn new(campaign: &Campaign, trustees: &[&Trustee]) -> Option<Self> {
        let numbers: Vec<u32> = trustees.iter().map(|trustee| trustee.number).collect();
        let repeats = |place: usize| numbers[..place].contains(&numbers[place]);
        if numbers.len() != campaign.parameters().threshold as usize
            || (0..numbers.len()).any(repeats)
        {
            return None;
        }
        let weights = lagrange_weights(&numbers);
        let keys = &campaign.ballot_key().keys;
        let random = transcript::share_weights(&rand::random(), keys.len());
        let mut difference = msm_vartime(keys, &random);
        for (trustee, weight) in trustees.iter().zip(&weights) {
            difference -= msm_vartime(&trustee.verification_keys, &random).mul_vartime(weight);
        }
        let signed = |weight: &Scalar| {
            let weight = weight * campaign.parameters().share_scale();
            let is_negative = (-weight).as_bytes().iter().rev().lt(weight.as_bytes().iter().rev());
            (if is_negative { -weight } else { weight }, is_negative)
        };
        let (weights, is_negative) = weights.iter().map(signed).unzip();
        difference.mul_by_cofactor().is_identity().then_some(Self { weights, is_negative })
    }

    /// The points 8·e_i·g, where e_i is element i's packed counts. `aggregate` is K and then the
    /// c_i, and `parts` come from the quorum's trustees, in their order.
    pub fn open(&self, aggregate: &[Affine], parts: &[&PartialDecryption]) -> Vec<Point> {
        assert_eq!(parts.len(), self.weights.len(), "a part for each trustee of the quorum");
        parallel::map(aggregate.len() - 1, |i| {
            let term = |(part, &is_negative): (&&PartialDecryption, &bool)| match is_negative {
                true => -part.0[i],
                false => part.0[i],
            };
            let column: Vec<Affine> = parts.iter().zip(&self.is_negative).map(term).collect();
            let mask = msm_vartime(&column, &self.weights);
            (-mask + aggregate[1 + i]).mul_by_cofactor()
        })
    }
}
