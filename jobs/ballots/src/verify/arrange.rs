//! Turns the groups of valid ballots into a recipe for each aggregate and held sum.

use std::path::Path;

use hushmill_engine::{EngineError, Merged, RecordWriter};

use super::divide::{Home, Portion, divide};
use super::entries::{Entries, Listed, Placement};
use super::extracts::Term;
use super::groups::Groups;
use super::judge::Sorts;
use super::moves::NOWHERE;
use super::passes::Passes;
use super::split::{Part, Rules};
use super::waves::Waves;
use crate::ledger::{Held, HeldClients, HeldPart, Ledger, WindowFile};

/// One aggregate or held sum.
pub(super) struct Recipe {
    /// Its window's and its bucket's places among the run's.
    pub(super) window: usize,
    pub(super) bucket: usize,
    pub(super) ballots: u64,
    /// Its clients, if they are too few for it to be released.
    pub(super) too_few: Option<HeldClients>,
    pub(super) carried: Option<Box<HeldPart>>,
    pub(super) segments: Vec<u32>,
}

pub(super) struct Arrangement<'a> {
    /// In order of window and bucket.
    pub(super) recipes: Vec<Recipe>,
    pub(super) waves: Waves<'a>,
    /// The entries of their rolls, but for those that are carried.
    pub(super) listed: Merged<Listed>,
}

impl<'a> Arrangement<'a> {
    /// Takes the sums that it carries out of `held`, which has each window's. The clients of the
    /// sums that are to be held go straight into `record_in`.
    pub(super) fn new(
        input: &'a Passes<'a>,
        (mut groups, entries): (Groups, Entries),
        (ledger, held): (&Ledger, &mut [Held]),
        sorts: Sorts<'_>,
        record_in: &Path,
    ) -> Result<Self, EngineError> {
        let rules = Rules::of(input.context.campaign.parameters());
        let (mut recipes, mut waves) = (Vec::new(), Waves::new(input, sorts));
        let mut placements = sorts.by(Placement::cmp);
        let create = |place| RecordWriter::create(&WindowFile::HeldClients.path(record_in, place));
        let mut held_clients = (0..held.len()).map(create).collect::<Result<Vec<_>, _>>()?;

        while let Some(group) = groups.next_group()? {
            input.engine.check_cancelled()?;
            if group.counting() == 0 {
                continue;
            }
            let (window, bucket, first) = (group.window, group.bucket, recipes.len());
            let carried = held[window].take(&input.plan.buckets[bucket]);
            let parts = carried.iter().map(|it| Part::of(ledger, it)).collect::<Result<_, _>>()?;
            let place = |home: Home| home.map_or(NOWHERE, |portion| (first + portion) as u32);
            let mut mover = |term: &Term, from, to: Home| {
                if let Some(entry) = term.entry().filter(|_| to.is_some()) {
                    placements.push(Placement { entry, recipe: place(to).into() })?;
                }
                waves.place(term, place(from), place(to))
            };
            let portions = divide(rules, &group, parts, &mut mover)?;

            let mut carried = carried.into_iter().map(Box::new);
            for Portion { ballots, too_few, segments } in portions {
                let store =
                    |clients: Vec<_>| HeldClients::append(&mut held_clients[window], &clients);
                let (too_few, carried) = (too_few.map(store).transpose()?, carried.next());
                recipes.push(Recipe { window, bucket, ballots, too_few, carried, segments });
            }
        }
        held_clients.iter_mut().try_for_each(|file| file.sync().map(drop))?;
        drop(groups);
        let listed = input.engine.install(|| entries.sort(placements.finish()?, sorts))?;
        Ok(Self { recipes, waves, listed })
    }
}
