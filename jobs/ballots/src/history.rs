//! A trustee's memory of the releases that it has opened.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hushmill_engine::{
    EngineError, IoContext, Lock, create_private_folder, read_versioned, write_json,
};
use hushmill_protocols::ballots::{Campaign, FileError};
use hushmill_tables::Location;
use serde::{Deserialize, Serialize};

use crate::BallotsError;
use crate::endorsed::Endorsed;
use crate::release::ReleaseReader;

const VERSION: u64 = 1;
/// That of a history which has endorsed a release.
const ENDORSING_VERSION: u64 = 2;
pub(crate) const EXTENSION: &str = "history";

/// The longest chain of releases that a trustee has opened the end of.
#[derive(Serialize, Deserialize)]
pub(crate) struct History {
    version: u64,
    campaign: String,
    pub(crate) releases: Vec<String>,
    #[serde(default, skip_serializing_if = "Endorsed::is_empty")]
    endorsed: Endorsed,
}

impl History {
    pub(crate) fn beside(key: &Path) -> PathBuf {
        key.with_extension(EXTENSION)
    }

    /// The folder for what a history has endorsed.
    pub(crate) fn stubs_of(file: &Path) -> PathBuf {
        file.with_added_extension("stubs")
    }

    /// Starts one that has opened nothing.
    pub(crate) fn create(campaign: &Campaign, file: &Path) -> Result<(), BallotsError> {
        Self::create_after(campaign, file, Vec::new())
    }

    /// Starts one that knows of these releases, for a rebuilt key.
    pub(crate) fn create_after(
        campaign: &Campaign,
        file: &Path,
        releases: Vec<String>,
    ) -> Result<(), BallotsError> {
        if file.exists() {
            return Err(BallotsError::HistoryExists { history: file.display().to_string() });
        }
        let new = Self {
            version: VERSION,
            campaign: hex::encode(campaign.id()),
            releases,
            endorsed: Endorsed::default(),
        };
        let json = serde_json::to_string_pretty(&new).expect("a history is plain data");
        Ok(Location::from(file).write_new(format!("{json}\n").as_bytes())?)
    }

    /// Reads that of any campaign.
    pub(crate) fn read(file: &Path) -> Result<Self, EngineError> {
        read_versioned(file, ENDORSING_VERSION)
    }

    /// Reads one that must be there, and be this campaign's.
    pub(crate) fn require(campaign: &Campaign, file: &Path) -> Result<Self, BallotsError> {
        if !file.try_exists().or_cannot("open", file)? {
            return Err(BallotsError::NoHistory { history: file.display().to_string() });
        }
        let history = Self::read(file)?;
        if history.campaign != hex::encode(campaign.id()) {
            return Err(BallotsError::format(file.display())(FileError::OtherCampaign));
        }
        Ok(history)
    }

    /// The digests of the releases that need no more checking.
    pub(crate) fn accepted(&self, campaign: &Campaign) -> BTreeSet<&str> {
        let is_checked =
            |number| !campaign.is_enrolled() || self.endorsed.releases.contains(&number);
        let checked = (1..).zip(&self.releases).filter(|&(number, _)| is_checked(number));
        checked.map(|(_, digest)| digest.as_str()).collect()
    }

    /// Records a release before any of it is opened. Releases may come in any order, be skipped or
    /// come again, so long as all lie on one chain.
    ///
    /// In an enrolled campaign, `endorse` must first add a new one to what has been endorsed, whose
    /// files are in the folder that it is given.
    pub(crate) fn remember(
        campaign: &Campaign,
        release: &ReleaseReader<'_>,
        file: &Path,
        endorse: impl FnOnce(&mut Endorsed, &Path) -> Result<(), BallotsError>,
    ) -> Result<(), BallotsError> {
        // Replacing a link would leave two histories, each with a part of the chain.
        let target = file.canonicalize().or_cannot("open", file)?;
        let _lock = Lock::file(&target)?;
        let (mut known, digest) = (Self::require(campaign, file)?, hex::encode(release.digest));
        let chain = [&release.manifest.history[..], std::slice::from_ref(&digest)].concat();
        if let Some(place) = known.releases.iter().zip(&chain).position(|(old, new)| old != new) {
            let history = file.display().to_string();
            return Err(BallotsError::Fork { history, number: place + 1 });
        } else if known.accepted(campaign).contains(digest.as_str()) {
            return Ok(());
        } else if known.releases.len() < chain.len() {
            known.releases = chain;
        }
        if !campaign.is_enrolled() {
            return Ok(write_json(&target, &known)?);
        }
        let folder = Self::stubs_of(&target);
        create_private_folder(&folder)?;
        known.endorsed.tidy(&folder)?;
        endorse(&mut known.endorsed, &folder)?;
        known.version = ENDORSING_VERSION;
        write_json(&target, &known)?;
        known.endorsed.tidy(&folder)
    }
}
