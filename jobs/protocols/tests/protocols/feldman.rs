//! Every share's finding, however the bad ones are placed or crafted.

use hushmill_kernels::Cpu;
use hushmill_kernels::KernelError;
use hushmill_kernels::feldman::suite::{Dealer, random_scalar};
use hushmill_kernels::feldman::{Checks, FeldmanKernels, FeldmanWorker};
use hushmill_protocols::feldman::{Finding, Group, MAX_COMMITMENTS, Share, check_length, verify};
use proptest::prelude::*;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

/// The CPU's worker, which also counts the MSMs that it is asked for.
struct Counting(Box<dyn FeldmanWorker>, usize);

impl FeldmanWorker for Counting {
    fn group(&self) -> Group {
        self.0.group()
    }

    fn load(&mut self, commitments: &[&[u8]]) -> Result<Vec<bool>, KernelError> {
        self.0.load(commitments)
    }

    fn check(&mut self, checks: &Checks) -> Result<Vec<bool>, KernelError> {
        self.1 += checks.sizes().len();
        self.0.check(checks)
    }
}

/// Asserts that just the shares that differ from their dealer's are named. Returns the MSMs taken.
fn assert_exact(group: Group, dealers: &[Dealer], shares: &[(usize, Share)]) -> usize {
    let mut worker = Counting(Cpu::detect().feldman(group).unwrap().worker().unwrap(), 0);
    let commitments: Vec<&[u8]> = dealers.iter().map(|dealer| &*dealer.commitments).collect();
    let expected = shares.iter().map(|&(dealer, share)| match dealers[dealer].share_at(share.x) {
        honest if honest == share => Finding::Valid,
        _ => Finding::Invalid,
    });
    let findings = verify(&mut worker, &commitments, shares, &mut StdRng::seed_from_u64(0));
    assert_eq!(findings.unwrap(), expected.collect::<Vec<_>>(), "{group}");
    worker.1
}

fn deal(group: Group, dealer: &Dealer, good: usize, bad: usize, rng: &mut StdRng) -> Vec<Share> {
    let mut shares: Vec<Share> = (0..good + bad).map(|_| dealer.share(rng)).collect();
    for share in &mut shares[good..] {
        share.y = random_scalar(group, rng);
    }
    shares
}

fn of_one(shares: &[Share]) -> Vec<(usize, Share)> {
    shares.iter().map(|&share| (0, share)).collect()
}

#[test]
fn k_good_shares_stand_out_among_any_number_of_bad_ones() {
    let rng = &mut StdRng::seed_from_u64(1);
    for group in Group::ALL {
        let dealers = [Dealer::new(group, 6, rng)];
        for (good, bad) in [(6, 0), (6, 1), (6, 2), (6, 7), (6, 100), (5, 20), (0, 1), (0, 40)] {
            let mut shares = deal(group, &dealers[0], good, bad, rng);
            for _ in ["last", "first"] {
                assert!(assert_exact(group, &dealers, &of_one(&shares)) <= 2 * shares.len() + 2);
                shares.reverse();
            }
        }
    }
}

#[test]
fn errors_that_cancel_in_a_plain_sum_are_found() {
    let rng = &mut StdRng::seed_from_u64(2);
    for group in Group::ALL {
        let (field, dealers) = (group.scalars(), [Dealer::new(group, 4, rng)]);
        let mut shares = deal(group, &dealers[0], 6, 0, rng);
        let error = field.read(&rng.random());
        shares[0].y = field.write(field.add(field.read(&shares[0].y), error));
        shares[1].y = field.write(field.sub(field.read(&shares[1].y), error));
        assert_exact(group, &dealers, &of_one(&shares));
    }
}

#[test]
fn a_majority_on_another_polynomial_with_the_same_secret_blames_no_honest_share() {
    let rng = &mut StdRng::seed_from_u64(3);
    for group in Group::ALL {
        let [secret, a, b, c] = [(); 4].map(|()| random_scalar(group, rng));
        let (dealer, other) =
            (Dealer::of(group, vec![secret, a, b]), Dealer::of(group, vec![secret, a, c]));
        let shares = [deal(group, &other, 60, 0, rng), deal(group, &dealer, 3, 0, rng)].concat();
        assert_exact(group, &[dealer], &of_one(&shares));
    }
}

#[test]
fn a_tenth_of_bad_shares_takes_a_few_msms() {
    let (group, rng) = (Group::Ristretto255, &mut StdRng::seed_from_u64(4));
    let dealers = [Dealer::new(group, 64, rng)];
    for (bad, most) in [(0, 1), (64, 3)] {
        let shares = deal(group, &dealers[0], 640 - bad, bad, rng);
        assert!(assert_exact(group, &dealers, &of_one(&shares)) <= most);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: proptest::test_runner::RngSeed::Fixed(6),
        ..ProptestConfig::default()
    })]

    #[test]
    fn mixed_polynomials_with_repeats_get_exact_findings(
        shapes in prop::collection::vec((1..8usize, 0..30usize, 0..12usize), 1..4),
        is_secp256k1: bool,
        seed: u64,
    ) {
        let (group, rng) = (Group::ALL[usize::from(is_secp256k1)], &mut StdRng::seed_from_u64(seed));
        let dealers: Vec<_> = shapes.iter().map(|&(k, ..)| Dealer::new(group, k, rng)).collect();
        let mut shares = Vec::new();
        for (index, &(_, good, bad)) in shapes.iter().enumerate() {
            for share in deal(group, &dealers[index], good, bad, rng) {
                shares.push((index, share));
                match rng.random_range(0..10) {
                    0 => shares.push((index, share)),
                    1 => shares.push((index, Share { y: share.x, ..share })),
                    _ => {}
                }
            }
        }
        shares.shuffle(rng);
        assert_exact(group, &dealers, &shares);
    }
}

#[test]
fn commitments_are_whole_points_up_to_the_limit() {
    let fits = |bytes| check_length(Group::Secp256k1, &vec![2; bytes]).is_ok();
    let most = 33 * MAX_COMMITMENTS;
    assert_eq!([0, 33, 34, most, most + 33].map(fits), [false, true, false, true, false]);
}
