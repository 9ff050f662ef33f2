//! A ballot's stub: the little that a trustee needs to know that an enrolled client made its K.
//!
//! The operator, the collector and the trustees all call [`check_stubs`]. Its equations are
//! multiplied by 8, so a stub has one verdict alone and in any batch, and no client can make one
//! that the operator accepts and a trustee refuses.

use blake3::Hasher;
use curve25519_dalek::Scalar;
use hushmill_kernels::ballots::Id;
use hushmill_kernels::ed25519::{Affine, Encoding, Exponent, Point, batch_to_affine, msm_vartime};
use rand::{CryptoRng, RngExt};
use sha2::{Digest as _, Sha512};

use super::Campaign;
use super::enroller::certificate_message;
use super::transcript::to_scalar;

/// What ends an enrolled ballot: the client's key, and three pairs of a point and a scalar. Points
/// are uncompressed, because five square roots would cost more than all the rest of a check.
pub(super) const TRAILER_BYTES: usize = 64 + 3 * (64 + 32);

/// What names a ballot in a roll: its proof's challenge x, which covers every point. Only one list
/// of responses can make such a ballot valid.
pub type Tag = [u8; 32];

/// A ballot's tag, its K, and its trailer.
pub type Stub = [u8; 32 + 64 + TRAILER_BYTES];

/// The campaign, window and bucket that a stub is for.
#[derive(Clone, Copy, Debug)]
pub struct Scope([u8; 32]);

/// Why a stub does not hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum StubFault {
    #[error("it has a point or a scalar that is not allowed")]
    Malformed,
    #[error("its certificate is not from the campaign's enroller")]
    Certificate,
    #[error("its client did not sign it for this window and bucket")]
    Signature,
    #[error("it does not prove that its client made its K")]
    Proof,
}

/// What a stub that holds says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CheckedStub {
    /// Its ballot's first point.
    pub k: Affine,
    /// Its ballot's id.
    pub id: Id,
    /// Its client's public key.
    pub key: [u8; 32],
}

impl Scope {
    /// That of a campaign's ballots in a window and a bucket.
    pub fn new(campaign: &Campaign, window: &str, bucket: &str) -> Self {
        let mut hasher = Hasher::new_derive_key("hushmill stub v1 scope");
        hasher.update(&campaign.id());
        for text in [window, bucket] {
            hasher.update(&(text.len() as u64).to_le_bytes()).update(text.as_bytes());
        }
        Self(hasher.finalize().into())
    }

    /// What the client signs, and binds its proof to.
    pub(super) fn message(&self, tag: &Tag, k: &Affine, key: &Affine) -> [u8; 32] {
        let fields = [self.0, *tag, k.compress(), key.compress()];
        blake3::derive_key("hushmill stub v1 message", fields.as_flattened())
    }
}

pub(super) fn proof_challenge(message: &[u8; 32], t: &Affine) -> Scalar {
    to_scalar(
        Hasher::new_derive_key("hushmill stub v1 proof").update(message).update(&t.compress()),
    )
}

/// That of RFC 8032.
fn signature_challenge(r: &Affine, key: &[u8; 32], message: &[u8; 32]) -> Scalar {
    let hash = Sha512::digest([r.compress(), *key, *message].as_flattened());
    Scalar::from_bytes_mod_order_wide(&hash.into())
}

/// The Schnorr equation commitment + challenge·key − response·g ≈ 0, under a secret weight.
struct Equation {
    commitment: Affine,
    weight: Exponent,
    key: Affine,
    of_key: Exponent,
    of_g: Exponent,
}

/// The equations of one stub.
struct Claims {
    /// Among all stubs.
    place: usize,
    certificate: Equation,
    signature: Equation,
    proof: Equation,
}

struct Checker<'a> {
    campaign: &'a Campaign,
    enroller: Affine,
}

/// Checks stubs together, and gives each its own verdict. Thousands at once cost least.
pub fn check_stubs(
    campaign: &Campaign,
    stubs: &[(Scope, &Stub)],
    rng: &mut impl CryptoRng,
) -> Vec<Result<CheckedStub, StubFault>> {
    let Some(enroller) = campaign.parameters().enroller else {
        return vec![Err(StubFault::Certificate); stubs.len()];
    };
    let checker = Checker { campaign, enroller: enroller.0 };
    let (mut all, mut ids) = (Vec::with_capacity(stubs.len()), Vec::with_capacity(stubs.len()));
    for (place, (scope, stub)) in stubs.iter().enumerate() {
        if let Some((claims, id)) = checker.read(place, scope, stub, rng) {
            all.push(claims);
            ids.push(id);
        }
    }
    let mut verdicts = vec![Err(StubFault::Malformed); stubs.len()];
    for (claims, id) in all.iter().zip(batch_to_affine(&ids)) {
        let (k, key) = (claims.proof.key, claims.signature.key.compress());
        verdicts[claims.place] = Ok(CheckedStub { k, id: id.compress(), key });
    }
    checker.blame(&all, checker.defect(&all), &mut |place, fault| verdicts[place] = Err(fault));
    verdicts
}

impl Checker<'_> {
    /// Also returns 8·K.
    fn read(
        &self,
        place: usize,
        scope: &Scope,
        stub: &Stub,
        rng: &mut impl CryptoRng,
    ) -> Option<(Claims, Point)> {
        let point = |at: usize| Affine::decode(&stub[at..at + 64], Encoding::Uncompressed);
        let pair = |at| {
            Some((point(at)?, Exponent::from_canonical_bytes(stub[at + 64..].first_chunk()?)?))
        };
        let (tag, k, key) = (stub.first_chunk()?, point(32)?, point(96)?);
        let (certificate, signature, proof) = (pair(160)?, pair(256)?, pair(352)?);
        let id = Point::from(k).mul_by_cofactor();
        if id.is_identity() || Point::from(key).mul_by_cofactor().is_identity() {
            return None;
        }

        let mut equation = |(commitment, response): (Affine, Exponent), key, challenge: Scalar| {
            let weight = Exponent::from(rng.random::<u128>());
            let (of_key, of_g) = (weight * challenge.into(), -(weight * response));
            Equation { commitment, weight, key, of_key, of_g }
        };
        let certified = certificate_message(&self.campaign.id(), &key.compress());
        let message = scope.message(tag, &k, &key);
        let of_enroller =
            signature_challenge(&certificate.0, &self.enroller.compress(), &certified);
        let of_client = signature_challenge(&signature.0, &key.compress(), &message);
        let claims = Claims {
            place,
            certificate: equation(certificate, self.enroller, of_enroller),
            signature: equation(signature, key, of_client),
            proof: equation(proof, k, proof_challenge(&message, &proof.0)),
        };
        Some((claims, id))
    }

    /// 8 times the sum of their equations' left sides.
    fn defect(&self, all: &[Claims]) -> Point {
        let certificates = all.iter().map(|claims| &claims.certificate);
        self.sum(certificates, all.iter().flat_map(|it| [&it.signature, &it.proof]))
    }

    /// The equations `of_enroller` share one term for its key.
    fn sum<'e>(
        &self,
        of_enroller: impl IntoIterator<Item = &'e Equation>,
        others: impl IntoIterator<Item = &'e Equation>,
    ) -> Point {
        let (mut points, mut scalars) = (Vec::new(), Vec::new());
        let mut add = |point: Affine, scalar: Exponent| {
            points.push(point);
            scalars.push(scalar.into());
        };
        let (mut of_g, mut of_key) = (Exponent::ZERO, Exponent::ZERO);
        for equation in of_enroller {
            add(equation.commitment, equation.weight);
            (of_g, of_key) = (of_g + equation.of_g, of_key + equation.of_key);
        }
        for equation in others {
            add(equation.commitment, equation.weight);
            add(equation.key, equation.of_key);
            of_g = of_g + equation.of_g;
        }
        add(self.enroller, of_key);
        add(self.campaign.ballot_key().bases[0], of_g);
        msm_vartime(&points, &scalars).mul_by_cofactor()
    }

    /// Halves `all`, whose defect is given, until each false stub is alone.
    fn blame(&self, all: &[Claims], defect: Point, report: &mut impl FnMut(usize, StubFault)) {
        match all {
            _ if defect.is_identity() => {}
            [one] if !self.sum([&one.certificate], []).is_identity() => {
                report(one.place, StubFault::Certificate);
            }
            [one] if !self.sum([], [&one.signature]).is_identity() => {
                report(one.place, StubFault::Signature);
            }
            [one] => report(one.place, StubFault::Proof),
            _ => {
                let (first, second) = all.split_at(all.len() / 2);
                let of_first = self.defect(first);
                self.blame(first, of_first, report);
                self.blame(second, defect - of_first, report);
            }
        }
    }
}
