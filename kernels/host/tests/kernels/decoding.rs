//! Points that are only just invalid, in every lane of every width.

use curve25519_dalek::constants::{ED25519_BASEPOINT_POINT, EIGHT_TORSION};
use hushmill_kernels::Cpu;
use hushmill_kernels::ballots::{BallotKernels, BallotKey, BallotPoints};
use hushmill_kernels::ed25519::{Affine, Encoding};
use num_bigint::BigUint;

/// Two blocks of eight lanes, and one point left over.
const PLACES: usize = 17;

fn two_to(power: u32) -> BigUint {
    BigUint::from(1u8) << power
}

fn p() -> BigUint {
    two_to(255) - 19u8
}

fn encode(coordinates: [&BigUint; 2]) -> [u8; 64] {
    let mut bytes = [0; 64];
    for (half, coordinate) in bytes.chunks_mut(32).zip(coordinates.map(BigUint::to_bytes_le)) {
        half[..coordinate.len()].copy_from_slice(&coordinate);
    }
    bytes
}

/// The x, if there is one, for which y² − x² − 1 − d·x²·y² is `defect`.
fn solve(y: &BigUint, defect: &BigUint) -> Option<BigUint> {
    let p = &p();
    let d = (p - 121_665u32) * BigUint::from(121_666u32).modinv(p)?;
    let xx = (y * y + 2u8 * p - 1u8 - defect) * (d * y * y + 1u8).modinv(p)? % p;
    let root = xx.modpow(&((p + 3u8) >> 3), p);
    let turned = &root * two_to(1).modpow(&(p >> 2), p) % p;
    [root, turned].into_iter().find(|x| x * x % p == xx)
}

/// Puts each point in each place of a ciphertext that is otherwise valid.
#[track_caller]
fn assert_validity(points: &[[u8; 64]], expected: bool) {
    let g = Affine::from_dalek(&ED25519_BASEPOINT_POINT);
    let key = BallotKey {
        keys: vec![g; PLACES - 1],
        bases: [g; 2],
        encoding: Encoding::Uncompressed,
        challenge_bits: 1,
        proof_points: 1,
        key_points: 1,
        votes: 1,
        vote_bits: 8,
        bit_bases: Vec::new(),
    };
    let mut proof = Vec::new();
    g.encode(key.encoding, &mut proof);
    for cpu in Cpu::lane_widths() {
        let mut worker = cpu.ballot_key(&key).unwrap().worker().unwrap();
        for (index, point) in points.iter().enumerate() {
            for place in 0..PLACES {
                let mut ciphertext = proof.repeat(PLACES);
                ciphertext[64 * place..][..64].copy_from_slice(point);
                let rows =
                    [BallotPoints { context: [0; 32], ciphertext: &ciphertext, proof: &proof }];
                let valid = worker.load(&rows).unwrap().digests()[0].is_some();
                assert_eq!(valid, expected, "point {index} in place {place} on {cpu:?}");
            }
        }
    }
}

#[test]
fn a_point_that_misses_the_curve_by_one_bit_is_refused() {
    let with_defect = |defect: BigUint| {
        let mut ys = (2u32..).map(BigUint::from);
        ys.find_map(|y| Some(encode([&solve(&y, &defect)?, &y]))).unwrap()
    };
    assert_validity(&[with_defect(BigUint::ZERO)], true);
    let defects = (0..255).map(two_to).chain([19u8.into(), p() - 1u8, p() - 19u8]);
    assert_validity(&defects.map(with_defect).collect::<Vec<_>>(), false);
}

#[test]
fn a_point_on_the_curve_is_accepted_in_its_canonical_form_only() {
    let (mut canonical, mut others) = (Vec::new(), Vec::new());
    for point in [&EIGHT_TORSION[..], &[ED25519_BASEPOINT_POINT]].concat() {
        let mut bytes = Vec::new();
        Affine::from_dalek(&point).encode(Encoding::Uncompressed, &mut bytes);
        let [x, y] = [&bytes[..32], &bytes[32..]].map(BigUint::from_bytes_le);
        canonical.push(encode([&x, &y]));
        // Lanes drop bit 255, so they would find the second of these on the curve too.
        for excess in [p(), two_to(255)] {
            others.extend([encode([&(&x + &excess), &y]), encode([&x, &(&y + &excess)])]);
        }
    }
    assert_validity(&canonical, true);
    assert_validity(&others, false);
}
