//! What a trustee of an enrolled campaign remembers of the releases that it has endorsed.
//!
//! A stub is bound to its window, so each window has its own memory: the ids and the clients of each
//! release, in sorted files. They are deleted once the window has closed, and only its name is kept.
//! A release may arrive after the one that closes its window, so they stay until all have come.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use bytemuck::{Pod, Zeroable};
use hushmill_engine::{
    IoContext, Merged, RecordFile, RecordWriter, merge_sorted, remove_if_present, sync_folder,
};
use hushmill_kernels::ballots::Id;
use hushmill_protocols::ballots::Campaign;
use serde::{Deserialize, Serialize};

use crate::BallotsError;
use crate::release::ReleaseReader;

const IDS: &str = "ids";
const CLIENTS: &str = "clients";

/// An id or a client's key, where a roll has it. `window` is a place among the release's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Mark {
    pub(crate) window: u32,
    pub(crate) value: [u8; 32],
    pub(crate) aggregate: u32,
}

/// Those of all stubs of a release, in order.
pub(crate) struct Marks {
    pub(crate) ids: Merged<Mark>,
    pub(crate) keys: Merged<Mark>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Client {
    key: [u8; 32],
    ballots: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Endorsed {
    /// Their numbers in the chain, from 1.
    pub(crate) releases: BTreeSet<usize>,
    remembered: BTreeMap<String, Window>,
    forgotten: BTreeSet<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Window {
    records: Vec<Record>,
    closed: Option<Closed>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Closed {
    /// The earliest release that is known to say so.
    by: usize,
    /// How many releases have aggregates of the window.
    releases: u64,
}

/// One release's files for one window.
#[derive(Serialize, Deserialize)]
struct Record {
    name: String,
    ids: RecordFile,
    clients: RecordFile,
}

/// One window of a release, beside what is remembered of it.
struct Comparison<'a> {
    release: &'a ReleaseReader<'a>,
    window: u32,
    earlier: &'a [Record],
    folder: &'a Path,
    name: &'a str,
}

fn path_of(folder: &Path, name: &str, kind: &str) -> PathBuf {
    folder.join(format!("{name}.{kind}"))
}

impl Endorsed {
    pub(crate) fn is_empty(&self) -> bool {
        self.releases.is_empty()
    }

    pub(crate) fn require_open_windows(
        &self,
        release: &ReleaseReader<'_>,
    ) -> Result<(), BallotsError> {
        let is_closed = |window: &String| {
            let closed = self.remembered.get(window).and_then(|it| it.closed);
            self.forgotten.contains(window) || closed.is_some_and(|it| it.by < release.number())
        };
        match release.manifest.aggregates.iter().position(|entry| is_closed(&entry.window)) {
            Some(place) => Err(release.fault(place, "reopens a window that was closed".into())),
            None => Ok(()),
        }
    }

    /// Checks a release's ids and clients against the rules, and against those of the same windows
    /// in other releases. Then it writes them into `folder`, durably, and notes what has closed.
    pub(crate) fn add(
        &mut self,
        campaign: &Campaign,
        release: &ReleaseReader<'_>,
        Marks { mut ids, mut keys }: Marks,
        folder: &Path,
    ) -> Result<(), BallotsError> {
        let (parameters, number) = (campaign.parameters(), release.number());
        let mut clients_of = vec![0; release.manifest.aggregates.len()];
        for (window, text) in (0..).zip(release.windows()) {
            let records = &mut self.remembered.entry(text.to_owned()).or_default().records;
            let name = format!("{number}-{window}");
            let comparison = Comparison { release, window, earlier: records, folder, name: &name };
            let ids = comparison.ids(&mut ids)?;
            let clients =
                comparison.clients(&mut keys, parameters.max_per_client, &mut clients_of)?;
            records.push(Record { name, ids, clients });
        }
        let least = parameters.min_clients;
        if let Some(place) = clients_of.iter().position(|&clients| clients < least) {
            let clients = clients_of[place];
            let problem =
                format!("has {clients} different client(s), and the campaign asks for {least}");
            return Err(release.fault(place, problem));
        }
        folder.ancestors().take(2).try_for_each(sync_folder)?;
        self.releases.insert(number);
        self.close(&release.manifest.closed, number);
        Ok(())
    }

    fn close(&mut self, windows: &BTreeMap<String, u64>, by: usize) {
        for (window, &releases) in windows.iter().filter(|it| !self.forgotten.contains(it.0)) {
            let closed = &mut self.remembered.entry(window.clone()).or_default().closed;
            *closed = closed.filter(|known| known.by < by).or(Some(Closed { by, releases }));
        }
        let is_whole = |_: &String, window: &mut Window| {
            window.closed.is_some_and(|it| window.records.len() as u64 >= it.releases)
        };
        self.forgotten.extend(self.remembered.extract_if(.., is_whole).map(|(window, _)| window));
    }

    fn files(&self, folder: &Path) -> BTreeSet<PathBuf> {
        let records = self.remembered.values().flat_map(|window| &window.records);
        records.flat_map(|it| [IDS, CLIENTS].map(|kind| path_of(folder, &it.name, kind))).collect()
    }

    /// Refuses a folder that lacks a file, and removes those of closed windows and refused releases.
    pub(crate) fn tidy(&self, folder: &Path) -> Result<(), BallotsError> {
        let files = self.files(folder);
        if let Some(lost) = files.iter().find(|file| !file.exists()) {
            return Err(BallotsError::LostStubs { file: lost.display().to_string() });
        }
        for found in fs::read_dir(folder).or_cannot("list", folder)? {
            let path = found.or_cannot("list", folder)?.path();
            if !files.contains(&path) {
                remove_if_present(&path)?;
            }
        }
        Ok(())
    }
}

impl Comparison<'_> {
    fn ids(&self, marks: &mut Merged<Mark>) -> Result<RecordFile, BallotsError> {
        let files = self.earlier.iter().map(|it| it.ids.read(&path_of(self.folder, &it.name, IDS)));
        let mut earlier = merge_sorted(files, Id::cmp)?;
        let mut file = RecordWriter::create(&path_of(self.folder, self.name, IDS))?;
        let mut last: Option<Mark> = None;
        while let Some(mark) = marks.next_if(|mark| mark.window == self.window)? {
            let refuse =
                |problem: &str| Err(self.release.fault(mark.aggregate as usize, problem.into()));
            match last.replace(mark).filter(|last| last.value == mark.value) {
                Some(last) if last == mark => return refuse("lists one ballot twice"),
                Some(last) => {
                    return refuse(&format!("shares a ballot with aggregate {}", last.aggregate));
                }
                None => {}
            }
            while let Some(id) = earlier.next_if(|id| *id <= mark.value)? {
                if id == mark.value {
                    return refuse("shares a ballot with another release");
                }
            }
            file.write(&[mark.value])?;
        }
        // A file's checksum is checked at its end.
        earlier.try_for_each(|id| id.map(drop))?;
        Ok(file.sync()?)
    }

    /// Also counts each aggregate's different clients.
    fn clients(
        &self,
        marks: &mut Merged<Mark>,
        limit: u32,
        clients_of: &mut [u32],
    ) -> Result<RecordFile, BallotsError> {
        let read = |it: &Record| it.clients.read(&path_of(self.folder, &it.name, CLIENTS));
        let by_key = |a: &Client, b: &Client| a.key.cmp(&b.key);
        let mut earlier = merge_sorted(self.earlier.iter().map(read), by_key)?;
        let mut file = RecordWriter::create(&path_of(self.folder, self.name, CLIENTS))?;
        while let Some(first) = marks.next_if(|mark| mark.window == self.window)? {
            let (key, mut ballots, mut last) = (first.value, 1, first.aggregate as usize);
            clients_of[last] += 1;
            while let Some(mark) =
                marks.next_if(|it| it.window == self.window && it.value == key)?
            {
                let aggregate = mark.aggregate as usize;
                clients_of[aggregate] += u32::from(aggregate != last);
                (ballots, last) = (ballots + 1, aggregate);
            }
            let mut total: u64 = ballots;
            while let Some(client) = earlier.next_if(|client| client.key <= key)? {
                total = total.saturating_add(if client.key == key { client.ballots } else { 0 });
            }
            if total > limit.into() {
                let problem = format!(
                    "gives one client {total} ballots in its window, over the limit of {limit}"
                );
                return Err(self.release.fault(last, problem));
            }
            file.write(&[Client { key, ballots }])?;
        }
        earlier.try_for_each(|client| client.map(drop))?;
        Ok(file.sync()?)
    }
}
