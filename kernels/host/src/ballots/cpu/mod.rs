//! The ballot kernels on one core.
//!
//! A batch stays in the caller's buffers. Each stage takes one ballot at a time through scratch
//! space that is a few ballots large, and expands challenges again where it needs them.

mod batch;
mod limb_product;
mod points;
mod selection;
mod wide_sum;

use std::sync::Arc;

use self::batch::{Batch, Scratch};
use super::{BallotBatch, BallotKernels, BallotKey, BallotPoints, BallotWorker, ResidentBallotKey};
use crate::ed25519::field::{Field, with_field};
use crate::{Cpu, KernelError};

impl BallotKernels for Cpu {
    fn ballot_key(&self, key: &BallotKey) -> Result<Arc<dyn ResidentBallotKey>, KernelError> {
        let key = Arc::new(key.clone());
        Ok(with_field!(*self, |field| Arc::new(Resident { cpu: *self, field, key })))
    }
}

#[derive(Clone)]
struct Resident<F> {
    cpu: Cpu,
    field: F,
    key: Arc<BallotKey>,
}

impl<F: Field> ResidentBallotKey for Resident<F> {
    fn worker(&self) -> Result<Box<dyn BallotWorker>, KernelError> {
        Ok(Box::new(Worker { resident: self.clone(), scratch: Scratch::new(self.cpu, &self.key) }))
    }

    fn worker_bytes(&self, ballots: usize) -> usize {
        Scratch::bytes(self.cpu, &self.key, ballots)
    }
}

struct Worker<F> {
    resident: Resident<F>,
    scratch: Scratch,
}

impl<F: Field> BallotWorker for Worker<F> {
    fn load<'a>(
        &'a mut self,
        ballots: &'a [BallotPoints<'a>],
    ) -> Result<Box<dyn BallotBatch + 'a>, KernelError> {
        let Resident { field, key, .. } = &self.resident;
        Ok(Box::new(Batch::load(*field, key, &mut self.scratch, ballots)))
    }
}
