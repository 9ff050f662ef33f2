//! The bases of commitments. They are hashes, so nobody knows a relation between them.

use std::sync::LazyLock;

use curve25519_dalek::EdwardsPoint;

use super::{BallotFormat, Parameters};

/// The Pedersen base h.
pub(super) static PEDERSEN_BASE: LazyLock<EdwardsPoint> =
    LazyLock::new(|| hash_to_curve(&[b"pedersen base"]));

/// The bases H, one for each bit of each vote. Format 1 has none.
pub(super) fn bit_bases(parameters: &Parameters) -> Vec<EdwardsPoint> {
    let count = if parameters.format == BallotFormat::One { 0 } else { parameters.vote_bits() };
    (0..count as u32).map(|place| hash_to_curve(&[b"bit base", &place.to_le_bytes()])).collect()
}

fn hash_to_curve(message: &[&[u8]]) -> EdwardsPoint {
    let domain = b"hushmill-ballot-v1-with-edwards25519_XMD:SHA-512_ELL2_RO_";
    EdwardsPoint::hash_to_curve::<sha2::Sha512>(message, &[domain])
}
