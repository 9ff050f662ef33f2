//! The encodings, sizes and hashes of docs/specs/ballots.md, with none of our protocol code.

use std::ops::{Add, Mul};

use curve25519_dalek::edwards::CompressedEdwardsY;
use curve25519_dalek::{EdwardsPoint, Scalar};
use ed25519_dalek::VerifyingKey;
use hushmill_protocols::ballots::{Vote, Voter};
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

    pub(super) fn scalars(&mut self, count: usize) -> Option<Vec<Scalar>> {
        (0..count).map(|_| self.scalar()).collect()
    }
}

/// A campaign file, in the page's letters.
pub(super) struct Specification {
    /// 1 or 2.
    pub(super) format: u8,
    pub(super) id: [u8; 32],
    /// The operator's, and then each trustee's.
    pub(super) signers: Vec<VerifyingKey>,
    pub(super) keys: Vec<EdwardsPoint>,
    /// For each trustee, its V_i.
    pub(super) verification_keys: Vec<Vec<EdwardsPoint>>,
    pub(super) h: EdwardsPoint,
    /// The H_{v,j}, vote after vote.
    bit_bases: Vec<EdwardsPoint>,
    pub(super) m: usize,
    pub(super) n: usize,
    pub(super) k: usize,
    pub(super) point_bytes: usize,
    counters: usize,
    lanes: usize,
    lane_bits: usize,
    challenge_bits: usize,
}

impl Specification {
    pub(super) fn read(campaign_file: &[u8]) -> Self {
        let (body, id) = campaign_file.split_last_chunk().unwrap();
        assert_eq!(blake3::hash(body), *id);
        let mut file = Bytes(body.strip_prefix(b"HUSHCAMP").unwrap());
        let format = file.take(2).unwrap()[0];
        let length = u32::from_le_bytes(file.take(4).unwrap().try_into().unwrap());
        let header = file.take(length as usize).unwrap();
        let header: serde_json::Value = serde_json::from_slice(header).unwrap();
        let field = |name: &str| header[name].as_u64().unwrap() as usize;
        let (m, lanes) = (field("votes"), field("lanes"));
        let counters = header["counters"].as_array().unwrap().len();
        let elements = (field("ads") * counters).div_ceil(lanes);
        let signer = |_| VerifyingKey::try_from(file.take(32).unwrap()).unwrap();
        let signers = (0..=field("trustees")).filter(|_| format == 2).map(signer).collect();
        let (_, keys) = file.points(elements, 64).unwrap();
        let verification_keys =
            (0..field("trustees")).map(|_| file.points(elements, 32).unwrap().1).collect();
        assert!(file.0.is_empty());

        let log_legal: f64 =
            (1..=m).map(|i| ((elements * lanes + i) as f64 / i as f64).log2()).sum();
        let n = (0..).find(|n| 1 << n > elements).unwrap();
        let k = n + (0..).find(|l| 1 << l >= lanes).unwrap();
        let bit_base = |bit: usize| base(&[b"bit base", &(bit as u32).to_le_bytes()]);
        Self {
            format,
            id: *id,
            signers,
            keys,
            verification_keys,
            h: base(&[b"pedersen base"]),
            bit_bases: (0..m * k).map(bit_base).collect(),
            m,
            n,
            k,
            point_bytes: field("point_bytes"),
            counters,
            lanes,
            lane_bits: field("lane_bits"),
            challenge_bits: match format {
                1 => field("soundness") + (log_legal - 1e-9).ceil() as usize,
                _ => field("soundness").max(100),
            },
        }
    }

    /// A vote's element and lane.
    pub(super) fn place(&self, vote: Vote) -> (usize, usize) {
        let elements = self.keys.len() as i128;
        let number = i128::from(vote.slot) * self.counters as i128 + i128::from(vote.counter);
        let (mut e, lane) = (number % elements, number / elements);
        let mut rounds = [0; 32 * 16];
        let mut hasher = blake3::Hasher::new_derive_key("hushmill ballot v2 places");
        hasher.update(&self.id).finalize_xof().fill(&mut rounds);
        for round in rounds.chunks(16).filter(|_| self.format == 2) {
            let [pivot, multiplier] = [&round[..8], &round[8..]]
                .map(|bytes| i128::from(u64::from_le_bytes(bytes.try_into().unwrap())));
            let partner = (pivot - e).rem_euclid(elements);
            if (64 * e * partner + lane) * multiplier % (1 << 64) >= 1 << 63 {
                e = partner;
            }
        }
        (e as usize, lane as usize)
    }

    /// The e_i.
    pub(super) fn plaintexts(&self, votes: &[Vote]) -> Vec<u64> {
        let mut plaintexts = vec![0; self.keys.len()];
        for (element, lane) in votes.iter().map(|&vote| self.place(vote)) {
            plaintexts[element] += 1 << (lane * self.lane_bits);
        }
        plaintexts
    }

    /// Com(value; blind).
    pub(super) fn commit(&self, value: Scalar, blind: Scalar) -> EdwardsPoint {
        EdwardsPoint::mul_base(&value) + blind * self.h
    }

    /// Vec(values; blind).
    pub(super) fn commit_all(&self, values: &[Scalar], blind: Scalar) -> EdwardsPoint {
        assert_eq!(values.len(), self.bit_bases.len());
        fold(values, &self.bit_bases) + blind * self.h
    }

    /// What comes before the window's length.
    pub(super) fn header(&self) -> Vec<u8> {
        [&b"HUSHBALL"[..], &[self.format, 0], &self.id].concat()
    }

    /// How many points and how many scalars a proof has.
    pub(super) fn proof_size(&self) -> (usize, usize) {
        let Self { m, k, .. } = *self;
        match self.format {
            1 => (3 + m * (1 + 4 * k), 3 + m * (1 + 3 * k)),
            _ => (k + 8, 6 + m * k),
        }
    }

    /// `b` is the encoded B, which format 1 does not have.
    pub(super) fn digest(
        &self,
        window: &[u8],
        voter: Voter,
        b: &[u8],
        ciphertext: &[u8],
    ) -> [u8; 32] {
        let mut bound = self.id.to_vec();
        for text in [window, voter.bucket.as_bytes(), voter.client.as_bytes()] {
            bound.extend((text.len() as u64).to_le_bytes());
            bound.extend(text);
        }
        if self.format == 2 {
            bound.extend(b);
        }
        let label = format!("hushmill ballot v{} context", self.format);
        blake3::keyed_hash(&blake3::derive_key(&label, &bound), ciphertext).into()
    }

    /// x.
    pub(super) fn proof_challenge(&self, digest: &[u8; 32], proof_points: &[u8]) -> Scalar {
        let label = format!("hushmill ballot v{} proof", self.format);
        hash_to_scalar(&label, &[digest, proof_points].concat())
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

fn base(message: &[&[u8]]) -> EdwardsPoint {
    let domain = b"hushmill-ballot-v1-with-edwards25519_XMD:SHA-512_ELL2_RO_";
    EdwardsPoint::hash_to_curve::<sha2::Sha512>(message, &[domain])
}

/// Σ_j x^j·terms[j].
pub(super) fn at<T>(x: Scalar, terms: &[T]) -> T
where
    T: Copy + Default + Add<Output = T> + Mul<Scalar, Output = T>,
{
    terms.iter().rfold(T::default(), |higher, &term| higher * x + term)
}

pub(super) fn power(x: Scalar, exponent: usize) -> Scalar {
    std::iter::repeat_n(x, exponent).product()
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
