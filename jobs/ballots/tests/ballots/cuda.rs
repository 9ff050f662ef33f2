//! The job on CUDA, and on CUDA that fails.

use serde_json::Value;

use super::dlog_tables::{TALLY, counts, release_one_heavy_element};
use super::events::any_votes_count_exactly;
use super::{CAMPAIGN, HOSTILE, campaign, hostile_night, write_hostile_night};
use crate::testing::sandbox::{Sandbox, on_simulator};

fn faults(summary: &Value, device: usize) -> String {
    summary["devices"][device]["faults"].to_string()
}

#[test]
#[ignore = "needs a build with CUDA: run kernels/sim/test"]
fn verdicts_and_counts_equal_the_cpus() {
    for options in ["--lanes 3 --votes 2", "--lanes 1 --votes 1 --point-bytes 32"] {
        let (sandbox, mut clients) = campaign(&format!("--ads 20 --min-clients 3 {options}"));
        let (verdicts, counts) = write_hostile_night(&sandbox, &hostile_night(&mut clients), 40);
        for device in ["cpu", "cuda"] {
            let ledger = sandbox.copied_ledger(&format!("{device}-ledger"));
            let summary =
                sandbox.verify(&format!("in {HOSTILE} --device {device} {ledger} --out {device}"));
            assert!(summary["devices"][0]["id"].as_str().unwrap().starts_with(device));
            assert_eq!(sandbox.verdicts(device), verdicts);
            assert_eq!(sandbox.tally(device), counts);
        }
        assert_eq!(
            sandbox.read("cuda/release/aggregates.bin"),
            sandbox.read("cpu/release/aggregates.bin")
        );
    }
}

#[test]
#[ignore = "needs a build with CUDA: run kernels/sim/test"]
fn two_full_size_ballots_give_their_truth() {
    let sandbox = Sandbox::new();
    sandbox.ok("ballots keygen --ads 4000 --counters a,b,c,d,e,f,g,h --min-clients 2 --out keys");
    sandbox.ok(&format!(
        "ballots simulate {CAMPAIGN} --key keys/trustee-1.key --window w --count 2 --out load"
    ));
    sandbox.verify("load/ballots --window w --device cuda --out run");
    assert_eq!(sandbox.tally("run"), sandbox.counts("load/truth.parquet"));
}

#[test]
#[ignore = "needs a build with CUDA: run kernels/sim/test"]
fn real_clients_count_exactly_with_any_votes() {
    any_votes_count_exactly(("10", "view,click"), "cuda");
}

/// A small night, with its release and verdicts from the CPU in `clean/`.
fn small_night() -> Sandbox {
    let (sandbox, _) = campaign("--ads 4 --votes 1 --min-clients 3");
    let simulate = format!("ballots simulate {CAMPAIGN} --key keys/trustee-1.key --window w");
    sandbox
        .ok(&format!("{simulate} --count 48 --bucket-count 2 --invalid 0.1 --seed 1 --out load"));
    let ledger = sandbox.copied_ledger("clean-ledger");
    let options = format!("--window w --max-rejected 1 --device cpu {ledger}");
    sandbox.verify(&format!("load/ballots {options} --out clean"));
    sandbox
}

#[track_caller]
fn run_as_clean(night: &Sandbox, device: &str, variables: &[(&str, &str)]) -> Value {
    let mut sandbox = night.copy();
    variables.iter().for_each(|(variable, value)| sandbox.set(variable, value));
    let summary = sandbox
        .verify(&format!("load/ballots --window w --max-rejected 1 --device {device} --out run"));
    assert_eq!(sandbox.verdicts("run"), sandbox.verdicts("clean"));
    assert_eq!(
        sandbox.read("run/release/manifest.json"),
        sandbox.read("clean/release/manifest.json")
    );
    summary
}

/// The launches before the first unit's: those of the self-test.
fn launches_of_self_test(night: &Sandbox) -> usize {
    let mut sandbox = night.copy();
    sandbox.set("HUSHMILL_SIM_COUNTS", sandbox.path("launches"));
    sandbox.write_ballots("none.parquet", &[]);
    sandbox.verify("none.parquet --window w --device cuda --out none");
    sandbox.read("launches").iter().filter(|&&byte| byte == b'\n').count()
}

#[test]
#[ignore = "needs a build with CUDA: run kernels/sim/test"]
fn one_of_two_devices_fails_mid_run() {
    if !on_simulator() {
        return;
    }
    let night = small_night();
    let self_test = launches_of_self_test(&night);
    for launch in [2, 9, 20] {
        let fault = format!("1:launch:{}", self_test + launch);
        let summary = run_as_clean(
            &night,
            "cuda",
            &[("HUSHMILL_SIM_DEVICES", "2"), ("HUSHMILL_SIM_FAULT", &fault)],
        );
        assert!(faults(&summary, 1).contains("no longer used"), "{summary}");
        assert_eq!(faults(&summary, 0), "null");
        let rows = |device: usize| summary["devices"][device]["rows"].as_u64().unwrap();
        assert_eq!(rows(0) + rows(1), 48);
    }
}

#[test]
#[ignore = "needs a build with CUDA: run kernels/sim/test"]
fn events_from_pyarrow_count_alike_on_every_device_and_when_one_fails_with_sums_on_it() {
    let night = Sandbox::new();
    let events = [&["events", "4", "view"][..], &["3"; 30]].concat();
    if !on_simulator() || !night.python("ballots/other_tools.py", &events) {
        return;
    }
    night.ok("ballots keygen --ads 4 --counters view --votes 1 --min-clients 2 --out keys");
    let cast = format!("ballots cast events.parquet {CAMPAIGN} --window w");
    let ballots = night.ok(&format!("{cast} --out load/ballots/0.parquet"))["ballots"].clone();
    let ledger = night.copied_ledger("clean-ledger");
    night.verify(&format!("load/ballots --window w --device cpu {ledger} --out clean"));
    assert_eq!(night.copy().tally("clean"), night.counts("expected.parquet"));
    run_as_clean(&night, "cuda", &[]);
    run_as_clean(&night, "auto", &[]);

    // A unit has about 25 launches, so the second device has finished one by then.
    let self_test = launches_of_self_test(&night);
    let fails_late = |options: &str| {
        let fault = format!("1:launch:{}", self_test + 45);
        let variables = [("HUSHMILL_SIM_DEVICES", "2"), ("HUSHMILL_SIM_FAULT", &fault)];
        let summary = run_as_clean(&night, &format!("cuda {options}"), &variables);
        let [first, second] = [0, 1].map(|it| summary["devices"][it]["rows"].as_u64().unwrap());
        assert_eq!(first + second, ballots);
        faults(&summary, 1).contains("no longer used").then_some(second)
    };
    // The other device may leave it no second unit, so each has a few tries.
    let rows_kept = |options| (0..5).find_map(|_| fails_late(options)).expect("a device fails");
    assert_eq!(rows_kept(""), 0, "its sums were lost, so its rows were done again");
    rows_kept("--checkpoint-seconds 0");
}

#[test]
#[ignore = "needs a build with CUDA: run kernels/sim/test"]
fn the_cpu_takes_over_from_a_bad_card_and_the_summary_says_why() {
    if !on_simulator() {
        return;
    }
    let night = small_night();
    for (fault, words) in
        [("0:corrupt:1", "self-test"), ("0:old-driver:1", "too old"), ("0:launch:1", "failed")]
    {
        let summary = run_as_clean(&night, "auto", &[("HUSHMILL_SIM_FAULT", fault)]);
        assert!(faults(&summary, 0).contains(words), "{summary}");
        assert_eq!(summary["devices"][1]["rows"], 48);
    }
    let mut sandbox = night.copy();
    sandbox.set("HUSHMILL_SIM_FAULT", "0:corrupt:1");
    let verify =
        format!("ballots verify load/ballots {CAMPAIGN} --window w --device cuda --out run");
    sandbox.refuses(1, &verify, &["cuda:0", "self-test"]);
    sandbox.refuses(1, &verify.replace("cuda", "cuda:3"), &["no cuda:3"]);
}

#[test]
#[ignore = "needs a build with CUDA: run kernels/sim/test"]
fn out_of_memory_goes_on_in_smaller_batches() {
    if !on_simulator() {
        return;
    }
    let night = small_night();
    // Which allocation is a batch's first depends on the kernels, so look for one. Beside a CPU,
    // the GPU might get no batch that can be halved.
    let device = "cuda --threads 1";
    let is_in_a_batch = |fault: &String| {
        let mut sandbox = night.copy();
        sandbox.set("HUSHMILL_SIM_FAULT", fault);
        let verify = format!("ballots verify load/ballots {CAMPAIGN} --window w --max-rejected 1");
        sandbox.run(&format!("{verify} --device {device} --out run")).stdout.contains("smaller")
    };
    let mut faults_to_try = (10..200).step_by(10).map(|allocation| format!("0:alloc:{allocation}"));
    let fault = faults_to_try.find(is_in_a_batch).expect("a batch allocates");
    let summary = run_as_clean(&night, device, &[("HUSHMILL_SIM_FAULT", &fault)]);
    assert!(faults(&summary, 0).contains("smaller batches"), "{summary}");
}

#[test]
#[ignore = "needs a build with CUDA: run kernels/sim/test"]
fn without_a_driver_auto_uses_the_cpu_and_cuda_fails_in_one_line() {
    if !on_simulator() {
        return;
    }
    let night = small_night();
    night.write("empty/libcuda.so.1", "");
    for libraries in ["none", "empty"] {
        let libraries = night.path(libraries).display().to_string();
        // Were there a real driver on this machine, it must show no card.
        let variables = [("LD_LIBRARY_PATH", libraries.as_str()), ("CUDA_VISIBLE_DEVICES", "")];
        assert_eq!(run_as_clean(&night, "auto", &variables)["devices"][0]["id"], "cpu");

        let mut sandbox = night.copy();
        variables.iter().for_each(|(variable, value)| sandbox.set(variable, value));
        let ran = sandbox.run(&format!(
            "ballots verify load/ballots {CAMPAIGN} --window w --device cuda --out run"
        ));
        assert_eq!((ran.status, ran.stderr.lines().count()), (Some(1), 1), "{}", ran.stderr);
        assert!(ran.stderr.starts_with("error: no GPU can be used"), "{}", ran.stderr);
    }
}

#[test]
#[ignore = "needs a build with CUDA: run kernels/sim/test"]
fn a_tally_walks_on_cuda_with_a_table_and_without() {
    if !on_simulator() {
        return;
    }
    let mut sandbox = Sandbox::new();
    let truth = release_one_heavy_element(&sandbox);
    sandbox.ok("dlog table --bits 32 --entries 16384 --out table --device cpu");
    sandbox.set("HUSHMILL_SIM_COUNTS", sandbox.path("launches"));
    for options in ["--table table", "--memory 1MiB"] {
        sandbox.write("launches", "");
        sandbox.ok(&format!("{TALLY} {options} --device cuda"));
        assert_eq!(counts(&sandbox), truth);
        let launches = String::from_utf8(sandbox.read("launches")).unwrap();
        // The first is the self-test.
        assert!(launches.matches("walk_legs").count() > 1, "{options}");
    }
}
