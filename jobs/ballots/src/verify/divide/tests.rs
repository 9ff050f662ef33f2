use hushmill_engine::merge_sorted;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::verify::extracts::Origin;
use crate::verify::groups::Groups;

#[derive(Clone, Copy, Debug)]
struct Ballot {
    client: u8,
    counts: bool,
    begins_segment: bool,
}

/// The position and client of each ballot in a sum.
type Members = BTreeSet<(u64, ClientId)>;

#[derive(Default)]
struct Outcome {
    released: Vec<Members>,
    held: Vec<Members>,
    moves: usize,
}

fn as_part(members: &Members) -> Part {
    Part { ballots: members.len() as u64, clients: members.iter().map(|it| it.1).collect() }
}

fn terms(night: &[Ballot], start: u64) -> Vec<Term> {
    let mut segment = 0;
    let term = |(position, ballot): (u64, &Ballot)| {
        segment += u32::from(ballot.begins_segment);
        let (client, dropped) = (ClientId([ballot.client; 16]), u32::from(!ballot.counts));
        let origin = Origin { position, bucket: 0, window: 0 };
        Term { client, digest: [0; 16], origin, entry: position, segment, dropped }
    };
    (start..).zip(night).map(term).collect()
}

fn member(term: &Term) -> (u64, ClientId) {
    (term.origin.position, term.client)
}

/// Divides a night, and carries the result out on sets of ballots in place of sums.
fn run(rules: Rules, carried: &[Members], terms: &[Term]) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let unjudged: Vec<_> = terms.iter().map(|&term| Ok(Term { dropped: 0, ..term })).collect();
    let dropped: Vec<_> = terms.iter().filter(|it| !it.counts()).map(|it| Ok(it.origin)).collect();
    let unjudged = merge_sorted([unjudged.into_iter()], |a, b| a.origin.by_group(&b.origin));
    let dropped = merge_sorted([dropped.into_iter()], Origin::by_group);
    let mut groups = Groups::new(unjudged.unwrap(), dropped.unwrap(), folder.path()).unwrap();
    let (group, mut moves) = (groups.next_group().unwrap().unwrap(), Vec::new());
    let mut mover = |term: &Term, from, to| {
        moves.extend((from != to).then_some((member(term), from, to)));
        Ok(())
    };
    let parts = carried.iter().map(as_part).collect();
    let portions = divide(rules, &group, parts, &mut mover).unwrap();

    let mut sums = carried.to_vec();
    sums.resize(portions.len(), Members::new());
    for (sum, portion) in sums.iter_mut().zip(&portions) {
        sum.extend(terms.iter().filter(|it| portion.segments.contains(&it.segment)).map(member));
    }
    for (ballot, from, to) in &moves {
        assert!(from.is_none_or(|from: usize| sums[from].remove(ballot)));
        assert!(to.is_none_or(|to: usize| sums[to].insert(*ballot)));
    }
    let mut outcome = Outcome { moves: moves.len(), ..Outcome::default() };
    for (sum, portion) in sums.into_iter().zip(portions) {
        let Part { ballots, clients } = as_part(&sum);
        assert!(portion.ballots == ballots && (1..=rules.capacity).contains(&ballots));
        let is_thin = clients.len() < rules.min_clients;
        assert_eq!(portion.too_few, is_thin.then(|| Vec::from_iter(clients)));
        if is_thin { outcome.held.push(sum) } else { outcome.released.push(sum) }
    }
    outcome
}

/// What the split alone releases and holds.
fn split_alone(rules: Rules, carried: &[Members], terms: &[Term]) -> (Vec<Members>, Vec<Members>) {
    let ballots: Vec<_> = terms.iter().filter(|term| term.counts()).map(member).collect();
    let (parts, count) = (carried.iter().map(as_part).collect(), ballots.len() as u64);
    let mut split =
        Split::seed(rules, parts, count, ballots.iter().map(|&it| Ok::<_, ()>(it))).unwrap();
    let mut sums = carried.to_vec();
    for (position, client) in ballots {
        let place = split.assign(position, client);
        sums.resize(split.parts.len(), Members::new());
        sums[place].insert((position, client));
    }
    sums.into_iter().partition(|sum| as_part(sum).qualifies(rules))
}

fn all_of(sums: &[Members]) -> Vec<(u64, ClientId)> {
    let mut all: Vec<_> = sums.iter().flatten().copied().collect();
    all.sort_unstable();
    all
}

/// Of a few clients or many, with segments cut anywhere.
fn night() -> impl Strategy<Value = Vec<Ballot>> {
    (1..12u8).prop_flat_map(|clients| {
        let fields = (0..clients, prop::bool::weighted(0.85), prop::bool::weighted(0.6));
        let ballot = |(client, counts, begins_segment)| Ballot { client, counts, begins_segment };
        prop::collection::vec(fields.prop_map(ballot), 1..40)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..Default::default() })]

    #[test]
    fn however_nights_are_cut_the_same_ballots_are_released_and_held(
        (min_clients, room) in (1..5usize, 0..10u64),
        nights in prop::collection::vec(night(), 1..5),
    ) {
        let rules = Rules { min_clients, capacity: 2 * min_clients as u64 + room };
        let mut carried = Vec::new();
        for (number, night) in (0..).zip(&nights) {
            let terms = terms(night, 100 * number);
            let outcome = run(rules, &carried, &terms);
            let (released, held) = split_alone(rules, &carried, &terms);
            prop_assert_eq!(all_of(&outcome.released), all_of(&released));
            prop_assert_eq!(&outcome.held, &held);
            carried = held;
        }
    }

    #[test]
    fn with_clients_enough_only_as_many_are_read_again_as_do_not_count(
        shape in prop::collection::vec((prop::bool::weighted(0.95), prop::bool::weighted(0.1)), 20..250),
        carried in 0..5u8,
    ) {
        // As the plan cuts them, with shorter segments where shards end.
        let ballot = |(client, &(counts, ends_shard)): (u8, &(bool, bool))| {
            Ballot { client, counts, begins_segment: client % 4 == 0 || ends_shard }
        };
        let night: Vec<Ballot> = (0..).zip(&shape).map(ballot).collect();
        let earlier: Members = (0..carried).map(|it| (it.into(), ClientId([it; 16]))).collect();
        let carried = Vec::from_iter((carried > 0).then_some(earlier));
        let outcome = run(Rules { min_clients: 5, capacity: 32 }, &carried, &terms(&night, 100));
        prop_assert!(outcome.held.is_empty());
        prop_assert!(outcome.moves <= night.iter().filter(|ballot| !ballot.counts).count());
    }
}
