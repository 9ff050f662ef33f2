//! Dealing a campaign's keys, and `trustee-N.key`.

use curve25519_dalek::{EdwardsPoint, Scalar};
use ed25519_dalek::SigningKey;
use hushmill_kernels::ed25519::Affine;
use zeroize::Zeroizing;

use super::campaign::{SIGNED, UNSIGNED};
use super::signatures::{new_signing_key, read_signing_key};
use super::signers::Signers;
use super::{Campaign, FileError, OperatorKey, ParameterError, Parameters};
use crate::format::{Binary, FormatError, seal};
use crate::parallel;

const KIND: Binary = Binary::new(b"HUSHTKEY", "a trustee's key").up_to(SIGNED);

/// One trustee's Shamir share of each of the N secret keys.
pub struct TrusteeKey {
    campaign: [u8; 32],
    trustee: u32,
    pub(super) shares: Zeroizing<Vec<Scalar>>,
    /// The campaign's Δ.
    pub(super) share_scale: Scalar,
    /// If the campaign is signed.
    pub(super) signer: Option<SigningKey>,
}

/// A campaign for trials of ballots and shares. Nobody has its operator's key, so it can have no
/// release.
pub fn deal(parameters: &Parameters) -> Result<(Campaign, Vec<TrusteeKey>), ParameterError> {
    OperatorKey::generate().deal(parameters)
}

impl OperatorKey {
    /// Makes a campaign that pins this key, and its trustees' keys, with randomness from the system.
    /// The caller sees every share, so it must be trusted to hand them out and forget them.
    pub fn deal(
        &self,
        parameters: &Parameters,
    ) -> Result<(Campaign, Vec<TrusteeKey>), ParameterError> {
        parameters.check()?;
        let (elements, threshold) = (parameters.elements(), parameters.threshold as usize);
        let mut rng = rand::rng();
        let random = (0..elements * threshold).map(|_| Scalar::random(&mut rng));
        let polynomials = Zeroizing::new(random.collect::<Vec<_>>());
        let shares_at = |x: u32| {
            let evaluate = |coefficients: &[Scalar]| {
                coefficients.iter().rfold(Scalar::ZERO, |sum, next| sum * Scalar::from(x) + next)
            };
            Zeroizing::new(polynomials.chunks(threshold).map(evaluate).collect::<Vec<_>>())
        };
        let keys = parallel::map(elements, |i| {
            Affine::from_dalek(&EdwardsPoint::mul_base(&polynomials[i * threshold]))
        });
        let shares: Vec<_> = (1..=parameters.trustees).map(shares_at).collect();
        let verification_keys = shares.iter().flat_map(|shares| match threshold {
            1 => keys.iter().map(Affine::compress).collect(),
            _ => parallel::map(elements, |i| {
                EdwardsPoint::mul_base(&shares[i]).compress().to_bytes()
            }),
        });
        let signing_keys: Vec<SigningKey> = shares.iter().map(|_| new_signing_key()).collect();
        let signers = Signers {
            operator: self.0.verifying_key(),
            trustees: signing_keys.iter().map(SigningKey::verifying_key).collect(),
        };
        let campaign = Campaign::new(parameters, &keys, verification_keys, &signers)
            .expect("checked parameters and fresh keys make a valid file");
        let key = |((trustee, shares), signer): (_, &SigningKey)| TrusteeKey {
            campaign: campaign.id(),
            trustee,
            shares,
            share_scale: parameters.share_scale(),
            signer: campaign.is_signed().then(|| signer.clone()),
        };
        let trustee_keys = (1..).zip(shares).zip(&signing_keys).map(key).collect();
        Ok((campaign, trustee_keys))
    }
}

impl TrusteeKey {
    /// Its holder's number, from 1.
    pub fn trustee(&self) -> u32 {
        self.trustee
    }

    /// The key file.
    pub fn to_bytes(&self) -> Zeroizing<Vec<u8>> {
        // All the room is reserved at once, so that growing leaves no copy behind.
        let room = 32 + 4 + 32 * self.shares.len() + 32 + 32;
        let version = if self.signer.is_some() { SIGNED } else { UNSIGNED };
        let mut file = Zeroizing::new(KIND.begin_version(version, room));
        file.extend(self.campaign);
        file.extend(self.trustee.to_le_bytes());
        file.extend(self.shares.iter().flat_map(Scalar::as_bytes));
        file.extend(self.signer.iter().flat_map(SigningKey::as_bytes));
        seal(&mut file);
        file
    }

    /// Reads a key file of this campaign.
    pub fn from_bytes(campaign: &Campaign, file: &[u8]) -> Result<Self, FileError> {
        let (mut reader, _) = KIND.open_sealed(file)?;
        if reader.array()? != campaign.id() {
            return Err(FileError::OtherCampaign);
        } else if reader.version() != campaign.version() {
            return Err(FormatError::Damaged.into());
        }
        let trustee = reader.u32()?;
        campaign.verification_keys(trustee).ok_or(FormatError::Damaged)?;
        let mut shares = Zeroizing::new(Vec::with_capacity(campaign.parameters().elements()));
        for _ in 0..campaign.parameters().elements() {
            let share = Scalar::from_canonical_bytes(reader.array()?);
            shares.push(share.into_option().ok_or(FormatError::Damaged)?);
        }
        let public = campaign.signers().map(|signers| &signers.trustees[trustee as usize - 1]);
        let signer = public.map(|public| read_signing_key(&mut reader, public)).transpose()?;
        reader.end()?;
        let share_scale = campaign.parameters().share_scale();
        Ok(Self { campaign: campaign.id(), trustee, shares, share_scale, signer })
    }
}

/// The weights that interpolate, at 0, the shares of these distinct trustees.
pub(super) fn lagrange_weights(trustees: &[u32]) -> Vec<Scalar> {
    let weight = |&own: &u32| {
        let others =
            trustees.iter().filter(|&&other| other != own).map(|&other| Scalar::from(other));
        let denominator: Scalar = others.clone().map(|other| other - Scalar::from(own)).product();
        others.product::<Scalar>() * denominator.invert()
    };
    trustees.iter().map(weight).collect()
}
