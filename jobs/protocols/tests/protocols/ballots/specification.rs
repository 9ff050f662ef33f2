//! The encodings, sizes and hashes of docs/specs/ballots.md, with none of our protocol code.

use curve25519_dalek::edwards::CompressedEdwardsY;
use curve25519_dalek::{EdwardsPoint, Scalar};
use ed25519_dalek::VerifyingKey;
use hushmill_protocols::ballots::Voter;
use num_bigint::BigUint;

pub(super) struct Bytes<'a>(pub(super) &'a [u8]);

impl<'a> Bytes<'a> {
    pub(super) fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    fn point(&mut self, width: usize) -> Option<EdwardsPoint> {
        let bytes = self.take(width)?;
        let mut compressed: [u8; 32] = bytes[width - 32..].try_into().unwrap();
        if width == 64 {
            let p = (BigUint::from(1u8) << 255u32) - 19u8;
            let [x, y] = [&bytes[..32], &bytes[32..]].map(BigUint::from_bytes_le);
            let (xx, yy) = (&x * &x, &y * &y);
            // −x² + y² = 1 − (121665/121666)·x²y², cleared of signs and fractions.
            let left = &yy * 121666u32 + &xx * &yy * 121665u32;
            if x >= p || y >= p || left % &p != (xx + 1u8) * 121666u32 % &p {
                return None;
            }
            compressed[31] |= bytes[0] << 7;
        }
        let point = CompressedEdwardsY(compressed).decompress()?;
        (point.compress().0 == compressed).then_some(point)
    }

    pub(super) fn points(
        &mut self,
        count: usize,
        width: usize,
    ) -> Option<(&'a [u8], Vec<EdwardsPoint>)> {
        let bytes = self.0.get(..count * width)?;
        Some((bytes, (0..count).map(|_| self.point(width)).collect::<Option<_>>()?))
    }

    pub(super) fn scalar(&mut self) -> Option<Scalar> {
        Scalar::from_canonical_bytes(self.take(32)?.try_into().unwrap()).into()
    }
}

/// A campaign file, in the page's letters.
pub(super) struct Specification {
    pub(super) id: [u8; 32],
    /// The operator's, and then each trustee's.
    pub(super) signers: Vec<VerifyingKey>,
    pub(super) keys: Vec<EdwardsPoint>,
    /// For each trustee, its V_i.
    pub(super) verification_keys: Vec<Vec<EdwardsPoint>>,
    pub(super) h: EdwardsPoint,
    pub(super) m: usize,
    pub(super) n: usize,
    pub(super) k: usize,
    pub(super) point_bytes: usize,
    lanes: usize,
    lane_bits: usize,
    challenge_bits: usize,
}

impl Specification {
    pub(super) fn read(campaign_file: &[u8]) -> Self {
        let (body, id) = campaign_file.split_last_chunk().unwrap();
        assert_eq!(blake3::hash(body), *id);
        let mut file = Bytes(body.strip_prefix(b"HUSHCAMP").unwrap());
        let is_signed = file.take(2).unwrap() == [2, 0];
        let length = u32::from_le_bytes(file.take(4).unwrap().try_into().unwrap());
        let header = file.take(length as usize).unwrap();
        let header: serde_json::Value = serde_json::from_slice(header).unwrap();
        let field = |name: &str| header[name].as_u64().unwrap() as usize;
        let (m, lanes) = (field("votes"), field("lanes"));
        let elements =
            (field("ads") * header["counters"].as_array().unwrap().len()).div_ceil(lanes);
        let signer = |_| VerifyingKey::try_from(file.take(32).unwrap()).unwrap();
        let signers = (0..=field("trustees")).filter(|_| is_signed).map(signer).collect();
        let (_, keys) = file.points(elements, 64).unwrap();
        let verification_keys =
            (0..field("trustees")).map(|_| file.points(elements, 32).unwrap().1).collect();
        assert!(file.0.is_empty());

        let log_legal: f64 =
            (1..=m).map(|i| ((elements * lanes + i) as f64 / i as f64).log2()).sum();
        let n = (0..).find(|n| 1 << n > elements).unwrap();
        let domain = b"hushmill-ballot-v1-with-edwards25519_XMD:SHA-512_ELL2_RO_";
        Self {
            id: *id,
            signers,
            keys,
            verification_keys,
            h: EdwardsPoint::hash_to_curve::<sha2::Sha512>(&[b"pedersen base"], &[domain]),
            m,
            n,
            k: n + (0..).find(|l| 1 << l >= lanes).unwrap(),
            point_bytes: field("point_bytes"),
            lanes,
            lane_bits: field("lane_bits"),
            challenge_bits: field("soundness") + (log_legal - 1e-9).ceil() as usize,
        }
    }

    pub(super) fn digest(&self, window: &[u8], voter: Voter, ciphertext: &[u8]) -> [u8; 32] {
        let mut bound = self.id.to_vec();
        for text in [window, voter.bucket.as_bytes(), voter.client.as_bytes()] {
            bound.extend((text.len() as u64).to_le_bytes());
            bound.extend(text);
        }
        let context = blake3::derive_key("hushmill ballot v1 context", &bound);
        blake3::keyed_hash(&context, ciphertext).into()
    }

    /// The a_i.
    pub(super) fn challenges(&self, digest: &[u8; 32]) -> Vec<Scalar> {
        let (count, bits) = (self.keys.len(), self.challenge_bits);
        let mut hasher = blake3::Hasher::new_keyed(digest);
        let mut output = hasher.update(b"hushmill ballot v1 challenges").finalize_xof();
        let mut all = Vec::new();
        while all.len() < count {
            let mut block = [0; 64];
            output.fill(&mut block);
            for words in block.chunks_exact(4 * bits.div_ceil(32)) {
                let mut low =
                    (BigUint::from_bytes_le(words) % (BigUint::from(1u8) << bits)).to_bytes_le();
                low.resize(32, 0);
                all.push(Scalar::from_bytes_mod_order(low.try_into().unwrap()));
            }
        }
        all.truncate(count);
        all
    }

    /// The set's 2^k members U, by index.
    pub(super) fn members(&self, a: &[Scalar]) -> Vec<Scalar> {
        let mut members = vec![Scalar::ZERO; 1 << self.k];
        for lane in 0..self.lanes {
            for (element, a) in a.iter().enumerate() {
                members[element + (lane << self.n)] =
                    Scalar::from(1u64 << (lane * self.lane_bits)) * a;
            }
        }
        members
    }
}

/// x.
pub(super) fn proof_challenge(digest: &[u8; 32], proof_points: &[u8]) -> Scalar {
    hash_to_scalar("hushmill ballot v1 proof", &[digest, proof_points].concat())
}

pub(super) fn hash_to_scalar(label: &str, input: &[u8]) -> Scalar {
    let mut wide = [0; 64];
    blake3::Hasher::new_derive_key(label).update(input).finalize_xof().fill(&mut wide);
    Scalar::from_bytes_mod_order_wide(&wide)
}

/// Σ weights[i]·points[i].
pub(super) fn fold(weights: &[Scalar], points: &[EdwardsPoint]) -> EdwardsPoint {
    weights.iter().zip(points).map(|(weight, point)| weight * point).sum()
}
