//! A real forgery by a client that picks its votes once it has its challenges. With 64 votes,
//! Wagner's generalised birthday search fits them to any plaintext in seconds.

use curve25519_dalek::Scalar;
use hushmill_protocols::ballots::{Ballot, deal};

use super::findings::{Found, OneWeight, by_kernels, of_loaded, verify};
use super::forgeries::assert_breaks_only;
use super::second_client::{B, Draft, Q};
use super::specification::Specification;
use super::{VOTER, parameters, rng};

/// Ten counters gain seven each, and two rivals lose three.
const PLAINTEXT: [i128; 12] = [7, 7, 7, 7, 7, 7, 7, 7, 7, 7, -3, -3];

/// How many sums each level of the search keeps.
const KEPT: usize = 1 << 17;

/// A sum, and the places of its two halves in the level below.
type Sum = (i128, [usize; 2]);

/// The different sums of two of `sorted` that are at most `bound` from zero, in order.
fn small_sums(sorted: &[Sum], bound: i128) -> Vec<Sum> {
    let (mut sums, mut end) = (Vec::new(), sorted.len());
    for (first, &(value, _)) in sorted.iter().enumerate() {
        while end > first && value + sorted[end - 1].0 > bound {
            end -= 1;
        }
        let pairs = (first..end).rev().map(|second| (value + sorted[second].0, [first, second]));
        sums.extend(pairs.take_while(|&(sum, _)| sum >= -bound));
    }
    sums.sort_unstable_by_key(|sum| sum.0);
    sums.dedup_by_key(|sum| sum.0);
    sums
}

/// 64 elements whose challenges add up to `target`, if the search finds any.
fn fit(a: &[i128], target: i128) -> Option<Vec<usize>> {
    let mut leaves: Vec<Sum> = a.iter().zip(0..).map(|(a, i)| (64 * a - target, [i; 2])).collect();
    leaves.sort_unstable();
    let mut levels = vec![leaves];
    for level in 0..6 {
        let below = &levels[level];
        // Of len²/2 sums spread over `width`, about KEPT lie within this bound.
        let (len, width) = (below.len() as i128, below.last()?.0 - below[0].0);
        let bound = if level == 5 { 0 } else { width / len * KEPT as i128 / len };
        levels.push(small_sums(below, bound));
    }
    let mut places = levels[6].first()?.1.to_vec();
    for level in levels[1..6].iter().rev() {
        places = places.iter().flat_map(|&place| level[place].1).collect();
    }
    Some(places.iter().map(|&place| levels[0][place].1[0]).collect())
}

/// A draft of the illegal plaintext, whose bits select the right sum under its promise.
fn forge(spec: &Specification, seed: u64) -> Option<Draft<'_>> {
    let plaintexts = PLAINTEXT.map(|e| Scalar::from((e + 3) as u8) - Scalar::from(3u8));
    let mut draft = Draft::new(spec, Scalar::random(&mut rng(seed)), &plaintexts, &[0; 64]);
    draft.promise = Some(draft.commitment());
    let as_integer = |a: &Scalar| i128::from_le_bytes(*a.as_bytes().first_chunk().unwrap());
    let a: Vec<i128> = spec.challenges(&draft.digest()).iter().map(as_integer).collect();
    draft.claim(&fit(&a, a.iter().zip(PLAINTEXT).map(|(a, e)| a * e).sum())?);
    Some(draft)
}

#[test]
fn votes_cannot_be_chosen_after_the_challenges() {
    let mut parameters = parameters(1023, 1);
    parameters.votes = 64;
    let (campaign, _) = deal(&parameters).unwrap();
    let spec = Specification::read(campaign.as_bytes());
    let draft = (0..40).find_map(|seed| forge(&spec, seed)).unwrap();
    let promise = draft.promise.unwrap();

    // B keeps the votes that were promised, and the proof is about the new ones.
    let kept = draft.prove_changing(|points| points[B] = promise);
    assert_breaks_only(4, &campaign, &kept);

    // Q makes up for what B lacks, so that (4) and (5) are wrong by opposite amounts.
    let balanced = [draft.prove_changing(|points| {
        points[Q] += points[B] - promise;
        points[B] = promise;
    })];
    assert_eq!(by_kernels(&campaign, VOTER, &balanced, &mut OneWeight), Found::Valid);
    assert_eq!(by_kernels(&campaign, VOTER, &balanced, &mut rng(0)), Found::FalseKeyEquation);

    // B is swapped for that of the new votes, which passes only if the challenges stay.
    let swapped = draft.prove();
    assert_eq!(verify(&campaign, VOTER, &swapped), Found::FalseOwnEquation);
    let [kept, swapped] = [&kept, &swapped].map(|bytes| Ballot::parse(&campaign, bytes).unwrap());
    let mut points = swapped.points(VOTER);
    points.context = kept.points(VOTER).context;
    assert_eq!(of_loaded(&campaign, &[swapped], &[points], &mut rng(0)), Found::Valid);
}
