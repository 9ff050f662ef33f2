//! The model's arithmetic, against cases worked by hand and against the papers.

use hushmill_cost::estimate::Limit;
use hushmill_cost::kernels::{Case, Kernel};
use hushmill_cost::{Basis, DeviceKind, DeviceRates, Estimate, Prices, Rate, Results, Scenario};
use hushmill_protocols::pir::plan::{Cost, Group, Machine, Plan, Workload, fleet_of_the_paper};

/// A 53-byte header, 8,001 points, and a proof of 23 points and 306 scalars.
const BALLOT_BYTES: f64 = 53.0 + (8_001.0 + 23.0) * 64.0 + 306.0 * 32.0;

/// The share of a ballot's votes that one impression fills.
const ONE_VOTE: f64 = 1.0 / 20.0;

/// Round prices: a GB costs a tenth of a cent a day, a cent to upload and two to download.
const PRICES: &str = r#"
version = 1
date = "2026-01-31"
storage = { dollars_per_gb_month = 0.030416666666666667 }
network = { dollars_per_gb_in = 0.01, dollars_per_gb_out = 0.02 }

[[machine]]
name = "small"
device = "any"
cores = 10
dollars_per_hour = 1.08
network_gbps = 100
storage_gbps = 100
disk_gb = 1e6
disk_gbps = 1000
disk_dollars_per_gb_month = 0

[[machine]]
name = "large"
device = "card"
gpus = 2
dollars_per_hour = 5.4
network_gbps = 1000
storage_gbps = 1000
disk_gb = 1e6
disk_gbps = 1000
disk_dollars_per_gb_month = 0
"#;

fn device(name: &str, kind: DeviceKind, rates: &[(&str, u64, u64, f64)]) -> DeviceRates {
    let rate = |&(kernel, size, batch, per_second): &(&str, u64, u64, f64)| Rate {
        kernel: kernel.into(),
        case: Case::new(size, batch),
        unit: String::new(),
        per_second,
    };
    let rates = rates.iter().map(rate).collect();
    DeviceRates { name: name.into(), kind, basis: Basis::Measured, workers: 2, rates }
}

/// "small" checks 1,000 ballots a second at 4,000 ads, and "large" 10,000.
fn results() -> [Results; 1] {
    let cpu = [
        ("ballots", 4_000, 1, 80.0),
        ("ballots", 4_000, 64, 200.0),
        ("ballots", 32_000, 16, 25.0),
        ("gf2", 8_192, 1, 2e12),
        ("feldman", 128, 16, 2e5),
    ];
    let gpu = [("ballots", 4_000, 64, 5_000.0), ("gf2", 8_192, 1, 5e14), ("feldman", 128, 16, 1e6)];
    let devices =
        [device("a chip", DeviceKind::Cpu, &cpu), device("A Card", DeviceKind::Gpu, &gpu)];
    [Results::new("a desk".into(), false, devices.into())]
}

fn estimate(prices: &str, change: impl FnOnce(&mut Scenario)) -> Estimate {
    let mut scenario = Scenario { utilisation: 1.0, ..Scenario::default() };
    change(&mut scenario);
    Estimate::new(scenario, Prices::from_toml("prices", prices).unwrap(), &results()).unwrap()
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found / expected - 1.0).abs() <= tolerance, "{found} is not {expected}");
}

#[track_caller]
fn assert_is(found: f64, expected: f64) {
    assert_near(found, expected, 1e-9);
}

#[test]
fn impressions_worked_by_hand() {
    let estimate = estimate(PRICES, |day| (day.revenue_cpm, day.fill) = (2.0, 3.0 * ONE_VOTE));
    let (cpu, gpu) = (&estimate.impressions[0], &estimate.impressions[1].cost);
    // 3,000 impressions a second are 10.8 million an hour, for $1.08.
    let dollars = cpu.cost.dollars_per_thousand;
    assert_is(dollars.compute, 0.0001);
    assert_is(cpu.compute_share_of_revenue, 0.00005);
    let gb = 1000.0 / 3.0 * BALLOT_BYTES / 1e9;
    assert_is(dollars.storage, gb * 0.001);
    assert_is(dollars.network, gb * 0.01);
    assert_is(cpu.total_share_of_revenue, (0.0001 + gb * 0.011) / 2.0);
    assert_is(cpu.cost.dollars_per_day, 200.0 + 2e6 * gb * 0.011);
    // 2 billion take 185.2 machine-hours.
    assert_eq!((cpu.cost.machines, cpu.cost.limit), (24, Limit::Compute));
    assert_near(cpu.cost.hours, 7.716, 1e-4);

    // Ten times the rate for five times the rent. Four small machines are cheaper than one large
    // one, and check 4 × 86.4 million in 8 hours.
    assert_is(gpu.dollars_per_thousand.compute, 0.00005);
    assert_eq!((gpu.machines, cpu.cost.pays_from), (3, None));
    assert_is(gpu.pays_from.unwrap(), 345_600_000.0);
}

#[test]
fn fill_raises_every_part_and_utilisation_only_the_rent() {
    let dollars = |fill, utilisation| {
        let estimate = estimate(PRICES, |day| (day.fill, day.utilisation) = (fill, utilisation));
        let dollars = estimate.impressions[0].cost.dollars_per_thousand;
        [dollars.compute, dollars.storage, dollars.network]
    };
    let full = dollars(1.0, 1.0);
    for (part, (half_full, half_idle)) in
        dollars(0.5, 1.0).iter().zip(dollars(1.0, 0.5)).enumerate()
    {
        assert_is(*half_full, 2.0 * full[part]);
        assert_is(half_idle, [2.0, 1.0, 1.0][part] * full[part]);
    }
}

#[test]
fn storage_and_network_cap_the_rate_and_can_keep_a_gpu_from_paying() {
    for (field, limit) in [("network_gbps", Limit::Network), ("storage_gbps", Limit::Storage)] {
        let prices = PRICES.replace(&format!("{field} = 1000"), &format!("{field} = 8"));
        let gpu = &estimate(&prices, |_| {}).impressions[1].cost;
        assert_is(gpu.kernel_rows_per_second, 10_000.0);
        assert_is(gpu.rows_per_second, 1e9 / BALLOT_BYTES);
        assert_eq!((gpu.limit, gpu.pays_from), (limit, None));
    }
}

#[test]
fn a_size_that_was_not_run_is_interpolated_and_marked_as_modelled() {
    // A ballot takes 1 ms at 4,000 ads and 8 ms at 32,000.
    for (ads, milliseconds, basis) in [
        (32_000.0, 8.0, Basis::Measured),
        (18_000.0, 4.5, Basis::Modelled),
        (96_000.0, 24.0, Basis::Modelled),
        (10.0, 1.0, Basis::Modelled),
    ] {
        let cost = &estimate(PRICES, |day| day.ads = ads).impressions[0].cost;
        assert_is(cost.kernel_rows_per_second, 1000.0 / milliseconds);
        assert_eq!(cost.basis, basis);
    }
    assert_eq!(estimate(PRICES, |_| {}).curves.impressions_by_ads[0].basis, Basis::Modelled);
}

#[test]
fn shares_worked_by_hand() {
    let estimate = estimate(PRICES, |day| (day.shares, day.hours) = (7.2e9, 1.0));
    let cpu = &estimate.shares[0];
    // A million a second, and 67.2 bytes each.
    assert_is(cpu.dollars_per_thousand.compute, 3e-7);
    assert_is(cpu.dollars_per_thousand.network, 6.72e-7);
    assert_eq!(cpu.machines, 2);
    assert_eq!(estimate.shares[1].pays_from, None);
}

#[test]
fn pir_worked_by_hand() {
    let estimate = estimate(PRICES, |day| day.viewers = 100.0);
    let (cpu, gpu) = (&estimate.pir_requests[0], &estimate.pir_requests[1]);
    // Columns double from 15 s, so nine hold 90 minutes. One machine keeps up with each, and the
    // small type holds each operator's replies and the keys.
    assert_eq!([cpu.machines, cpu.support_machines], [18, 3]);
    assert_is(cpu.dollars_per_thousand.compute, 21.0 * 1.08 * 1.5 * 10.0);
    assert_is(gpu.dollars_per_thousand.compute, (18.0 * 5.4 + 3.0 * 1.08) * 1.5 * 10.0);
    // A film is 2.7 GB. Two operators each send one, and store 8,192.
    assert_is(cpu.dollars_per_thousand.network, 2.0 * 2.7 * 0.02 * 1000.0);
    assert_is(cpu.dollars_per_thousand.storage, 2.0 * 8_192.0 * 2.7 * 0.001 / 16.0 * 10.0);
    assert_is(cpu.times_non_private.unwrap(), cpu.dollars_per_thousand.total / 54.0);

    let even = gpu.pays_from.unwrap();
    for (viewers, pays) in [(even, true), ((even / 10f64.powf(0.1)).round(), false)] {
        let costs = self::estimate(PRICES, |day| day.viewers = viewers).pir_requests;
        assert_eq!(
            costs[1].dollars_per_thousand.total <= costs[0].dollars_per_thousand.total,
            pays
        );
    }
}

#[test]
fn a_slow_network_needs_as_many_machines_as_the_answers_do() {
    let prices = PRICES.replace("network_gbps = 100\n", "network_gbps = 0.5\n");
    let cost = &estimate(&prices, |_| {}).pir_requests[0];
    // Each operator sends 40 Gbps, and each of its nine or ten columns rounds up.
    assert_eq!(cost.limit, Limit::Network);
    assert!((160..=180).contains(&cost.machines), "{}", cost.machines);
}

#[test]
fn a_machine_too_slow_for_the_library_is_left_out_with_a_warning() {
    let estimate = estimate(&PRICES.replacen("disk_gbps = 1000", "disk_gbps = 0.1", 1), |_| {});
    assert!(estimate.pir_requests.iter().map(|cost| &*cost.machine).eq(["large"]));
    assert!(estimate.warnings[0].starts_with("No number of small machines"));
    assert_eq!(estimate.impressions.len(), 2);
}

/// The paper's Figures 8 and 9, whose G is 1.024 × 10^9.
#[test]
fn popcorns_own_machines_cost_what_its_model_says() {
    let mut prices = "version = 1\ndate = 2016-03-16\nstorage.dollars_per_gb_month = 0\n\
                      network = { dollars_per_gb_in = 0, dollars_per_gb_out = 0.006 }\n"
        .to_owned();
    let mut devices = Vec::new();
    for (name, rent, gb, gbps, one, many) in [
        ("c3.8xl", 0.6281, 640.0, 6.4, 488.0, 4_968.0),
        ("i2.4xl", 0.8451, 3_200.0, 12.6, 488.0, 2_512.0),
        ("i2.8xl", 1.6902, 6_400.0, 23.3, 432.0, 4_608.0),
    ] {
        let (gb, gbps) = (gb * 1.024, gbps * 1.024);
        prices += &format!(
            "[[machine]]\nname = '{name}'\ndevice = '{name}'\ncores = 2\n\
             dollars_per_hour = {rent}\nnetwork_gbps = 10\nstorage_gbps = 10\ndisk_gb = {gb}\n\
             disk_gbps = {gbps}\ndisk_dollars_per_gb_month = 0\n"
        );
        let rates = [("gf2", 8_192, 1, one * 1.024e9), ("gf2", 8_192, 4_096, many * 1.024e9)];
        devices.push(device(name, DeviceKind::Cpu, &rates));
    }
    let scenario = Scenario { utilisation: 1.0, ..Scenario::default() };
    let results = [Results::new("the paper's".into(), false, devices)];
    let estimate = Estimate::new(scenario, Prices::from_toml("", &prices).unwrap(), &results);
    let costs = estimate.unwrap().pir_requests;
    assert_near(costs[0].dollars_per_thousand.network, 32.0, 0.02);
    // The plan mixes the types, where an estimate answers with one.
    let plan = Plan::new(&popcorn(10_000), &Machine::of_the_paper()).unwrap().cost;
    let best = costs.iter().map(|cost| cost.times_non_private.unwrap()).fold(f64::MAX, f64::min);
    assert_near(best, plan.dollars_per_request / plan.non_private_dollars, 0.02);
    assert_eq!(format!("{best:.1}"), "3.2", "the docs and the page say so");
}

fn popcorn(clients: u64) -> Workload {
    Workload {
        objects: 8_192,
        clients,
        minutes: 90.0,
        mbps: 4.0,
        delay_seconds: 15.0,
        chunk_bytes: 128 << 10,
        dollars_per_gb: 0.006,
    }
}

#[test]
fn the_figures_quoted_from_popcorn_follow_from_its_fleets() {
    let estimate = serde_json::to_value(estimate(PRICES, |_| {})).unwrap();
    for row in estimate["papers"]["pir_requests"]["figures"].as_array().unwrap() {
        let workload = popcorn(row["viewers"].as_u64().unwrap());
        let counts = fleet_of_the_paper(&workload).unwrap();
        let machines = Machine::of_the_paper();
        let fleet = machines.iter().zip(counts).map(|(machine, n)| Group::new(machine, n));
        let cost = Cost::of(&workload, fleet.collect());
        assert_eq!(row["machines"], counts.iter().sum::<u64>());
        assert_near(cost.machine_dollars, row["machine_dollars"].as_f64().unwrap(), 0.02);
        let ratio = cost.dollars_per_request / cost.non_private_dollars;
        assert_near(ratio, row["times_non_private"].as_f64().unwrap(), 0.02);
    }
}

/// AdScale's Table 1 has 188 KB for an impression at 4,000 ads, and 1.3 MB at 32,000.
#[test]
fn with_three_votes_an_impression_is_about_as_large_as_adscales() {
    for (ads, kilobytes) in [(4_000.0, 188.0), (32_000.0, 1_300.0)] {
        let cost = &estimate(PRICES, |day| (day.ads, day.fill) = (ads, 3.0 * ONE_VOTE)).impressions
            [0]
        .cost;
        assert_near(cost.dollars_per_thousand.network / 0.01 * 1000.0, kilobytes, 0.08);
    }
}

/// AdScale's §6.2 has $0.002 a thousand for 0.1504 s of a core that costs 4 cents an hour, $0.008
/// for 0.73 s and $0.02 for 1.43 s.
#[test]
fn adscales_times_come_to_its_dollars() {
    let prices = Prices::from_toml("", &PRICES.replace("1.08", "0.4")).unwrap();
    let scenario = Scenario { fill: ONE_VOTE, utilisation: 1.0, ..Scenario::default() };
    for (seconds, dollars) in [(0.1504, "2e-3"), (0.73, "8e-3"), (1.43, "2e-2")] {
        let mut results = results();
        let rates = [("ballots", 4_000, 1, 2.0 / seconds)];
        results[0].devices[0] = device("two cores", DeviceKind::Cpu, &rates);
        let estimate = Estimate::new(scenario.clone(), prices.clone(), &results).unwrap();
        let compute = estimate.impressions[0].cost.dollars_per_thousand.compute;
        assert_eq!(format!("{compute:.0e}"), dollars);
    }
}

#[test]
fn the_reference_results_have_every_kernel_and_say_what_they_rest_on() {
    let reference = Results::reference();
    let kinds = [(DeviceKind::Cpu, Basis::Measured), (DeviceKind::Gpu, Basis::Modelled)];
    let devices = || reference.iter().flat_map(|results| &results.devices);
    assert!(devices().all(|device| kinds.contains(&(device.kind, device.basis))));
    for results in &reference {
        assert!(!results.rough && !results.machine.is_empty() && results.date.len() == 10);
    }
    for (kind, _) in kinds {
        let rates = || devices().filter(|it| it.kind == kind).flat_map(|it| &it.rates);
        for kernel in Kernel::all() {
            assert!(rates().any(|rate| rate.kernel == kernel.name), "{}", kernel.name);
        }
    }
}
