//! Format 1: a commitment E and a Groth-Kohlweiss proof for each vote.

use curve25519_dalek::{EdwardsPoint, Scalar};
use rand::CryptoRng;
use zeroize::Zeroizing;

use super::commitments::{Opening, Secrets, blind_at, commit, random};
use super::mark::Mark;
use super::selection::{Selection, Set};

/// One for each vote.
pub(super) struct Memberships(Vec<Membership>);

struct Membership {
    /// The blind of E.
    blind: Zeroizing<Scalar>,
    bits: Secrets,
    masks: Secrets,
    /// The blinds of the commitments L, A, B and G, for each bit.
    blinds: [Secrets; 4],
}

impl Memberships {
    /// The points are, for each vote, E and then L, A, B and G for each bit. `sum` gains each E.
    pub(super) fn commit(
        set: &Set<'_>,
        marks: &[Mark],
        sum: &mut Opening,
        rng: &mut impl CryptoRng,
    ) -> (Self, Vec<EdwardsPoint>) {
        let k = set.parameters.index_bits();
        let (mut all, mut points) = (Vec::with_capacity(marks.len()), Vec::new());
        for (mark, Selection { masks, coefficients }) in marks.iter().zip(set.select(marks, rng)) {
            let secrets = Membership {
                blind: Zeroizing::new(Scalar::random(rng)),
                bits: Zeroizing::new(mark.bits(set.parameters).map(Scalar::from).collect()),
                masks,
                blinds: [(); 4].map(|()| random(k, rng)),
            };
            *sum.value += coefficients[k];
            *sum.blind += *secrets.blind;
            points.push(commit(&coefficients[k], &secrets.blind));
            for j in 0..k {
                let (bit, mask) = (secrets.bits[j], secrets.masks[j]);
                let values = [bit, mask, bit * mask, -coefficients[j]];
                let blinds = secrets.blinds.iter().map(|blinds| &blinds[j]);
                points.extend(values.iter().zip(blinds).map(|(value, blind)| commit(value, blind)));
            }
            all.push(secrets);
        }
        (Self(all), points)
    }

    /// Appends, for each vote, z_d and then f, z_a and z_b for each bit.
    pub(super) fn respond(&self, x: &Scalar, responses: &mut Vec<Scalar>) {
        for Membership { blind, bits, masks, blinds: [of_l, of_a, of_b, of_g] } in &self.0 {
            responses.push(blind_at(x, blind, of_g));
            for j in 0..bits.len() {
                let f = bits[j] * x + masks[j];
                responses.extend([f, of_l[j] * x + of_a[j], of_l[j] * (x - f) + of_b[j]]);
            }
        }
    }
}
