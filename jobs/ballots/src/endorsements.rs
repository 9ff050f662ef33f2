//! The endorsements of one release, as they pass between the trustees of an enrolled campaign.

use std::collections::BTreeMap;

use hushmill_protocols::ballots::{Campaign, Endorsement};
use hushmill_tables::{Location, TableError};

use crate::BallotsError;
use crate::release::ReleaseReader;
use crate::shares::Arrival;

/// The folder in a release that every trustee can read them from.
pub(crate) const FOLDER: &str = "endorsements";

/// By trustee. Each signature holds.
#[derive(Clone, Default)]
pub(crate) struct Endorsements(BTreeMap<u32, Endorsement>);

impl Endorsements {
    pub(crate) fn file_in(release: &ReleaseReader<'_>, trustee: u32) -> Location {
        release.folder.join(FOLDER).join(&format!("trustee-{trustee}.endorsement"))
    }

    /// Those in the release's own folder, and in these files and folders.
    pub(crate) fn find(
        campaign: &Campaign,
        release: &ReleaseReader<'_>,
        places: &[Location],
    ) -> Result<Self, TableError> {
        Self::find_in(campaign, (&release.folder, &hex::encode(release.digest)), places)
    }

    /// The same, for a release that is not open. Its digest is in hex.
    pub(crate) fn find_in(
        campaign: &Campaign,
        (folder, digest): (&Location, &str),
        places: &[Location],
    ) -> Result<Self, TableError> {
        let mut found = Self::default();
        if campaign.is_enrolled() {
            let places = [places, &[folder.join(FOLDER)]].concat();
            let all =
                Arrival::all_in(campaign, &places)?.into_iter().filter_map(|it| it.endorsement);
            all.filter(|it| hex::encode(it.release) == digest).for_each(|it| found.add(it));
        }
        Ok(found)
    }

    pub(crate) fn add(&mut self, endorsement: Endorsement) {
        self.0.insert(endorsement.trustee, endorsement);
    }

    pub(crate) fn has(&self, trustee: u32) -> bool {
        self.0.contains_key(&trustee)
    }

    /// The trustees that have not endorsed, unless enough have or none need to.
    pub(crate) fn awaited(&self, campaign: &Campaign) -> Vec<u32> {
        let parameters = campaign.parameters();
        if !campaign.is_enrolled() || self.0.len() >= parameters.endorsements_needed() as usize {
            return Vec::new();
        }
        (1..=parameters.trustees).filter(|&trustee| !self.has(trustee)).collect()
    }

    pub(crate) fn require_enough(&self, campaign: &Campaign) -> Result<(), BallotsError> {
        let (awaited, needed) =
            (self.awaited(campaign), campaign.parameters().endorsements_needed());
        if awaited.is_empty() {
            Ok(())
        } else {
            Err(BallotsError::TooFewEndorsements { needed, awaited })
        }
    }

    /// Puts them in the release's folder, for the trustees that cannot see each other's inboxes.
    pub(crate) fn publish(
        &self,
        campaign: &Campaign,
        release: &ReleaseReader<'_>,
    ) -> Result<(), TableError> {
        let published = Self::find(campaign, release, &[])?;
        let mut new = self.0.values().filter(|it| !published.has(it.trustee));
        new.try_for_each(|it| Self::file_in(release, it.trustee).write(&it.to_bytes()))
    }
}
