//! Finds the releases that an operator has published, as a trustee on another machine sees them.

use std::collections::BTreeSet;

use chrono::NaiveDate;
use hushmill_protocols::ballots::{Campaign, FileError, Release};
use hushmill_protocols::format::FormatError;
use hushmill_tables::{Inputs, Location, in_flight};

use super::template::{Template, literal};
use crate::pin::Pin;
use crate::release::{self, MANIFEST, MANIFEST_LIMIT};
use crate::{BallotsError, shares};

/// A large campaign's manifest has megabytes.
const MANIFESTS_AT_ONCE: usize = 4;

/// A release with aggregates, of which only the manifest has been read.
pub(super) struct Published {
    pub(super) folder: Location,
    /// In hex.
    pub(super) digest: String,
    /// Its place in its chain, from 1.
    number: usize,
    /// Whether the trustee has accepted it before.
    pub(super) is_known: bool,
    pub(super) is_tallied: bool,
}

#[derive(Default)]
pub(super) struct Survey {
    /// The releases that need nothing.
    pub(super) done: usize,
    /// The others, oldest first.
    pub(super) found: Vec<Published>,
    /// What is wrong with each manifest that cannot be read.
    pub(super) failures: Vec<BallotsError>,
}

/// Where the operator's job file puts its runs, and expects their shares.
pub(super) struct Places {
    releases: Template,
    inbox: Option<Template>,
}

impl Places {
    pub(super) fn parse(releases: &str, inbox: Option<&str>) -> Result<Self, BallotsError> {
        let parse = |option, text: &str| {
            Location::parse(text)?;
            let problem =
                format!("is {text:?}, and may use only {{date}}, {{date-1}} and the like");
            Template::parse(text).ok_or(BallotsError::BadOption { option, problem })
        };
        let releases = parse("releases", &literal(releases.trim_end_matches('/')))?;
        Ok(Self { releases, inbox: inbox.map(|inbox| parse("inbox", inbox)).transpose()? })
    }

    /// Each folder that has a manifest. None is deep enough to be a run's staged output.
    fn folders(&self) -> Result<Vec<String>, BallotsError> {
        let pattern = self.releases.pattern();
        // The star also finds a night's follow-up runs.
        let runs = match self.releases.is_dated() {
            true => vec![format!("{pattern}*")],
            false => vec![format!("{pattern}/*"), pattern],
        };
        let mut folders = BTreeSet::new();
        for run in runs {
            for folder in [format!("{run}/{}", release::FOLDER), run] {
                let found = Inputs::names_matching(&format!("{folder}/{MANIFEST}"))?;
                let folder_of = |name: &String| {
                    Some(name.strip_suffix(MANIFEST)?.trim_end_matches('/').to_owned())
                };
                folders.extend(found.iter().filter_map(folder_of));
            }
        }
        Ok(folders.into_iter().collect())
    }

    /// Looks at every release of this campaign. `accepted` are the digests that the trustee knows.
    pub(super) fn survey(
        &self,
        campaign: &Campaign,
        accepted: &BTreeSet<&str>,
    ) -> Result<Survey, BallotsError> {
        let look =
            |folder: &String| Ok::<_, BallotsError>(Published::read(campaign, folder, accepted));
        let mut survey = Survey::default();
        for outcome in in_flight(&self.folders()?, MANIFESTS_AT_ONCE, look)? {
            match outcome {
                Ok(Some(published)) => survey.found.push(published),
                Ok(None) => survey.done += 1,
                Err(BallotsError::Format {
                    cause:
                        FileError::OtherCampaign | FileError::Format(FormatError::OtherKind { .. }),
                    ..
                }) => {}
                Err(failure) => survey.failures.push(failure),
            }
        }
        survey.found.sort_by_key(|published| published.number);
        Ok(survey)
    }

    /// By default it is `shares/` in the release's run, which the operator's job always reads.
    pub(super) fn inbox_of(&self, published: &Published) -> Result<Location, BallotsError> {
        let folder = published.folder.to_string();
        let Some(inbox) = &self.inbox else {
            let run = folder.strip_suffix(&format!("/{}", release::FOLDER)).unwrap_or(&folder);
            return Ok(Location::parse(run)?.join(shares::FOLDER));
        };
        let dates = match self.releases.is_dated() {
            true => self.releases.nights_in(&folder),
            false => Template::parse("{date}").expect("it is one").nights_in(&folder),
        };
        // A template with several dates fits only one of them.
        let is_its = |&date: &NaiveDate| {
            self.releases.fill(date).split('/').all(|part| part == "." || folder.contains(part))
        };
        let date = dates.iter().copied().rfind(is_its).or(dates.last().copied());
        if date.is_none() && inbox.is_dated() {
            let problem = format!("has a date in it, and the name of {folder} has none");
            return Err(BallotsError::BadOption { option: "inbox", problem });
        }
        Ok(Location::parse(&inbox.fill(date.unwrap_or_default()))?)
    }
}

impl Published {
    /// `None` if it has nothing to open, or is both known and tallied.
    fn read(
        campaign: &Campaign,
        folder: &str,
        accepted: &BTreeSet<&str>,
    ) -> Result<Option<Self>, BallotsError> {
        let folder = Location::parse(if folder.is_empty() { "." } else { folder })?;
        let tallied = Pin::release_in(&folder);
        if tallied.as_deref().is_some_and(|digest| accepted.contains(digest)) {
            return Ok(None);
        }
        let file = folder.join(MANIFEST);
        let bytes = file.read(MANIFEST_LIMIT)?;
        let manifest =
            Release::from_bytes(campaign, &bytes).map_err(BallotsError::format(&file))?;
        if manifest.aggregates.is_empty() {
            return Ok(None);
        }
        let (digest, number) = (hex::encode(Release::digest(&bytes)), manifest.history.len() + 1);
        let (is_known, is_tallied) =
            (accepted.contains(&*digest), tallied.as_ref() == Some(&digest));
        Ok(Some(Self { folder, digest, number, is_known, is_tallied }))
    }

    /// A file of the release that has not come yet, as while it is being copied.
    pub(super) fn lacking(
        &self,
        campaign: &Campaign,
    ) -> Result<Option<&'static str>, BallotsError> {
        for (name, is_needed) in [
            (release::AGGREGATES, true),
            (release::SIGNATURE, campaign.is_signed()),
            (release::ROLLS, campaign.is_enrolled()),
        ] {
            if is_needed && !self.folder.join(name).exists()? {
                return Ok(Some(name));
            }
        }
        Ok(None)
    }
}
