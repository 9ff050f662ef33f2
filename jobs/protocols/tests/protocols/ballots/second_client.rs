//! A client that follows docs/specs/ballots.md, on dalek. It proves whatever it is told.

use curve25519_dalek::constants::ED25519_BASEPOINT_POINT as G;
use curve25519_dalek::{EdwardsPoint, Scalar};
use hushmill_kernels::ed25519::{Affine, Encoding};
use hushmill_protocols::ballots::Vote;

use super::specification::{Specification, at, fold, power};
use super::{VOTER, WINDOW, rng};

/// Where format 2 has these among its proof points.
pub(super) const B: usize = 0;
pub(super) const Q: usize = 2;

/// A ballot before it is proved.
pub(super) struct Draft<'a> {
    spec: &'a Specification,
    r: Scalar,
    rho_b: Scalar,
    /// K, then the c_i.
    pub(super) ciphertext: Vec<EdwardsPoint>,
    /// For each vote, the k bits of its index. A cheat may put any scalar here.
    pub(super) bits: Vec<Vec<Scalar>>,
    /// The first E commits to this many times a_0, on top of what its bits select.
    pub(super) excess: Scalar,
    /// What is hashed for the challenges in place of the B of `bits`.
    pub(super) promise: Option<EdwardsPoint>,
}

/// The part of a proof that differs between the formats.
struct Membership<'a> {
    points: Vec<EdwardsPoint>,
    /// The value and the blind of E, or of the sum of the Es.
    opening: (Scalar, Scalar),
    respond: Box<dyn Fn(Scalar) -> Vec<Scalar> + 'a>,
}

impl<'a> Draft<'a> {
    /// Encrypts `plaintexts`, and zeros after them, and claims the members at `indices`.
    pub(super) fn new(
        spec: &'a Specification,
        r: Scalar,
        plaintexts: &[Scalar],
        indices: &[usize],
    ) -> Self {
        let mut ciphertext: Vec<_> = [G].iter().chain(&spec.keys).map(|key| r * key).collect();
        for (element, plaintext) in ciphertext[1..].iter_mut().zip(plaintexts) {
            *element += EdwardsPoint::mul_base(plaintext);
        }
        let (rho_b, excess) = (Scalar::random(&mut rng(0)), Scalar::ZERO);
        let mut draft = Self { spec, r, rho_b, ciphertext, bits: vec![], excess, promise: None };
        draft.claim(indices);
        draft
    }

    pub(super) fn of_votes(spec: &'a Specification, r: Scalar, votes: &[Vote]) -> Self {
        let places = votes.iter().map(|&vote| spec.place(vote));
        let mut indices: Vec<_> =
            places.map(|(element, lane)| element + (lane << spec.n)).collect();
        indices.resize(spec.m, spec.keys.len());
        let plaintexts: Vec<_> = spec.plaintexts(votes).into_iter().map(Scalar::from).collect();
        Self::new(spec, r, &plaintexts, &indices)
    }

    pub(super) fn claim(&mut self, indices: &[usize]) {
        let k = self.spec.k;
        let bits_of = |index| (0..k).map(|j| Scalar::from((index >> j & 1) as u8)).collect();
        self.bits = indices.iter().copied().map(bits_of).collect();
    }

    /// B.
    pub(super) fn commitment(&self) -> EdwardsPoint {
        self.spec.commit_all(&self.bits.concat(), self.rho_b)
    }

    pub(super) fn digest(&self) -> [u8; 32] {
        let b = self.encode(&[self.promise.unwrap_or_else(|| self.commitment())]);
        self.spec.digest(WINDOW.as_bytes(), VOTER, &b, &self.encode(&self.ciphertext))
    }

    pub(super) fn prove(&self) -> Vec<u8> {
        self.prove_changing(|_| {})
    }

    /// `change` has the proof's points before they are hashed, so the other equations still hold.
    pub(super) fn prove_changing(&self, change: impl FnOnce(&mut [EdwardsPoint])) -> Vec<u8> {
        let (spec, digest, mut rng) = (self.spec, self.digest(), rng(1));
        let mut random = || Scalar::random(&mut rng);
        let a = spec.challenges(&digest);
        let (Membership { mut points, opening: (s, v), respond }, place_of_t_c) = match spec.format
        {
            1 => (self.vote_by_vote(&a, &mut random), 0),
            _ => (self.all_votes_at_once(&a, &mut random), 4),
        };
        let (t_r, t_s, t_v) = (random(), random(), random());
        let ties = [t_s * G + t_r * fold(&a, &spec.keys), t_r * G, spec.commit(t_s, t_v)];
        points.splice(place_of_t_c..place_of_t_c, ties);
        change(&mut points);
        let points = self.encode(&points);
        let x = spec.proof_challenge(&digest, &points);

        let responses = [vec![t_r + x * self.r, t_s + x * s, t_v + x * v], respond(x)].concat();
        let responses: Vec<u8> = responses.iter().flat_map(Scalar::to_bytes).collect();
        let window = [&[WINDOW.len() as u8], WINDOW.as_bytes()].concat();
        [spec.header(), window, self.encode(&self.ciphertext), points, responses].concat()
    }

    /// Format 2.
    fn all_votes_at_once(
        &self,
        a: &[Scalar],
        random: &mut impl FnMut() -> Scalar,
    ) -> Membership<'_> {
        let (spec, k, beta) = (self.spec, self.spec.k, self.bits.concat());
        let alpha: Vec<_> = beta.iter().map(|_| random()).collect();
        let (members, mut q) = (spec.members(a), vec![Scalar::ZERO; k + 1]);
        for (bits, masks) in beta.chunks(k).zip(alpha.chunks(k)) {
            for (total, term) in q.iter_mut().zip(coefficients(&members, bits, masks)) {
                *total += term;
            }
        }
        let s = q[k] + self.excess * a[0];
        let [rho_a, rho_q, rho_w, rho_e] = [(); 4].map(|()| random());
        let rho: Vec<_> = (0..k).map(|_| random()).collect();
        let signed: Vec<_> =
            alpha.iter().zip(&beta).map(|(a, b)| a * (Scalar::ONE - b - b)).collect();
        let squares: Vec<_> = alpha.iter().map(|alpha| -alpha * alpha).collect();
        let mut points = vec![
            self.commitment(),
            spec.commit_all(&alpha, rho_a),
            spec.commit_all(&signed, rho_q),
            spec.commit_all(&squares, rho_w),
            spec.commit(s, rho_e),
        ];
        points.extend((0..k).map(|j| spec.commit(-q[j], rho[j])));
        let respond = move |x| {
            let z = [rho_e * power(x, k) - at(x, &rho), self.rho_b * x + rho_a, rho_q * x + rho_w];
            let f = beta.iter().zip(&alpha).map(|(beta, alpha)| beta * x + alpha);
            z.into_iter().chain(f).collect()
        };
        Membership { points, opening: (s, rho_e), respond: Box::new(respond) }
    }

    /// Format 1.
    fn vote_by_vote(&self, a: &[Scalar], random: &mut impl FnMut() -> Scalar) -> Membership<'_> {
        let (spec, k) = (self.spec, self.spec.k);
        let (mut s, mut v, mut excess) = (Scalar::ZERO, Scalar::ZERO, self.excess * a[0]);
        let (mut points, mut secrets) = (Vec::new(), Vec::new());
        for bits in &self.bits {
            let [masks, of_l, of_a, of_b, of_g] =
                [(); 5].map(|()| (0..k).map(|_| random()).collect::<Vec<_>>());
            let q = coefficients(&spec.members(a), bits, &masks);
            let (value, blind) = (q[k] + std::mem::take(&mut excess), random());
            (s, v) = (s + value, v + blind);
            points.push(spec.commit(value, blind));
            for j in 0..k {
                points.extend([
                    spec.commit(bits[j], of_l[j]),
                    spec.commit(masks[j], of_a[j]),
                    spec.commit(bits[j] * masks[j], of_b[j]),
                    spec.commit(-q[j], of_g[j]),
                ]);
            }
            secrets.push((blind, [masks, of_l, of_a, of_b, of_g]));
        }
        let respond = move |x| {
            let mut responses = Vec::new();
            for (bits, (blind, [masks, of_l, of_a, of_b, of_g])) in self.bits.iter().zip(&secrets) {
                responses.push(blind * power(x, k) - at(x, of_g));
                for j in 0..k {
                    let f = bits[j] * x + masks[j];
                    responses.extend([f, of_l[j] * x + of_a[j], of_l[j] * (x - f) + of_b[j]]);
                }
            }
            responses
        };
        Membership { points, opening: (s, v), respond: Box::new(respond) }
    }

    /// dalek does not reveal a point's x, so the kernels write the bytes.
    fn encode(&self, points: &[EdwardsPoint]) -> Vec<u8> {
        let is_short = self.spec.point_bytes == 32;
        let encoding = if is_short { Encoding::Compressed } else { Encoding::Uncompressed };
        let mut bytes = Vec::new();
        for point in Affine::batch_from_dalek(points) {
            point.encode(encoding, &mut bytes);
        }
        bytes
    }
}

/// The coefficients of Σ_index U[index]·Π_j F_{j, bit j of index}(X), split on the highest bit.
fn coefficients(members: &[Scalar], bits: &[Scalar], masks: &[Scalar]) -> Vec<Scalar> {
    let Some((bit, lower_bits)) = bits.split_last() else { return members.to_vec() };
    let mask = masks[lower_bits.len()];
    let (if_clear, if_set) = members.split_at(members.len() / 2);
    let [if_clear, if_set] = [if_clear, if_set].map(|half| coefficients(half, lower_bits, masks));
    let mut sum = vec![Scalar::ZERO; bits.len() + 1];
    for (degree, (clear, set)) in if_clear.iter().zip(if_set).enumerate() {
        sum[degree] += (set - clear) * mask;
        sum[degree + 1] += clear + (set - clear) * bit;
    }
    sum
}
