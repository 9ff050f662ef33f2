//! Checks every row, pass by pass, with checkpoints.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use hushmill_engine::{
    Buffers, Engine, EngineError, Journal, Progress, RecordFile, RecordWriter, Spans,
    remove_if_present,
};
use hushmill_kernels::ed25519::Point;
use hushmill_tables::ReadOptions;
use serde::{Deserialize, Serialize};

use super::check::{Check, Stop};
use super::columns::BUCKET_COLUMN;
use super::entries::{self, Entries};
use super::findings::{Findings, SegmentSum, SegmentSums, sums_name};
use super::lines::{Line, Lines, Stream, extend_ranges, lazily, read_lines, rows_of};
use super::partial_sums::{Finished, Pass, SumsLost};
use super::passes::Passes;
use super::plan::PlannedFile;
use super::row::Row;
use crate::BallotsError;
use crate::ledger::Word;
use crate::sum_file::{StoredSum, for_each_affine};

/// A checkpoint. The journal's log has a [`Row`] for each row that it covers.
#[derive(Default, Serialize, Deserialize)]
struct State {
    /// The segments of the current pass; empty between passes. All before them are finished.
    pass: Range<u32>,
    /// The positions that the current pass has covered.
    done: Spans,
    /// Sorted by key.
    sums: Vec<SegmentSum>,
    /// Each checkpoint writes the current pass's sums to a file with the next number.
    files_written: u32,
    rows: u64,
    /// The log of those rows' entries. Release 0.1.0 kept none.
    entries: Option<RecordFile>,
}

/// The work so far.
struct Worked {
    folder: PathBuf,
    journal: Journal<Row>,
    entries: RecordWriter<Word>,
    state: State,
    points: usize,
}

/// The positions of a file that one reader takes.
type Stretch<'a> = (&'a PlannedFile, Range<u64>);

impl Worked {
    fn open(folder: &Path, interval: Duration, points: usize) -> Result<Self, EngineError> {
        let (journal, state) = Journal::open::<State>(folder, interval)?;
        let (state, file) = (state.unwrap_or_default(), folder.join(entries::FILE));
        let entries = match &state.entries {
            Some(kept) => RecordWriter::resume(&file, kept)?,
            None => RecordWriter::create(&file)?,
        };
        Ok(Self { folder: folder.to_owned(), journal, entries, state, points })
    }

    fn log(&mut self, Finished { rows, entries }: &Finished) -> Result<(), EngineError> {
        self.entries.write(entries)?;
        self.state.rows += rows.len() as u64;
        self.journal.append(rows)
    }

    /// The pass that the state is in, with its sums in memory.
    fn resume_pass(&self) -> Result<Pass, EngineError> {
        let pass = Pass::new(self.state.pass.clone(), self.state.done.clone());
        for stored in self.state.sums.iter().filter(|stored| pass.segments.contains(&stored.key.0))
        {
            let sum = stored.read(&self.folder, self.points)?;
            let sum: Vec<Point> = sum.into_iter().map(Point::from).collect();
            pass.add(stored.key, &sum);
        }
        Ok(pass)
    }

    fn checkpoint(&mut self, engine: &Engine, pass: &Pass, finished: bool) -> Result<(), Stop> {
        let earlier = self.state.sums.partition_point(|stored| stored.key.0 < pass.segments.start);
        let outdated = self.state.sums.get(earlier).map(|stored| stored.file);
        let saved = pass.snapshot(engine, |snapshot| {
            self.log(&snapshot.rows)?;
            let Self { folder, journal, entries, state, .. } = self;
            journal.checkpoint(move || {
                let file = state.files_written;
                let mut out = RecordWriter::create(&folder.join(sums_name(file)))?;
                state.sums.truncate(earlier);
                for_each_affine(engine, &snapshot.sums, |place, sum| {
                    let sum = StoredSum::append(&mut out, sum)?;
                    state.sums.push(SegmentSum { key: snapshot.keys[place], file, sum });
                    Ok::<_, EngineError>(())
                })?;
                out.sync()?;
                state.entries = Some(entries.sync()?);
                state.files_written += 1;
                state.done = snapshot.done;
                if finished {
                    (state.pass.start, state.done) = (state.pass.end, Spans::default());
                }
                Ok(&*state)
            })
        });
        saved.map_err(|SumsLost| Stop::SumsLost)??;
        Ok(outdated.map_or(Ok(()), |file| remove_if_present(&self.folder.join(sums_name(file))))?)
    }
}

impl Passes<'_> {
    /// Goes on from the journal in `folder`, to the end.
    pub(super) fn run(&self, folder: &Path, interval: Duration) -> Result<Findings, BallotsError> {
        let points = self.context.campaign.parameters().elements() + 1;
        let mut worked = Worked::open(folder, interval, points)?;
        let resumed = worked.state.rows;
        self.engine.take_usage();
        let progress = self.engine.progress("verify", "ballots", Some(self.plan.rows()));
        progress.resume_at(resumed);

        let (segments, buffers) = (self.plan.segments.len(), self.budget.buffers(self.engine));
        while (worked.state.pass.start as usize) < segments {
            if worked.state.pass.is_empty() {
                let fitting = self.budget.sums / self.context.windows.len();
                worked.state.pass.end =
                    segments.min(worked.state.pass.start as usize + fitting) as u32;
            }
            let pass = worked.resume_pass()?;
            match self.run_pass(&pass, &mut worked, &buffers, &progress) {
                Ok(()) => {}
                Err(Stop::Broken(error)) => return Err(error),
                // Each time costs a device, so this ends.
                Err(Stop::SumsLost) => {
                    pass.abandon(self.engine);
                    // Its log must be flushed before it is cut back.
                    drop(worked);
                    worked = Worked::open(folder, interval, points)?;
                    progress.resume_at(worked.state.rows);
                }
            }
        }
        assert_eq!(worked.state.rows, self.plan.rows(), "each row has exactly one finding");
        let entries = vec![(worked.folder.clone(), worked.state.entries)];
        let (entries, mut sums) =
            (Entries::new(&self.context.campaign, entries), SegmentSums::default());
        sums.add(worked.folder, 0, worked.state.sums);
        let log = Box::new(worked.journal.records()?);
        Ok(Findings { log, entries, sums, resumed, devices: self.engine.take_usage() })
    }

    fn run_pass(
        &self,
        pass: &Pass,
        worked: &mut Worked,
        buffers: &Buffers,
        progress: &Progress,
    ) -> Result<(), Stop> {
        let Self { engine, budget, .. } = self;
        let (check, done) = (Check { input: self, pass }, worked.state.done.clone());
        let sources = self.stretches(&pass.segments).map(|stretch| {
            let units = self.units(stretch, &pass.segments, &done, buffers);
            Ok(units.map(|unit| Ok(unit?)))
        });
        let (mut journal_is_sound, mut gpus) = (true, engine.gpus());
        let outcome = engine.run(&check, &budget.crew, sources, progress, |()| {
            journal_is_sound = false;
            worked.log(&pass.take_rows())?;
            // If a GPU has taken sums with it, all work from now on would be for nothing.
            if worked.journal.is_due() || engine.gpus() < gpus {
                gpus = engine.gpus();
                worked.checkpoint(engine, pass, false)?;
            }
            journal_is_sound = true;
            Ok(())
        });
        // What was finished before a device or a file failed is worth keeping too.
        if journal_is_sound {
            let saved = worked.checkpoint(engine, pass, outcome.is_ok());
            return outcome.and(saved);
        }
        outcome
    }

    /// The parts of the input that may have rows of these segments.
    fn stretches(&self, segments: &Range<u32>) -> impl Iterator<Item = Stretch<'_>> + Send {
        let extents = &self.plan.segments[segments.start as usize..segments.end as usize];
        let (start, end) = (extents[0].start, extents.iter().map(|it| it.end).max().unwrap_or(0));
        let files = &self.plan.files[self.plan.file_at(start)..=self.plan.file_at(end - 1)];
        let all = files.iter().flat_map(|file| file.stretches.iter().map(move |it| (file, it)));
        let within = move |it: &Range<u64>| it.start.max(start)..it.end.min(end);
        all.map(move |(file, stretch)| (file, within(stretch))).filter(|(_, it)| !it.is_empty())
    }

    fn units<'a>(
        &'a self,
        stretch: Stretch<'a>,
        segments: &'a Range<u32>,
        done: &'a Spans,
        buffers: &'a Buffers,
    ) -> Stream<'a, Lines<Line>> {
        let file = stretch.0;
        lazily(move || read_lines(self, buffers, file, &self.wanted(stretch, segments, done)?))
    }

    /// The positions of a stretch that are in these segments and not done.
    fn wanted(
        &self,
        (file, stretch): Stretch<'_>,
        segments: &Range<u32>,
        done: &Spans,
    ) -> Result<Vec<Range<u64>>, BallotsError> {
        let left = done.gaps(stretch);
        if left.is_empty() || segments.len() == self.plan.segments.len() {
            return Ok(left);
        }
        let options = ReadOptions::new(&[BUCKET_COLUMN]).memory_bytes(self.budget.page_bytes);
        let mut wanted = Vec::new();
        for batch in file.file.read(&options.rows(rows_of(file, &left)))? {
            let batch = batch?;
            for index in 0..batch.len() {
                let position = file.positions.start + batch.row(index);
                let found = self.plan.locate(self.context, batch.text(0, index), position);
                // A row that the plan lacks is read too, so that the check reports the change.
                if found.is_none_or(|(_, segment)| segments.contains(&segment)) {
                    extend_ranges(&mut wanted, position..position + 1);
                }
            }
        }
        Ok(wanted)
    }
}
