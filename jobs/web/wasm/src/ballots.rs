//! The ballot client.

use std::hint::black_box;

use curve25519_dalek::{EdwardsPoint, Scalar};
use hushmill_protocols::ballots::{self, Campaign, Vote, Voter};
use serde::Deserialize;
use serde_json::json;

use crate::calls::{Answer, export};

export! {
    ballots_describe = describe;
    ballots_cast = cast;
    ballots_floor = floor;
}

#[derive(Deserialize)]
struct Request {
    window: String,
    client: String,
    bucket: String,
    /// Each is a slot and a counter.
    votes: Vec<(u32, u32)>,
}

fn read_campaign(file: &[u8]) -> Result<Campaign, String> {
    Campaign::from_bytes(file.to_vec()).map_err(|error| format!("cannot use the campaign: {error}"))
}

/// Checks a campaign file, and gives its id and its terms in JSON.
fn describe([file]: [&[u8]; 1]) -> Answer {
    let campaign = read_campaign(file)?;
    let parameters = campaign.parameters();
    let terms = json!({
        "id": hex::encode(campaign.id()),
        "ads": parameters.ads,
        "counters": parameters.counters,
        "votes": parameters.votes,
        "maxPerClient": parameters.max_per_client,
    });
    Ok(terms.to_string().into())
}

/// Makes the ballot of a [`Request`] in JSON.
fn cast([file, request]: [&[u8]; 2]) -> Answer {
    let (campaign, request) = (read_campaign(file)?, serde_json::from_slice(request)?);
    let Request { window, client, bucket, votes } = request;
    let votes = Vec::from_iter(votes.into_iter().map(|(slot, counter)| Vote { slot, counter }));
    let voter = Voter { client: &client, bucket: &bucket };
    Ok(ballots::cast(&campaign, &window, voter, &votes, &mut rand::rng())?)
}

/// Does this many bare scalar multiplications, which the benchmark compares a ballot with.
fn floor([count]: [&[u8]; 1]) -> Answer {
    let scalar = Scalar::random(&mut rand::rng());
    let point = EdwardsPoint::mul_base(&scalar);
    for _ in 0..str::from_utf8(count)?.parse::<u32>()? {
        black_box(black_box(point) * black_box(scalar));
    }
    Ok(Vec::new())
}
