//! A release: the aggregates that trustees are asked to decrypt.

use std::collections::BTreeMap;

use hex::FromHex;
use hushmill_kernels::ballots::Digest;
use hushmill_kernels::ed25519::{Affine, Encoding, decode_points};
use serde::{Deserialize, Serialize};

use super::campaign::SIGNED;
use super::{Campaign, FileError, MAX_LABEL_BYTES, Roll, is_window_name};
use crate::format::{FormatError, Json};

const MANIFEST: Json = Json::new("hushmill ballots release", "a release's manifest").up_to(SIGNED);

/// `manifest.json`. It holds nothing of the run or the machine, so the same ballots, on the same
/// history, give the same release.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Release {
    /// That of its campaign. Version 2 must list every ballot.
    #[serde(skip_serializing)]
    version: u64,
    #[serde(with = "hex")]
    campaign: [u8; 32],
    /// The digests, in hex, of all earlier releases that had aggregates, oldest first.
    pub history: Vec<String>,
    /// If the campaign is enrolled: every window that has closed, with this release or before, and
    /// how many releases have aggregates of it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub closed: BTreeMap<String, u64>,
    /// The names of the buckets' own columns.
    pub bucket_columns: Vec<String>,
    /// In the order of `aggregates.bin`.
    pub aggregates: Vec<AggregateEntry>,
}

/// What the manifest says of one aggregate.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AggregateEntry {
    /// The window of all its ballots.
    pub window: String,
    /// The bucket of all its ballots.
    pub bucket: String,
    /// The bucket's value for each of [`Release::bucket_columns`].
    pub bucket_values: Vec<Option<String>>,
    /// The number of ballots summed.
    pub ballots: u64,
    #[serde(with = "hex")]
    blake3: [u8; 32],
    /// Release 0.1.0 wrote none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub roll: Option<Roll>,
}

impl Release {
    /// A release with no aggregates yet.
    pub fn new(campaign: &Campaign, history: Vec<String>, bucket_columns: Vec<String>) -> Self {
        let (version, campaign) = (campaign.version(), campaign.id());
        let (closed, aggregates) = Default::default();
        Self { version, campaign, history, closed, bucket_columns, aggregates }
    }

    /// The length of one aggregate in `aggregates.bin`.
    pub fn aggregate_bytes(campaign: &Campaign) -> usize {
        (campaign.parameters().elements() + 1) * Encoding::Uncompressed.point_bytes()
    }

    /// Lists an aggregate, whose `sum` is K and then the c_i, and returns its bytes.
    pub fn add(
        &mut self,
        window: &str,
        (bucket, bucket_values): (&str, &[Option<String>]),
        (ballots, roll): (u64, Roll),
        sum: &[Affine],
    ) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(size_of_val(sum));
        for point in sum {
            point.encode(Encoding::Uncompressed, &mut bytes);
        }
        self.aggregates.push(AggregateEntry {
            window: window.to_owned(),
            bucket: bucket.to_owned(),
            bucket_values: bucket_values.to_vec(),
            ballots,
            blake3: blake3::hash(&bytes).into(),
            roll: Some(roll),
        });
        bytes
    }

    /// The manifest file.
    pub fn to_bytes(&self) -> Vec<u8> {
        MANIFEST.write_version(self.version, self)
    }

    /// What names a release: the hash of its manifest file.
    pub fn digest(manifest: &[u8]) -> Digest {
        blake3::hash(manifest).into()
    }

    /// Reads a manifest of this campaign.
    pub fn from_bytes(campaign: &Campaign, manifest: &[u8]) -> Result<Self, FileError> {
        MANIFEST.check(manifest)?;
        let release: Self = serde_json::from_slice(manifest).map_err(|_| FormatError::Damaged)?;
        if release.campaign != campaign.id() {
            return Err(FileError::OtherCampaign);
        }
        let is_sound = release.version == campaign.version() && release.is_well_formed();
        if is_sound { Ok(release) } else { Err(FormatError::Damaged.into()) }
    }

    /// Trustees keep the history and compare it as text, so a digest has only one spelling.
    fn is_well_formed(&self) -> bool {
        let is_digest =
            |text: &String| Digest::from_hex(text).is_ok_and(|digest| hex::encode(digest) == *text);
        let fits = |entry: &AggregateEntry| {
            is_window_name(&entry.window)
                && (1..=MAX_LABEL_BYTES).contains(&entry.bucket.len())
                && entry.bucket_values.len() == self.bucket_columns.len()
                && entry.roll.as_ref().is_none_or(|roll| roll.fits(&entry.bucket, entry.ballots))
                && (self.version < SIGNED || entry.roll.as_ref().is_some_and(|it| it.unlisted == 0))
        };
        self.history.iter().all(is_digest)
            && self.closed.keys().all(|window| is_window_name(window))
            && self.aggregates.iter().all(fits)
    }
}

impl AggregateEntry {
    /// K and then the c_i, if `bytes` are this aggregate's.
    pub fn decode(&self, campaign: &Campaign, bytes: &[u8]) -> Result<Vec<Affine>, FileError> {
        if bytes.len() != Release::aggregate_bytes(campaign) || blake3::hash(bytes) != self.blake3 {
            return Err(FormatError::Damaged.into());
        }
        decode_points(bytes, Encoding::Uncompressed).ok_or(FormatError::Damaged.into())
    }
}
