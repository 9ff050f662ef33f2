//! Arithmetic on one value for each of the N keys.

use curve25519_dalek::{EdwardsPoint, Scalar};
use hushmill_kernels::ed25519::{Affine, Point};
use zeroize::Zeroizing;

use crate::parallel;

pub(super) type Secrets = Zeroizing<Vec<Scalar>>;

/// Enough to make the one inversion of a run of points cheap.
pub(super) const CHUNK: usize = 256;

pub(super) fn random_secrets(count: usize) -> Secrets {
    let mut rng = rand::rng();
    Zeroizing::new((0..count).map(|_| Scalar::random(&mut rng)).collect())
}

/// `None` unless all are canonical.
pub(super) fn read_scalars(bytes: &[u8]) -> Option<Secrets> {
    // All the room is reserved at once, so that growing leaves no copy behind.
    let mut scalars = Zeroizing::new(Vec::with_capacity(bytes.len() / 32));
    for &scalar in bytes.as_chunks().0 {
        scalars.push(Scalar::from_canonical_bytes(scalar).into_option()?);
    }
    Some(scalars)
}

pub(super) fn add_to(sums: &mut [Scalar], terms: &[Scalar]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

/// Each secret times g, compressed, in constant time.
pub(super) fn commit(secrets: &[Scalar]) -> Vec<u8> {
    let chunks: Vec<&[Scalar]> = secrets.chunks(CHUNK).collect();
    let compressed = parallel::map(chunks.len(), |place| {
        let points: Vec<_> = chunks[place].iter().map(EdwardsPoint::mul_base).collect();
        EdwardsPoint::compress_batch_alloc(&points)
    });
    compressed.iter().flatten().flat_map(|point| point.to_bytes()).collect()
}

/// Fresh 128-bit weights, which fold N equations into one. Draw them after the values are fixed.
pub(super) fn random_weights(count: usize) -> Vec<Scalar> {
    (0..count).map(|_| rand::random::<u128>().into()).collect()
}

/// (Σ weights\[i\]·secrets\[i\])·g, in constant time. Only this point reaches our own arithmetic.
pub(super) fn commit_folded(secrets: &[Scalar], weights: &[Scalar]) -> Point {
    let terms = secrets.iter().zip(weights).map(|(secret, weight)| secret * weight);
    let folded = Zeroizing::new(terms.sum::<Scalar>());
    Affine::from_dalek(&EdwardsPoint::mul_base(&folded)).into()
}

/// Σ x^k·coefficients\[k\], for a small, public x of at least 1.
pub(super) fn evaluate_vartime(
    coefficients: impl DoubleEndedIterator<Item = Point>,
    x: u32,
) -> Point {
    let times_x = |point: Point| {
        (0..x.ilog2()).rev().fold(point, |product, bit| match (x >> bit) & 1 {
            1 => product.double() + point,
            _ => product.double(),
        })
    };
    coefficients.rev().reduce(|sum, next| times_x(sum) + next).unwrap_or(Point::IDENTITY)
}
