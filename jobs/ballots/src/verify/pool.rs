//! What becomes of a window's held sums when it closes: they are pooled, whatever their buckets,
//! and a pool with enough distinct clients is released.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use hushmill_engine::EngineError;
use hushmill_kernels::ed25519::{
    Affine, Point, add_assign_affine, add_assign_points, batch_to_affine,
};
use hushmill_protocols::ballots::Parameters;
use rayon::prelude::*;

use super::pack::pack;
use super::split::{Part, Rules};
use crate::ledger::{BucketBallots, Held, HeldPart, Ledger, WindowFile};

pub(crate) struct Closing {
    /// Each becomes an aggregate.
    pub(crate) pools: Vec<Pool>,
    pub(crate) expired: Vec<BucketBallots>,
}

pub(crate) struct Pool {
    /// Each with its bucket.
    pub(super) parts: Vec<(String, HeldPart)>,
}

impl Closing {
    pub(crate) fn of(
        ledger: &Ledger,
        parameters: &Parameters,
        window: &str,
        held: &Held,
    ) -> Result<Self, EngineError> {
        let parts: Vec<(&str, &HeldPart)> = held.parts().collect();
        let pools = pools_of(Rules::of(parameters), parts.iter().map(|it| Part::of(ledger, it.1)))?;
        let pooled: BTreeSet<usize> = pools.iter().flatten().copied().collect();
        let mut expired: BTreeMap<&str, u64> = BTreeMap::new();
        for (bucket, part) in (0..parts.len()).filter(|it| !pooled.contains(it)).map(|it| parts[it])
        {
            *expired.entry(bucket).or_default() += part.ballots;
        }
        let named = |(bucket, ballots): (&str, u64)| BucketBallots {
            window: window.to_owned(),
            bucket: bucket.to_owned(),
            ballots,
        };
        let owned = |&place: &usize| (parts[place].0.to_owned(), parts[place].1.clone());
        let pool = |places: &Vec<usize>| Pool { parts: places.iter().map(owned).collect() };
        Ok(Self {
            pools: pools.iter().map(pool).collect(),
            expired: expired.into_iter().map(named).collect(),
        })
    }
}

impl Pool {
    pub(crate) fn ballots(&self) -> u64 {
        self.parts.iter().map(|(_, part)| part.ballots).sum()
    }

    pub(super) fn sum(&self, ledger: &Ledger, points: usize) -> Result<Vec<Affine>, EngineError> {
        let zero = || vec![Point::IDENTITY; points];
        let add_part = |mut sum: Vec<Point>, (_, part): &(String, HeldPart)| {
            let file = ledger.file_of(part, WindowFile::Sums);
            add_assign_affine(&mut sum, &part.sum.read(&file, points)?);
            Ok::<_, EngineError>(sum)
        };
        let add_sum = |mut sum: Vec<Point>, other: Vec<Point>| {
            add_assign_points(&mut sum, &other);
            Ok(sum)
        };
        // One piece for each thread bounds the sums in memory.
        let piece = self.parts.len().div_ceil(rayon::current_num_threads());
        let sums =
            self.parts.par_chunks(piece).map(|parts| parts.iter().try_fold(zero(), add_part));
        Ok(batch_to_affine(&sums.try_reduce(zero, add_sum)?))
    }
}

/// Some parts, each with its place and its ballots.
#[derive(Default)]
struct Draft {
    whole: Part,
    members: Vec<(usize, u64)>,
}

/// The places of each pool's parts. If all fit one aggregate and have enough clients between
/// them, none is left out.
///
/// Parts join in order until they have enough clients. Such a pool takes no more at first, so that
/// there is room for those that are left at the end. Then pools that fit together are joined.
fn pools_of<E>(
    rules: Rules,
    parts: impl Iterator<Item = Result<Part, E>>,
) -> Result<Vec<Vec<usize>>, E> {
    let (mut drafts, mut pools, mut sizes) = (Vec::<Draft>::new(), Vec::new(), Vec::new());
    for (place, part) in parts.enumerate() {
        let Part { ballots, clients } = part?;
        let fitting = drafts.iter().position(|it| it.whole.ballots + ballots <= rules.capacity);
        let chosen = fitting.unwrap_or_else(|| {
            drafts.push(Draft::default());
            drafts.len() - 1
        });
        let draft = &mut drafts[chosen];
        draft.whole.ballots += ballots;
        draft.whole.clients.extend(clients);
        draft.members.push((place, ballots));
        if draft.whole.qualifies(rules) {
            let Draft { whole, members } = drafts.remove(chosen);
            sizes.push(whole.ballots);
            pools.push(members.into_iter().map(|(place, _)| place).collect::<Vec<_>>());
        }
    }

    let mut lightest: BinaryHeap<_> = (0..sizes.len()).map(|it| Reverse((sizes[it], it))).collect();
    for (place, ballots) in drafts.into_iter().flat_map(|draft| draft.members) {
        if let Some(mut top) = lightest.peek_mut()
            && let Reverse((size, pool)) = &mut *top
            && *size + ballots <= rules.capacity
        {
            *size += ballots;
            sizes[*pool] = *size;
            pools[*pool].push(place);
        }
    }
    let bins = pack(rules.capacity, &[], &sizes).expect("no pool is over the capacity");
    let joined = |pieces: &[usize]| pieces.iter().flat_map(|&it| &pools[it]).copied().collect();
    Ok(bins.iter().map(|bin| joined(&bin.pieces)).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::ledger::ClientId;

    fn thin_part() -> impl Strategy<Value = Part> {
        let part = |(clients, more): (BTreeSet<u8>, u64)| Part {
            ballots: clients.len() as u64 + more,
            clients: clients.into_iter().map(|client| ClientId([client; 16])).collect(),
        };
        (prop::collection::btree_set(0..7u8, 1..4), 0..5u64).prop_map(part)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

        #[test]
        fn pools_keep_the_rules_share_no_part_and_take_all_that_fits_one(
            capacity in 8..40u64,
            parts in prop::collection::vec(thin_part(), 0..14),
        ) {
            let rules = Rules { capacity, min_clients: 4 };
            let pools = pools_of(rules, parts.iter().cloned().map(Ok::<_, ()>)).unwrap();
            let is_releasable = |places: &[usize]| {
                let clients: BTreeSet<_> = places.iter().flat_map(|&it| &parts[it].clients).collect();
                let ballots: u64 = places.iter().map(|&it| parts[it].ballots).sum();
                clients.len() >= 4 && ballots <= capacity
            };
            prop_assert!(pools.iter().all(|pool| is_releasable(pool)));
            let pooled = pools.concat();
            prop_assert_eq!(BTreeSet::from_iter(&pooled).len(), pooled.len());
            if is_releasable(&Vec::from_iter(0..parts.len())) {
                prop_assert_eq!((pools.len(), pooled.len()), (1, parts.len()));
            }
        }
    }
}
