use hushmill_protocols::ballots::Campaign;

use crate::testing::sandbox::Sandbox;

/// One element holds all four counters, which are too large for the box.
pub(super) fn release_one_heavy_element(sandbox: &Sandbox) -> Vec<String> {
    let counts = [(0, 70), (1, 60), (2, 65), (3, 57)];
    let ads = counts.iter().flat_map(|&(ad, count)| std::iter::repeat_n(ad, count));
    let event = |(i, ad)| format!("client{},all,{ad},view\n", i / 3);
    let events: String = ads.enumerate().map(event).collect();
    sandbox.write("events.csv", format!("client,bucket,ad,counter\n{events}"));
    for line in [
        "keygen --ads 4 --counters view --votes 3 --lanes 4 --lane-bits 8 --min-clients 2 --out keys",
        "cast events.csv --campaign keys/campaign.pub --window day --out ballots.parquet",
        "verify ballots.parquet --campaign keys/campaign.pub --window day --out run",
        "decrypt run/release --campaign keys/campaign.pub --key keys/trustee-1.key --out share",
    ] {
        sandbox.ok(&format!("ballots {line} --device cpu"));
    }
    counts.map(|(ad, count)| format!("day|all|{ad}|view|{count}")).into()
}

pub(super) fn counts(sandbox: &Sandbox) -> Vec<String> {
    sandbox.table("counts.csv", &["window", "bucket", "ad", "counter", "count"])
}

pub(super) const TALLY: &str =
    "ballots tally run/release --campaign keys/campaign.pub --shares share --out counts.csv";

#[test]
fn a_tally_is_the_same_with_a_table_and_refuses_a_mismatched_one() {
    let sandbox = Sandbox::new();
    let truth = release_one_heavy_element(&sandbox);
    sandbox.ok("dlog table --bits 32 --entries 64 --out fits");
    sandbox.ok("dlog table --bits 20 --entries 64 --out short");
    sandbox.ok("dlog table --bits 32 --entries 64 --group ristretto255 --out other");
    for options in ["", " --table fits"] {
        sandbox.ok(&format!("{TALLY}{options}"));
        assert_eq!(counts(&sandbox), truth);
    }
    sandbox.refuses(1, &format!("{TALLY} --table short"), &["short is a table for 20-bit logs"]);
    sandbox.refuses(
        1,
        &format!("{TALLY} --table other"),
        &["other is a table for 32-bit logs in ris"],
    );
}

#[test]
fn keygen_gives_small_campaigns_fewer_lanes() {
    let sandbox = Sandbox::new();
    for (ads, lanes) in [(10, 1), (1023, 1), (1024, 2), (2048, 4)] {
        sandbox.ok(&format!("ballots keygen --ads {ads} --out {ads}"));
        let campaign = Campaign::from_bytes(sandbox.read(&format!("{ads}/campaign.pub"))).unwrap();
        assert_eq!(campaign.parameters().lanes, lanes, "{ads} ads");
    }
}
