//! The x86-64 vectors. Their types are used only below the entry points here, each of which is
//! called only on a processor with its instructions. That is what makes their intrinsics safe.

mod aes;
mod avx2;
mod keccak;

use super::Job;

#[target_feature(enable = "avx2,vaes,aes,bmi2")]
pub(super) fn with_vaes<J: Job>(job: J) -> J::Output {
    job.run::<avx2::Avx2<true>>()
}

#[target_feature(enable = "avx2,aes,bmi2")]
pub(super) fn with_aes_ni<J: Job>(job: J) -> J::Output {
    job.run::<avx2::Avx2<false>>()
}

/// Calls intrinsics from a method of one of the vectors.
macro_rules! simd {
    ($call:expr) => {
        // SAFETY: the vector is used only where its instructions exist, and each load or store
        // has a slice of the full length.
        unsafe { $call }
    };
}
use simd;

/// Methods that are one intrinsic on two vectors.
macro_rules! binary {
    ($($method:ident = $intrinsic:ident),*) => {$(
        #[inline(always)]
        fn $method(self, other: Self) -> Self {
            Self(simd!($intrinsic(self.0, other.0)))
        }
    )*};
}
use binary;
