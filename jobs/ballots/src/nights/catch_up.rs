//! `hushmill run`: counts what has come, closes what can close, and tallies what has its shares.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use hushmill_engine::Engine;
use hushmill_protocols::ballots::Campaign;
use hushmill_run::{Gate, Ledger as _, RunError, RunFolder, Shard};
use hushmill_tables::Inputs;

use super::calendar::{Arrived, Calendar, adopt_runs, intake_of, new_record, record_at, runs_of};
use super::dates::{date_of, in_night};
use super::job_file::{Job, Night};
use super::opening::open_run;
use super::run_report::RunReport;
use super::summary::NightsSummary;
use super::{belonging, billed_empty, metrics, shards, status};
use crate::close::{CloseSummary, close_unless_pooled};
use crate::keys::{read_campaign, read_key};
use crate::ledger::{InputName, Ledger};
use crate::verify::{NightRun, merge_night, verify_night};
use crate::{BallotsError, VerifyDetails};

/// The options of `hushmill run`.
#[derive(Clone, Debug, Default, clap::Args)]
pub(crate) struct CatchUp {
    /// The last night [default: yesterday, in UTC]
    #[arg(long, value_name = "YYYY-MM-DD")]
    pub date: Option<String>,
    /// Only verify one of N parts of each night, from 0, into shards/ in its run's folder
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Join the N parts that --shard verified, and go on from there
    #[arg(long, value_name = "N", conflicts_with = "shard")]
    pub merge: Option<u32>,
    /// Override the job file's gate, to let a stopped night through
    #[arg(long, value_name = "SHARE", conflicts_with = "shard")]
    #[arg(value_parser = Gate::parse_unchecked)]
    pub max_rejected: Option<Gate>,
    /// End the campaign: wait for no more input, and close every window of its nights
    #[arg(long, conflicts_with = "shard")]
    pub close_all: bool,
}

/// Brings every night up to date, oldest first. One that fails or is stopped keeps its windows
/// open and holds up no other; the first failure is returned at the end.
pub(crate) fn catch_up(
    engine: &Engine,
    job: &Job,
    options: &CatchUp,
) -> Result<NightsSummary, BallotsError> {
    let until = date_of("date", options.date.as_deref())?;
    options.merge.map(shards::check_count).transpose()?;
    let (night, metrics) = (job.night(until)?, job.metrics(until)?);
    let campaign = read_campaign(&night.verify.campaign)?;
    let folder = Ledger::folder_of(night.verify.ledger.as_deref(), &night.verify.campaign)?;
    let mut ledger = Ledger::lock(&folder, &campaign)?;
    // A wrong key should stop the night now, not after hours of work.
    for key in &night.keys {
        read_key(&campaign, key)?;
    }
    belonging::require_every_release(&campaign, &night, &ledger)?;
    ledger.settle()?;
    if adopt_runs(job, &mut ledger)? {
        ledger.save()?;
    }

    let calendar = &Calendar::survey(job, &ledger, until, options.close_all)?;
    belonging::require_every_run(calendar, &ledger)?;
    belonging::require_own_folders(calendar, &ledger)?;
    let (runs, closings, failures) = Default::default();
    let (campaign, shards) = (&campaign, options.merge);
    let mut round = Round { engine, campaign, calendar, shards, ledger, runs, closings, failures };
    round.for_each_night(Round::count)?;
    round.for_each_night(Round::close)?;
    round.for_each_night(Round::tally)?;

    let Round { ledger, runs, closings, mut failures, .. } = round;
    // A campaign is usually ended some days after its last ballots.
    let lacks_input = !options.close_all && !runs.keys().any(|&(date, _)| date == until);
    if lacks_input && failures.is_empty() {
        let inputs = night.verify.inputs.join(", ");
        failures.push(in_night(until)(RunError::NoInput { inputs }.into()));
    }
    if let Some(file) = metrics {
        let status = status::of_calendar(calendar, campaign, &ledger);
        let written = status.and_then(|it| metrics::write(&file, &it, Some(failures.is_empty())));
        failures.extend(written.err());
    }
    let summary = NightsSummary::new(until, runs.into_values().collect(), closings);
    let mut failures = failures.into_iter();
    let Some(first) = failures.next() else { return Ok(summary) };
    summary.headlines().iter().for_each(|line| engine.say(line));
    failures.for_each(|failure| engine.say(&format!("error: {failure}")));
    Err(first)
}

/// One call's work on a ledger.
struct Round<'a> {
    engine: &'a Engine,
    campaign: &'a Campaign,
    calendar: &'a Calendar<'a>,
    shards: Option<u32>,
    ledger: Ledger,
    /// The runs that it made or went on with, by night and number.
    runs: BTreeMap<(NaiveDate, usize), RunReport>,
    closings: Vec<CloseSummary>,
    failures: Vec<BallotsError>,
}

impl Round<'_> {
    fn for_each_night(
        &mut self,
        step: fn(&mut Self, &Night) -> Result<(), BallotsError>,
    ) -> Result<(), BallotsError> {
        for night in self.calendar.due() {
            self.engine.check_cancelled()?;
            if let Err(error) = step(self, night) {
                self.engine.check_cancelled()?;
                if self.ledger.reload().is_err() {
                    return Err(in_night(night.date)(error));
                }
                self.failures.push(in_night(night.date)(error));
            }
        }
        Ok(())
    }

    /// Makes runs until the night has no uncounted file.
    fn count(&mut self, night: &Night) -> Result<(), BallotsError> {
        // A second run takes the files that came during the first. Any more wait for the next call.
        for _ in (0..2).filter(|_| self.calendar.has_files(night)) {
            let Arrived { files, lacking } = self.calendar.uncounted(night, &self.ledger, &[])?;
            if files.files().is_empty() {
                break;
            }
            billed_empty::require_unbilled(self.calendar.job, night, &self.ledger)?;
            if let Some(inputs) = lacking
                && runs_of(&self.ledger, night).is_empty()
                && (self.calendar.has_patience_for(night) || !self.calendar.job.has_dated_input())
            {
                return Err(RunError::NoInput { inputs }.into());
            } else if !self.run(night, files)? {
                break;
            }
        }
        Ok(())
    }

    /// Makes the night's next run, and says whether the ledger has it.
    fn run(&mut self, night: &Night, files: Inputs) -> Result<bool, BallotsError> {
        let Self { engine, calendar, .. } = *self;
        let number = runs_of(&self.ledger, night).len() + 1;
        let mut job = night.verify.clone();
        (job.out, job.close) = (night.out(number), calendar.to_close(night, &self.ledger));
        if let Some(old) = RunFolder::summary_in::<VerifyDetails>(&job.out)?
            && old.status.is_final()
        {
            let (run, out) = (old.run, job.out.to_string());
            if self.ledger.has_run(&run) {
                let problem = format!("{out} holds another night's run; put {{date}} in `out`");
                return Err(calendar.job.refuse(problem));
            }
            return Err(BallotsError::LedgerBehind { run, out });
        }

        let is_late = number > 1 || job.windows.iter().any(|window| self.ledger.is_closed(window));
        let closable = |ledger: &Ledger, windows, also: &[InputName]| {
            calendar.closable(ledger, windows, Some((night, also)))
        };
        let run = NightRun {
            record: new_record(night, number),
            root: &calendar.job.root,
            follows: is_late.then(|| intake_of(&self.ledger, night)),
            closable: &closable,
        };
        // Late files that came after the shards began are few, and are verified here.
        let is_sharded =
            !files.files().is_empty() && (number == 1 || shards::have_begun(&job.out)?);
        let summary = match self.shards.filter(|_| is_sharded) {
            Some(count) => {
                let folders = shards::folders(&job.out, count);
                merge_night(engine, &job, &mut self.ledger, &run, (&folders, &files))?
            }
            None => verify_night(engine, &job, &mut self.ledger, &run, files)?,
        };

        let is_recorded = summary.status.is_final();
        let mut report = RunReport::new(night, number, Some(summary));
        if is_recorded {
            report.too_late =
                record_at(&self.ledger, self.ledger.entries().len() - 1).intake.too_late;
            report.lost_too_many = is_late
                && report.too_late > 0
                && intake_of(&self.ledger, night).is_over(job.max_rejected);
        } else {
            report.write(night)?;
        }
        self.runs.insert((night.date, number), report);
        Ok(is_recorded)
    }

    /// Closes the windows that had to stay open when their night ran, or whose night never came.
    fn close(&mut self, night: &Night) -> Result<(), BallotsError> {
        let due = self.calendar.to_close(night, &self.ledger);
        let windows = self.calendar.closable(&self.ledger, due, None)?;
        // Otherwise the night's own next run closes them.
        if windows.is_empty()
            || !self.calendar.uncounted(night, &self.ledger, &[])?.files.files().is_empty()
        {
            return Ok(());
        }
        match close_unless_pooled(&mut self.ledger, self.campaign, &windows)? {
            Some(closing) => self.closings.push(closing),
            None => drop(self.run(night, Inputs::default())?),
        }
        Ok(())
    }

    /// Opens and tallies each of the night's runs that has no counts yet.
    fn tally(&mut self, night: &Night) -> Result<(), BallotsError> {
        let mut outcome = Ok(());
        for (number, place) in (1..).zip(runs_of(&self.ledger, night)) {
            let is_asked_for = night.date == self.calendar.until;
            if is_asked_for || !record_at(&self.ledger, place).tallied {
                let report = self.runs.entry((night.date, number));
                let report = report.or_insert_with(|| RunReport::new(night, number, None));
                let opened =
                    open_run(self.engine, self.campaign, (&mut self.ledger, place), night, report);
                outcome = outcome.and(opened);
            }
        }
        outcome
    }
}
