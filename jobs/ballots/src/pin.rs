//! `tallied.json` in a release: the sign that it has counts, and the catalog that they were made with.

use std::path::{self, Component, Path, PathBuf};

use hushmill_engine::parse_versioned;
use hushmill_tables::{Cause, Location, TableError};
use serde::{Deserialize, Serialize};

use crate::BallotsError;
use crate::catalog::Catalog;
use crate::release::ReleaseReader;

pub(crate) const FILE: &str = "tallied.json";
const VERSION: u64 = 1;
const LIMIT: u64 = 1 << 30;

#[derive(Serialize, Deserialize)]
pub(crate) struct Pin {
    version: u64,
    /// A folder may have held another release before.
    release: String,
    /// The table of counts, from the release's folder if both are on disk.
    pub(crate) counts: Option<String>,
    /// Only the ads that have votes, so that the table may gain others.
    pub(crate) catalog: Option<Catalog>,
}

impl Pin {
    fn file_of(release: &ReleaseReader<'_>) -> Location {
        release.folder.join(FILE)
    }

    /// The digest of the release that was tallied in a folder, if a pin there shows one.
    pub(crate) fn release_in(folder: &Location) -> Option<String> {
        let json = folder.join(FILE).read(LIMIT).ok()?;
        parse_versioned::<Self>(&json, Path::new(FILE), VERSION).ok().map(|pin| pin.release)
    }

    pub(crate) fn read(release: &ReleaseReader<'_>) -> Result<Option<Self>, BallotsError> {
        let file = Self::file_of(release);
        let json = match file.read(LIMIT) {
            Err(error) if matches!(error.cause(), Cause::NotFound) => return Ok(None),
            json => json?,
        };
        let pin: Self = parse_versioned(&json, Path::new(&file.to_string()), VERSION)?;
        Ok(Some(pin).filter(|pin| pin.release == hex::encode(release.digest)))
    }

    /// Whether the table that it was made for is still there.
    pub(crate) fn stands(&self, release: &ReleaseReader<'_>) -> bool {
        let Some(counts) = &self.counts else { return true };
        let Ok(table) = Location::parse(counts) else { return false };
        let beside = release.folder.as_path().zip(table.as_path()).map(|(from, to)| from.join(to));
        !table.is_in_memory() && beside.map_or(table, Location::from).exists().unwrap_or(true)
    }

    pub(crate) fn write(
        release: &ReleaseReader<'_>,
        counts: &Location,
        catalog: Option<Catalog>,
    ) -> Result<(), TableError> {
        let path = counts.as_path().and_then(|to| path_from(release.folder.as_path(), to));
        let counts = Some(path.map_or(counts.to_string(), |path| path.display().to_string()));
        let pin = Self { version: VERSION, release: hex::encode(release.digest), counts, catalog };
        Self::file_of(release).write(&serde_json::to_vec(&pin).expect("a pin is plain data"))
    }
}

/// A path that still holds after both have moved together. Without a folder, it is absolute.
fn path_from(folder: Option<&Path>, to: &Path) -> Option<PathBuf> {
    let to = path::absolute(to).ok()?;
    let Some(folder) = folder else { return Some(to) };
    let folder = folder.canonicalize().ok()?;
    let mut shared = folder.ancestors().enumerate();
    let (ups, rest) = shared.find_map(|(ups, above)| Some((ups, to.strip_prefix(above).ok()?)))?;
    Some(std::iter::repeat_n(Component::ParentDir, ups).chain(rest.components()).collect())
}
