//! Runs a launch on the calling host thread, with a fiber for each device thread.

mod address;
mod barrier;
mod block;
mod collective;
mod fiber;
mod matrix;
mod thread;
mod warp;

use std::cell::Cell;

use rand::seq::SliceRandom;

pub(crate) use address::{Access, Direction, LOCAL_WINDOW, SHARED_WINDOW};
pub(crate) use barrier::Barrier;
pub(crate) use collective::{Collective, Operation, Reduction, Shuffle, Vote};
pub(crate) use fiber::Stacks;
pub(crate) use matrix::Mma;
pub(crate) use thread::EntryPoint;

use crate::driver::Handle;
use crate::error::{Result, fail};
use crate::kernel::Kernel;
use crate::memory::Memory;
use block::{Block, BlockMemory};

pub(crate) type Rng = rand::rngs::Xoshiro256PlusPlus;

/// After this many rounds in which threads do nothing but spin, they wait for ever.
const PATIENCE: u32 = 20_000;
/// Blocks are shuffled within runs of this length, so that a huge grid needs no huge list.
const SHUFFLED_RUN: u64 = 1 << 16;

#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared: usize,
}

impl Shape {
    pub(crate) fn new(grid: [u32; 3], block: [u32; 3], dynamic_shared: u32) -> Self {
        Shape { grid, block, dynamic_shared: dynamic_shared as usize }
    }

    pub(crate) fn threads(&self) -> u32 {
        self.block.iter().product()
    }

    pub(crate) fn blocks(&self) -> u64 {
        self.grid.iter().map(|&size| u64::from(size)).product()
    }
}

/// What threads did with their turn.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    /// They polled words that had not changed, and touched no other memory.
    Spinning,
    /// The same, but they did touch other memory, like a search that checks a stop flag.
    Busy,
    /// One ended, or polled something new.
    Advanced,
}

/// One launch.
pub(crate) struct Grid<'a> {
    pub kernel: &'a Kernel,
    pub entry: EntryPoint,
    pub shape: Shape,
    pub params: &'a [u8],
    pub memory: &'a Memory,
    pub context: Handle,
    pub sms: u32,
    /// Where a cooperative launch keeps its grid-wide barrier, or zero.
    pub workspace: u64,
    pub counts: Counts,
}

#[derive(Default)]
pub(crate) struct Counts {
    pub multiplies: Cell<u64>,
    pub logic: Cell<u64>,
    pub tensor_multiplies: Cell<u64>,
    pub bytes_read: Cell<u64>,
    pub bytes_written: Cell<u64>,
    pub shared_bytes: Cell<u64>,
}

/// What the scheduler needs, and keeps between launches.
pub(crate) struct Scheduler {
    pub rng: Rng,
    pub stacks: Stacks,
}

impl Grid<'_> {
    pub(crate) fn run(&self, scheduler: &mut Scheduler) -> Result<()> {
        let blocks = self.shape.blocks();
        for first in (0..blocks).step_by(SHUFFLED_RUN as usize) {
            self.run_blocks(first..blocks.min(first + SHUFFLED_RUN), scheduler)?;
        }
        Ok(())
    }

    /// Runs one block at a time, in random order. When all resident blocks spin, the earliest block
    /// not yet started joins them: a card starts blocks in order, and CUB's scans rely on that.
    fn run_blocks(&self, numbers: std::ops::Range<u64>, scheduler: &mut Scheduler) -> Result<()> {
        let mut shuffled: Vec<u64> = numbers.clone().collect();
        shuffled.shuffle(&mut scheduler.rng);
        let mut waiting: std::collections::BTreeSet<u64> = numbers.collect();
        let per_sm = self.kernel.blocks_per_sm(self.shape.threads(), self.shape.dynamic_shared);
        // One more than a card holds, for the block that we started out of turn.
        let room = (self.sms * per_sm) as usize + 1;

        for number in shuffled {
            if !waiting.remove(&number) {
                continue;
            }
            let mut resident = vec![Block::new(BlockMemory::new(self, number)?)];
            let mut idle_rounds = 0;
            while !resident.is_empty() {
                let progress = run_round(&mut resident, scheduler)?;
                idle_rounds = if progress == Progress::Spinning { idle_rounds + 1 } else { 0 };
                if progress != Progress::Advanced
                    && resident.len() < room
                    && let Some(earliest) = waiting.pop_first()
                {
                    resident.push(Block::new(BlockMemory::new(self, earliest)?));
                } else if idle_rounds >= PATIENCE {
                    fail!(
                        LaunchTimeout,
                        "{}; {} blocks have not started",
                        resident[0].deadlock(),
                        waiting.len()
                    );
                }
            }
        }
        Ok(())
    }
}

/// Gives each block a turn.
fn run_round(resident: &mut Vec<Block>, scheduler: &mut Scheduler) -> Result<Progress> {
    resident.shuffle(&mut scheduler.rng);
    let mut progress = Progress::Spinning;
    for block in resident.iter_mut() {
        progress = progress.max(block.run(scheduler)?);
    }
    resident.retain(|block| !block.has_ended());
    Ok(progress)
}

/// The coordinates of the nth member of a grid or block.
fn coordinates(number: u64, sizes: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = sizes.map(u64::from);
    [number % x, number / x % y, number / x / y].map(|coordinate| coordinate as u32)
}
