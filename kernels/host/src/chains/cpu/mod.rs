//! Chains on the CPU: interleaved on the SHA extensions, else in AVX2's lanes, else one by one.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod constants;
#[cfg(target_arch = "x86_64")]
mod lanes;
#[cfg(target_arch = "x86_64")]
mod sha;

use sha2::{Digest, Sha256};

use super::{ChainHasher, ChainKernels, Link};
use crate::{Cpu, KernelError};

/// With this many chains, the lanes that idle at the end of a call do not matter.
const WIDTH: usize = 4096;

impl ChainKernels for Cpu {
    fn chain_hasher(&self) -> Result<Box<dyn ChainHasher>, KernelError> {
        Ok(Box::new(*self))
    }
}

impl ChainHasher for Cpu {
    fn width(&self) -> usize {
        WIDTH
    }

    fn advance(&self, links: &mut [Link], steps: &[u32]) -> Result<(), KernelError> {
        assert_eq!(links.len(), steps.len());
        #[cfg(target_arch = "x86_64")]
        if self.has_sha() {
            // SAFETY: a `Cpu` names only what the processor has.
            unsafe { sha::advance(links, steps) };
            return Ok(());
        } else if self.has_avx2() {
            // SAFETY: as above.
            unsafe { avx2::advance(links, steps) };
            return Ok(());
        }
        // The library uses Arm's SHA instructions where there are any.
        for (link, &steps) in links.iter_mut().zip(steps) {
            for _ in 0..steps {
                *link = Sha256::digest(*link).into();
            }
        }
        Ok(())
    }
}
