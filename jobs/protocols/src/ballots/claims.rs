//! Folds a proof's equations, each under its own weight, into the two that the kernels check.
//!
//! The numbers are those of the equations in `docs/specs/ballots.md` and `ballots-format-1.md`.

use hushmill_kernels::ballots::Claim;
use hushmill_kernels::ed25519::Exponent;

use super::{BallotFormat, Parameters};

const ZERO: Exponent = Exponent::ZERO;

/// `responses` has the length that the parameters say.
pub(super) fn fold(
    parameters: &Parameters,
    x: Exponent,
    responses: &[Exponent],
    weight: &mut dyn FnMut() -> Exponent,
) -> Claim {
    let (&[z_r, z_s, z_v], of_votes) = responses.split_first_chunk().expect("a proof has them");

    // (1) T_C + x·C = z_s·g + z_r·P    (2) T_K + x·K = z_r·g    (3) T_E + x·E = z_s·g + z_v·h
    let (weight_c, weight_k, weight_e) = (weight(), weight(), weight());
    let mut claim = Claim {
        x,
        bits: Vec::with_capacity(parameters.vote_bits()),
        vote_weights: Vec::with_capacity(parameters.votes as usize),
        own_k: weight_k * x,
        own_proof: Vec::with_capacity(parameters.proof_points()),
        own_bases: [-(weight_k * z_r + weight_e * z_s), -(weight_e * z_v)],
        key_c: weight_c * x,
        key_proof: vec![ZERO; parameters.key_points()],
        key_bases: [-(weight_c * z_s), ZERO],
        key_bits: [ZERO; 2],
        key_p: weight_c * z_r,
    };
    // T_C is the last of the key equation's points, and T_K and T_E come next.
    claim.key_proof[parameters.key_points() - 1] = weight_c;
    claim.own_proof.resize(parameters.key_points(), ZERO);
    claim.own_proof.extend([weight_k, weight_e]);

    let of_e = weight_e * x;
    match parameters.format {
        BallotFormat::One => {
            for of_vote in of_votes.chunks(1 + 3 * parameters.index_bits()) {
                add_one_vote(&mut claim, parameters, of_e, of_vote, weight);
            }
        }
        BallotFormat::Two => add_all_votes(&mut claim, parameters, of_e, of_votes, weight),
    }
    claim
}

/// Format 2. `of_e` is what E has in (3).
fn add_all_votes(
    claim: &mut Claim,
    parameters: &Parameters,
    of_e: Exponent,
    responses: &[Exponent],
    weight: &mut dyn FnMut() -> Exponent,
) {
    let (&[z_d, z_a, z_q], bits) = responses.split_first_chunk().expect("a proof has them");
    let x = claim.x;

    // (4) x·B + A = Vec(f; z_A)    (5) x·Q + W = Vec(x·f − f²; z_Q)
    let (weight_a, weight_q) = (weight(), weight());
    claim.key_proof[..4].copy_from_slice(&[weight_a * x, weight_a, weight_q * x, weight_q]);
    claim.key_bases[1] = -(weight_a * z_a + weight_q * z_q);
    claim.key_bits = [-(weight_a + weight_q * x), weight_q];
    claim.bits.extend(bits);

    // (6) x^k·E − Σ x^j·G_j = Σ S_v·g + z_d·h
    let weight_d = weight();
    let place_of_e = claim.own_proof.len();
    claim.own_proof.push(ZERO);
    let mut weighted_power = weight_d;
    for _ in 0..parameters.index_bits() {
        claim.own_proof.push(-weighted_power);
        weighted_power = weighted_power * x;
    }
    claim.own_proof[place_of_e] = of_e + weighted_power;
    claim.own_bases[1] = claim.own_bases[1] - weight_d * z_d;
    let votes = bits.chunks(parameters.index_bits());
    claim.vote_weights.extend(votes.map(|bits| over_lanes(parameters, -weight_d, x, bits)));
}

/// Format 1. `of_e` is what each vote's E has in (3).
fn add_one_vote(
    claim: &mut Claim,
    parameters: &Parameters,
    of_e: Exponent,
    responses: &[Exponent],
    weight: &mut dyn FnMut() -> Exponent,
) {
    let (x, z_d, weight_d) = (claim.x, responses[0], weight());
    let (place_of_e, first_bit) = (claim.own_proof.len(), claim.bits.len());
    claim.own_proof.push(ZERO);
    let mut weighted_power = weight_d;
    let [mut of_g, mut of_h] = claim.own_bases;
    for &[f, z_a, z_b] in responses[1..].as_chunks().0 {
        // (4) x·L + A = f·g + z_a·h    (5) (x − f)·L + B = z_b·h
        let (weight_a, weight_b) = (weight(), weight());
        let of_l = weight_a * x + weight_b * (x - f);
        claim.own_proof.extend([of_l, weight_a, weight_b, -weighted_power]);
        of_g = of_g - weight_a * f;
        of_h = of_h - (weight_a * z_a + weight_b * z_b);
        claim.bits.push(f);
        weighted_power = weighted_power * x;
    }
    // (6) x^k·E − Σ x^j·G_j = S·g + z_d·h
    claim.own_proof[place_of_e] = of_e + weighted_power;
    claim.own_bases = [of_g, of_h - weight_d * z_d];
    claim.vote_weights.push(over_lanes(parameters, -weight_d, x, &claim.bits[first_bit..]));
}

/// `weight` times a vote's sum over the lanes. Times the kernels' sum over the elements, it is the
/// vote's term of S.
fn over_lanes(
    parameters: &Parameters,
    weight: Exponent,
    x: Exponent,
    bits: &[Exponent],
) -> Exponent {
    let lanes = Lanes { width: parameters.lane_bits, weight, x };
    lanes.below(parameters.lanes, &bits[parameters.element_index_bits()..])
}

struct Lanes {
    width: u32,
    weight: Exponent,
    x: Exponent,
}

impl Lanes {
    /// Σ weight·D^lane·Π_j F_j(bit j of lane), over the lanes below `end`, which is from 1 to
    /// 2^`bits`. Two full halves differ only in a factor, which leaves one product for each bit.
    fn below(&self, end: u32, bits: &[Exponent]) -> Exponent {
        let Some((&f, lower)) = bits.split_last() else { return self.weight };
        let (half, if_clear) = (1 << lower.len(), self.x - f);
        let first_half = self.below(end.min(half), lower);
        if end <= half {
            return first_half * if_clear;
        }
        let if_set = f.shifted(half * self.width);
        if end == 2 * half {
            first_half * (if_clear + if_set)
        } else {
            first_half * if_clear + self.below(end - half, lower) * if_set
        }
    }
}
