//! Every hash that a proof depends on, shared by prover and verifier.

use blake3::Hasher;
use curve25519_dalek::{EdwardsPoint, Scalar};
use hushmill_kernels::ballots::Digest;

use super::{BallotFormat, Campaign, Voter};

/// Binds a ballot to its campaign, window, bucket and client, and in format 2 to its votes. Their
/// commitment B is the first of `proof_points`, and the others may be missing.
pub(super) fn context(
    campaign: &Campaign,
    window: &str,
    voter: Voter<'_>,
    proof_points: &[u8],
) -> [u8; 32] {
    let parameters = campaign.parameters();
    let (label, commitment_bytes) = match parameters.format {
        BallotFormat::One => ("hushmill ballot v1 context", 0),
        BallotFormat::Two => ("hushmill ballot v2 context", parameters.point_bytes as usize),
    };
    let mut hasher = Hasher::new_derive_key(label);
    hasher.update(&campaign.id());
    for text in [window, voter.bucket, voter.client] {
        hasher.update(&(text.len() as u64).to_le_bytes()).update(text.as_bytes());
    }
    hasher.update(&proof_points[..commitment_bytes]).finalize().into()
}

/// What the challenges a_i come from. The verifier's kernels compute the same.
pub(super) fn digest(context: &[u8; 32], ciphertext: &[u8]) -> Digest {
    blake3::keyed_hash(context, ciphertext).into()
}

/// x, the challenge of a ballot's proof.
pub(super) fn proof_challenge(format: BallotFormat, digest: &Digest, points: &[u8]) -> Scalar {
    let label = match format {
        BallotFormat::One => "hushmill ballot v1 proof",
        BallotFormat::Two => "hushmill ballot v2 proof",
    };
    to_scalar(Hasher::new_derive_key(label).update(digest).update(points))
}

/// Binds a partial decryption to its release, aggregate and trustee. The release's digest covers
/// the campaign and the aggregate's points.
pub(super) fn share_digest(
    release: &Digest,
    aggregate: u32,
    trustee: u32,
    points: &[u8],
) -> Digest {
    let mut hasher = Hasher::new_derive_key("hushmill share v1 points");
    hasher.update(release).update(&aggregate.to_le_bytes()).update(&trustee.to_le_bytes());
    hasher.update(points).finalize().into()
}

/// The 128-bit weights that fold N equalities of logarithms into one.
pub(super) fn share_weights(digest: &Digest, count: usize) -> Vec<Scalar> {
    let mut bytes = vec![0; 16 * count];
    Hasher::new_derive_key("hushmill share v1 weights")
        .update(digest)
        .finalize_xof()
        .fill(&mut bytes);
    bytes.as_chunks().0.iter().map(|&weight| u128::from_le_bytes(weight).into()).collect()
}

/// The challenge of a partial decryption's proof.
pub(super) fn share_challenge(digest: &Digest, commitments: [EdwardsPoint; 2]) -> Scalar {
    let mut hasher = Hasher::new_derive_key("hushmill share v1 proof");
    hasher.update(digest);
    for commitment in commitments {
        hasher.update(commitment.mul_by_cofactor().compress().as_bytes());
    }
    to_scalar(&hasher)
}

pub(super) fn to_scalar(hasher: &Hasher) -> Scalar {
    let mut wide = [0; 64];
    hasher.finalize_xof().fill(&mut wide);
    Scalar::from_bytes_mod_order_wide(&wide)
}
