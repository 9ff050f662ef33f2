//! The ballot client.

use std::hint::black_box;

use curve25519_dalek::{EdwardsPoint, Scalar};
use hushmill_protocols::ballots::{
    self, Campaign, Certificate, ClientKey, Credential, Vote, Voter,
};
use serde::Deserialize;
use serde_json::json;

use crate::calls::{Answer, export};

export! {
    ballots_describe = describe;
    ballots_new_key = new_key;
    ballots_public_key = public_key;
    ballots_credential = credential;
    ballots_cast = cast;
    ballots_floor = floor;
}

#[derive(Deserialize)]
struct Request {
    window: String,
    /// `None` in an enrolled campaign.
    client: Option<String>,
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
        "isEnrolled": campaign.is_enrolled(),
    });
    Ok(terms.to_string().into())
}

fn new_key([]: [&[u8]; 0]) -> Answer {
    Ok(ClientKey::generate(&mut rand::rng()).to_bytes().to_vec())
}

fn public_key([key]: [&[u8]; 1]) -> Answer {
    Ok(ClientKey::from_bytes(key)?.public().into())
}

/// Joins a key to its certificate, which it checks.
fn credential([file, key, certificate]: [&[u8]; 3]) -> Answer {
    let certificate = Certificate::from_bytes(&read_campaign(file)?, certificate)?;
    let credential = Credential::new(ClientKey::from_bytes(key)?, certificate);
    Ok(credential.ok_or("it is for another key")?.to_bytes().to_vec())
}

/// Makes the ballot of a [`Request`] in JSON. The credential is empty unless the campaign is enrolled.
fn cast([file, request, credential]: [&[u8]; 3]) -> Answer {
    let (campaign, request) = (read_campaign(file)?, serde_json::from_slice(request)?);
    let Request { window, client, bucket, votes } = request;
    let votes = Vec::from_iter(votes.into_iter().map(|(slot, counter)| Vote { slot, counter }));
    let rng = &mut rand::rng();
    Ok(if campaign.is_enrolled() {
        let credential = Credential::from_bytes(&campaign, credential)?;
        ballots::cast_enrolled(&campaign, &window, &bucket, &credential, &votes, rng)?
    } else {
        let voter = Voter { client: &client.unwrap_or_default(), bucket: &bucket };
        ballots::cast(&campaign, &window, voter, &votes, rng)?
    })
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
