//! Pedersen commitments to secrets, in constant time.

use std::sync::LazyLock;

use curve25519_dalek::edwards::EdwardsBasepointTable;
use curve25519_dalek::traits::{BasepointTable, MultiscalarMul};
use curve25519_dalek::{EdwardsPoint, Scalar};
use rand::CryptoRng;
use zeroize::Zeroizing;

use crate::ballots::bases::PEDERSEN_BASE;

static PEDERSEN_TABLE: LazyLock<EdwardsBasepointTable> =
    LazyLock::new(|| EdwardsBasepointTable::create(&PEDERSEN_BASE));

pub(super) type Secrets = Zeroizing<Vec<Scalar>>;

/// What a commitment holds.
#[derive(Default)]
pub(super) struct Opening {
    pub(super) value: Zeroizing<Scalar>,
    pub(super) blind: Zeroizing<Scalar>,
}

pub(super) fn random(count: usize, rng: &mut impl CryptoRng) -> Secrets {
    Zeroizing::new((0..count).map(|_| Scalar::random(rng)).collect())
}

pub(super) fn blinding(blind: &Scalar) -> EdwardsPoint {
    &*PEDERSEN_TABLE * blind
}

/// Com(value; blind).
pub(super) fn commit(value: &Scalar, blind: &Scalar) -> EdwardsPoint {
    EdwardsPoint::mul_base(value) + blinding(blind)
}

/// Vec(values; blind).
pub(super) fn commit_all(
    bases: &[EdwardsPoint],
    values: impl Iterator<Item = Scalar>,
    blind: &Scalar,
) -> EdwardsPoint {
    EdwardsPoint::multiscalar_mul(values, bases) + blinding(blind)
}

/// The blind of x^k·E − Σ x^j·G_j, which is the response z_d.
pub(super) fn blind_at(x: &Scalar, of_e: &Scalar, of_g: &[Scalar]) -> Scalar {
    of_g.iter().rfold(*of_e, |sum, blind| sum * x - blind)
}
