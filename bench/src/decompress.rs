//! Reading 32-byte points, which is most of the work on a ballot that uses them.

use curve25519_dalek::edwards::CompressedEdwardsY;
use curve25519_dalek::{EdwardsPoint, Scalar};
use hushmill_kernels::ed25519::{self, Encoding};

use crate::race::{Race, Runner};
use crate::{Bench, Failure, msm};

const USUAL_POINTS: usize = 8000;

/// The squarings of one exponentiation to (p - 5) / 8.
const ROOT_PRODUCTS: f64 = 251.0;

pub(crate) fn run(bench: &mut Bench) -> Result<(), Failure> {
    let sizes: &[usize] = if bench.quick { &[800] } else { &[USUAL_POINTS, 10 * USUAL_POINTS] };
    sizes.iter().try_for_each(|&count| race(bench, count))
}

fn race(bench: &mut Bench, count: usize) -> Result<(), Failure> {
    let point = |i| EdwardsPoint::mul_base(&Scalar::from(i)).compress();
    let points: Vec<CompressedEdwardsY> = (0..count as u64).map(point).collect();
    let bytes: Vec<u8> = points.iter().flat_map(CompressedEdwardsY::to_bytes).collect();

    let ours = || Ok(ed25519::decode_points(&bytes, Encoding::Compressed).ok_or("a bad point")?);
    let dalek = || points.iter().map(CompressedEdwardsY::decompress).collect::<Option<Vec<_>>>();
    bench.run(Race {
        case: format!("{count} points, one core"),
        unit: "points",
        ours: Runner::fallible("hushmill", count as f64, ours),
        peers: vec![Runner::new("curve25519-dalek", count as f64, dalek)],
        floor: Some(msm::floor(count as f64, count as f64 * ROOT_PRODUCTS)),
    })
}
