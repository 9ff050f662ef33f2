//! A vote, as its place in the ciphertext.

use curve25519_dalek::Scalar;
use subtle::{Choice, ConditionallySelectable};

use crate::ballots::{Campaign, Parameters, Vote};

/// Where one vote goes. Element N is the blank vote.
#[derive(Clone, Copy)]
pub(in crate::ballots) struct Mark {
    pub(in crate::ballots) element: u32,
    pub(in crate::ballots) lane: u32,
}

impl Mark {
    /// The m marks of a ballot with these votes. A blank is shuffled too, so that the time does
    /// not tell how many there are.
    pub(in crate::ballots) fn all(campaign: &Campaign, votes: &[Vote]) -> Vec<Self> {
        let parameters = campaign.parameters();
        // This counter is in lane 0, as a blank is.
        let mut padded = vec![Vote { slot: 0, counter: 0 }; parameters.votes as usize];
        padded[..votes.len()].copy_from_slice(votes);
        let mark = |(place, vote)| {
            let (mut element, lane) = campaign.place_of(vote);
            let is_blank = Choice::from(u8::from(place >= votes.len()));
            element.conditional_assign(&(parameters.elements() as u32), is_blank);
            Self { element, lane }
        };
        padded.into_iter().enumerate().map(mark).collect()
    }

    /// D^lane.
    pub(in crate::ballots) fn weight(self, parameters: &Parameters) -> Scalar {
        Scalar::from(1u64 << (self.lane * parameters.lane_bits))
    }

    /// The k bits of its index, lowest first.
    pub(super) fn bits(self, parameters: &Parameters) -> impl Iterator<Item = u8> + use<> {
        let index = self.element | self.lane << parameters.element_index_bits();
        (0..parameters.index_bits()).map(move |bit| (index >> bit & 1) as u8)
    }
}
