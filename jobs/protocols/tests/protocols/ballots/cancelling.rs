//! Errors that add up to nothing, which only the verifier's random weights can tell from none.

use curve25519_dalek::constants::ED25519_BASEPOINT_POINT as G;

use super::findings::{Found, OneWeight, by_kernels, is_folded, verify};
use super::forgeries::{assert_breaks_only, honest, two_elements};
use super::specification::Specification;
use super::{VOTER, rng};

/// Each equation has one point with the factor ±1. These are equations' numbers with its place.
fn lone_points(spec: &Specification) -> Vec<(u8, usize)> {
    if spec.format == 2 {
        return vec![(1, 4), (2, 5), (3, 6), (4, 1), (5, 3), (6, 8)];
    }
    let mut points = vec![(1, 0), (2, 1), (3, 2)];
    for e in [3, 4 + 4 * spec.k] {
        points.extend([(4, e + 2), (5, e + 3), (6, e + 4), (4, e + 6), (5, e + 7)]);
    }
    points
}

#[test]
fn every_point_and_every_equation_is_checked() {
    for (campaign, spec) in two_elements(64) {
        let off_at = |place: usize| honest(&spec).prove_changing(|points| points[place] += G);
        for place in 0..spec.proof_size().0 {
            assert_ne!(verify(&campaign, VOTER, &off_at(place)), Found::Valid, "point {place}");
        }
        for (equation, place) in lone_points(&spec) {
            assert_breaks_only(equation, &campaign, &off_at(place));
        }
    }
}

#[test]
fn errors_in_two_equations_cannot_cancel() {
    for (campaign, spec) in two_elements(64) {
        let (draft, lone_points) = (honest(&spec), lone_points(&spec));
        for (count, &(equation, first)) in lone_points.iter().enumerate() {
            for &(other, second) in &lone_points[..count] {
                let mut passes_under_one_weight = false;
                for error in [G, -G] {
                    let ballot = [draft.prove_changing(|points| {
                        points[first] += G;
                        points[second] += error;
                    })];
                    let found = by_kernels(&campaign, VOTER, &ballot, &mut rng(0));
                    assert_ne!(found, Found::Valid, "points {first} and {second}");
                    passes_under_one_weight |=
                        by_kernels(&campaign, VOTER, &ballot, &mut OneWeight) == Found::Valid;
                }
                let share_a_sum = is_folded(&spec, equation) == is_folded(&spec, other);
                assert_eq!(passes_under_one_weight, share_a_sum, "points {first} and {second}");
            }
        }
    }
}

#[test]
fn errors_in_two_ballots_cannot_cancel() {
    for (campaign, spec) in two_elements(64) {
        let off_by = |place: usize, error| honest(&spec).prove_changing(|it| it[place] += error);
        let mut folded = lone_points(&spec);
        folded.retain(|&(equation, _)| is_folded(&spec, equation));
        for &(_, first) in &folded {
            for &(_, second) in &folded {
                let mut passes_under_one_weight = false;
                for error in [G, -G] {
                    let batch = [off_by(first, G), honest(&spec).prove(), off_by(second, error)];
                    let found = by_kernels(&campaign, VOTER, &batch, &mut rng(3));
                    assert_eq!(found, Found::FalseKeyEquation, "points {first} and {second}");
                    passes_under_one_weight |=
                        by_kernels(&campaign, VOTER, &batch, &mut OneWeight) == Found::Valid;
                }
                assert!(passes_under_one_weight, "points {first} and {second}");
            }
        }
    }
}
