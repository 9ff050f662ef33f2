//! The MSM's tuning constants. Those that kernels need too come from their headers.

use crate::runtime::constant;

const HEADER: &str = include_str!("../../device/msm/tuning.cuh");

pub(super) const SORT_THREADS: usize = constant(HEADER, "SORT_THREADS");
pub(super) const SORT_CELLS: usize = constant(HEADER, "SORT_CELLS");
pub(super) const MAX_GROUP_WINDOWS: usize = constant(HEADER, "MAX_GROUP_WINDOWS");
pub(super) const MAX_STRIP_BUCKETS: usize = constant(HEADER, "MAX_STRIP_BUCKETS");
pub(crate) const ADD_THREADS: usize = constant(HEADER, "ADD_THREADS");
pub(crate) const ADD_BLOCKS_PER_SM: usize = constant(HEADER, "ADD_BLOCKS_PER_SM");
pub(crate) const QUAD_BLOCK_THREADS: usize =
    constant(include_str!("../../device/ed25519/tuning.cuh"), "QUAD_BLOCK_THREADS");

/// The most terms of a short job, whose digits a block sorts from its registers.
pub(crate) const SHORT_TERMS: usize = SORT_THREADS * SORT_CELLS;

/// The counters and entries that a sorting block may keep in shared memory. With its size classes
/// that is under the 48 KiB which any kernel may have.
pub(super) const SORT_SHARED_BYTES: usize = 44 << 10;

/// The widest window, whose 2^13 counters still fit [`SORT_SHARED_BYTES`].
pub(super) const MAX_WINDOW_BITS: usize = 14;

/// A short job's widest window, two of which fit there with their entries.
pub(super) const MAX_SHORT_WINDOW_BITS: usize = 11;

/// A node of the tree over a window's buckets has up to 2^3 children. More would save a few
/// additions and lengthen the chain of dependent ones.
pub(super) const TREE_LEVEL_BITS: u32 = 3;

/// The threads that keep an SM's multipliers busy: a warp for each scheduler.
pub(super) const BUSY_THREADS_PER_SM: usize = 128;

/// Strips of four buckets need fewer products and bytes than strips of two, but give half as many
/// threads. They are used if that leaves the card this many waves of blocks, so that the last,
/// ragged one is a small part.
pub(crate) const WAVES_FOR_LONG_STRIPS: usize = 3;

// A filling block keeps 128 bytes of shared memory for each snapshot, and may have 48 KiB.
const _: () = assert!(ADD_THREADS * (MAX_STRIP_BUCKETS - 1) * 128 <= 48 << 10);

/// Jobs whose scratch memory is more than this go in several passes. At under 1 MB for a ballot's
/// MSM, one pass takes 512 ballots on 132 SMs.
pub(crate) const SCRATCH_BYTES_PER_SM: usize = 4608 << 10;
