//! The counts of full aggregates, at their places in a campaign.

use hushmill_protocols::ballots::{Campaign, Parameters, Vote};
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::rngs::ChaCha8Rng;

use crate::Failure;

pub(crate) fn parameters(ads: u32, counters: u32) -> Parameters {
    let mut parameters = Parameters::new(ads, (0..counters).map(|it| it.to_string()).collect());
    parameters.lanes = 4;
    parameters
}

pub(crate) fn most_votes(parameters: &Parameters) -> u64 {
    parameters.capacity() * u64::from(parameters.votes)
}

/// The plaintext of each element. The popularity of `slots` falls by Zipf's law, in their order,
/// and nine votes in ten are for an ad's first counter.
pub(crate) fn plaintexts(
    campaign: &Campaign,
    slots: &[u32],
    exponent: f64,
    rng: &mut ChaCha8Rng,
) -> Result<Vec<u64>, Failure> {
    let parameters = campaign.parameters();
    let counters = parameters.counters.len();
    let ranks = WeightedIndex::new((1..=slots.len()).map(|rank| (rank as f64).powf(-exponent)))?;
    let kinds =
        WeightedIndex::new((0..counters).map(|c| if c == 0 { 9 * (counters - 1) } else { 1 }))?;

    let mut values = vec![0; parameters.elements()];
    for _ in 0..most_votes(parameters) {
        let vote = Vote { slot: slots[ranks.sample(rng)], counter: kinds.sample(rng) as u32 };
        let (element, lane) = campaign.place_of(vote);
        values[element as usize] += 1 << (lane * parameters.lane_bits);
    }
    Ok(values)
}
