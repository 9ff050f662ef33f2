//! One stream's resident points, and the launches of its sums.

use std::sync::{Arc, Mutex, PoisonError};

use hushmill_kernels::KernelError;
use hushmill_kernels::g1::{Encoded, G1Worker, Jacobian, Sum, join_windows_vartime, sum_vartime};

use super::plan::*;
use crate::runtime::{DeviceBuffer, Module, Shape, Stream};

/// x, y, z³ and z².
type Bucket = [[u64; 6]; 4];

/// sppark indexes a buffer's digits with 32 bits, and gives the top bit of a point's index to its sign.
const MOST_ROWS: usize = (1 << 31) / SLICE_TERMS;
const MOST_POINTS: usize = 1 << 31;

/// One of sppark's work counters, which no other worker has.
struct Counter(usize);

static COUNTERS_IN_USE: Mutex<[bool; MOST_WORKERS]> = Mutex::new([false; MOST_WORKERS]);

impl Counter {
    fn take() -> Result<Self, KernelError> {
        let mut in_use = COUNTERS_IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
        let free = in_use.iter().position(|taken| !taken).ok_or(KernelError::OutOfMemory)?;
        in_use[free] = true;
        Ok(Self(free))
    }
}

impl Drop for Counter {
    fn drop(&mut self) {
        COUNTERS_IN_USE.lock().unwrap_or_else(PoisonError::into_inner)[self.0] = false;
    }
}

pub(super) struct Worker {
    module: Arc<Module>,
    /// Dropping it waits for its kernels, so it comes before the counter.
    stream: Stream,
    counter: Counter,
    /// For the sums that stay on the host.
    loaded: Vec<Encoded>,
    encoded: DeviceBuffer<Encoded>,
    points: DeviceBuffer<[[u64; 6]; 2]>,
    validity: DeviceBuffer<u8>,
    term_points: DeviceBuffer<u32>,
    scalars: DeviceBuffer<[u8; 32]>,
    slices: DeviceBuffer<Slice>,
    slice_of_row: DeviceBuffer<u32>,
    digits: DeviceBuffer<u32>,
    counts: DeviceBuffer<u32>,
    buckets: DeviceBuffer<Bucket>,
    windows: DeviceBuffer<Jacobian>,
}

impl Worker {
    pub(super) fn new(module: &Arc<Module>) -> Result<Self, KernelError> {
        let device = module.device();
        Ok(Self {
            module: Arc::clone(module),
            stream: Stream::new(device)?,
            counter: Counter::take()?,
            loaded: Vec::new(),
            encoded: DeviceBuffer::new(device),
            points: DeviceBuffer::new(device),
            validity: DeviceBuffer::new(device),
            term_points: DeviceBuffer::new(device),
            scalars: DeviceBuffer::new(device),
            slices: DeviceBuffer::new(device),
            slice_of_row: DeviceBuffer::new(device),
            digits: DeviceBuffer::new(device),
            counts: DeviceBuffer::new(device),
            buckets: DeviceBuffer::new(device),
            windows: DeviceBuffer::new(device),
        })
    }

    /// A plan that did not fit may have grown some buffers, which would leave a smaller one no room.
    fn free_scratch(&mut self) {
        self.digits.release();
        self.counts.release();
        self.buckets.release();
    }

    /// The value of every window of every slice.
    fn windows(&mut self, plan: &Plan) -> Result<Vec<Jacobian>, KernelError> {
        let (windows, stream, module) = (plan.slice_of_row.len(), &mut self.stream, &*self.module);
        let rows = windows + 1;
        if windows == 0 {
            return Ok(Vec::new());
        } else if rows > MOST_ROWS {
            return Err(KernelError::OutOfMemory);
        }
        assert!(plan.points.iter().all(|&point| (point as usize) < self.loaded.len()));
        let digits = self.digits.resize(rows * SLICE_TERMS)?;
        let counts = self.counts.resize(rows * 2 * BUCKETS)?;
        let buckets = self.buckets.resize(rows * BUCKETS)?;
        let values = self.windows.resize(windows)?;
        let terms = stream.store(&mut self.term_points, &plan.points)?;
        let scalars = stream.store(&mut self.scalars, &plan.scalars)?;
        let slices = stream.store(&mut self.slices, &plan.slices)?;
        let owners = stream.store(&mut self.slice_of_row, &plan.slice_of_row)?;
        stream.fill(counts.slice(0..BUCKETS), 0)?;

        let cutting = Shape {
            grid: [SLICE_TERMS / DIGIT_THREADS, plan.slices.len()],
            threads: DIGIT_THREADS,
            shared_bytes: DIGIT_THREADS * size_of::<[u8; 32]>(),
        };
        let sorting = Shape {
            shared_bytes: SORT_THREADS * size_of::<u32>(),
            ..Shape::blocks(windows, SORT_THREADS)
        };
        let weighing = Shape {
            shared_bytes: WEIGH_THREADS * size_of::<Bucket>(),
            ..Shape::blocks(windows, WEIGH_THREADS)
        };
        let joining = Shape::covering(windows, JOIN_THREADS);
        // An SM holds one such block.
        let blocks = (rows * BUCKETS).div_ceil(FILL_THREADS) as u32;
        let filling = [blocks.min(module.device().sm_count()), FILL_THREADS as u32];
        let (points, counter) = (self.points.all(), self.counter.0 as u32);
        let (rows, windows) = (rows as u32, windows as u32);
        // SAFETY: the arguments are those of device/g1/msm.cuh. Every buffer has all the plan's
        // rows, and every term's point is resident.
        unsafe {
            stream.launch(module, "g1_digits", cutting, &[&slices, &scalars, &digits])?;
            stream.launch(
                module,
                "g1_sort",
                sorting,
                &[&slices, &owners, &terms, &digits, &counts],
            )?;
            stream.launch_cooperative(
                module,
                "g1_fill_buckets",
                filling,
                &[&points, &digits, &counts, &rows, &counter, &buckets],
            )?;
            stream.launch(module, "g1_weigh_buckets", weighing, &[&buckets])?;
            stream.launch(module, "g1_join_runs", joining, &[&buckets, &windows, &values])?;
        }
        Ok(stream.download(values)?.to_vec())
    }
}

impl G1Worker for Worker {
    fn load(&mut self, points: &[Encoded]) -> Result<Vec<bool>, KernelError> {
        self.loaded.clear();
        if points.len() > MOST_POINTS {
            return Err(KernelError::OutOfMemory);
        }
        let decoded = self.points.resize(points.len())?;
        let validity = self.validity.resize(points.len())?;
        let encoded = self.stream.store(&mut self.encoded, points)?;
        let (shape, count) = (Shape::covering(points.len(), DECODE_THREADS), points.len() as u32);
        // SAFETY: the arguments are those of device/g1/decode.cuh, and each buffer has `count` items.
        unsafe {
            self.stream.launch(
                &self.module,
                "g1_decode",
                shape,
                &[&encoded, &count, &decoded, &validity],
            )?;
        }
        self.loaded.extend_from_slice(points);
        Ok(self.stream.download(validity)?.iter().map(|&flag| flag == 1).collect())
    }

    fn sums_vartime(&mut self, sums: &[Sum]) -> Result<Vec<Encoded>, KernelError> {
        let mut plan = Plan::default();
        let place = |sum: &Sum| (sum.points().len() >= FEWEST_TERMS).then(|| plan.add(sum));
        let places: Vec<_> = sums.iter().map(place).collect();
        let windows = self.windows(&plan).inspect_err(|_| self.free_scratch())?;
        let value = |(sum, place): (&Sum, Option<std::ops::Range<usize>>)| {
            let Some(slices) = place else {
                return sum_vartime(&self.loaded, sum)
                    .ok_or(KernelError::SelfTest { kernel: "g1" });
            };
            let slices: Vec<_> =
                plan.slices[slices].iter().map(|it| &windows[it.windows()]).collect();
            Ok(join_windows_vartime(&slices, WINDOW_BITS))
        };
        sums.iter().zip(places).map(value).collect()
    }
}
