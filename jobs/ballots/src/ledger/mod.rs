//! The campaign's memory: which ballots have counted, which sums are held, what was released.
//!
//! `ledger.json` lists the runs, and each run's files in `runs/ID/` never change. A run commits
//! by replacing `ledger.json`, so it is recorded whole or not at all, and withdrawing the latest
//! run restores the state before it.

mod entry;
mod files;
mod held;
mod held_roll;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub(crate) use entry::{Entry, Intake, NightRecord, Origin, State, WindowRecord};
pub(crate) use files::BucketBallots;
pub(crate) use files::{ClientCount, ClientId, InputName, Seen, WindowFile, write_checked};
pub(crate) use held::{Held, HeldClients, HeldFile, HeldPart};
pub(crate) use held_roll::{HeldRoll, Word};
use hushmill_engine::{
    EngineError, IoContext, Lock, Merged, RecordFile, create_private_folder, merge_sorted,
    read_versioned, remove_if_present, sync_folder, write_json,
};
use hushmill_protocols::ballots::{Campaign, OperatorKey};
use hushmill_run::{LatestRun, RunError, replace_secret, settle};
use hushmill_tables::Location;
use serde::{Deserialize, Serialize};

use self::files::{INDEX, read_checked};
use crate::BallotsError;
use crate::keys::{OPERATOR_KEY, read_operator_key};

const VERSION: u64 = 2;
pub(crate) const INPUTS: &str = "inputs.json";
const EXPIRED: &str = "expired.json";

#[derive(Serialize, Deserialize)]
struct Index {
    version: u64,
    campaign: String,
    /// Whether the folder has the operator's key.
    #[serde(default)]
    signs: bool,
    entries: Vec<Entry>,
}

pub(crate) struct Ledger {
    folder: PathBuf,
    /// The folder's one true path.
    home: String,
    index: Index,
    _lock: Option<Lock>,
}

impl Ledger {
    /// The chosen folder, or `ledger/` beside the campaign file.
    pub(crate) fn folder_of(
        chosen: Option<&Path>,
        campaign: &Location,
    ) -> Result<PathBuf, BallotsError> {
        let beside = || Some(campaign.as_path()?.with_file_name("ledger"));
        chosen.map(Path::to_owned).or_else(beside).ok_or_else(|| BallotsError::BadOption {
            option: "ledger",
            problem: "must name a local folder when the campaign file is in S3".to_owned(),
        })
    }

    /// Whether the folder has a ledger, or the remains of one.
    pub(crate) fn is_in(folder: &Path) -> bool {
        folder.join(INDEX).exists() || folder.join("runs").exists()
    }

    /// Starts an empty ledger. Without a key, its releases are not signed.
    pub(crate) fn create(
        folder: &Path,
        campaign: &Campaign,
        key: Option<&OperatorKey>,
    ) -> Result<(), BallotsError> {
        create_private_folder(folder)?;
        let _lock = Lock::folder(folder)?;
        if Self::is_in(folder) {
            return Err(BallotsError::LedgerExists { ledger: folder.display().to_string() });
        }
        if let Some(key) = key {
            replace_secret(&folder.join(OPERATOR_KEY), &key.to_bytes())?;
        }
        let (campaign, signs) = (hex::encode(campaign.id()), key.is_some());
        let index = Index { version: VERSION, campaign, signs, entries: Vec::new() };
        write_json(&folder.join(INDEX), &index)?;
        Ok(sync_folder(folder.parent().unwrap_or(folder))?)
    }

    /// Reads a ledger, changing nothing.
    pub(crate) fn read(folder: &Path, campaign: &Campaign) -> Result<Self, BallotsError> {
        Self::require(folder)?;
        let home = folder.canonicalize().or_cannot("open", folder)?.display().to_string();
        let index = read_index(folder, &home)?;
        if index.campaign != hex::encode(campaign.id()) {
            return Err(BallotsError::OtherLedger { ledger: folder.display().to_string() });
        }
        Ok(Self { folder: folder.to_owned(), home, index, _lock: None })
    }

    fn require(folder: &Path) -> Result<(), BallotsError> {
        // A folder that may not be entered is not a missing one.
        let index = folder.join(INDEX);
        if index.try_exists().or_cannot("open", &index)? || Self::is_in(folder) {
            return Ok(());
        }
        Err(BallotsError::NoLedger { ledger: folder.display().to_string() })
    }

    /// Takes a ledger for this process alone.
    pub(crate) fn lock(folder: &Path, campaign: &Campaign) -> Result<Self, BallotsError> {
        Self::require(folder)?;
        let lock = Lock::folder(folder)?;
        let mut ledger = Self { _lock: Some(lock), ..Self::read(folder, campaign)? };
        if ledger.index.version == 1 {
            // Only the folder's owner can do this, and another user's run is no worse without it.
            let _ = fs::set_permissions(folder, Permissions::from_mode(0o700));
        }
        let stored: Index = read_versioned(&folder.join(INDEX), VERSION)?;
        if stored.entries.iter().zip(ledger.entries()).any(|(old, new)| old.home != new.home) {
            ledger.save()?;
        }
        Ok(ledger)
    }

    /// Forgets any change that a failed run did not get to store.
    pub(crate) fn reload(&mut self) -> Result<(), BallotsError> {
        self.index = read_index(&self.folder, &self.home)?;
        self.settle()
    }

    /// The key that signs its releases.
    pub(crate) fn key(&self, campaign: &Campaign) -> Result<Option<OperatorKey>, BallotsError> {
        let read = || read_operator_key(campaign, &self.folder.join(OPERATOR_KEY));
        self.index.signs.then(read).transpose()
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn home(&self) -> &str {
        &self.home
    }

    /// The ledger that this one is a copy of, if that still has the entry's output.
    pub(crate) fn other_owner<'a>(&self, entry: &'a Entry) -> Option<&'a str> {
        entry.home.as_deref().filter(|home| *home != self.home)
    }

    /// Publishes the output of a run that was killed after it committed. Until that is done no
    /// other run may start, because it would find the ballots counted and their sums nowhere.
    pub(crate) fn settle(&mut self) -> Result<(), BallotsError> {
        let Some(latest) = self.entries().last() else { return Ok(()) };
        let is_own = self.other_owner(latest).is_none();
        let Entry { run, state, out, .. } = latest.clone();
        if state == State::Withdrawing {
            return Err(BallotsError::HalfWithdrawn { run });
        }
        let Some(out) = out else { return Ok(()) };
        let (is_confirmed, scratch) = (state != State::Publishing, self.scratch());
        let latest =
            LatestRun { run: &run, out: &Location::parse(&out)?, scratch: &scratch, is_confirmed };
        let is_settled = if is_own { settle(self, &latest)? } else { is_confirmed };
        if is_settled { Ok(()) } else { Err(BallotsError::LostOutput { run, out }) }
    }

    /// Where a run works whose output goes to an object store.
    pub(crate) fn scratch(&self) -> PathBuf {
        self.folder.join("work")
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        &self.index.entries
    }

    pub(crate) fn is_closed(&self, window: &str) -> bool {
        self.entries().iter().any(|entry| entry.closed.iter().any(|closed| closed == window))
    }

    /// The windows that some run has read, and none has closed.
    pub(crate) fn open_windows(&self) -> BTreeSet<&str> {
        let mut open: BTreeSet<&str> = self.records().map(|(.., it)| it.window.as_str()).collect();
        for closed in self.entries().iter().flat_map(|entry| &entry.closed) {
            open.remove(closed.as_str());
        }
        open
    }

    /// The digests of all releases, oldest first.
    pub(crate) fn history(&self) -> Vec<String> {
        self.entries().iter().filter_map(|entry| entry.release.clone()).collect()
    }

    /// What a release of an enrolled campaign tells the trustees: each closed window, and how many
    /// releases have it. `closing` and `released` are the windows of the run that is under way.
    pub(crate) fn closed_after(
        &self,
        closing: &[String],
        released: &[String],
    ) -> BTreeMap<String, u64> {
        let closed = self.entries().iter().flat_map(|entry| &entry.closed).chain(closing);
        let mut counts: BTreeMap<String, u64> = closed.map(|window| (window.clone(), 0)).collect();
        for window in self.entries().iter().flat_map(|it| &it.released_windows).chain(released) {
            counts.entry(window.clone()).and_modify(|count| *count += 1);
        }
        counts
    }

    pub(crate) fn run_folder(&self, run: &str) -> PathBuf {
        self.folder.join("runs").join(run)
    }

    /// Each record of each window, with its entry's place, and its own place in that.
    fn records(&self) -> impl DoubleEndedIterator<Item = (usize, usize, &WindowRecord)> {
        self.entries().iter().enumerate().flat_map(|(number, entry)| {
            entry.windows.iter().enumerate().map(move |(place, record)| (number, place, record))
        })
    }

    fn path_of(&self, entry: usize, place: usize, file: WindowFile) -> PathBuf {
        file.path(&self.run_folder(&self.entries()[entry].run), place)
    }

    /// The ballots that have counted in any open window, by id, each with its entry's place.
    pub(crate) fn counted(&self) -> Result<Merged<(Seen, usize)>, EngineError> {
        let closed: BTreeSet<&String> = self.entries().iter().flat_map(|it| &it.closed).collect();
        let open = self.records().filter(|(.., record)| !closed.contains(&record.window));
        let streams = open.map(|(entry, place, record)| {
            let seen = record.ballots.read(&self.path_of(entry, place, WindowFile::Ballots));
            seen.map(move |seen| Ok((seen?, entry)))
        });
        merge_sorted(streams, |a: &(Seen, usize), b| a.0.id.cmp(&b.0.id))
    }

    /// Each run's count of each client's ballots in a window, by client.
    pub(crate) fn client_counts(&self, window: &str) -> Result<Merged<ClientCount>, EngineError> {
        let of_window = self.records().filter(|(.., record)| record.window == window);
        let streams = of_window.map(|(entry, place, record)| {
            record.clients.read(&self.path_of(entry, place, WindowFile::Clients))
        });
        merge_sorted(streams, |a: &ClientCount, b| a.client.cmp(&b.client))
    }

    /// The sums that wait for late ballots in a window.
    pub(crate) fn held(&self, window: &str) -> Result<Held, EngineError> {
        if self.is_closed(window) {
            return Ok(Held::default());
        }
        let of_window = self.records().filter(|(.., record)| record.window == window);
        let lists = of_window.map(|(entry, place, record)| {
            (self.path_of(entry, place, WindowFile::Held), &record.held)
        });
        Held::read(&lists.collect::<Vec<_>>())
    }

    /// One of the files of the run that last changed a held sum.
    pub(crate) fn file_of(&self, part: &HeldPart, file: WindowFile) -> PathBuf {
        file.path(&self.run_folder(&part.run), part.place)
    }

    /// The input files of the entry at this place.
    pub(crate) fn inputs(&self, entry: usize) -> Result<Vec<InputName>, EngineError> {
        let Entry { run, inputs, .. } = &self.entries()[entry];
        let read = |inputs| read_checked(&self.run_folder(run).join(INPUTS), inputs);
        inputs.as_ref().map_or(Ok(Vec::new()), read)
    }

    /// Writes the list of what a run lets expire, unless nothing does.
    pub(crate) fn write_expired(
        &self,
        run: &str,
        expired: &[BucketBallots],
    ) -> Result<Option<RecordFile>, EngineError> {
        if expired.is_empty() {
            return Ok(None);
        }
        let folder = self.run_folder(run);
        fs::create_dir_all(&folder).or_cannot("create", &folder)?;
        let file = write_checked(&folder.join(EXPIRED), &expired)?;
        folder.ancestors().take(3).try_for_each(sync_folder)?;
        Ok(Some(file))
    }

    /// What expired as this entry closed its windows.
    pub(crate) fn expired(&self, entry: &Entry) -> Result<Vec<BucketBallots>, EngineError> {
        let read = |list| read_checked(&self.run_folder(&entry.run).join(EXPIRED), list);
        entry.expired.as_ref().map_or(Ok(Vec::new()), read)
    }

    /// Changes an entry, until the next [`Ledger::save`] only in memory.
    pub(crate) fn entry_mut(&mut self, place: usize) -> &mut Entry {
        &mut self.index.entries[place]
    }

    /// Records a run whose files are synced. Then it deletes what no withdrawal can need again:
    /// the records of windows that were closed before this run.
    pub(crate) fn commit(&mut self, entry: Entry) -> Result<(), EngineError> {
        let mut closed = BTreeSet::new();
        for earlier in self.index.entries.iter_mut().filter(|it| !it.closed.is_empty()) {
            earlier.state = State::Sealed;
            closed.extend(earlier.closed.iter().cloned());
        }
        self.index.entries.push(entry);
        self.save()?;
        for (entry, place, _) in self.records().filter(|(.., it)| closed.contains(&it.window)) {
            for file in WindowFile::ALL {
                remove_if_present(&self.path_of(entry, place, file))?;
            }
        }
        self.remove_strays()
    }

    pub(crate) fn mark_latest(&mut self, state: State) -> Result<(), EngineError> {
        if let Some(latest) = self.index.entries.last_mut() {
            latest.state = state;
        }
        self.save()
    }

    pub(crate) fn forget_latest(&mut self) -> Result<(), EngineError> {
        self.index.entries.pop();
        self.save()?;
        self.remove_strays()
    }

    /// Removes the files of runs that never committed, or were withdrawn.
    fn remove_strays(&self) -> Result<(), EngineError> {
        let runs = self.folder.join("runs");
        if !runs.exists() {
            return Ok(());
        }
        let known: BTreeSet<PathBuf> = self.entries().iter().map(|it| runs.join(&it.run)).collect();
        for found in fs::read_dir(&runs).or_cannot("list", &runs)? {
            let path = found.or_cannot("list", &runs)?.path();
            if !known.contains(&path) {
                remove_if_present(&path)?;
            }
        }
        Ok(())
    }

    pub(crate) fn save(&mut self) -> Result<(), EngineError> {
        self.index.version = VERSION;
        write_json(&self.folder.join(INDEX), &self.index)
    }
}

impl hushmill_run::Ledger for Ledger {
    type Record = Entry;

    fn record(&mut self, entry: Entry) -> Result<(), RunError> {
        Ok(self.commit(entry)?)
    }

    fn confirm(&mut self) -> Result<(), RunError> {
        Ok(self.mark_latest(State::Published)?)
    }

    fn has_run(&self, run: &str) -> bool {
        self.entries().iter().any(|entry| entry.run == run)
    }
}

fn read_index(folder: &Path, home: &str) -> Result<Index, EngineError> {
    let mut index: Index = read_versioned(&folder.join(INDEX), VERSION)?;
    index.entries.iter_mut().for_each(|entry| entry.follow(home));
    Ok(index)
}
