//! A campaign's key on the device.

use std::sync::{Arc, Mutex, MutexGuard};

use hushmill_kernels::KernelError;
use hushmill_kernels::ballots::BallotKey;

use super::layout::Sizes;
use super::totals::Totals;
use super::tuning::PLAIN_THREADS;
use crate::msm::Addend;
use crate::msm::tuning::WAVES_FOR_LONG_STRIPS;
use crate::runtime::{DeviceBuffer, DeviceSlice, Module, Shape, Stream};

/// A campaign's key on the device, which nothing writes once it is there, and its workers' sums.
#[derive(Clone)]
pub(super) struct ResidentKey {
    pub(super) module: Arc<Module>,
    pub(super) sizes: Sizes,
    /// g, h, each H, and then each p_i.
    pub(super) addends: Arc<DeviceBuffer<Addend>>,
    /// The waves of blocks from which an MSM takes long strips.
    pub(super) spare_waves: usize,
    pub(super) totals: Arc<Mutex<Totals>>,
}

impl ResidentKey {
    pub(super) fn new(module: &Arc<Module>, key: &BallotKey) -> Result<Self, KernelError> {
        let sizes = Sizes::of(key);
        let device = module.device();
        let mut stream = Stream::new(device)?;

        let count = sizes.key_bases + sizes.elements;
        let (mut affine, mut addends) = (DeviceBuffer::new(device), DeviceBuffer::new(device));
        let points = stream.store(&mut affine, &[&key.key_bases()[..], &key.keys].concat())?;
        let target = addends.resize(count)?;
        let shape = Shape::covering(count, PLAIN_THREADS);
        // SAFETY: both arrays have `count` items.
        unsafe {
            stream.launch(module, "decode_key", shape, &[&points, &(count as u32), &target])
        }?;
        // The workers read the key from other streams.
        stream.wait()?;

        let totals = Arc::new(Mutex::new(Totals::new(device, sizes.ciphertext_points())));
        let (module, addends) = (Arc::clone(module), addends.into());
        Ok(Self { module, sizes, addends, spare_waves: WAVES_FOR_LONG_STRIPS, totals })
    }

    /// The p_i.
    pub(super) fn public_keys(&self) -> DeviceSlice<'_, Addend> {
        self.addends.all().skip(self.sizes.key_bases)
    }

    pub(super) fn totals(&self) -> MutexGuard<'_, Totals> {
        self.totals.lock().expect("no worker panicked while it changed the totals")
    }

    pub(super) fn sm_count(&self) -> usize {
        self.module.device().sm_count() as usize
    }
}
