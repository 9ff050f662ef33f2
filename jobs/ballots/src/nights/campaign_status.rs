//! What `ballots status` finds.

use serde::Serialize;

use crate::ledger::BucketBallots;

/// Where a night stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum NightState {
    /// It has no files and no run.
    NoInput,
    /// It has files that no run has counted.
    Uncounted,
    /// The same, and the gate stopped the last attempt.
    Stopped,
    /// A release of it lacks counts.
    Waiting,
    /// All that has come is in its counts or held, but late ballots could still add to them.
    Open,
    /// Its counts are whole.
    Final,
}

impl NightState {
    pub(super) const ALL: [Self; 6] =
        [Self::NoInput, Self::Uncounted, Self::Stopped, Self::Waiting, Self::Open, Self::Final];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::NoInput => "no_input",
            Self::Uncounted => "uncounted",
            Self::Stopped => "stopped",
            Self::Waiting => "waiting",
            Self::Open => "open",
            Self::Final => "final",
        }
    }
}

/// One night.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct NightStatus {
    /// Its date.
    pub date: String,
    /// Where it stands.
    pub state: NightState,
    /// Whether nothing more is expected for its counts.
    #[serde(rename = "final")]
    pub is_final: bool,
    /// The rows that its runs have read.
    pub rows: u64,
    /// Those that count towards the gate.
    pub rejected: u64,
    /// Of those, the ones that came after their window closed.
    pub too_late: u64,
    /// The ballots in its releases.
    pub released: u64,
    /// The files that wait.
    pub uncounted_files: Vec<String>,
    /// The windows that must close before it is final.
    pub open_windows: Vec<String>,
    /// Its runs, in order.
    pub runs: Vec<RunStatus>,
}

/// One run of a night.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct RunStatus {
    /// Its id.
    pub run: String,
    /// Its folder.
    pub folder: String,
    /// Its release's digest, unless that has no aggregates.
    pub release: Option<String>,
    /// Its table of counts, once it has one.
    pub counts: Option<String>,
    /// Where shares go.
    pub inbox: String,
    /// While it lacks counts, the trustees that have sent no share.
    pub awaited_trustees: Vec<u32>,
    /// While too few have endorsed it, the trustees that have not.
    pub awaited_endorsements: Vec<u32>,
}

/// A campaign, as its ledger and its job file show it.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct CampaignStatus {
    /// The campaign's id, in hex.
    pub campaign: String,
    /// How many trustees' shares open a release.
    pub threshold: u32,
    /// Oldest first.
    pub nights: Vec<NightStatus>,
    /// What waits for more clients, in the open windows.
    pub held: Vec<BucketBallots>,
    /// What had too few when its window closed.
    pub expired: Vec<BucketBallots>,
    /// Releases that belong to no night, and so are in no invoice.
    pub other_releases: Vec<OtherRelease>,
}

/// A release that was made by hand.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct OtherRelease {
    /// Its run's folder.
    pub folder: String,
    /// The windows that its run read.
    pub windows: Vec<String>,
}
