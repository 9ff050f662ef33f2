//! The ballot kernels' tuning constants. Those that kernels need too come from their header.

use crate::runtime::constant;

const HEADER: &str = include_str!("../../device/ballots/tuning.cuh");

pub(super) const PLAIN_THREADS: usize = constant(HEADER, "PLAIN_THREADS");
pub(super) const TREE_THREADS: usize = constant(HEADER, "TREE_THREADS");
pub(super) const SELECTOR_THREADS: usize = 1 << constant(HEADER, "SELECTOR_THREAD_BITS");
pub(super) const SELECTOR_TILE: usize = SELECTOR_THREADS * constant(HEADER, "SELECTOR_STEPS");
pub(super) const SELECTOR_TEAMS: usize = constant(HEADER, "SELECTOR_TEAMS");
pub(super) const FOLD_WARPS: usize = constant(HEADER, "FOLD_WARPS");

/// The fold of the key's scalars shares out rows until each SM has this many warps.
pub(super) const FOLD_WARPS_PER_SM: usize = 32;

/// Groups are cut into pieces until the sums fill the card this many times, so that the last,
/// partial wave is a small share.
pub(super) const SUM_WAVES: usize = 2;
