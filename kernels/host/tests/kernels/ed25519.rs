//! Points against curve25519-dalek.

use curve25519_dalek::constants::EIGHT_TORSION;
use curve25519_dalek::edwards::CompressedEdwardsY;
use curve25519_dalek::traits::{IsIdentity, VartimeMultiscalarMul};
use curve25519_dalek::{EdwardsPoint, Scalar};
use hushmill_kernels::ed25519::{self, Affine, Encoding, Point};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

fn scalar(rng: &mut StdRng, bits: usize) -> Scalar {
    let mut bytes: [u8; 32] = rng.random();
    for bit in bits..256 {
        bytes[bit / 8] &= !(1 << (bit % 8));
    }
    Scalar::from_bytes_mod_order(bytes)
}

/// Every small-order point, then points with every small-order part, each beside its negative.
fn points(rng: &mut StdRng, count: usize) -> Vec<EdwardsPoint> {
    let step = EdwardsPoint::mul_base(&scalar(rng, 256)) + EIGHT_TORSION[1];
    let walk = std::iter::successors(Some(step), |point| Some(point + point + step));
    EIGHT_TORSION.into_iter().chain(walk.flat_map(|point| [point, -point])).take(count).collect()
}

#[track_caller]
fn assert_same(ours: Point, theirs: EdwardsPoint) {
    assert_eq!(ours.to_affine().compress(), theirs.compress().0);
    // T shows only in a later sum.
    assert_eq!((ours + ours).to_affine().to_dalek(), theirs + theirs);
}

#[test]
fn the_group_law_matches_dalek() {
    let theirs = points(&mut StdRng::seed_from_u64(1), 24);
    let ours = Affine::batch_from_dalek(&theirs);
    for (&a, p) in ours.iter().zip(&theirs) {
        let point = Point::from(a);
        assert_eq!(Affine::from_dalek(&-p), -a);
        assert_eq!(point.is_identity(), p.is_identity());
        assert_same(point.double(), p + p);
        assert_same(point.mul_by_cofactor(), p.mul_by_cofactor());
        for (&b, q) in ours.iter().zip(&theirs) {
            assert_same(point + b, p + q);
            assert_same(point.double() - Point::from(b), p + p - q);
            assert_eq!(point + b - b == Point::from(b), p == q);
        }
    }
}

#[test]
fn slices_match_dalek() {
    let theirs = points(&mut StdRng::seed_from_u64(2), 300);
    let terms = Affine::batch_from_dalek(&theirs);
    let mut sums: Vec<Point> = terms.iter().rev().map(|&term| term.into()).collect();
    ed25519::add_assign_affine(&mut sums, &terms);
    let copy = sums.clone();
    ed25519::add_assign_points(&mut sums, &copy);
    for (i, sum) in ed25519::batch_to_affine(&sums).iter().enumerate() {
        let half = theirs[i] + theirs[299 - i];
        assert_eq!(sum.to_dalek(), half + half);
    }
    assert_eq!(ed25519::batch_to_affine(&[]), []);
}

#[test]
fn encodings_round_trip_at_the_right_length_only() {
    let points = Affine::batch_from_dalek(&points(&mut StdRng::seed_from_u64(3), 24));
    for encoding in [Encoding::Uncompressed, Encoding::Compressed] {
        let mut bytes = Vec::new();
        points.iter().for_each(|point| point.encode(encoding, &mut bytes));
        assert_eq!(ed25519::decode_points(&bytes, encoding).as_ref(), Some(&points));
        assert_eq!(ed25519::decode_points(&bytes[..bytes.len() - 1], encoding), None);
        for length in 0..130 {
            let expected = (length == encoding.point_bytes()).then_some(Affine::IDENTITY);
            assert_eq!(Affine::decode(&bytes[..length], encoding), expected);
        }
    }
}

#[test]
fn decompression_accepts_just_what_dalek_writes() {
    // The least and the greatest y, which include every one that is not canonical.
    for (middle, top) in [(0, 0), (0, 0x80), (0xff, 0x7f), (0xff, 0xff)] {
        for low in 0..=255 {
            let mut bytes = [middle; 32];
            (bytes[0], bytes[31]) = (low, top);
            let theirs = CompressedEdwardsY(bytes).decompress();
            let expected = theirs.filter(|point| point.compress().0 == bytes);
            let ours = Affine::decode(&bytes, Encoding::Compressed);
            assert_eq!(ours, expected.as_ref().map(Affine::from_dalek));
            // Many points at once take another path.
            let many = ed25519::decode_points(&bytes.repeat(16), Encoding::Compressed);
            assert_eq!(many, ours.map(|point| vec![point; 16]));
        }
    }
}

#[test]
fn scalar_multiples_match_dalek() {
    let rng = &mut StdRng::seed_from_u64(4);
    let point = points(rng, 9)[8];
    let scalars = (0..=256).map(|bits| scalar(rng, bits));
    for scalar in scalars.chain([Scalar::ONE, -Scalar::ONE]) {
        assert_same(Point::from(Affine::from_dalek(&point)).mul_vartime(&scalar), point * scalar);
    }
}

#[track_caller]
fn assert_msm(points: &[EdwardsPoint], scalars: &[Scalar]) {
    let ours = ed25519::msm_vartime(&Affine::batch_from_dalek(points), scalars);
    assert_same(ours, EdwardsPoint::vartime_multiscalar_mul(scalars, points));
}

#[test]
fn msm_matches_dalek_at_every_width_and_many_sizes() {
    let rng = &mut StdRng::seed_from_u64(5);
    let by_width = (0..=256).map(|bits| (12, bits));
    let sizes = [0, 1, 2, 3, 31, 32, 33, 186, 255, 256, 257, 1023, 1024, 1025, 8000];
    let by_size = sizes.into_iter().flat_map(|count| [1, 13, 145, 256].map(|bits| (count, bits)));
    for (count, bits) in by_width.chain(by_size) {
        let scalars: Vec<Scalar> = (0..count).map(|_| scalar(rng, bits)).collect();
        assert_msm(&points(rng, count), &scalars);
    }
}

#[test]
fn msm_is_exact_when_equal_and_opposite_points_share_a_bucket() {
    let rng = &mut StdRng::seed_from_u64(6);
    for count in [40, 3000] {
        let few = points(rng, 12);
        let repeated: Vec<_> = (0..count).map(|_| few[rng.random_range(0..12)]).collect();
        for points in [vec![few[8]; count], vec![few[4]; count], points(rng, count), repeated] {
            assert_msm(&points, &vec![-Scalar::ONE; count]);
            assert_msm(&points, &(0..count).map(|_| scalar(rng, 143)).collect::<Vec<_>>());
        }
    }
}
