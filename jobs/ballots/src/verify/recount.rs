//! `ballots audit --ballots`: verifies the ballots that a release lists, and adds them again.
//!
//! The work is a run's own, on any device. Only the rolls, in place of the ledger's rules, say which
//! valid ballot belongs in which sum, so the input may have other rows, in any order.

use std::collections::{BTreeMap, HashSet};
use std::env;
use std::ops::Range;
use std::time::Duration;

use hushmill_engine::{Engine, IoContext, Merged};
use hushmill_protocols::ballots::{Campaign, POOL_BUCKET, Tag};
use hushmill_run::discover;
use serde::Serialize;

use super::budget::Budget;
use super::context::{Context, sorted};
use super::findings::Findings;
use super::judge::Sorts;
use super::matching::{Matched, Matching};
use super::moves::NOWHERE;
use super::passes::Passes;
use super::plan::Plan;
use super::waves::Waves;
use crate::BallotsError;
use crate::buckets::Buckets;
use crate::release::ReleaseReader;
use crate::rolls::Rolls;

/// An audit starts afresh each time, so its checkpoints would serve only to survive a GPU's fault.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(600);

const BLOCK_ENTRIES: usize = 4096;

/// The sums that were found to be right.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Recount {
    /// How many.
    pub aggregates: usize,
    /// Their ballots.
    pub ballots: u64,
}

/// Checks one aggregate of a release, or all, against the ballots in `inputs`.
pub(crate) fn recount(
    engine: &Engine,
    campaign: &Campaign,
    release: &ReleaseReader<'_>,
    inputs: &[String],
    aggregate: Option<usize>,
) -> Result<Recount, BallotsError> {
    let all = &release.manifest.aggregates;
    let chosen = match aggregate {
        None => 0..all.len(),
        Some(place) if place < all.len() => place..place + 1,
        Some(place) => {
            let problem = format!("is {place}, and the release has {}, counted from 0", all.len());
            return Err(BallotsError::BadOption { option: "aggregate", problem });
        }
    };
    let (rolls, files) = (Rolls::open(campaign, release)?, discover(engine, inputs)?);
    if let Some(place) = chosen.clone().find(|&place| rolls.of(place).unlisted > 0) {
        let problem = format!(
            "cannot be checked, since its roll lacks {} ballot(s) that hushmill 0.1.0 is said to \
             have verified; check the others with --aggregate",
            rolls.of(place).unlisted
        );
        return Err(release.fault(place, problem));
    }
    let ballots = all[chosen.clone()].iter().map(|entry| entry.ballots).sum();
    if chosen.is_empty() {
        return Ok(Recount { aggregates: 0, ballots });
    }

    let mut context = context_of(campaign, release, chosen.clone());
    context.wanted =
        aggregate.map(|_| tags_of(engine, &rolls, chosen.clone(), ballots)).transpose()?;
    let plan = Plan::make(engine, &context, files.files())?;
    let budget = Budget::new(engine, &context, &plan)?;
    let input = Passes { engine, context: &context, plan: &plan, budget: &budget };
    let folder = tempfile::tempdir().or_cannot("create a folder in", &env::temp_dir())?;
    let Findings { log, entries, sums, .. } = input.run(folder.path(), CHECKPOINT_INTERVAL)?;

    let sorts = Sorts { folder: folder.path(), memory: budget.sort_bytes };
    let matching =
        Matching { input: &input, release, rolls: &rolls, chosen: chosen.clone(), sorts };
    let mut waves = Waves::new(&input, sorts);
    let segments =
        settle(engine.install(|| matching.run(log, entries))?, chosen.len(), &mut waves)?;
    let (sums, points) = (&sums, campaign.parameters().elements() + 1);
    let terms = |place: usize| segments[place].iter().map(move |&key| sums.read(key, points));
    waves.run(chosen.len(), terms, |place, sum| {
        let place = chosen.start + place;
        if release.aggregate(place)? != sum {
            return Err(release.fault(place, "is not the sum of the ballots in its roll".into()));
        }
        Ok(())
    })?;
    Ok(Recount { aggregates: chosen.len(), ballots })
}

/// Rows of other windows and buckets are not verified.
fn context_of(campaign: &Campaign, release: &ReleaseReader<'_>, chosen: Range<usize>) -> Context {
    let entries = &release.manifest.aggregates[chosen];
    let windows: Vec<String> = entries.iter().map(|entry| entry.window.clone()).collect();
    let buckets = match entries.iter().any(|entry| entry.bucket == POOL_BUCKET) {
        true => Buckets::default(),
        false => Buckets::only(entries.iter().map(|entry| entry.bucket.clone())),
    };
    let campaign = Campaign::from_bytes(campaign.as_bytes().to_vec()).expect("it was read once");
    Context { campaign, windows: sorted(&windows), buckets, wanted: None }
}

fn tags_of(
    engine: &Engine,
    rolls: &Rolls<'_>,
    chosen: Range<usize>,
    ballots: u64,
) -> Result<HashSet<Tag>, BallotsError> {
    // A table may be half empty, and may take an eighth of the memory.
    engine.require_memory("auditing this aggregate", ballots * 16 * size_of::<Tag>() as u64)?;
    let mut tags = HashSet::with_capacity(ballots as usize);
    rolls.for_each_block(chosen, BLOCK_ENTRIES, |stretches| {
        let entries = stretches.iter().flat_map(|it| it.entries.chunks(rolls.entry_bytes));
        tags.extend(entries.filter_map(|entry| entry.first_chunk().copied()));
        Ok(())
    })?;
    Ok(tags)
}

/// Gives each segment to the sum that most of its ballots belong in, and moves the others. Returns
/// each sum's segments, with their windows.
fn settle(
    mut matched: Merged<Matched>,
    sums: usize,
    waves: &mut Waves<'_>,
) -> Result<Vec<Vec<(u32, u16)>>, BallotsError> {
    let mut segments = vec![Vec::new(); sums];
    while let Some(key) = matched.peek().map(Matched::segment) {
        let (mut members, mut sizes) = (Vec::new(), BTreeMap::<u32, usize>::new());
        while let Some(member) = matched.next_if(|it| it.segment() == key)? {
            *sizes.entry(member.sum).or_default() += 1;
            members.push(member);
        }
        let home = sizes.into_iter().max_by_key(|&(_, size)| size).map_or(NOWHERE, |it| it.0);
        members.iter().try_for_each(|it| waves.place(&it.term, home, it.sum))?;
        if home != NOWHERE {
            segments[home as usize].push(key);
        }
    }
    Ok(segments)
}
