//! The ballot kernels' tuning constants. Those that kernels need too come from their header.

use crate::runtime::constant;

const HEADER: &str = include_str!("../../device/ballots/tuning.cuh");

pub(super) const PLAIN_THREADS: usize = constant(HEADER, "PLAIN_THREADS");
pub(super) const TREE_THREADS: usize = constant(HEADER, "TREE_THREADS");
pub(super) const SELECTOR_TILE: usize = constant(HEADER, "SELECTOR_TILE");
pub(super) const SELECTOR_WARPS: usize = constant(HEADER, "SELECTOR_WARPS");
pub(super) const FOLD_WARPS: usize = constant(HEADER, "FOLD_WARPS");

/// The fold of the key's scalars shares out rows until each SM has this many warps.
pub(super) const FOLD_WARPS_PER_SM: usize = 32;

/// Groups are cut into pieces until the sums fill the card this many times, so that the last,
/// partial wave is a small share.
pub(super) const SUM_WAVES: usize = 2;
