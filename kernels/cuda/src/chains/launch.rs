//! One stream's launches of the chain kernel.

use std::sync::Arc;

use hushmill_kernels::KernelError;
use hushmill_kernels::chains::{Link, longest_first};

use crate::runtime::{DeviceBuffer, Module, Shape, Stream, constant};

pub(super) const KERNEL: &str = "advance_chains";

const HEADER: &str = include_str!("../../device/chains/tuning.cuh");
const THREADS: usize = constant(HEADER, "CHAIN_THREADS");
const BLOCKS_PER_SM: usize = constant(HEADER, "CHAIN_BLOCKS_PER_SM");

/// Keeps the kernel's thread numbers, which pass the count by less than a block, within 32 bits.
const MAX_CHAINS: usize = 1 << 31;

/// The chains that fill every thread that is sure to be resident.
pub(super) fn full_width(sm_count: u32) -> usize {
    sm_count as usize * BLOCKS_PER_SM * THREADS
}

pub(super) struct Launcher {
    stream: Stream,
    module: Arc<Module>,
    links: DeviceBuffer<Link>,
    pub(super) steps: DeviceBuffer<u32>,
}

impl Launcher {
    pub(super) fn new(module: &Arc<Module>) -> Result<Self, KernelError> {
        let device = module.device();
        Ok(Self {
            stream: Stream::new(device)?,
            module: Arc::clone(module),
            links: DeviceBuffer::new(device),
            steps: DeviceBuffer::new(device),
        })
    }

    /// The chains are put in order as they are copied to pinned memory, which they must be anyway.
    pub(super) fn advance(&mut self, links: &mut [Link], steps: &[u32]) -> Result<(), KernelError> {
        assert_eq!(links.len(), steps.len());
        if links.len() > MAX_CHAINS {
            return Err(KernelError::OutOfMemory);
        }
        let order = longest_first(steps);
        let lengths: Vec<u32> = order.iter().map(|&chain| steps[chain]).collect();
        let lengths = self.stream.store(&mut self.steps, &lengths)?;
        let values = self.links.resize(order.len())?;
        self.stream.upload(values, order.iter().map(|&chain| &links[chain][..]))?;

        let (shape, count) = (Shape::covering(order.len(), THREADS), order.len() as u32);
        // SAFETY: both arrays have `count` elements.
        unsafe { self.stream.launch(&self.module, KERNEL, shape, &[&values, &lengths, &count])? };
        for (&chain, end) in order.iter().zip(self.stream.download(values)?) {
            links[chain] = *end;
        }
        Ok(())
    }
}
