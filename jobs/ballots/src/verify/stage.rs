//! Judges and stages one run: from findings and sums to verdicts, a release and a ledger entry.

use std::fs;
use std::path::Path;

use hushmill_engine::{EngineError, IoContext, RecordFile, remove_if_present, sync_folder};
use hushmill_protocols::ballots::OperatorKey;
use hushmill_run::{RunFolder, Status};

use super::arrange::Arrangement;
use super::assemble::{Assembled, Assembly};
use super::entries::Entries;
use super::findings::{Log, SegmentSums};
use super::groups::Groups;
use super::judge::{Docket, Judgement, Sorts};
use super::night_run::NightRun;
use super::passes::Passes;
use super::row::Finding;
use super::verdicts::{Counts, write_verdicts};
use super::{Flow, Verify};
use crate::BallotsError;
use crate::ledger::{
    BucketBallots, Entry, Held, INPUTS, InputName, Ledger, NightRecord, State, WindowFile,
    WindowRecord, write_checked,
};

pub(super) struct Staging<'a> {
    pub(super) job: &'a Verify,
    pub(super) input: &'a Passes<'a>,
    pub(super) ledger: &'a Ledger,
    pub(super) folder: &'a RunFolder,
    pub(super) run: &'a str,
    pub(super) inputs: &'a [InputName],
    pub(super) night: Option<&'a NightRun<'a>>,
    pub(super) key: Option<&'a OperatorKey>,
}

/// A run whose output is staged.
pub(super) struct Staged {
    pub(super) counts: Counts,
    pub(super) flow: Flow,
    pub(super) expired: Vec<BucketBallots>,
    /// What the ledger is to commit, or why the run leaves no trace in it.
    pub(super) entry: Result<Entry, Status>,
}

impl Staging<'_> {
    pub(super) fn run(
        &self,
        (log, entries): (Log, Entries),
        sums: &SegmentSums,
    ) -> Result<Staged, BallotsError> {
        let Self { job, ledger, folder, run, inputs, key, .. } = *self;
        let Passes { engine, context, plan, budget } = *self.input;
        let sorts = Sorts { folder: folder.work(), memory: budget.sort_bytes };
        let docket = engine.install(|| Docket::new(log, ledger, &context.windows, sorts))?;
        let (stop, intake) = (self.reason_to_stop(&docket), docket.intake);

        let record_in =
            if stop.is_some() { folder.work().join("unrecorded") } else { ledger.run_folder(run) };
        remove_if_present(&record_in)?;
        fs::create_dir_all(&record_in).or_cannot("create", &record_in)?;
        let limit =
            job.max_per_client.unwrap_or(context.campaign.parameters().max_per_client.into());
        let Judgement { refusals, terms, dropped, records } =
            engine.install(|| docket.judge(limit, &record_in))?;

        let staged = folder.stage_afresh()?;
        let counts = write_verdicts((refusals, plan.rows()), (run, inputs), Some(ledger), &staged)?;
        let accepted = records.iter().map(|(ballots, _)| ballots.records()).sum();
        let verdicts = counts.0[Finding::ACCEPTED.verdict()];
        assert_eq!(verdicts, accepted, "each row is either refused or recorded");
        if let Some(status) = stop {
            return Ok(Staged {
                counts,
                flow: Flow::default(),
                expired: Vec::new(),
                entry: Err(status),
            });
        }

        let held = context.windows.iter().map(|window| ledger.held(window));
        let mut held = held.collect::<Result<Vec<_>, _>>()?;
        let carried = held.iter().map(Held::ballots).sum();
        let groups = Groups::new(terms, dropped, folder.work())?;
        let arrangement = Arrangement::new(
            self.input,
            (groups, entries),
            (ledger, &mut held),
            sorts,
            &record_in,
        )?;
        let closing = &self.windows_to_close()?;
        let assembly = Assembly { input: self.input, sums, ledger, run, closing, key };
        let assembled = assembly.run(arrangement, held, &staged)?;
        let flow = flow_of(accepted, carried, &assembled);
        let mut entry = self.record(&assembled, records, closing, &record_in)?;
        let released = flow.released;
        entry.night = self.night.map(|it| NightRecord { intake, released, ..it.record.clone() });
        Ok(Staged { counts, flow, expired: assembled.expired, entry: Ok(entry) })
    }

    fn reason_to_stop(&self, docket: &Docket<'_>) -> Option<Status> {
        let Docket { intake, foreign, matching, .. } = *docket;
        if let Some(earlier) = self.night.and_then(|night| night.follows) {
            // A few late rows are judged with their night's. Stopping would save no ballot that
            // came after its window closed, and would hold up those that did not.
            let own = intake.forgiving_lateness();
            let whole = own.plus(earlier.forgiving_lateness());
            let is_over = [own, whole].iter().all(|it| it.is_over(self.job.max_rejected));
            return is_over.then_some(Status::TooManyRejected);
        }
        let is_over = intake.is_over(self.job.max_rejected);
        if intake.rows > 0 && matching == 0 && (foreign > 0 || !is_over) {
            Some(Status::NoMatchingRows)
        } else if is_over {
            Some(Status::TooManyRejected)
        } else {
            self.job.dry_run.then_some(Status::DryRun)
        }
    }

    /// A night decides as late as it can, since files may have come while it worked.
    fn windows_to_close(&self) -> Result<Vec<String>, BallotsError> {
        let mut windows = super::sorted(&self.job.close);
        windows.retain(|window| !self.ledger.is_closed(window));
        match self.night {
            Some(night) => (night.closable)(self.ledger, windows, self.inputs),
            None => Ok(windows),
        }
    }

    /// Writes the rest of the run's files in the ledger, and makes all of them durable.
    fn record(
        &self,
        assembled: &Assembled,
        records: Vec<(RecordFile, RecordFile)>,
        closed: &[String],
        record_in: &Path,
    ) -> Result<Entry, EngineError> {
        let mut windows = Vec::new();
        for (place, (ballots, clients)) in records.into_iter().enumerate() {
            let held = assembled.held[place].write(&WindowFile::Held.path(record_in, place))?;
            let window = self.input.context.windows[place].clone();
            windows.push(WindowRecord { window, ballots, clients, held });
        }
        let inputs = write_checked(&record_in.join(INPUTS), &self.inputs)?;
        record_in.ancestors().take(3).try_for_each(sync_folder)?;

        let out = match self.job.out.as_path() {
            Some(path) => path.canonicalize().or_cannot("find", path)?.display().to_string(),
            None => self.job.out.to_string(),
        };
        Ok(Entry {
            run: self.run.to_owned(),
            state: State::Publishing,
            out: Some(out),
            home: Some(self.ledger.home().to_owned()),
            origin: None,
            release: (!assembled.release.aggregates.is_empty()).then(|| assembled.digest.clone()),
            released_windows: assembled.released_windows.clone(),
            inputs: Some(inputs),
            windows,
            closed: closed.to_vec(),
            expired: self.ledger.write_expired(self.run, &assembled.expired)?,
            night: None,
        })
    }
}

/// Accounts for every ballot that came in.
fn flow_of(accepted: u64, carried: u64, assembled: &Assembled) -> Flow {
    let flow = Flow {
        accepted,
        carried: carried + assembled.carried_unread,
        released: assembled.release.aggregates.iter().map(|entry| entry.ballots).sum(),
        held: assembled.held.iter().map(Held::ballots).sum(),
        expired: assembled.expired.iter().map(|bucket| bucket.ballots).sum(),
        aggregates: assembled.release.aggregates.len(),
    };
    assert_eq!(flow.accepted + flow.carried, flow.released + flow.held + flow.expired);
    flow
}
