use hushmill_protocols::ballots::{Campaign, Vote, deal};

use super::specification::Specification;
use super::{of_both_formats, of_format_1, parameters, vote};

fn all_votes(campaign: &Campaign) -> impl Iterator<Item = Vote> + use<> {
    (0..campaign.parameters().ads).flat_map(|slot| [vote(slot, 0), vote(slot, 1)])
}

#[test]
fn each_place_unpacks_to_its_own_vote_and_padding_to_none() {
    for (ads, lanes) in [(1, 1), (1, 4), (2, 3), (8, 4), (50, 3), (333, 4)] {
        for parameters in of_both_formats(ads, lanes) {
            let (campaign, _) = deal(&parameters).unwrap();
            for vote in all_votes(&campaign) {
                let (element, lane) = campaign.place_of(vote);
                assert!((element as usize) < parameters.elements() && lane < lanes);
                let counts: Vec<_> = campaign.unpack(element as usize, 7 << (16 * lane)).collect();
                assert_eq!(counts, [(vote, 7)]);
            }
            let named = |element| campaign.unpack(element, u64::MAX).count();
            assert_eq!((0..parameters.elements()).map(named).sum::<usize>(), 2 * ads as usize);
        }
    }
}

#[test]
fn places_are_as_specified() {
    for (ads, lanes) in [(1, 4), (2, 3), (50, 1), (333, 4)] {
        for parameters in of_both_formats(ads, lanes) {
            let (campaign, _) = deal(&parameters).unwrap();
            let spec = Specification::read(campaign.as_bytes());
            for vote in all_votes(&campaign) {
                let (element, lane) = campaign.place_of(vote);
                assert_eq!((element as usize, lane as usize), spec.place(vote));
            }
        }
    }
}

#[test]
fn evenly_spaced_slots_share_elements_no_more_than_random_ones() {
    let sharing = |campaign: &Campaign, spacing: u32| {
        let mut lanes_used = vec![0; campaign.parameters().elements()];
        for vote in all_votes(campaign).filter(|vote| vote.slot % spacing == 0) {
            lanes_used[campaign.place_of(vote).0 as usize] += 1;
        }
        lanes_used.iter().filter(|&&lanes| lanes > 2).count()
    };
    let (older, newer) =
        (deal(&of_format_1(4000, 4)).unwrap(), deal(&parameters(4000, 4)).unwrap());
    // By chance, 2,000·4 / spacing³ elements have three lanes or more.
    for (spacing, most) in [(10, 40), (50, 6), (500, 2)] {
        assert_eq!(sharing(&older.0, spacing), 2000 / spacing as usize);
        assert!(sharing(&newer.0, spacing) <= most, "every {spacing}th slot");
    }
}
