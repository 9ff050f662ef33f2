//! Checks that each aggregate's K is the sum of what enrolled clients sent.

use std::path::Path;

use hushmill_engine::{Engine, Sorter};
use hushmill_kernels::ed25519::{Affine, Point};
use hushmill_protocols::ballots::{Campaign, Scope, Stub, check_stubs};
use rayon::prelude::*;

use crate::BallotsError;
use crate::endorsed::{Mark, Marks};
use crate::release::ReleaseReader;
use crate::rolls::Rolls;

/// The stubs that share one MSM. More would save little.
const BATCH: usize = 4096;
const LEAST_BATCH: usize = 64;

/// What a stub takes while it is checked.
const STUB_WORK_BYTES: usize = 3 << 10;

/// Checks every stub and every sum, and returns the ids and keys. It sorts in `scratch`.
pub(super) fn check_rolls(
    engine: &Engine,
    campaign: &Campaign,
    release: &ReleaseReader<'_>,
    first_points: &[Affine],
    scratch: &Path,
) -> Result<Marks, BallotsError> {
    let (aggregates, rolls) = (&release.manifest.aggregates, Rolls::open(campaign, release)?);
    let windows = release.windows();
    // A quarter of the memory goes to the stubs in hand, and an eighth to each sort.
    let fitting = engine.memory() as usize / 4 / STUB_WORK_BYTES;
    let batch = (fitting / engine.threads()).clamp(LEAST_BATCH, BATCH);
    let block = (batch * engine.threads()).min(fitting).max(batch);
    let [mut ids, mut keys] =
        [(); 2].map(|()| Sorter::new(scratch, engine.memory() / 8, Mark::cmp));
    let mut sums = vec![Point::IDENTITY; aggregates.len()];
    let progress =
        engine.progress("endorse", "stubs", Some(aggregates.iter().map(|it| it.ballots).sum()));

    rolls.for_each_block(0..aggregates.len(), block, |stretches| {
        engine.check_cancelled()?;
        let mut stubs: Vec<(Scope, &Stub)> = Vec::with_capacity(block);
        for stretch in stretches {
            let scope = Scope::new(campaign, &aggregates[stretch.aggregate].window, stretch.bucket);
            stubs.extend(stretch.entries.as_chunks().0.iter().map(|stub| (scope, stub)));
        }
        let check = |batch| check_stubs(campaign, batch, &mut rand::rng());
        let verdicts: Vec<_> = stubs.par_chunks(batch).map(check).collect();

        let mut verdicts = verdicts.into_iter().flatten();
        for stretch in stretches {
            let (place, count) = (stretch.aggregate, stretch.entries.len() / size_of::<Stub>());
            let window = windows.partition_point(|&it| *it < *aggregates[place].window) as u32;
            let mark = |value| Mark { window, value, aggregate: place as u32 };
            for (number, verdict) in (stretch.first..).zip(verdicts.by_ref().take(count)) {
                let stub = verdict.map_err(|fault| {
                    release.fault(place, format!("has a false stub, number {number}: {fault}"))
                })?;
                sums[place] += stub.k;
                ids.push(mark(stub.id))?;
                keys.push(mark(stub.key))?;
            }
        }
        progress.advance(stubs.len() as u64);
        Ok(())
    })?;

    let differs =
        |&place: &usize| !(sums[place] - first_points[place]).mul_by_cofactor().is_identity();
    if let Some(place) = (0..sums.len()).find(differs) {
        return Err(release.fault(place, "has a K that is not the sum of its stubs'".into()));
    }
    Ok(Marks { ids: ids.finish()?, keys: keys.finish()? })
}
