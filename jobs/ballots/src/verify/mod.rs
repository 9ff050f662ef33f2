//! `ballots verify`: plan, work, stage, commit, publish.

mod arrange;
mod assemble;
mod budget;
mod check;
mod columns;
mod context;
mod details;
mod divide;
mod entries;
mod extracts;
mod findings;
mod groups;
mod judge;
mod lines;
mod matching;
mod merge;
mod moves;
mod night;
mod night_run;
mod options;
mod pack;
mod partial_sums;
mod passes;
mod plan;
mod pool;
mod record;
mod recount;
mod roll_writer;
mod row;
mod shard;
mod split;
mod stage;
mod verdicts;
mod waves;
mod whole_night;
mod work;

use hushmill_engine::Engine;
use hushmill_run::{Summary, discover};
use hushmill_tables::Inputs;

use self::context::Context;
pub(crate) use self::context::sorted;
pub(crate) use self::details::Flow;
pub use self::details::VerifyDetails;
pub(crate) use self::merge::{MergeShards, merge};
pub(crate) use self::night::{merge_night, verify_night, verify_night_shard};
pub(crate) use self::night_run::NightRun;
pub(crate) use self::options::MAX_WINDOWS;
pub use self::options::Verify;
pub(crate) use self::pool::Closing;
use self::record::{Recording, open_ledger};
pub(crate) use self::recount::{Recount, recount};
use self::whole_night::WholeNight;
use crate::BallotsError;
use crate::ledger::Ledger;

/// Gives every row a verdict, sums the ballots that count, and releases the sums that have enough
/// clients. Called again, it resumes an unfinished run, and returns a finished one's summary.
pub fn verify(engine: &Engine, job: &Verify) -> Result<Summary<VerifyDetails>, BallotsError> {
    let context = Context::of(engine, job)?;
    if let Some(shard) = job.shard {
        return shard::verify_shard(engine, job, &context, shard, &discover(engine, &job.inputs)?);
    }
    let ledger = &mut open_ledger(job, &context.campaign)?;
    let source = WholeNight::new(job, discover(engine, &job.inputs)?);
    Recording { job, context: &context, ledger, night: None }.run(engine, source)
}

/// A run with no input, which closes windows and releases what they have pooled.
pub(crate) fn close_in_a_run(
    engine: &Engine,
    job: &Verify,
    ledger: &mut Ledger,
) -> Result<Summary<VerifyDetails>, BallotsError> {
    let source = WholeNight::new(job, Inputs::default());
    Recording { job, context: &Context::of(engine, job)?, ledger, night: None }.run(engine, source)
}
