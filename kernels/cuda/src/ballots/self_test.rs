//! Runs every ballot kernel on a few small seeded ballots, and compares with the CPU.

use std::sync::Arc;

use curve25519_dalek::{EdwardsPoint, Scalar};
use hushmill_kernels::ballots::{
    BallotKernels, BallotKey, BallotPoints, Claim, Digest, Id, ResidentBallotKey, challenges,
};
use hushmill_kernels::ed25519::{Affine, Encoding, Point, add_assign_points};
use hushmill_kernels::{Cpu, KernelError};

use super::key::ResidentKey;
use crate::msm::tuning::WAVES_FOR_LONG_STRIPS;
use crate::runtime::Module;

/// The hash then has a tree, and the product of matrices a second step.
const ELEMENTS: usize = 34;

/// The product of matrices takes these in two halves.
const CHALLENGE_BITS: u32 = 130;

/// Rows 0 and 1 pass their own equations, row 2 fails, and row 3 has a bad point in its proof. Row 4
/// has one in its ciphertext, which another kernel checks.
const ROWS: usize = 5;

pub(super) fn passes(module: &Arc<Module>) -> Result<bool, KernelError> {
    // Past decoding, the encodings share every kernel, so only one of them needs claims.
    let mut compressed = Case::new(Encoding::Compressed, 2);
    compressed.claims.fill(None);
    let uncompressed = Case::new(Encoding::Uncompressed, ELEMENTS);
    // Asking for no waves gives these few ballots the long strips of a full batch.
    let usual = WAVES_FOR_LONG_STRIPS;
    for (case, spare_waves) in [(&uncompressed, usual), (&uncompressed, 0), (&compressed, usual)] {
        let expected = case.answers(&*Cpu::detect().ballot_key(&case.key)?, None)?;
        let key = ResidentKey { spare_waves, ..ResidentKey::new(module, &case.key)? };
        if case.answers(&key, Some(&expected))? != expected {
            return Ok(false);
        }
    }
    Ok(true)
}

#[derive(Default, PartialEq)]
struct Answers {
    digests: Vec<Option<Digest>>,
    ids: Vec<Id>,
    passed: Vec<bool>,
    /// The defects and the sums.
    points: Vec<Point>,
    /// Which of those are the identity. Four zeros would be, and would equal any point.
    identities: Vec<bool>,
}

struct Ballot {
    context: [u8; 32],
    ciphertext: Vec<u8>,
    proof: Vec<u8>,
}

struct Case {
    key: BallotKey,
    ballots: Vec<Ballot>,
    claims: Vec<Option<Claim>>,
}

impl Case {
    fn new(encoding: Encoding, elements: usize) -> Self {
        let mut draw = Draw(blake3::Hasher::new_derive_key("hushmill self-test").finalize_xof());
        let (votes, vote_bits) = (2, elements.ilog2() as usize + 1);
        let key = BallotKey {
            keys: multiples_of_g(&draw.scalars(elements)),
            bases: multiples_of_g(&[Scalar::ONE, H_LOG.into()]).try_into().expect("two bases"),
            bit_bases: multiples_of_g(&draw.scalars(votes * vote_bits)),
            encoding,
            challenge_bits: CHALLENGE_BITS,
            proof_points: 1,
            key_points: 1,
            votes,
            vote_bits,
        };
        let (mut ballots, mut claims): (Vec<_>, Vec<_>) =
            (0..ROWS).map(|_| ballot_and_claim(&key, &mut draw)).unzip();
        claims[2].own_k += Scalar::ONE;
        ballots[3].proof.fill(0xff);
        // The last y stays canonical, but is off the curve if x is given too.
        let last = ballots[4].ciphertext.len() - 32;
        ballots[4].ciphertext[last] ^= 1;
        let claims = claims.into_iter().take(3).map(|claim| Some(claim.convert()));
        let claims = claims.chain([None, None]).collect();
        Self { key, ballots, claims }
    }

    /// Stops at the first stage that differs from `expected`, since later ones would misuse it.
    fn answers(
        &self,
        key: &dyn ResidentBallotKey,
        expected: Option<&Answers>,
    ) -> Result<Answers, KernelError> {
        let ballots: Vec<_> = self.ballots.iter().map(Ballot::points).collect();
        let mut worker = key.worker()?;
        let mut batch = worker.load(&ballots)?;
        let mut answers = Answers { digests: batch.digests().to_vec(), ..Answers::default() };
        if expected.is_some_and(|expected| expected.digests != answers.digests) {
            return Ok(answers);
        }

        answers.ids = (0..3).map(|row| batch.id(row)).collect();
        answers.passed = batch.check_own_equations(&self.claims)?;
        if answers.passed.starts_with(&[true, true]) {
            answers.points = batch.key_defects(&[&[0, 1], &[1]])?;
        }
        let mut total = vec![Point::IDENTITY; 1 + self.key.keys.len()];
        let mut add = |_, sum: &[Point]| add_assign_points(&mut total, sum);
        batch.add_groups(&[0], &[&[0, 1, 2]], &mut add)?;
        batch.add_groups(&[0], &[&[1]], &mut add)?;
        key.settle(&mut add)?;
        answers.points.extend(total);
        answers.identities = answers.points.iter().map(Point::is_identity).collect();
        Ok(answers)
    }
}

impl Ballot {
    fn points(&self) -> BallotPoints<'_> {
        BallotPoints { context: self.context, ciphertext: &self.ciphertext, proof: &self.proof }
    }
}

/// h = 5·g.
const H_LOG: u8 = 5;

/// Random multiples of g, and a claim whose own equation holds and whose defect is random.
fn ballot_and_claim(key: &BallotKey, draw: &mut Draw) -> (Ballot, Claim<Scalar>) {
    let encode = |logs: &[Scalar]| {
        let mut bytes = Vec::new();
        multiples_of_g(logs).iter().for_each(|point| point.encode(key.encoding, &mut bytes));
        bytes
    };
    let (logs, proof_log) = (draw.scalars(1 + key.keys.len()), draw.scalar());
    let ballot = Ballot {
        context: draw.scalar().to_bytes(),
        ciphertext: encode(&logs),
        proof: encode(&[proof_log]),
    };
    let digest = blake3::keyed_hash(&ballot.context, &ballot.ciphertext);
    let a = challenges(digest.as_bytes(), key.keys.len(), key.challenge_bits);

    let mut claim = Claim {
        x: draw.scalar(),
        bits: draw.scalars(key.votes * key.vote_bits),
        vote_weights: draw.scalars(key.votes),
        own_k: draw.scalar(),
        own_proof: draw.scalars(1),
        own_bases: [Scalar::ZERO, draw.scalar()],
        key_c: draw.scalar(),
        key_proof: draw.scalars(1),
        key_bases: [draw.scalar(), draw.scalar()],
        key_bits: [draw.scalar(), draw.scalar()],
        key_p: draw.scalar(),
    };
    let votes = claim.vote_weights.iter().zip(claim.bits.chunks(key.vote_bits));
    let s: Scalar = votes.map(|(weight, bits)| weight * selection(claim.x, bits, &a)).sum();
    let of_points = claim.own_k * logs[0] + claim.own_proof[0] * proof_log;
    claim.own_bases[0] = -(of_points + claim.own_bases[1] * Scalar::from(H_LOG) + s);
    (ballot, claim)
}

fn selection(x: Scalar, bits: &[Scalar], a: &[Scalar]) -> Scalar {
    let factor = |i: usize| -> Scalar {
        bits.iter().enumerate().map(|(bit, &f)| [x - f, f][i >> bit & 1]).product()
    };
    (0..a.len()).map(|i| a[i] * factor(i)).sum()
}

fn multiples_of_g(logs: &[Scalar]) -> Vec<Affine> {
    Affine::batch_from_dalek(&logs.iter().map(EdwardsPoint::mul_base).collect::<Vec<_>>())
}

/// A fixed stream of scalars.
struct Draw(blake3::OutputReader);

impl Draw {
    fn scalar(&mut self) -> Scalar {
        let mut bytes = [0; 32];
        self.0.fill(&mut bytes);
        Scalar::from_bytes_mod_order(bytes)
    }

    fn scalars(&mut self, count: usize) -> Vec<Scalar> {
        (0..count).map(|_| self.scalar()).collect()
    }
}
