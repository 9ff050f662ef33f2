//! What decides a row's finding, and so what a run's fingerprint covers.

use std::collections::HashSet;

use hushmill_engine::Engine;
use hushmill_protocols::ballots::{Campaign, Tag};
use hushmill_run::Fingerprint;

use super::options::Verify;
use crate::BallotsError;
use crate::buckets::Buckets;
use crate::keys::read_campaign;

/// What decides a row's finding.
pub(super) struct Context {
    pub(super) campaign: Campaign,
    /// Sorted.
    pub(super) windows: Vec<String>,
    pub(super) buckets: Buckets,
    /// The only ballots that an audit of one aggregate verifies.
    pub(super) wanted: Option<HashSet<Tag>>,
}

impl Context {
    pub(super) fn of(engine: &Engine, job: &Verify) -> Result<Self, BallotsError> {
        job.check()?;
        let context = Self {
            campaign: read_campaign(&job.campaign)?,
            windows: sorted(&job.windows),
            buckets: Buckets::read(engine, job.buckets.as_ref())?,
            wanted: None,
        };
        context.check(job).map(|()| context)
    }

    /// Refuses options that would let a client make the trustees refuse a release.
    pub(super) fn check(&self, job: &Verify) -> Result<(), BallotsError> {
        let limit = self.campaign.parameters().max_per_client;
        if self.campaign.is_enrolled() && job.max_per_client > Some(limit.into()) {
            let problem = format!("cannot be over {limit}, which this campaign's trustees enforce");
            return Err(BallotsError::BadOption { option: "max-per-client", problem });
        }
        Ok(())
    }

    /// What the journal depends on, and what the whole run does.
    pub(super) fn fingerprints(&self, job: &Verify, inputs: String) -> (Fingerprint, Fingerprint) {
        let named = |(name, value): (&str, String)| (name.to_owned(), value);
        let work = Fingerprint::from(
            [
                ("input files", inputs),
                ("--campaign", hex::encode(self.campaign.id())),
                ("--window", format!("{:?}", self.windows)),
                ("--buckets", self.buckets.fingerprint()),
            ]
            .map(named),
        );
        let mut whole = work.clone();
        whole.extend(
            [
                ("--max-per-client", job.max_per_client.unwrap_or(0).to_string()),
                ("--close", format!("{:?}", sorted(&job.close))),
                ("--dry-run", job.dry_run.to_string()),
            ]
            .map(named),
        );
        (work, whole)
    }

    /// The bucket that a row is planned under; the empty name if it has none that is allowed.
    pub(super) fn planned_name<'a>(&self, bucket: Option<&'a str>) -> &'a str {
        bucket.filter(|bucket| self.buckets.allows(bucket)).unwrap_or_default()
    }
}

pub(crate) fn sorted(names: &[String]) -> Vec<String> {
    let mut names = names.to_vec();
    names.sort_unstable();
    names.dedup();
    names
}
