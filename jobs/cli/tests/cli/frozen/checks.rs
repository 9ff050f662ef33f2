//! Rolls, and enrolled campaigns.

use serde_json::json;

use super::{CAMPAIGN, COUNTS, WINDOW, thaw};

#[test]
fn an_enrolled_campaign_goes_on_with_its_register_its_held_stubs_and_its_trustees_records() {
    let sandbox = thaw("enrolled");
    let trustee = format!(
        "ballots trustee {CAMPAIGN} --key keys/trustee-2.key --releases runs --inbox inbox"
    );
    let end = "run nightly.toml --date 2026-01-06 --close-all";
    sandbox.ends(4, end);
    assert_eq!(sandbox.ok(&trustee)["done"], 1);
    sandbox.ok(end);
    assert_eq!(
        sandbox.table("counts", &COUNTS),
        ["nz|0|view|2", "(other)|1|view|2", "(other)|1|view|2"]
    );
    for run in ["2026-01-05", "2026-01-06", "2026-01-06.2"] {
        sandbox.ok(&format!("ballots audit runs/{run} {CAMPAIGN} --ballots ballots"));
    }
    assert_eq!(sandbox.path("keys/trustee-2.history.stubs").read_dir().unwrap().count(), 0);

    let enrol =
        format!("ballots enroller enrol clients.csv {CAMPAIGN} --key enroller/enroller.key");
    assert_eq!(sandbox.ends(3, &format!("{enrol} --make-keys --out other.csv"))["other_key"], 1);
    sandbox.ok(&format!("{enrol} --out again.csv"));
    assert_eq!(sandbox.read("again.csv"), sandbox.read("certificates.csv"));
    sandbox.write("events.csv", "client,bucket,ad,counter\nann,nz,1,view\n");
    sandbox.ok(&format!(
        "ballots cast events.csv {CAMPAIGN} --credentials credentials.csv --window w --out w.csv"
    ));
}

#[test]
fn a_shard_keeps_its_stubs() {
    let sandbox = thaw("enrolled");
    sandbox.ok(&format!("ballots init {CAMPAIGN} --ledger other --unsigned"));
    sandbox.ok(&format!(
        "ballots merge shard {CAMPAIGN} --ledger other --close 2026-01-06 --out merged"
    ));
    assert_eq!(sandbox.read("merged/release/rolls.bin").len(), 10 + 2 * 448);
}

#[test]
fn a_campaign_of_the_first_release_lists_all_but_the_ballots_that_it_held() {
    let sandbox = thaw("ballots");
    let audit = |run: &str| {
        format!("ballots audit {run} {CAMPAIGN} --ballots monday.parquet late.parquet new.parquet")
    };
    sandbox.write("new.csv", "client,bucket,ad,counter\neve,fr,1,view\ngus,fr,0,view\n");
    sandbox.ok(&format!("ballots cast new.csv {CAMPAIGN} {WINDOW} --out new.parquet"));
    sandbox.ok(&format!("ballots verify late.parquet new.parquet {CAMPAIGN} {WINDOW} --out next"));

    sandbox.refuses(1, &audit("run"), &["does not list its ballots"]);
    sandbox.refuses(3, &audit("next"), &["aggregate 0", "lacks 1 ballot(s)"]);
    let one = sandbox.ok(&format!("{} --aggregate 1", audit("next")));
    assert_eq!(one["recounted"], json!({"aggregates": 1, "ballots": 2}));
}
