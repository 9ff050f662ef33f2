//! Clients that cheat, each so that only one part of the sketch can catch it.

use hushmill_kernels::Cpu;
use hushmill_kernels::idpf::{Field64, Field255, LevelField};
use hushmill_protocols::poplar::sketch::counts;
use hushmill_protocols::poplar::{Refusal, Report, Role, Task, shard};

use super::{Checked, bits_of, check, tile, word};

const BITS: usize = 3;
const VALUE: u8 = 0b1010_0000;

/// Where the public share has its seeds, and then its values.
const SEEDS: usize = 1;
const VALUES: usize = SEEDS + 16 * BITS;

fn task() -> Task {
    Task::new(BITS, 1, 1, b"forgeries").unwrap()
}

/// At every prefix of the level.
fn check_level<F: LevelField>(report: &Report, level: usize) -> Checked<F> {
    let prefix = |number: u8| bits_of(&[number << (7 - level)], level + 1);
    let prefixes: Vec<_> = (0..2 << level).map(prefix).collect();
    check(&Cpu::detect(), (&task(), &[9; 32]), report, &prefixes)
}

/// The report with `votes` and `tags` times k as its (x, y) at this level.
fn with_value<F: LevelField>(report: &Report, level: usize, [votes, tags]: [F; 2]) -> Report {
    let masks = Role::BOTH.map(|role| word::<F>(&tile(&task(), role, report), level).masks[0]);
    let [a, _, _, a_check, _] = std::array::from_fn(|i| masks[0][i] + masks[1][i]);
    let (k, one) = (a_check + a + a, F::from(1));
    let shifted = |shift: [F; 2]| {
        let mut forged = report.clone();
        let pair = &mut forged.public_share[VALUES + 16 * level..][..size_of::<[F; 2]>()];
        let [x, y]: [F; 2] = bytemuck::pod_read_unaligned(pair);
        pair.copy_from_slice(bytemuck::bytes_of(&[x + shift[0], y + shift[1]]));
        forged
    };
    // The correction counts for the leader or against it, as the control bits fall.
    let total = |report: &Report| {
        check_level::<F>(report, level).votes().into_iter().fold(F::default(), |a, b| a + b)
    };
    let sign = total(&shifted([one, F::default()])) - one;
    let forged = shifted([sign * (votes - one), sign * (tags - one) * k]);
    assert_eq!(total(&forged), votes);
    forged
}

fn assert_only_one_vote_or_none_passes<F: LevelField>(level: usize) {
    let report = shard(&task(), &[VALUE]).unwrap();
    let [zero, one, two] = [0, 1, 2].map(F::from);
    let honest = check_level::<F>(&report, level);
    assert!(honest.is_valid());
    assert_eq!(honest.votes()[usize::from(VALUE >> (7 - level))], one);

    let passes = |value| check_level::<F>(&with_value(&report, level, value), level).is_valid();
    assert!(passes([zero, zero]), "to abstain is allowed");
    assert!(!passes([two, two]), "two votes, of which only z² tells");
    assert!(!passes([zero - one; 2]), "a vote against");
    assert!(!passes([one, two]), "one vote with a wrong tag, of which only k·z tells");

    for (what, byte, mask) in
        [("seed", SEEDS + 16 * level + 5, 1), ("control bits", 0, 0b11 << (2 * level))]
    {
        let mut forged = report.clone();
        forged.public_share[byte] ^= mask;
        let found = check_level::<F>(&forged, level);
        let votes = found.votes().into_iter().filter(|&vote| vote != zero).count();
        assert!(votes > 1 && !found.is_valid(), "votes for two prefixes, by a wrong {what}");
    }
}

#[test]
fn only_one_vote_or_none_passes_at_any_level() {
    assert_only_one_vote_or_none_passes::<Field64>(0);
    assert_only_one_vote_or_none_passes::<Field64>(1);
    assert_only_one_vote_or_none_passes::<Field255>(2);
}

#[test]
fn sums_must_be_counts_of_the_valid_reports() {
    let join = |own: [u32; 2], other: Field255| {
        counts(7, [&own.map(Field255::from), &[Field255::default(), other]], 5)
    };
    let (one, refusal) = (Field255::from(1), Err(Refusal::NotCounts { level: 7 }));
    assert_eq!(join([2, 2], one), Ok(vec![2, 3]));
    assert_eq!(join([3, 2], one), refusal);
    assert_eq!(join([2, 0], Field255::default() - one), refusal);
    let two_to_the_32 = Field255::from(u32::MAX) + one;
    assert_eq!(join([2, 0], two_to_the_32 * two_to_the_32), refusal);
}
