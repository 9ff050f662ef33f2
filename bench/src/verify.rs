//! The whole of `ballots verify`, from Parquet files in the page cache to a published release.

use std::fs;
use std::path::{Path, PathBuf};

use hushmill_ballots::{Signing, Simulate, Verify, VerifyDetails, init_ledger, simulate, verify};
use hushmill_engine::Engine;
use hushmill_protocols::ballots::{BallotFormat, Parameters, deal};
use hushmill_run::{Gate, Summary, arguments};
use tempfile::TempDir;

use crate::ballot_kernels::batch_products;
use crate::cores::pin_to;
use crate::engines::{ALL_CORES, cpu_engine};
use crate::msm::{self, Input};
use crate::race::{Race, Runner};
use crate::{Bench, Failure};

const WINDOW: &str = "night";
const USUAL_BALLOTS: u64 = 256;

/// The paper's ads and counters, and the usual votes.
pub(crate) const FULL_SIZE: (u32, u8, u32) = (4000, 8, 20);

pub(crate) struct Campaign {
    folder: TempDir,
    parameters: Parameters,
}

/// A folder of simulated ballots.
struct Night<'a> {
    campaign: &'a Campaign,
    folder: TempDir,
    valid: u64,
}

impl Campaign {
    pub(crate) fn new(size: (u32, u8, u32)) -> Result<Self, Failure> {
        Self::in_format(BallotFormat::Two, size)
    }

    pub(crate) fn in_format(
        format: BallotFormat,
        (ads, counters, votes): (u32, u8, u32),
    ) -> Result<Self, Failure> {
        let mut parameters = Parameters::new(ads, (0..counters).map(|it| it.to_string()).collect());
        // So that every bucket is released, which is the more work.
        (parameters.min_clients, parameters.votes, parameters.format) = (1, votes, format);
        let (campaign, keys) = deal(&parameters)?;
        let made = Self { folder: tempfile::tempdir()?, parameters };
        fs::write(made.file("campaign.pub"), campaign.as_bytes())?;
        fs::write(made.file("trustee-1.key"), keys[0].to_bytes())?;
        Ok(made)
    }

    fn of(bench: &Bench) -> Result<Self, Failure> {
        Self::new(if bench.quick { (10, 8, 3) } else { FULL_SIZE })
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A folder with `ballots/` in it, and how many of those are valid.
    pub(crate) fn simulate(
        &self,
        ballots: u64,
        buckets: u32,
        invalid: f64,
    ) -> Result<(TempDir, u64), Failure> {
        let folder = tempfile::tempdir()?;
        let (campaign, keys) = (self.file("campaign.pub").into(), vec![self.file("trustee-1.key")]);
        let job = Simulate {
            campaign,
            keys,
            enroller_key: None,
            window: WINDOW.into(),
            count: ballots,
            bucket_count: buckets,
            invalid,
            seed: Some(1),
            out: folder.path().into(),
        };
        let made = simulate(&cpu_engine(ALL_CORES)?, &job)?;
        Ok((folder, ballots - made.invalid))
    }

    #[cfg(feature = "cuda")]
    pub(crate) fn one_ballot(&self) -> Result<Vec<u8>, Failure> {
        use hushmill_protocols::ballots::{self, Vote, Voter};

        let campaign = ballots::Campaign::from_bytes(fs::read(self.file("campaign.pub"))?)?;
        let voter = Voter { client: "client", bucket: "bucket" };
        let votes = [Vote { slot: 0, counter: 0 }];
        Ok(ballots::cast(&campaign, WINDOW, voter, &votes, &mut rand::rng())?)
    }

    fn night(&self, ballots: u64, buckets: u32, invalid: f64) -> Result<Night<'_>, Failure> {
        let (folder, valid) = self.simulate(ballots, buckets, invalid)?;
        Ok(Night { campaign: self, folder, valid })
    }

    /// One run, with a new ledger.
    fn verify(
        &self,
        engine: &Engine,
        input: &Path,
        dry_run: bool,
    ) -> Result<Summary<VerifyDetails>, Failure> {
        let scratch = tempfile::tempdir()?;
        let job = Verify {
            inputs: vec![input.display().to_string()],
            campaign: self.file("campaign.pub").into(),
            ledger: Some(scratch.path().join("ledger")),
            max_rejected: Gate::OPEN,
            // The benchmarks repeat a few clients' ballots many times.
            max_per_client: Some(u64::MAX),
            dry_run,
            out: scratch.path().join("run").into(),
            ..arguments(["input", "--campaign=campaign", "--out=run", "--window", WINDOW])?
        };
        let is_signed = self.parameters.format == BallotFormat::Two;
        let signing = if is_signed { Signing::Unsigned } else { Signing::Usual };
        init_ledger(&job.campaign, job.ledger.as_deref(), signing)?;
        Ok(verify(engine, &job)?)
    }

    /// A run that must release this many ballots.
    pub(crate) fn release_all(
        &self,
        engine: &Engine,
        input: &Path,
        valid: u64,
    ) -> Result<(), Failure> {
        match self.verify(engine, input, false)?.details.flow.released {
            released if released == valid => Ok(()),
            released => Err(format!("{released} ballots were released, of {valid}").into()),
        }
    }

    /// A dry run that must accept this many ballots, and find all others to be duplicates.
    #[cfg(feature = "cuda")]
    pub(crate) fn dry_run(&self, engine: &Engine, input: &Path, valid: u64) -> Result<(), Failure> {
        let summary = self.verify(engine, input, true)?;
        let others = summary.verdicts.values().sum::<u64>() - summary.count("duplicate");
        match (summary.count("accepted"), others) == (valid, valid) {
            true => Ok(()),
            false => Err(format!("the verdicts are {:?}", summary.verdicts).into()),
        }
    }
}

impl Night<'_> {
    /// The reader and the merge share the workers' cores.
    fn runner(&self, name: &str, work: f64, cores: usize) -> Runner<'_> {
        Runner::fallible(name, work, move || {
            let _pinned = pin_to(cores)?;
            let input = self.folder.path().join("ballots");
            self.campaign.release_all(&cpu_engine(cores)?, &input, self.valid)
        })
    }
}

/// Beside dalek's bare MSM, on one core.
pub(crate) fn run(bench: &mut Bench) -> Result<(), Failure> {
    let campaign = Campaign::of(bench)?;
    let (elements, bits) = (campaign.parameters.elements(), campaign.parameters.challenge_bits());
    let peer = Input::new(elements, bits);
    let sizes: &[u64] = if bench.quick { &[16] } else { &[USUAL_BALLOTS, 10 * USUAL_BALLOTS] };
    for &ballots in sizes {
        let night = campaign.night(ballots, 1, 0.0)?;
        let points = ballots as f64 * elements as f64;
        let floor_ballots = USUAL_BALLOTS as usize;
        let floor = || msm::floor((floor_ballots * elements) as f64, batch_products(floor_ballots));
        bench.run(Race {
            case: format!(
                "{ballots} ballots of {elements} points, {bits}-bit challenges, one core"
            ),
            unit: "points",
            ours: night.runner("hushmill", points, 1),
            peers: vec![peer.dalek(USUAL_BALLOTS as usize / 2)],
            floor: (!bench.quick).then(floor),
        })?;
    }
    Ok(())
}

/// Format 2 beside format 1 with three votes, on one core.
pub(crate) fn run_formats(bench: &mut Bench) -> Result<(), Failure> {
    let (ads, ballots) = if bench.quick { (10, 16) } else { (FULL_SIZE.0, USUAL_BALLOTS) };
    let older = Campaign::in_format(BallotFormat::One, (ads, FULL_SIZE.1, 3))?;
    let older = older.night(ballots, 1, 0.0)?;
    for votes in [3, FULL_SIZE.2] {
        let campaign = Campaign::new((ads, FULL_SIZE.1, votes))?;
        let night = campaign.night(ballots, 1, 0.0)?;
        bench.run(Race {
            case: format!("{votes} votes in each of {ballots} ballots, {ads} ads, one core"),
            unit: "impressions",
            ours: night.runner("format 2", (ballots * u64::from(votes)) as f64, 1),
            peers: vec![older.runner("format 1, 3 votes", (ballots * 3) as f64, 1)],
            floor: None,
        })?;
    }
    Ok(())
}

/// What more cores, bad proofs and many buckets do to a night.
pub(crate) fn run_nights(bench: &mut Bench) -> Result<(), Failure> {
    let campaign = Campaign::of(bench)?;
    let (ballots, buckets) = if bench.quick { (16, 40) } else { (2 * USUAL_BALLOTS, 1000) };
    let mut race = |case: String, ours: Runner<'_>, plain: Runner<'_>| {
        bench.run(Race { case, unit: "ballots", ours, peers: vec![plain], floor: None })
    };

    let (clean, work) = (campaign.night(ballots, 1, 0.0)?, ballots as f64);
    race(
        format!("{ballots} ballots, two cores"),
        clean.runner("two cores", work, 2),
        clean.runner("one core", work, 1),
    )?;
    let spoiled = campaign.night(ballots, 1, 0.5)?;
    race(
        format!("{ballots} ballots, half of them invalid, two cores"),
        spoiled.runner("half invalid", work, 2),
        clean.runner("all valid", work, 2),
    )?;

    // Each bucket costs a fixed time, and a real one has at least 100 ballots to share it.
    let ballots = 4 * u64::from(buckets);
    let work = ballots as f64;
    let (many, one) = (campaign.night(ballots, buckets, 0.0)?, campaign.night(ballots, 1, 0.0)?);
    race(
        format!("{ballots} ballots in {buckets} interleaved buckets, two cores"),
        many.runner(&format!("{buckets} buckets"), work, 2),
        one.runner("one bucket", work, 2),
    )
}
