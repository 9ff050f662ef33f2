//! Decides which valid ballots count, by sorting the log on disk: first the duplicates go, and
//! then the ballots over a client's limit.

use std::cmp::Ordering;
use std::fs;
use std::path::{Path, PathBuf};

use hushmill_engine::{
    EngineError, IoContext, Merged, RecordFile, RecordWriter, Sorter, Spill, remove_if_present,
};

use super::extracts::{Candidate, First, Origin, Refusal, Term};
use super::findings::Log;
use super::row::{Finding, NO_WINDOW, THIS_RUN};
use crate::ledger::{ClientCount, Intake, Ledger, Seen, WindowFile};

/// Where and how staging sorts.
#[derive(Clone, Copy)]
pub(super) struct Sorts<'a> {
    pub(super) folder: &'a Path,
    pub(super) memory: u64,
}

impl Sorts<'_> {
    pub(super) fn by<T: Spill>(
        self,
        order: impl Fn(&T, &T) -> Ordering + Copy + Send + Sync + 'static,
    ) -> Sorter<T> {
        Sorter::new(self.folder, self.memory, order)
    }
}

/// The log, with the valid ballots apart from the rest.
pub(super) struct Docket<'a> {
    sorts: Sorts<'a>,
    ledger: &'a Ledger,
    windows: &'a [String],
    candidates: Sorter<Candidate>,
    terms: Sorter<Term>,
    refusals: Sorter<Refusal>,
    pub(super) intake: Intake,
    /// The rows of another campaign or window.
    pub(super) foreign: u64,
    /// The rows that name this campaign and an open window of this run.
    pub(super) matching: u64,
}

pub(super) struct Judgement {
    /// Every row that is not accepted, by position.
    pub(super) refusals: Merged<Refusal>,
    /// Every valid ballot, by window, bucket and position.
    pub(super) terms: Merged<Term>,
    /// Those that do not count, in the same order.
    pub(super) dropped: Merged<Origin>,
    /// For each window, the ledger's files of ballots and of clients.
    pub(super) records: Vec<(RecordFile, RecordFile)>,
}

impl<'a> Docket<'a> {
    pub(super) fn new(
        log: Log,
        ledger: &'a Ledger,
        windows: &'a [String],
        sorts: Sorts<'a>,
    ) -> Result<Self, EngineError> {
        let mut candidates = sorts.by(|a: &Candidate, b: &Candidate| {
            a.id.cmp(&b.id).then(a.origin.position.cmp(&b.origin.position))
        });
        let mut terms = sorts.by(|a: &Term, b: &Term| a.origin.by_group(&b.origin));
        let mut refusals = sorts.by(Refusal::by_position);
        let closed: Vec<bool> = windows.iter().map(|window| ledger.is_closed(window)).collect();
        let (mut intake, mut foreign, mut matching) = (Intake::default(), 0, 0);
        let mut entries = 0..;
        for row in log {
            let mut row = row?;
            let entry = if row.has_entry() { entries.next() } else { None };
            intake.rows += 1;
            match row.window {
                NO_WINDOW => {}
                // A damaged log can name any window, and fails only at its end.
                window if closed.get(window as usize) == Some(&true) => {
                    row.finding = Finding::CLOSED_WINDOW;
                }
                _ => matching += 1,
            }
            if row.finding == Finding::ACCEPTED {
                let origin = Origin::of(&row);
                candidates.push(Candidate { id: row.id, client: row.client, origin })?;
                terms.push(Term::of(&row, entry))?;
            } else {
                intake.rejected += u64::from(row.finding.is_rejection());
                intake.too_late += u64::from(row.finding == Finding::CLOSED_WINDOW);
                foreign += u64::from(row.finding.is_foreign());
                refusals.push(Refusal::new(row.position, row.finding))?;
            }
        }
        Ok(Self { sorts, ledger, windows, candidates, terms, refusals, intake, foreign, matching })
    }

    /// Gives every valid ballot its verdict, and writes the ledger's new files into `record_in`.
    pub(super) fn judge(self, limit: u64, record_in: &Path) -> Result<Judgement, EngineError> {
        let Self { sorts, ledger, windows, candidates, terms, refusals, .. } = self;
        let dropped = sorts.by(Origin::by_group);
        let mut judge = Judge { sorts, ledger, record_in, refusals, dropped };
        let create = |place| RecordWriter::create(&judge.path(WindowFile::Ballots, place));
        let mut ballots = (0..windows.len()).map(create).collect::<Result<Vec<_>, _>>()?;
        let mut firsts = judge.drop_duplicates(candidates.finish()?, &mut ballots)?;

        let mut records = Vec::new();
        for (place, (window, ballots)) in windows.iter().zip(ballots).enumerate() {
            // A closed window has neither candidates nor files.
            let earlier = (!ledger.is_closed(window)).then(|| ledger.client_counts(window));
            let limit = earlier.transpose()?.map(|earlier| (limit, earlier));
            let (clients, excess) = judge.count_clients(place, limit, &mut firsts)?;
            records.push((judge.strike_out(place, ballots, excess)?, clients));
        }
        drop(firsts);
        let (refusals, dropped) = (judge.refusals.finish()?, judge.dropped.finish()?);
        Ok(Judgement { refusals, terms: terms.finish()?, dropped, records })
    }
}

struct Judge<'a> {
    sorts: Sorts<'a>,
    ledger: &'a Ledger,
    record_in: &'a Path,
    refusals: Sorter<Refusal>,
    dropped: Sorter<Origin>,
}

impl Judge<'_> {
    fn path(&self, file: WindowFile, place: usize) -> PathBuf {
        file.path(self.record_in, place)
    }

    fn refuse(&mut self, origin: Origin, refusal: Refusal) -> Result<(), EngineError> {
        self.dropped.push(origin)?;
        self.refusals.push(refusal)
    }

    /// Writes the ballots that are no duplicates to their windows' files, and returns them by
    /// window, client and position.
    fn drop_duplicates(
        &mut self,
        by_id: Merged<Candidate>,
        ballots: &mut [RecordWriter<Seen>],
    ) -> Result<Merged<First>, EngineError> {
        // As a big-endian number, a client sorts as its bytes do.
        let key =
            |it: &First| (it.origin.window, u128::from_be_bytes(it.client.0), it.origin.position);
        let mut firsts = self.sorts.by(move |a: &First, b: &First| key(a).cmp(&key(b)));
        let mut counted = self.ledger.counted()?;
        let mut original: Option<(Seen, u32)> = None;
        for candidate in by_id {
            let Candidate { id, client, origin } = candidate?;
            while let Some((seen, entry)) = counted.next_if(|(seen, _)| seen.id <= id)? {
                original = Some((seen, entry as u32));
            }
            if let Some((seen, entry)) = original.filter(|(seen, _)| seen.id == id) {
                self.refuse(origin, Refusal::duplicate(origin.position, seen.position, entry))?;
                continue;
            }
            let seen = Seen { id, position: origin.position };
            original = Some((seen, THIS_RUN));
            let file = &mut ballots[origin.window as usize];
            firsts.push(First { client, origin, record: file.records() })?;
            file.write(&[seen])?;
        }
        // A file's checksum is checked at its end.
        counted.try_for_each(|seen| seen.map(drop))?;
        firsts.finish()
    }

    /// Applies `limit`, which comes with what earlier runs accepted, to the window at `place`.
    /// Returns its file of clients, and the records of the ballots that are over the limit.
    fn count_clients(
        &mut self,
        place: usize,
        mut limit: Option<(u64, Merged<ClientCount>)>,
        firsts: &mut Merged<First>,
    ) -> Result<(RecordFile, Merged<u64>), EngineError> {
        let mut clients = RecordWriter::create(&self.path(WindowFile::Clients, place))?;
        let mut excess = self.sorts.by(u64::cmp);
        let in_window = |first: &First| first.origin.window as usize == place;
        while let Some(client) = firsts.peek().filter(|it| in_window(it)).map(|it| it.client) {
            let mut allowed = u64::MAX;
            if let Some((limit, earlier)) = &mut limit {
                allowed = *limit;
                while let Some(count) = earlier.next_if(|count| count.client <= client)? {
                    if count.client == client {
                        allowed = allowed.saturating_sub(count.ballots);
                    }
                }
            }
            let mut ballots = 0;
            while let Some(First { origin, record, .. }) =
                firsts.next_if(|it| in_window(it) && it.client == client)?
            {
                if ballots < allowed {
                    ballots += 1;
                } else {
                    excess.push(record)?;
                    self.refuse(origin, Refusal::new(origin.position, Finding::RATE_LIMITED))?;
                }
            }
            clients.write(&[ClientCount { client, ballots }])?;
        }
        if let Some((_, earlier)) = &mut limit {
            earlier.try_for_each(|count| count.map(drop))?;
        }
        Ok((clients.sync()?, excess.finish()?))
    }

    /// Finishes a window's file of ballots, without the records in `excess`.
    fn strike_out(
        &self,
        place: usize,
        mut ballots: RecordWriter<Seen>,
        mut excess: Merged<u64>,
    ) -> Result<RecordFile, EngineError> {
        if excess.peek().is_none() {
            return ballots.sync();
        }
        let (all, path) = (ballots.flush()?, self.path(WindowFile::Ballots, place));
        let draft = path.with_extension("draft");
        fs::rename(&path, &draft).or_cannot("rename", &path)?;
        ballots = RecordWriter::create(&path)?;
        for (record, seen) in (0..).zip(all.read::<Seen>(&draft)) {
            let seen = seen?;
            if excess.next_if(|&next| next == record)?.is_none() {
                ballots.write(&[seen])?;
            }
        }
        remove_if_present(&draft)?;
        ballots.sync()
    }
}
