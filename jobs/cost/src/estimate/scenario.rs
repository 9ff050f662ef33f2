//! What is to be priced.

use std::ops::RangeInclusive;

use serde::Serialize;

use super::amounts::{amount, dollars, share};
use super::volumes::Volumes;
use crate::jobs::{JOBS, Job};
use crate::kernels::ballots;
use crate::{CostError, digits};

/// As many as a campaign of the paper's shape can have.
const MAX_ADS: f64 = 524_288.0;

/// A day's load.
// The volumes come last in the JSON and before `--hours` in the help, hence `display_order`.
#[derive(Clone, Debug, PartialEq, Serialize, clap::Args)]
pub struct Scenario {
    /// The ads in the campaign, each with eight counters
    #[arg(long, value_name = "N", value_parser = amount, default_value = "4,000")]
    pub ads: f64,
    /// The impressions in a day [default: 2 billion]
    #[arg(long, value_name = "N", value_parser = amount)]
    #[arg(default_value = "2 billion", hide_default_value = true)]
    pub impressions: f64,
    /// The share of a ballot's 20 votes that are impressions
    #[arg(long, value_name = "SHARE", value_parser = share, default_value = "100%")]
    pub fill: f64,
    /// What a thousand impressions earn
    #[arg(long, value_name = "DOLLARS", value_parser = dollars, default_value = "1")]
    pub revenue_cpm: f64,
    /// The Feldman shares in a day [default: 1 billion]
    #[arg(long, value_name = "N", value_parser = amount)]
    #[arg(default_value = "1 billion", hide_default_value = true)]
    pub shares: f64,
    /// The time in which a day's rows must be checked
    #[arg(long, value_name = "N", default_value = "8")]
    #[arg(display_order = 100)]
    pub hours: f64,
    /// How long they are stored
    #[arg(long, value_name = "N", default_value = "1")]
    #[arg(display_order = 101)]
    pub keep_days: f64,
    /// The PIR clients at the busiest time
    #[arg(long, value_name = "N", value_parser = amount, default_value = "10,000")]
    #[arg(display_order = 102)]
    pub viewers: f64,
    /// The films in their library
    #[arg(long, value_name = "N", value_parser = amount, default_value = "8,192")]
    #[arg(display_order = 103)]
    pub objects: f64,
    /// The share of the rented time in which a machine works
    #[arg(long, alias = "utilization", value_name = "SHARE", value_parser = share)]
    #[arg(default_value = "80%", display_order = 104)]
    pub utilisation: f64,
    /// The rows in a day of each job in `JOBS`.
    #[serde(flatten)]
    #[command(flatten)]
    pub volumes: Volumes,
}

impl Default for Scenario {
    fn default() -> Self {
        hushmill_run::default_arguments()
    }
}

impl Scenario {
    pub(super) fn check(&self) -> Result<(), CostError> {
        let refuse = |option, range| Err(CostError::BadOption { option, range });
        let between = |range: &RangeInclusive<f64>| {
            format!("from {} to {}", digits(*range.start()), digits(*range.end()))
        };
        let volumes = JOBS.iter().map(|job| (job.name, self.volume(job), 1.0..=1e15));
        let counts = [
            ("ads", self.ads, 1.0..=MAX_ADS),
            ("impressions", self.impressions, 1.0..=1e15),
            ("shares", self.shares, 1.0..=1e15),
            ("viewers", self.viewers, 1.0..=1e8),
            ("objects", self.objects, 1.0..=1e7),
        ];
        for (option, value, range) in counts.into_iter().chain(volumes) {
            if !range.contains(&value) || value.fract() != 0.0 {
                return refuse(option, format!("a whole number {}", between(&range)));
            }
        }
        for (option, value, range) in [
            ("revenue-cpm", self.revenue_cpm, 0.001..=10_000.0),
            ("hours", self.hours, 0.01..=24.0),
            ("keep-days", self.keep_days, 0.0..=10_000.0),
        ] {
            if !range.contains(&value) {
                return refuse(option, between(&range));
            }
        }
        for (option, value) in [("fill", self.fill), ("utilisation", self.utilisation)] {
            if !(0.001..=1.0).contains(&value) {
                return refuse(option, "a share from 0.1% to 100%, written like 80% or 0.8".into());
            }
        }
        Ok(())
    }

    pub(crate) fn volume(&self, job: &Job) -> f64 {
        self.volumes.0[job.name]
    }

    pub(crate) fn has_popcorns_library(&self) -> bool {
        self.objects == Self::default().objects
    }

    pub(crate) fn impressions_per_ballot(&self) -> f64 {
        self.fill * f64::from(ballots::parameters(self.ads as u32).votes)
    }
}
