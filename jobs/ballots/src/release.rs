//! `RUN/release/`, which is all that trustees see of a run.

use std::collections::BTreeSet;

use hushmill_kernels::ballots::Digest;
use hushmill_kernels::ed25519::Affine;
use hushmill_protocols::ballots::{Campaign, Release};
use hushmill_protocols::format::FormatError;
use hushmill_tables::{BlobReader, Location};

use crate::BallotsError;
use crate::counts::repeated_column;

pub(crate) const FOLDER: &str = "release";
pub(crate) const MANIFEST: &str = "manifest.json";
pub(crate) const AGGREGATES: &str = "aggregates.bin";
pub(crate) const ROLLS: &str = "rolls.bin";
pub(crate) const SIGNATURE: &str = "signature";
pub(crate) const MANIFEST_LIMIT: u64 = 1 << 30;
const SIGNATURE_LIMIT: u64 = 1 << 10;

pub(crate) struct ReleaseReader<'a> {
    campaign: &'a Campaign,
    pub(crate) folder: Location,
    pub(crate) manifest: Release,
    pub(crate) digest: Digest,
    aggregates: BlobReader,
    aggregates_file: Location,
}

impl<'a> ReleaseReader<'a> {
    /// Opens a release, or the one in a run's folder, and checks what its manifest claims.
    pub(crate) fn open(campaign: &'a Campaign, folder: &Location) -> Result<Self, BallotsError> {
        let inner = folder.join(FOLDER);
        let folder = if inner.join(MANIFEST).exists()? { &inner } else { folder };
        let (manifest_file, aggregates_file) = (folder.join(MANIFEST), folder.join(AGGREGATES));
        let bytes = manifest_file.read(MANIFEST_LIMIT)?;
        let manifest =
            Release::from_bytes(campaign, &bytes).map_err(BallotsError::format(&manifest_file))?;

        if let Some(name) = repeated_column(&manifest.bucket_columns) {
            let problem = format!("it would give the counts a second column {name:?}");
            return Err(BallotsError::BadFile { file: manifest_file.to_string(), problem });
        }
        let (least, most) = (campaign.parameters().min_clients, campaign.parameters().capacity());
        for (aggregate, entry) in manifest.aggregates.iter().enumerate() {
            if !(least.into()..=most).contains(&entry.ballots) {
                return Err(BallotsError::AggregateSize {
                    aggregate,
                    ballots: entry.ballots,
                    least,
                    most,
                });
            }
        }
        let aggregates = BlobReader::open(&aggregates_file)?;
        let length = manifest.aggregates.len() * Release::aggregate_bytes(campaign);
        if aggregates.size() != length as u64 {
            return Err(BallotsError::format(&aggregates_file)(FormatError::Damaged.into()));
        }
        let digest = Release::digest(&bytes);
        if campaign.is_signed() && !is_signed(campaign, &folder.join(SIGNATURE), &digest)? {
            return Err(BallotsError::UnsignedRelease { release: folder.to_string() });
        }
        Ok(Self { campaign, folder: folder.clone(), manifest, digest, aggregates, aggregates_file })
    }

    /// Its place in its chain, from 1.
    pub(crate) fn number(&self) -> usize {
        self.manifest.history.len() + 1
    }

    /// The windows of its aggregates, sorted.
    pub(crate) fn windows(&self) -> Vec<&str> {
        let all = self.manifest.aggregates.iter().map(|entry| entry.window.as_str());
        all.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The error for an aggregate that is not what the manifest claims.
    pub(crate) fn fault(&self, aggregate: usize, problem: String) -> BallotsError {
        let entry = &self.manifest.aggregates[aggregate];
        let (window, bucket) = (entry.window.clone(), entry.bucket.clone());
        BallotsError::FalseAggregate {
            release: self.folder.to_string(),
            aggregate,
            window,
            bucket,
            problem,
        }
    }

    /// K and then the c_i of the aggregate at `place`.
    pub(crate) fn aggregate(&self, place: usize) -> Result<Vec<Affine>, BallotsError> {
        let length = Release::aggregate_bytes(self.campaign);
        let bytes = self.aggregates.read((place * length) as u64, length)?;
        let decoded = self.manifest.aggregates[place].decode(self.campaign, &bytes);
        decoded.map_err(BallotsError::format(&self.aggregates_file))
    }
}

fn is_signed(campaign: &Campaign, file: &Location, digest: &Digest) -> Result<bool, BallotsError> {
    if !file.exists()? {
        return Ok(false);
    }
    campaign.has_signed(digest, &file.read(SIGNATURE_LIMIT)?).map_err(BallotsError::format(file))
}
