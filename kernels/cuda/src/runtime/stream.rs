//! One worker's queue of copies and kernels, with the pinned memory that its copies go through.

use std::ffi::c_void;
use std::sync::Arc;
use std::{ptr, slice};

use bytemuck::Pod;
use cust::stream::StreamFlags;
use cust::sys;
use hushmill_kernels::KernelError;

use super::error::DriverResult;
use super::pinned::PinnedBuffer;
use super::{Device, DeviceBuffer, DeviceSlice, Module};

pub(crate) const WARP_THREADS: usize = 32;

/// An upload is queued in pieces of this size, so that each crosses the bus while the host stages
/// the next.
pub(super) const PIECE_BYTES: usize = 1 << 20;

/// The least pinned memory for uploads, which lets many small ones be queued without a wait.
const MIN_STAGING_BYTES: usize = 1 << 16;

/// A value that a kernel takes as a parameter.
pub(crate) trait Argument {
    /// Where the parameter's bytes are.
    fn bytes(&self) -> *const c_void {
        ptr::from_ref(self).cast()
    }
}

impl Argument for u32 {}
impl Argument for u64 {}

impl<T> Argument for DeviceSlice<'_, T> {
    fn bytes(&self) -> *const c_void {
        self.address.bytes()
    }
}

/// The shape of a launch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    /// The blocks along x and y. There may be 2^31 − 1 along x, and 65,535 along y.
    pub(crate) grid: [usize; 2],
    pub(crate) threads: usize,
    /// Dynamic shared memory, for each block.
    pub(crate) shared_bytes: usize,
}

impl Shape {
    pub(crate) fn blocks(blocks: usize, threads: usize) -> Self {
        Self { grid: [blocks, 1], threads, shared_bytes: 0 }
    }

    /// Enough blocks of `threads` to give each item a thread.
    pub(crate) fn covering(items: usize, threads: usize) -> Self {
        Self::blocks(items.div_ceil(threads), threads)
    }
}

/// Work on one stream runs in order, and overlaps with that of other streams.
pub(crate) struct Stream {
    queue: cust::stream::Stream,
    staging: PinnedBuffer,
    /// The bytes at the start of `staging` that queued copies may still read.
    staged: usize,
    results: PinnedBuffer,
    device: Arc<Device>,
}

impl Stream {
    /// The most pinned memory that uploads hold. Downloads hold as much as the largest of them.
    pub(crate) const MAX_STAGING_BYTES: usize = 16 << 20;

    /// The pinned memory that an upload of this size holds.
    pub(crate) fn staging_bytes(upload_bytes: usize) -> usize {
        upload_bytes.clamp(MIN_STAGING_BYTES, Self::MAX_STAGING_BYTES).next_power_of_two()
    }

    pub(crate) fn new(device: &Arc<Device>) -> Result<Self, KernelError> {
        Self::with_priority(device, 0)
    }

    /// A stream whose blocks start before those that ordinary streams still have waiting.
    pub(crate) fn urgent(device: &Arc<Device>) -> Result<Self, KernelError> {
        Self::with_priority(device, -1)
    }

    fn with_priority(device: &Arc<Device>, priority: i32) -> Result<Self, KernelError> {
        device.enter()?;
        let queue = cust::stream::Stream::new(StreamFlags::DEFAULT, Some(priority));
        Ok(Self {
            queue: queue.during("creating a stream")?,
            staging: PinnedBuffer::new(device),
            staged: 0,
            results: PinnedBuffer::new(device),
            device: Arc::clone(device),
        })
    }

    /// Resizes `buffer` to hold `values`, and queues their copy.
    pub(crate) fn store<'a, T: Pod>(
        &mut self,
        buffer: &'a mut DeviceBuffer<T>,
        values: &[T],
    ) -> Result<DeviceSlice<'a, T>, KernelError> {
        let target = buffer.resize(values.len())?;
        self.upload(target, [bytemuck::cast_slice(values)])?;
        Ok(target)
    }

    /// Queues a copy of `parts`, end to end, which must fill `target` exactly. The parts have
    /// been read when this returns.
    pub(crate) fn upload<'p, T: Pod>(
        &mut self,
        target: DeviceSlice<'_, T>,
        parts: impl IntoIterator<Item = &'p [u8]>,
    ) -> Result<(), KernelError> {
        let wanted = Self::staging_bytes(target.bytes());
        if wanted > self.staging.capacity() {
            self.wait()?;
            self.staging.reserve(wanted)?;
        }

        let mut parts = parts.into_iter().filter(|part| !part.is_empty());
        let mut part: &[u8] = &[];
        for offset in (0..target.bytes()).step_by(PIECE_BYTES) {
            let len = PIECE_BYTES.min(target.bytes() - offset);
            let piece = self.claim_staging(len)?;
            let mut filled = 0;
            while filled < len {
                if part.is_empty() {
                    part = parts.next().expect("the parts fill the target");
                }
                let (now, later) = part.split_at(part.len().min(len - filled));
                // SAFETY: this stays within the piece, which no queued copy reads yet.
                unsafe { piece.add(filled).copy_from_nonoverlapping(now.as_ptr(), now.len()) };
                filled += now.len();
                part = later;
            }
            self.device.enter()?;
            let address = target.address + offset as u64;
            // SAFETY: both ranges are in bounds, and the piece is left alone until the next wait.
            unsafe { sys::cuMemcpyHtoDAsync_v2(address, piece.cast(), len, self.queue.as_inner()) }
                .during("copying to the GPU")?;
        }
        assert!(part.is_empty() && parts.next().is_none(), "the parts overfill the target");
        Ok(())
    }

    /// The next `len` bytes of staging memory, after a wait if too few are free.
    fn claim_staging(&mut self, len: usize) -> Result<*mut u8, KernelError> {
        if self.staged + len > self.staging.capacity() {
            self.wait()?;
        }
        let piece = self.staging.start().wrapping_add(self.staged);
        self.staged += len;
        Ok(piece)
    }

    /// Queues the setting of every byte of `target`.
    pub(crate) fn fill<T: Pod>(
        &mut self,
        target: DeviceSlice<'_, T>,
        byte: u8,
    ) -> Result<(), KernelError> {
        if target.bytes() == 0 {
            return Ok(());
        }
        self.device.enter()?;
        // SAFETY: the range is in bounds.
        unsafe { sys::cuMemsetD8Async(target.address, byte, target.bytes(), self.queue.as_inner()) }
            .during("filling device memory")
    }

    /// Queues a kernel, unless its grid is empty. A grid too large is [`KernelError::OutOfMemory`],
    /// since a smaller batch cures it.
    ///
    /// # Safety
    ///
    /// The arguments must match the kernel's parameters, and with this shape the kernel must stay
    /// within the buffers that they point to.
    pub(crate) unsafe fn launch(
        &mut self,
        module: &Module,
        kernel: &'static str,
        shape: Shape,
        arguments: &[&dyn Argument],
    ) -> Result<(), KernelError> {
        let [x, y] = shape.grid;
        if x == 0 || y == 0 {
            return Ok(());
        }
        if x > i32::MAX as usize || y > usize::from(u16::MAX) {
            return Err(KernelError::OutOfMemory);
        }
        let function = module.function(kernel)?;
        let pointers: Vec<_> = arguments.iter().map(|value| value.bytes().cast_mut()).collect();
        let (grid, threads) = ((x as u32, y as u32), shape.threads as u32);
        // SAFETY: the caller vouches for the arguments, which the driver copies before it returns.
        unsafe { self.queue.launch(&function, grid, threads, shape.shared_bytes as u32, &pointers) }
            .during(kernel)
    }

    /// Queues a kernel whose blocks wait for each other, so the card must hold them all at once.
    ///
    /// # Safety
    ///
    /// As for [`Self::launch`].
    pub(crate) unsafe fn launch_cooperative(
        &mut self,
        module: &Module,
        kernel: &'static str,
        [blocks, threads]: [u32; 2],
        arguments: &[&dyn Argument],
    ) -> Result<(), KernelError> {
        let (function, queue) = (module.function(kernel)?.to_raw(), self.queue.as_inner());
        let mut pointers: Vec<_> = arguments.iter().map(|value| value.bytes().cast_mut()).collect();
        let list = pointers.as_mut_ptr();
        // SAFETY: the caller vouches for the arguments, which the driver copies before it returns.
        unsafe {
            sys::cuLaunchCooperativeKernel(function, blocks, 1, 1, threads, 1, 1, 0, queue, list)
        }
        .during(kernel)
    }

    /// The handle on which Thrust or cuBLAS may queue work, from this thread.
    pub(crate) fn for_thrust(&mut self) -> Result<sys::CUstream, KernelError> {
        self.device.enter()?;
        Ok(self.queue.as_inner())
    }

    /// Waits for everything queued so far, and returns `source` in pinned memory.
    pub(crate) fn download<T: Pod>(
        &mut self,
        source: DeviceSlice<'_, T>,
    ) -> Result<&[T], KernelError> {
        if source.bytes() == 0 {
            return self.wait().map(|()| &[][..]);
        }
        self.results.reserve(source.bytes())?;
        self.device.enter()?;
        let (start, queue) = (self.results.start(), self.queue.as_inner());
        // SAFETY: both ranges are in bounds, and `&mut self` ends any earlier borrow of the results.
        unsafe { sys::cuMemcpyDtoHAsync_v2(start.cast(), source.address, source.bytes(), queue) }
            .during("copying from the GPU")?;
        self.wait()?;
        // SAFETY: the copy has finished, and the next one needs `&mut self`.
        Ok(bytemuck::cast_slice(unsafe { slice::from_raw_parts(start, source.bytes()) }))
    }

    /// Waits for everything queued so far. A kernel's fault is reported here.
    pub(crate) fn wait(&mut self) -> Result<(), KernelError> {
        self.device.enter()?;
        self.queue.synchronize().during("running the kernels")?;
        self.staged = 0;
        Ok(())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // A failure means that the device has stopped, so nothing is left running either way.
        let _ = self.wait();
    }
}
