//! Points of BLS12-381's group G1: checking many, and multi-scalar multiplications over them.
//!
//! The curve y² = x³ + 4 has more points than G1. A random combination of equations can miss a
//! part of order 3 in one try of three, so a point is used only once it is known to be in G1.

#[cfg(feature = "blst")]
mod cpu;
#[cfg(feature = "blst")]
mod point;
#[cfg(feature = "suite")]
mod reference;
#[cfg(feature = "blst")]
mod subgroup;
#[cfg(feature = "suite")]
pub mod suite;

#[cfg(feature = "blst")]
pub use cpu::{Jacobian, join_windows_vartime, sum_vartime};

use crate::KernelError;

/// A point in the uncompressed form of the ZCash format: x and y, big-endian.
pub type Encoded = [u8; 96];

/// The identity, which can be a result but is never a valid input.
pub const IDENTITY: Encoded = {
    let mut bytes = [0; 96];
    bytes[0] = 0x40;
    bytes
};

/// The standard generator.
pub const GENERATOR: Encoded = from_hex(concat!(
    "17f1d3a73197d7942695638c4fa9ac0fc3688c4f9774b905a14e3a3f171bac586c55e83ff97a1aeffb3af00adb22c6bb",
    "08b3f481e3aaa0f1a09e30ed741d8ae4fcf5e095d5d00af600db18cb2c04b3edd03cc744a2888ae40caa232946c5e7e1",
));

/// A scalar of at most this many bits costs half as much as any other.
pub const SHORT_BITS: usize = 127;

const fn from_hex(text: &str) -> Encoded {
    const fn digit(character: u8) -> u8 {
        (character as char).to_digit(16).expect("a hex digit") as u8
    }
    let (text, mut bytes, mut i) = (text.as_bytes(), [0; 96], 0);
    while i < bytes.len() {
        bytes[i] = 16 * digit(text[2 * i]) + digit(text[2 * i + 1]);
        i += 1;
    }
    bytes
}

/// The terms of one multi-scalar multiplication.
#[derive(Clone, Debug, Default)]
pub struct Sum {
    points: Vec<u32>,
    scalars: Vec<[u8; 32]>,
}

impl Sum {
    /// Adds a multiple of the valid point of this index in the last load. The scalar is
    /// little-endian, and below the group's order.
    #[inline]
    pub fn add(&mut self, point: usize, scalar: [u8; 32]) {
        self.points.push(point.try_into().expect("a batch has fewer than 2^32 points"));
        self.scalars.push(scalar);
    }

    /// Each term's point.
    pub fn points(&self) -> &[u32] {
        &self.points
    }

    /// Each term's scalar.
    pub fn scalars(&self) -> &[[u8; 32]] {
        &self.scalars
    }
}

/// Whether a little-endian scalar has at most [`SHORT_BITS`] bits.
#[inline]
pub fn is_short(scalar: &[u8; 32]) -> bool {
    scalar[15] < 0x80 && scalar[16..] == [0; 16]
}

/// A device that can compute in G1.
pub trait G1Kernels: Send + Sync {
    /// A handle from which each thread makes its worker. A GPU runs its self-test on the first call.
    fn g1(&self) -> Result<Box<dyn G1Device>, KernelError>;
}

/// The kernels on one device, shared by that device's workers.
pub trait G1Device: Send + Sync {
    /// Makes one thread's scratch space and, on a GPU, its stream. Call it on that thread.
    fn worker(&self) -> Result<Box<dyn G1Worker>, KernelError>;
}

/// Works on one batch of points after another.
pub trait G1Worker {
    /// Makes these points resident in place of the last ones. Says of each whether it is valid:
    /// canonical, on the curve, in G1, and not the identity.
    fn load(&mut self, points: &[Encoded]) -> Result<Vec<bool>, KernelError>;

    /// The value of each sum.
    fn sums_vartime(&mut self, sums: &[Sum]) -> Result<Vec<Encoded>, KernelError>;
}

#[cfg(not(feature = "blst"))]
impl G1Kernels for crate::Cpu {
    fn g1(&self) -> Result<Box<dyn G1Device>, KernelError> {
        let reason = "this build lacks the blst feature".into();
        Err(KernelError::Device { call: "starting the G1 kernels", reason })
    }
}
