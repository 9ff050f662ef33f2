//! The whole of `ballots verify`, from Parquet files in the page cache to a published release.

use std::path::PathBuf;

use hushmill_batch::ballots::{Simulate, Verify, keygen, simulate, verify};
use hushmill_engine::Engine;
use hushmill_protocols::ballots::Parameters;
use tempfile::TempDir;

use crate::ballot_kernels::batch_products;
use crate::cores::pin_to;
use crate::engines::{ALL_CORES, cpu_engine, gpu_engine};
use crate::msm::{self, Input};
use crate::race::{Race, Runner};
use crate::{Bench, Failure};

const WINDOW: &str = "night";
const USUAL_BALLOTS: u64 = 256;

/// The paper's campaign: eight counters an ad.
struct Campaign {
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
    fn new(bench: &Bench) -> Result<Self, Failure> {
        let counters = ('a'..='h').map(String::from).collect();
        let mut parameters = Parameters::new(if bench.quick { 10 } else { 4000 }, counters);
        // So that every bucket is released, which is the more work.
        parameters.min_clients = 1;
        let folder = tempfile::tempdir()?;
        keygen(&cpu_engine(ALL_CORES)?, &parameters, folder.path())?;
        Ok(Self { folder, parameters })
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn night(&self, ballots: u64, buckets: u32, invalid: f64) -> Result<Night<'_>, Failure> {
        let folder = tempfile::tempdir()?;
        let (campaign, keys) = (self.file("campaign.pub").into(), vec![self.file("trustee-1.key")]);
        let mut job = Simulate::new(campaign, keys, WINDOW.into(), ballots, folder.path().into());
        (job.bucket_count, job.invalid, job.seed) = (buckets, invalid, Some(1));
        let made = simulate(&cpu_engine(ALL_CORES)?, &job)?;
        Ok(Night { campaign: self, folder, valid: ballots - made.invalid })
    }
}

impl Night<'_> {
    /// One run, with a new ledger.
    fn verify(&self, engine: &Engine) -> Result<(), Failure> {
        let scratch = tempfile::tempdir()?;
        let mut job = Verify::new(
            vec![self.folder.path().join("ballots").display().to_string()],
            self.campaign.file("campaign.pub").into(),
            vec![WINDOW.into()],
            scratch.path().join("run").into(),
        );
        (job.ledger, job.max_rejected) = (Some(scratch.path().join("ledger")), 1.0);
        let released = verify(engine, &job)?.details.flow.released;
        if released != self.valid {
            return Err(format!("{released} ballots were released, of {}", self.valid).into());
        }
        Ok(())
    }

    /// The reader and the merge share the workers' cores.
    fn runner(&self, name: &str, work: f64, cores: usize) -> Runner<'_> {
        Runner::fallible(name, work, move || {
            let _pinned = pin_to(cores)?;
            self.verify(&cpu_engine(cores)?)
        })
    }
}

/// Beside dalek's bare MSM, on one core.
pub(crate) fn run(bench: &mut Bench) -> Result<(), Failure> {
    let campaign = Campaign::new(bench)?;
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

/// What more cores, bad proofs and many buckets do to a night.
pub(crate) fn run_nights(bench: &mut Bench) -> Result<(), Failure> {
    let campaign = Campaign::new(bench)?;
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

/// On one card, with all cores to feed it.
pub(crate) fn run_on_gpu(bench: &mut Bench) -> Result<(), Failure> {
    let ordinal = bench.gpu.ok_or("this benchmark needs a GPU")?.ordinal;
    let campaign = Campaign::new(bench)?;
    let ballots = if bench.quick { 4 } else { 32 * USUAL_BALLOTS };
    let night = campaign.night(ballots, 1, 0.0)?;
    let engine = gpu_engine(ordinal)?;
    bench.run(Race {
        case: format!("{ballots} ballots of {} points", campaign.parameters.elements()),
        unit: "ballots",
        ours: Runner::fallible("hushmill", ballots as f64, || night.verify(&engine)),
        peers: Vec::new(),
        floor: None,
    })
}
