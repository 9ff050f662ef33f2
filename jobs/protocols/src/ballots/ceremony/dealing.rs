//! One trustee's contribution to all N keys, and how another party checks it.
//!
//! A dealer sends an eighth of each commitment. Everyone multiplies by 8, so no small-order part
//! reaches a key, and that costs three doublings where a subgroup check would cost 252.

use curve25519_dalek::Scalar;
use hushmill_kernels::ed25519::{Affine, Encoding, Point, decode_points, msm_vartime};
use zeroize::Zeroizing;

use super::batch::{
    Secrets, commit, commit_folded, evaluate_vartime, random_secrets, random_weights, read_scalars,
};
use super::complaint::Fault;
use super::identity::{Identity, SEALING_BYTES};
use super::message::{ENVELOPE_BYTES, Message, Round};
use super::party::Party;
use super::roster::Roster;
use crate::ballots::parameters::Parameters;
use crate::parallel;

const COFACTOR: u8 = 8;

/// The length of a dealing: t rows of commitments, two of proofs, and a letter for each trustee.
pub fn dealing_bytes(parameters: &Parameters) -> usize {
    let row = 32 * parameters.elements();
    let letters = parameters.trustees as usize * (row + SEALING_BYTES);
    ENVELOPE_BYTES + (parameters.threshold as usize + 2) * row + letters
}

/// Deals N fresh polynomials, and forgets them. The dealer's own shares are in a letter too.
pub fn deal(roster: &Roster, parameters: &Parameters, dealer: &Identity) -> Message {
    let elements = parameters.elements();
    let coefficients = random_secrets(parameters.threshold as usize * elements);
    let nonces = random_secrets(elements);
    let mut body = Vec::with_capacity(dealing_bytes(parameters));
    body.extend(commit(&coefficients));
    let nonce_points = commit(&nonces);
    let challenges = challenges(roster, dealer.party(), &body[..32 * elements], &nonce_points);
    body.extend(nonce_points);
    let cofactor = Scalar::from(COFACTOR);
    for (i, challenge) in challenges.iter().enumerate() {
        body.extend((cofactor * (nonces[i] + challenge * coefficients[i])).as_bytes());
    }

    let letter_to = |place: usize| {
        let trustee = place as u32 + 1;
        let x = Scalar::from(trustee);
        let mut shares = Zeroizing::new(Vec::with_capacity(32 * elements));
        for i in 0..elements {
            let polynomial = coefficients[i..].iter().step_by(elements);
            let value = polynomial.rfold(Scalar::ZERO, |sum, next| sum * x + next);
            shares.extend_from_slice((cofactor * value).as_bytes());
        }
        roster.seal(Round::Dealing, dealer.party(), Party(trustee), &shares)
    };
    for letter in parallel::map(parameters.trustees as usize, letter_to) {
        body.extend(letter);
    }
    roster.sign(dealer, Round::Dealing, &body)
}

/// The c_i, from the rows of constant terms and of nonces.
fn challenges(roster: &Roster, dealer: Party, constants: &[u8], nonces: &[u8]) -> Vec<Scalar> {
    let mut common = blake3::Hasher::new_derive_key("hushmill ceremony v1 proof");
    common.update(&roster.fingerprint().0).update(&dealer.0.to_le_bytes());
    parallel::map(constants.len() / 32, |i| {
        let mut hasher = common.clone();
        hasher.update(&(i as u32).to_le_bytes());
        hasher.update(&constants[32 * i..][..32]).update(&nonces[32 * i..][..32]);
        let mut wide = [0; 64];
        hasher.finalize_xof().fill(&mut wide);
        Scalar::from_bytes_mod_order_wide(&wide)
    })
}

/// A dealing whose proofs hold.
pub(super) struct Dealing<'a> {
    dealer: Party,
    /// Row k has the A_{k,i}, which may have small-order parts.
    pub(super) commitments: Vec<Vec<Affine>>,
    letters: &'a [u8],
}

impl<'a> Dealing<'a> {
    /// Checks all that is public, with two multi-scalar multiplications.
    pub(super) fn check(
        roster: &Roster,
        parameters: &Parameters,
        message: &'a Message,
    ) -> Result<Self, Fault> {
        // One commitment more would raise the threshold, and no quorum could decrypt.
        if message.as_bytes().len() != dealing_bytes(parameters) {
            return Err(Fault::Malformed);
        }
        let (row, threshold) = (32 * parameters.elements(), parameters.threshold as usize);
        let (public, letters) = message.body().split_at((threshold + 2) * row);
        let rows: Vec<&[u8]> = public.chunks(row).collect();
        let points = parallel::map(threshold + 1, |k| decode_points(rows[k], Encoding::Compressed));
        let mut commitments: Vec<_> = Option::from_iter(points).ok_or(Fault::Malformed)?;
        let nonces = commitments.pop().expect("the last row of points has the nonces");
        let responses = read_scalars(rows[threshold + 1]).ok_or(Fault::Malformed)?;

        let weights = random_weights(nonces.len());
        let mut challenges = challenges(roster, message.sender(), rows[0], rows[threshold]);
        challenges.iter_mut().zip(&weights).for_each(|(challenge, weight)| *challenge *= weight);
        let expected = msm_vartime(&nonces, &weights) + msm_vartime(&commitments[0], &challenges);
        if commit_folded(&responses, &weights) != expected.mul_by_cofactor() {
            return Err(Fault::FalseProof);
        }
        Ok(Self { dealer: message.sender(), commitments, letters })
    }

    /// Opens a trustee's letter, and checks its shares with t multi-scalar multiplications.
    pub(super) fn shares_of(&self, roster: &Roster, trustee: &Identity) -> Result<Secrets, Fault> {
        let (elements, number) = (self.commitments[0].len(), trustee.party().0);
        let length = 32 * elements + SEALING_BYTES;
        let sealed = &self.letters[(number as usize - 1) * length..][..length];
        let letter = roster.unseal(Round::Dealing, self.dealer, trustee, sealed);
        let shares = read_scalars(&letter.ok_or(Fault::Unreadable)?).ok_or(Fault::WrongShare)?;

        let weights = random_weights(elements);
        let fold = |k: usize| msm_vartime(&self.commitments[k], &weights);
        let folded: Vec<Point> = parallel::map(self.commitments.len(), fold);
        let expected = evaluate_vartime(folded.into_iter(), number).mul_by_cofactor();
        if commit_folded(&shares, &weights) == expected {
            Ok(shares)
        } else {
            Err(Fault::WrongShare)
        }
    }
}
