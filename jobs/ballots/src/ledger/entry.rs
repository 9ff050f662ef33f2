//! What `ledger.json` says of one run, and which deployment the run's output belongs to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hushmill_engine::RecordFile;
use hushmill_run::Gate;
use serde::{Deserialize, Serialize};

use super::HeldFile;
use super::files::INDEX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    /// Committed, with its output perhaps still staged.
    Publishing,
    Published,
    /// Its release may be gone already.
    Withdrawing,
    /// It closed a window whose records have since been deleted, so it cannot be withdrawn.
    Sealed,
}

/// One run, or one closing of windows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) run: String,
    pub(crate) state: State,
    /// Its output folder.
    pub(crate) out: Option<String>,
    /// The folder of the ledger that owns `out`. Format version 1 did not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) home: Option<String>,
    /// Where both were before the ledger last moved or was copied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) origin: Option<Origin>,
    /// The digest of its release, unless that had no aggregates.
    pub(crate) release: Option<String>,
    /// If the campaign is enrolled, the windows of that release's aggregates.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) released_windows: Vec<String>,
    pub(crate) inputs: Option<RecordFile>,
    pub(crate) windows: Vec<WindowRecord>,
    pub(crate) closed: Vec<String>,
    /// The list of what expired as it closed them, if anything did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) expired: Option<RecordFile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) night: Option<NightRecord>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub(crate) home: String,
    pub(crate) out: String,
}

/// What a run recorded of one window.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct WindowRecord {
    pub(crate) window: String,
    pub(crate) ballots: RecordFile,
    pub(crate) clients: RecordFile,
    #[serde(flatten)]
    pub(crate) held: HeldFile,
}

/// A run's part in a night of a job file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct NightRecord {
    pub(crate) date: String,
    /// Where the job looks for its shares.
    pub(crate) inboxes: Vec<String>,
    /// Where its counts go.
    pub(crate) counts: String,
    /// Whether they have gone there.
    pub(crate) tallied: bool,
    #[serde(flatten)]
    pub(crate) intake: Intake,
    /// The ballots in its release.
    pub(crate) released: u64,
}

/// A run's rows, as the gate sees them.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Intake {
    pub(crate) rows: u64,
    /// Those that are not accepted, duplicates or rate limited.
    pub(crate) rejected: u64,
    /// The rejected ones whose window had closed.
    pub(crate) too_late: u64,
}

impl Intake {
    /// As far as a summary shows it, which does not tell the late rows apart.
    pub(crate) fn of_verdicts(verdicts: &BTreeMap<String, u64>) -> Self {
        let is_passed = |name: &str| matches!(name, "accepted" | "duplicate" | "rate_limited");
        let rejected = verdicts.iter().filter(|(name, _)| !is_passed(name)).map(|(_, rows)| rows);
        Self { rows: verdicts.values().sum(), rejected: rejected.sum(), too_late: 0 }
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            rows: self.rows.saturating_add(other.rows),
            rejected: self.rejected.saturating_add(other.rejected),
            too_late: self.too_late.saturating_add(other.too_late),
        }
    }

    pub(crate) fn forgiving_lateness(self) -> Self {
        Self { rejected: self.rejected.saturating_sub(self.too_late), too_late: 0, ..self }
    }

    pub(crate) fn is_over(self, gate: Gate) -> bool {
        gate.stops(self.rejected, self.rows)
    }
}

impl Entry {
    /// The ballots that it accepted.
    pub(crate) fn accepted(&self) -> u64 {
        self.windows.iter().map(|window| window.ballots.records()).sum()
    }

    /// Follows a ledger that is now in `here`. Output that came along is its own, and so is output
    /// that no ledger stayed with. Any other still belongs to the ledger that this is a copy of.
    pub(super) fn follow(&mut self, here: &str) {
        let (Some(home), Some(out)) = (self.home.clone(), &mut self.out) else { return };
        if home == here {
            return;
        }
        self.origin = Some(Origin { home: home.clone(), out: out.clone() });
        let moved = |path: &str| rebased(Path::new(path), Path::new(&home), Path::new(here));
        // A link may lead back to the folder that stayed.
        let came_along = |new: PathBuf| new.canonicalize().is_ok_and(|new| new != Path::new(out));
        if moved(out).is_some_and(came_along) {
            let night = self.night.iter_mut();
            let others = night.flat_map(|it| it.inboxes.iter_mut().chain([&mut it.counts]));
            for path in others.chain([out]) {
                if let Some(new) = moved(path) {
                    *path = new.display().to_string();
                }
            }
        } else if Path::new(&home).join(INDEX).exists() {
            return;
        }
        self.home = Some(here.to_owned());
    }
}

/// The path that lies to `new` as `path` lies to `old`. A URL has none.
fn rebased(path: &Path, old: &Path, new: &Path) -> Option<PathBuf> {
    let mut levels = old.ancestors().zip(new.ancestors());
    levels.find_map(|(old, new)| Some(new.join(path.strip_prefix(old).ok()?)))
}
