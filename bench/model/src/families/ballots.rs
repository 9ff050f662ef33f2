//! A ballot's floor is its curve work and its product of matrices. Hashing and other scalar
//! arithmetic are taken as free.

use hushmill_cost::kernels::{Case, ballot_parameters};

use super::ed25519::{PRODUCT, msm};
use super::model::{Floor, Model, Trial};

pub(super) const MODEL: Model = Model {
    per: ("ballot", 1.0),
    trials: &[
        Trial::new(Case::new(500, 64)),
        Trial::new(Case::new(4_000, 1)),
        Trial::new(Case::new(4_000, 4)),
        Trial::new(Case::new(4_000, 16)),
        Trial::new(Case::new(4_000, 64)),
        // This is the batch that the engine gives a GPU.
        Trial::new(Case::new(4_000, 256)).with_target(50_000.0),
        Trial::new(Case::new(32_000, 16)),
        Trial::new(Case::new(64_000, 16)),
    ],
    floor,
};

/// A challenge of four words times a scalar of eight, counted in low and high halves.
const SELECTION_PRODUCT: f64 = 2.0 * 4.0 * 8.0;

fn floor(case: Case) -> Floor {
    let parameters = ballot_parameters(case.size as u32);
    let points = parameters.elements() as f64;
    let own = msm(points, parameters.challenge_bits().into());
    let proof = msm(parameters.proof_points() as f64, 252.0);
    let selection = f64::from(parameters.votes) * points * SELECTION_PRODUCT;
    // Folding several ballots' key equations into one makes its scalars full size.
    let batch = case.batch.unwrap_or(1) as f64;
    let key = if batch > 1.0 { msm(points, 252.0) } else { own };
    let bases = msm(parameters.vote_bits() as f64, 252.0);
    // A point is read, checked in 3 products and stored as an addend, then read and added in 7.
    let (products, bytes) = (10.0 * points, (64.0 + 2.0 * 96.0) * points);
    Floor {
        multiplies: products * PRODUCT
            + selection
            + own.multiplies
            + proof.multiplies
            + (key.multiplies + bases.multiplies) / batch,
        global_bytes: bytes
            + own.global_bytes
            + proof.global_bytes
            + (key.global_bytes + bases.global_bytes) / batch,
        ..Floor::default()
    }
}
