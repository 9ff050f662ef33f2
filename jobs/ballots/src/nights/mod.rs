//! A campaign's nights, from one job file. The ledger says what has been done, so each command
//! here can be repeated at any time, and goes on from there.

mod belonging;
mod billed_empty;
mod calendar;
mod campaign_status;
mod catch_up;
mod dates;
mod invoice;
mod job_file;
mod metrics;
mod opening;
mod published;
mod report_text;
mod run_report;
mod shards;
mod status;
mod summary;
mod template;
mod trustee_night;

pub(crate) use self::catch_up::{CatchUp, catch_up};
pub(crate) use self::invoice::{Invoice, invoice};
pub(crate) use self::job_file::Job;
pub(crate) use self::report_text::bucket_lines;
pub(crate) use self::report_text::{REPORT, reports_counts};
pub(crate) use self::run_report::Standing;
pub(crate) use self::shards::run_shard;
pub(crate) use self::status::status;
pub(crate) use self::summary::NightsSummary;
pub(crate) use self::trustee_night::{TrusteeNight, trustee_night};
