//! The ballot kernels: one upload, and then every stage on the device. A module holds each stage.

mod claims;
mod defects;
mod key;
mod layout;
mod load;
mod own_equations;
mod self_test;
mod sums;
#[cfg(test)]
mod tests;
mod totals;
mod tuning;
mod worker;

use std::sync::Arc;

use hushmill_kernels::KernelError;
use hushmill_kernels::ballots::{BallotKernels, BallotKey, BallotWorker, ResidentBallotKey};
use hushmill_kernels::ed25519::Point;

use self::key::ResidentKey;
use self::totals::Totals;
use self::worker::Worker;
use crate::Gpu;
use crate::runtime::{Fatbin, Stream, fatbin};

const FATBIN: Fatbin = fatbin!("ballots");

impl BallotKernels for Gpu {
    fn ballot_key(&self, key: &BallotKey) -> Result<Arc<dyn ResidentBallotKey>, KernelError> {
        let module = self.module(&FATBIN, self_test::passes)?;
        Ok(Arc::new(ResidentKey::new(&module, key)?))
    }
}

impl ResidentBallotKey for ResidentKey {
    fn worker(&self) -> Result<Box<dyn BallotWorker>, KernelError> {
        Ok(Box::new(Worker::new(self.clone())?))
    }

    fn worker_bytes(&self, ballots: usize) -> usize {
        let staging = ballots * (self.sizes.ciphertext_bytes() + self.sizes.proof_bytes());
        let sum = Totals::host_bytes(self.sizes.ciphertext_points());
        Stream::staging_bytes(staging) + sum + ballots * claims::host_bytes(self.sizes)
    }

    fn settle(&self, sink: &mut dyn FnMut(u64, &[Point])) -> Result<(), KernelError> {
        let mut totals = self.totals();
        // With nothing to lose, even a device that has failed settles.
        if totals.is_empty() {
            return Ok(());
        }
        totals.hand_over(&mut Stream::urgent(self.module.device())?, sink)
    }
}
