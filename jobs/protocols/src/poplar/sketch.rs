//! The check that a report's values at one level are all zero, but for at most one (1, k).
//!
//! With z = Σ x·r, such a report has z² = Σ x·r² and k·z = Σ y·r. The aggregators open those three
//! sums under the client's masks a, b and c. The client's A = k − 2a and B = a² + b − a·k + c then
//! take the masks out of z² − Σ x·r² + k·z − Σ y·r, which must be zero.

use bytemuck::{Pod, Zeroable};
use hushmill_kernels::idpf::Element;

use super::{Refusal, Role};

/// One aggregator's side of one report's check: its shares of the masked sums, and of A and B.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Sketch<F>([F; 5]);

/// A kernel's output, as this aggregator's share.
pub fn signed<F: Element>(role: Role, value: F) -> F {
    match role {
        Role::Leader => value,
        Role::Helper => F::default() - value,
    }
}

impl<F: Element> Sketch<F> {
    /// From a kernel's three sums, and the shares of a, b, c, A and B.
    pub fn new(role: Role, [xr, xrr, yr]: [F; 3], [a, b, c, a_check, b_check]: [F; 5]) -> Self {
        Self([a + signed(role, xr), b + signed(role, xrr), c + signed(role, yr), a_check, b_check])
    }

    /// Its share of the masked sums, which the other aggregator gets.
    pub fn share(&self) -> [F; 3] {
        [self.0[0], self.0[1], self.0[2]]
    }

    /// This aggregator's share of what must be zero. To give it for two different shares of the
    /// other's would give A away.
    pub fn remainder(&self, role: Role, other: [F; 3]) -> F {
        let [xr, xrr, yr, a_check, b_check] = self.0;
        let z = xr + other[0];
        let linear = a_check * z + b_check;
        match role {
            Role::Leader => linear,
            Role::Helper => linear + z * z - (xrr + other[1]) - (yr + other[2]),
        }
    }
}

/// Whether the two shares of a remainder add up to zero.
pub fn is_valid<F: Element>(remainders: [F; 2]) -> bool {
    remainders[0] + remainders[1] == F::default()
}

/// Joins both aggregators' sums over `reports` valid reports, each of which counts at most once.
pub fn counts<F: Element>(
    level: usize,
    [own, other]: [&[F]; 2],
    reports: usize,
) -> Result<Vec<u64>, Refusal> {
    let mut left = reports as u64;
    let count = |(&own, &other): (&F, &F)| {
        let count = (own + other).to_u64()?;
        left = left.checked_sub(count)?;
        Some(count)
    };
    own.iter().zip(other).map(count).collect::<Option<_>>().ok_or(Refusal::NotCounts { level })
}
