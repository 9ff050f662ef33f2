//! Every report's tree, of which the nodes at the live prefixes are carried from level to level.

use std::marker::PhantomData;
use std::mem;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use hushmill_engine::{Crew, Engine, EngineError, Progress};
use hushmill_kernels::idpf::{Field64, LevelField, Node, TILE};
use hushmill_protocols::poplar::sketch::Sketch;
use hushmill_protocols::poplar::{AggregatorKey, Walk, Word};
use zeroize::Zeroizing;

use super::PoplarJobError;
use super::budget::Budget;
use super::index::Index;
use super::level::{Asked, Done, Level, Loaded, Tiles};
use super::shares::Shares;
use super::shelf::Shelf;
use crate::run::RunError;

/// A unit's nodes should stay in a core's cache, and yet fill a GPU.
const CPU_UNIT_BYTES: usize = 8 << 20;
const GPU_UNIT_BYTES: usize = 256 << 20;

/// A CPU worker's challenges and sums, for one candidate.
const SCRATCH_BYTES: usize = 192;

/// What some reports gave at one level.
pub(super) struct Evaluated<F> {
    /// In the order in which the reports were named.
    pub(super) sketches: Vec<Sketch<F>>,
    /// For each candidate, as the kernels give them.
    pub(super) sums: Vec<F>,
}

pub(super) struct Forest {
    key: AggregatorKey,
    verify_key: Zeroizing<[u8; 32]>,
    budget: Budget,
    shares: Shares,
    /// For each report of the batch, its place among the tiles' lanes.
    lanes: Vec<u32>,
    nodes: Shelf<Node>,
    next_nodes: Shelf<Node>,
    /// The level whose candidates are the children of `nodes`. `None` if those are lost.
    depth: Option<usize>,
}

impl Forest {
    /// `members` has the batch's reports, by their places in the index.
    pub(super) fn load(
        engine: &Engine,
        (key, index): (&AggregatorKey, &Index),
        (batch, members): (&[u8; 16], &[usize]),
        folder: &Path,
    ) -> Result<Self, PoplarJobError> {
        let budget = Budget::new(engine, key.task(), index.verdicts.len())?;
        let mut sorted = members.to_vec();
        sorted.sort_unstable_by_key(|&report| index.rows[report]);
        let lane = |&report: &usize| {
            sorted.partition_point(|&other| index.rows[other] < index.rows[report]) as u32
        };
        Ok(Self {
            key: key.clone(),
            verify_key: key.verify_key(batch),
            budget,
            shares: Shares::load(engine, (key, index), &sorted, (folder, budget))?,
            lanes: members.iter().map(lane).collect(),
            nodes: Shelf::new(folder, budget.node_bytes()),
            next_nodes: Shelf::new(folder, budget.node_bytes()),
            depth: None,
        })
    }

    pub(super) fn has_spilled(&self) -> bool {
        self.shares.has_spilled() || self.nodes.has_spilled() || self.next_nodes.has_spilled()
    }

    /// Sketches and sums these reports at any level that `walk` has reached. The next level takes
    /// one pass; after a restart, the trees first grow again from their roots.
    pub(super) fn evaluate<F: LevelField>(
        &mut self,
        engine: &Engine,
        (walk, level): (&Walk, usize),
        reports: &[usize],
    ) -> Result<Evaluated<F>, RunError> {
        if self.depth.is_none_or(|depth| depth > level) {
            self.depth = None;
            self.nodes.clear();
            self.nodes.push(self.shares.roots.clone())?;
            self.depth = Some(0);
        }
        while self.depth.is_some_and(|depth| depth + 1 < level) {
            self.pass::<Field64>(engine, walk, None, |_| ())?;
        }

        let mut live = vec![[0; TILE]; self.shares.nonces.len()];
        for &report in reports {
            live.as_flattened_mut()[self.lanes[report] as usize] = 1;
        }
        let candidates: Vec<u32> = (0..walk.candidates(level) as u32).collect();
        let verify_key = self.verify_key.clone();
        let asked = Asked { level, verify_key: &verify_key, candidates: &candidates, live: &live };
        let mut by_lane: Vec<Sketch<F>> = bytemuck::zeroed_vec(live.len() * TILE);
        let mut sums = vec![F::default(); candidates.len()];
        self.pass(engine, walk, Some(asked), |done: &Done<F>| {
            by_lane[done.first * TILE..][..done.sketches.len()].copy_from_slice(&done.sketches);
            for (sum, &part) in sums.iter_mut().zip(&done.sums) {
                *sum = *sum + part;
            }
        })?;
        let sketches = reports.iter().map(|&report| by_lane[self.lanes[report] as usize]).collect();
        Ok(Evaluated { sketches, sums })
    }

    /// Goes down one level, unless the nodes are already those that the question needs.
    fn pass<F: LevelField>(
        &mut self,
        engine: &Engine,
        walk: &Walk,
        asked: Option<Asked<'_>>,
        mut take: impl FnMut(&Done<F>),
    ) -> Result<(), RunError> {
        let Self { key, shares, nodes, next_nodes, .. } = self;
        let depth = self.depth.take().expect("the nodes were planted");
        let descent = asked.is_none_or(|it| it.level > depth).then(|| walk.kept(depth));
        let width = walk.candidates(depth) / 2;
        let level =
            Level { key, nonces: &shares.nonces, width, descent, asked, field: PhantomData };
        let (crew, ranges) = plan(engine, self.budget, &level);

        let units = ranges.into_iter().map(|range| {
            let loaded = load(&level, shares, (nodes, depth), range.clone())?;
            if descent.is_some() {
                nodes.release(range.end * width);
            }
            Ok(Tiles { range, loaded: Arc::new(loaded) })
        });
        next_nodes.clear();
        engine.run_in_order(&level, &crew, units, &Progress::hidden(), |done| {
            take(&done);
            Ok(next_nodes.push(done.nodes)?)
        })?;
        if descent.is_some() {
            mem::swap(nodes, next_nodes);
        }
        next_nodes.clear();
        self.depth = Some(depth + usize::from(descent.is_some()));
        Ok(())
    }
}

/// The threads, and the tiles of each unit.
fn plan<F>(engine: &Engine, budget: Budget, level: &Level<'_, F>) -> (Crew, Vec<Range<usize>>) {
    let nodes = level.width + level.descent.map_or(0, <[u32]>::len);
    let tile_bytes = nodes * size_of::<Node>() + 2 * size_of::<Word<F>>();
    let scratch_bytes = level.asked.map_or(0, |asked| asked.candidates.len() * SCRATCH_BYTES);
    let crew = engine.crew(budget.unit_bytes() / (tile_bytes + scratch_bytes));

    let tiles = level.nonces.len();
    let best_bytes = if engine.gpus() > 0 { GPU_UNIT_BYTES } else { CPU_UNIT_BYTES };
    let room = (budget.unit_bytes() / crew.units()).saturating_sub(scratch_bytes).min(best_bytes);
    // With a power of two, the units of one level are mostly those of the next, and need no copy.
    let unit_tiles = 1 << (room / tile_bytes).min(tiles / crew.workers().max(1)).max(1).ilog2();
    let ranges = (0..tiles).step_by(unit_tiles).map(|start| start..tiles.min(start + unit_tiles));

    let (None, Some(asked)) = (level.descent, level.asked) else { return (crew, ranges.collect()) };
    let is_live = |tile: &usize| asked.live[*tile].contains(&1);
    let live_part = |mut range: Range<usize>| {
        let first = range.find(is_live)?;
        Some(first..range.rfind(is_live).unwrap_or(first) + 1)
    };
    (crew, ranges.filter_map(live_part).collect())
}

fn load<F: LevelField>(
    level: &Level<'_, F>,
    shares: &Shares,
    (nodes, depth): (&Shelf<Node>, usize),
    tiles: Range<usize>,
) -> Result<Loaded<F>, EngineError> {
    let mut loaded = Loaded {
        first: tiles.start,
        nodes: nodes.get(tiles.start * level.width..tiles.end * level.width)?,
        corrections: [Vec::new(), Vec::new()],
        values: Vec::with_capacity(tiles.len() * TILE),
        masks: Vec::with_capacity(tiles.len() * TILE),
    };
    if level.descent.is_some() {
        shares.read::<Field64>(depth, tiles.clone(), |words| {
            loaded.corrections[0].extend(words.iter().map(|word| word.correction));
        })?;
    }
    if let Some(asked) = level.asked {
        shares.read::<F>(asked.level, tiles, |words| {
            for word in words {
                loaded.corrections[1].push(word.correction);
                loaded.values.extend_from_slice(&word.values);
                loaded.masks.extend_from_slice(&word.masks);
            }
        })?;
    }
    Ok(loaded)
}
