//! Carries out the recipes: aggregates go to the release, and the other sums to the ledger.

use std::mem;
use std::path::Path;

use hushmill_engine::RecordWriter;
use hushmill_protocols::ballots::{OperatorKey, POOL_BUCKET, Release};
use hushmill_tables::{BlobWriter, Location};

use super::arrange::{Arrangement, Recipe};
use super::context::sorted;
use super::findings::SegmentSums;
use super::passes::Passes;
use super::pool::Closing;
use super::roll_writer::RollWriter;
use crate::ledger::{BucketBallots, Held, HeldPart, Ledger, WindowFile};
use crate::sum_file::StoredSum;
use crate::{BallotsError, release};

pub(super) struct Assembly<'a> {
    pub(super) input: &'a Passes<'a>,
    pub(super) sums: &'a SegmentSums,
    pub(super) ledger: &'a Ledger,
    pub(super) run: &'a str,
    /// The open windows that this run closes.
    pub(super) closing: &'a [String],
    pub(super) key: Option<&'a OperatorKey>,
}

pub(super) struct Assembled {
    pub(super) release: Release,
    /// In hex.
    pub(super) digest: String,
    /// If the campaign is enrolled.
    pub(super) released_windows: Vec<String>,
    /// For each window, all that it holds now.
    pub(super) held: Vec<Held>,
    pub(super) expired: Vec<BucketBallots>,
    /// What was held in the windows that the run closes but does not read.
    pub(super) carried_unread: u64,
}

impl Assembly<'_> {
    /// Writes `release/` into `staged`, and the held sums into the run's folder in the ledger.
    /// `held` has, for each window, the held sums that stay as they are.
    pub(super) fn run(
        &self,
        arrangement: Arrangement<'_>,
        mut held: Vec<Held>,
        staged: &Path,
    ) -> Result<Assembled, BallotsError> {
        let Arrangement { recipes, waves, listed } = arrangement;
        let Passes { engine, context, plan, .. } = self.input;
        let folder = Location::from(staged.join(release::FOLDER));
        let columns = context.buckets.columns().to_vec();
        let mut release = Release::new(&context.campaign, self.ledger.history(), columns);
        let mut aggregates = BlobWriter::create(&folder.join(release::AGGREGATES))?;
        let record_in = self.ledger.run_folder(self.run);
        let sums_file = |place| RecordWriter::create(&WindowFile::Sums.path(&record_in, place));
        let mut held_sums = (0..held.len()).map(sums_file).collect::<Result<Vec<_>, _>>()?;
        let (campaign, source) = (&context.campaign, (self.ledger, listed));
        let mut rolls = RollWriter::create(campaign, source, &folder, (&record_in, held.len()))?;

        let (ledger, sums, points) = (self.ledger, self.sums, campaign.parameters().elements() + 1);
        let read_held =
            move |held: &HeldPart| held.sum.read(&ledger.file_of(held, WindowFile::Sums), points);
        let terms = |place: usize| {
            let Recipe { window, carried, segments, .. } = &recipes[place];
            let segments = segments.iter().map(move |&it| sums.read((it, *window as u16), points));
            carried.as_deref().into_iter().map(read_held).chain(segments)
        };
        waves.run(recipes.len(), terms, |place, sum| {
            let recipe @ &Recipe { window, bucket, ballots, .. } = &recipes[place];
            let bucket = plan.buckets[bucket].as_str();
            if let Some(clients) = recipe.too_few.clone() {
                let sum = StoredSum::append(&mut held_sums[window], sum)?;
                let (run, roll) = (self.run.to_owned(), Some(rolls.hold(place, recipe)?));
                held[window]
                    .add(bucket, HeldPart { ballots, clients, run, place: window, sum, roll });
            } else {
                let named = (bucket, &context.buckets.values(bucket)[..]);
                let ballots = (ballots, rolls.release(place, recipe)?);
                aggregates.write(&release.add(&context.windows[window], named, ballots, sum))?;
            }
            Ok(())
        })?;
        held_sums.iter_mut().try_for_each(|file| file.sync().map(drop))?;
        rolls.finish_holding()?;

        let (mut expired, mut carried_unread) = (Vec::new(), 0);
        let parameters = context.campaign.parameters();
        for window in self.closing {
            let thin = match context.windows.binary_search(window) {
                Ok(place) => mem::take(&mut held[place]),
                Err(_) => self.ledger.held(window).inspect(|it| carried_unread += it.ballots())?,
            };
            let closing = Closing::of(self.ledger, parameters, window, &thin)?;
            for pool in &closing.pools {
                engine.check_cancelled()?;
                let sum = engine.install(|| pool.sum(self.ledger, points))?;
                let named = (POOL_BUCKET, &context.buckets.values(POOL_BUCKET)[..]);
                let ballots = (pool.ballots(), rolls.release_pool(pool)?);
                aggregates.write(&release.add(window, named, ballots, &sum))?;
            }
            expired.extend(closing.expired);
        }

        aggregates.finish()?;
        rolls.finish()?;
        let mut released_windows = Vec::new();
        if campaign.is_enrolled() {
            released_windows =
                sorted(&Vec::from_iter(release.aggregates.iter().map(|it| it.window.clone())));
            release.closed = ledger.closed_after(self.closing, &released_windows);
        }
        let manifest = release.to_bytes();
        let digest = Release::digest(&manifest);
        folder.join(release::MANIFEST).write(&manifest)?;
        if let Some(key) = self.key {
            folder.join(release::SIGNATURE).write(&key.sign(&digest))?;
        }
        Ok(Assembled {
            release,
            digest: hex::encode(digest),
            released_windows,
            held,
            expired,
            carried_unread,
        })
    }
}
