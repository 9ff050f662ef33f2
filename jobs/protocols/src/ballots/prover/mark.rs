//! A vote, as its place in the ciphertext.

use curve25519_dalek::Scalar;

use crate::ballots::{Campaign, Parameters, Vote};

/// Where one vote goes. Element N is the blank vote.
#[derive(Clone, Copy)]
pub(in crate::ballots) struct Mark {
    pub(in crate::ballots) element: u32,
    pub(in crate::ballots) lane: u32,
}

impl Mark {
    /// The m marks of a ballot with these votes.
    pub(in crate::ballots) fn all(campaign: &Campaign, votes: &[Vote]) -> Vec<Self> {
        let places = votes.iter().map(|&vote| campaign.place_of(vote));
        let mut marks: Vec<Self> = places.map(|(element, lane)| Self { element, lane }).collect();
        let blank = Self { element: campaign.parameters().elements() as u32, lane: 0 };
        marks.resize(campaign.parameters().votes as usize, blank);
        marks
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
