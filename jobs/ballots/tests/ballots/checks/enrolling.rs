//! The enroller, and an honest operator's enrolled campaign.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use hushmill_protocols::ballots::{
    Certificate, ClientKey, Credential, Simulator, Tampering, TrusteeKey, cast_enrolled,
};
use hushmill_tables::{Column, Inputs, ReadOptions};
use rand::SeedableRng;
use rand::rngs::ChaCha20Rng;
use serde_json::json;

use super::{as_trustee, enrolled, pooled};
use crate::{CAMPAIGN, Row, campaign, sorted, truth};

const ENROL: &str =
    "ballots enroller enrol --campaign keys/campaign.pub --key enroller/enroller.key";

#[test]
fn events_are_cast_with_credentials_and_counted() {
    let sandbox = enrolled("--ads 3 --min-clients 2 --point-bytes 32").sandbox;
    sandbox.write(
        "events.csv",
        "client,bucket,ad,counter\nbob,nz,0,view\nann,nz,0,view\nann,de,1,click\ncat,de,1,click\n",
    );
    assert_eq!(
        sandbox.ok(&format!("{ENROL} events.csv --make-keys --out secrets.csv"))["enrolled"],
        3
    );
    assert_eq!(
        fs::metadata(sandbox.path("secrets.csv")).unwrap().permissions().mode() & 0o777,
        0o600
    );

    let cast = format!("ballots cast events.csv {CAMPAIGN} --window w --out in.parquet");
    sandbox.refuses(2, &cast, &["--credentials", "enroller enrol"]);
    sandbox.write("few.csv", "client\nann\nbob\n");
    assert_eq!(sandbox.ok(&format!("{ENROL} few.csv --make-keys --out few.parquet"))["new"], 0);
    sandbox.refuses(
        1,
        &format!("{cast} --credentials few.parquet"),
        &["no readable credential", "cat"],
    );
    sandbox.ok(&format!("{cast} --credentials secrets.csv"));
    let ids = sandbox.table("secrets.csv", &["id"]);
    assert!(sandbox.table("in.parquet", &["client"]).iter().all(|client| ids.contains(client)));

    sandbox.verify("in.parquet --window w --out run");
    assert_eq!(sandbox.tally("run"), ["w|de|1|click|2", "w|nz|0|view|2"]);
    sandbox.ok(&format!("ballots audit run {CAMPAIGN} --ballots in.parquet"));
}

#[test]
fn simulated_ballots_of_an_enrolled_campaign_give_their_truth() {
    let sandbox = enrolled("--ads 3 --min-clients 2").sandbox;
    let simulate = format!(
        "ballots simulate {} --window w --count 20 --invalid 0.1 --out load",
        as_trustee(1)
    );
    sandbox.refuses(2, &simulate, &["--enroller-key"]);
    sandbox.ok("ballots enroller keygen --out other");
    sandbox.refuses(
        1,
        &format!("{simulate} --enroller-key other/enroller.key"),
        &["does not name this enroller"],
    );
    sandbox.ok(&format!("{simulate} --enroller-key enroller/enroller.key"));
    let run = sandbox.verify("load/ballots --window w --out run");
    assert_eq!(run["verdicts"], json!({"accepted": 18, "invalid_proof": 2}));
    assert_eq!(sandbox.tally("run"), sandbox.counts("load/truth.parquet"));
}

#[test]
fn a_client_gets_a_certificate_for_one_key_only() {
    let mut it = enrolled("--ads 3");
    let (sandbox, campaign, rng) = (&it.sandbox, it.clients.campaign, &mut it.clients.rng);
    let [key, second, third] = [(); 3].map(|()| ClientKey::generate(rng));
    let [ann, other, bob] = [&key, &second, &third].map(|key| hex::encode(key.public()));
    let weak = format!("01{}", "00".repeat(31));
    sandbox.write(
        "1.csv",
        format!("client,key\nann,{weak}\nann,{ann}\nann,{ann}\nann,{other}\ncat,12\n"),
    );
    let first = sandbox.ok(&format!("{ENROL} 1.csv --out 1.parquet"));
    assert_eq!(first, json!({"enrolled": 1, "new": 1, "other_key": 1, "bad_key": 2}));

    let files = Inputs::discover(&[sandbox.path("1.parquet").display().to_string()]).unwrap();
    let options = ReadOptions::new(&[Column::bytes("certificate")]);
    let batch = files.files()[0].read(&options).unwrap().next().unwrap().unwrap();
    let certificate = (0..batch.len()).find_map(|row| batch.bytes(0, row)).unwrap();
    let credential = Credential::new(key, Certificate::from_bytes(campaign, certificate).unwrap());
    cast_enrolled(campaign, "w", "a", &credential.unwrap(), &[], rng).unwrap();

    sandbox.write("2.csv", format!("client,key\nann,{other}\nbob,{bob}\n"));
    sandbox.ok(&format!("{ENROL} 2.csv --out 2.parquet"));
    assert_eq!(
        sorted(sandbox.table("2.parquet", &["client", "verdict"])),
        ["ann|other_key", "bob|enrolled"]
    );
    assert_eq!(sandbox.ends(3, &format!("{ENROL} 2.csv --make-keys --out 3.csv"))["other_key"], 2);
    assert_eq!(sandbox.ok(&format!("{ENROL} 1.csv --out 4.csv"))["new"], 0);

    sandbox.write("names.csv", "client,public_key\ndan,00\n");
    sandbox.refuses(1, &format!("{ENROL} names.csv --out 5.csv"), &["key"]);
    sandbox.refuses(1, "ballots enroller keygen --out enroller", &["enroller.pub"]);
    sandbox.refuses(
        1,
        "ballots keygen --ads 3 --enroller enroller/enroller.key --out new",
        &["public file"],
    );
    fs::remove_dir_all(sandbox.path("enroller/enroller.register")).unwrap();
    sandbox.refuses(1, &format!("{ENROL} 2.csv --out 6.csv"), &["no register"]);
}

#[test]
fn no_client_can_make_the_trustees_refuse_an_honest_operators_release() {
    let mut it = enrolled("--ads 3 --min-clients 3 --max-per-client 2 --lane-bits 5");
    let crowd = [it.rows("w", "a", 0..12), it.rows("w", "(other)", 0..3)].concat();
    let torsion = it.tampered("w", "a", 20, Some(Tampering::SmallOrderParts));
    let good = it.rows("w", "a", 21..22).remove(0);
    let flipped =
        |from_end| good.clone().with_ballot(|it| *it.iter_mut().nth_back(from_end).unwrap() ^= 1);

    // One client uses the same r in two buckets and three windows.
    let (credential, campaign) = (it.credential(22), it.clients.campaign);
    let keys = [TrusteeKey::from_bytes(campaign, &it.sandbox.read("keys/trustee-1.key")).unwrap()];
    let with_same_r = |window: &str, bucket: &str| {
        let rng = &mut ChaCha20Rng::seed_from_u64(7);
        let mut simulator = Simulator::new(campaign, &keys, rng).unwrap();
        let ballot = simulator.enrolled_ballot(window, (bucket, &credential), &[], None, rng).ok();
        Row {
            client: Some(credential.client()),
            bucket: Some(bucket.into()),
            ballot,
            votes: vec![],
        }
    };
    let odd = [
        (flipped(20), "not_enrolled"),
        (flipped(96 + 20), "not_enrolled"),
        (flipped(192 + 20), "not_enrolled"),
        (flipped(40), "malformed"),
        (flipped(350), "malformed"),
        (Row { client: Some("ann".into()), ..good.clone() }, "not_enrolled"),
        (Row { bucket: Some("b".into()), ..good.clone() }, "invalid_proof"),
        (it.tampered("w", "a", 23, Some(Tampering::ExtraVote)), "invalid_proof"),
        (good.clone(), "accepted"),
        (good.clone(), "duplicate"),
        (torsion, "accepted"),
        (it.tampered("w", "a", 0, None), "rate_limited"),
        (with_same_r("w", "a"), "accepted"),
        (with_same_r("w", "(other)"), "duplicate"),
        (with_same_r("v", "a"), "duplicate"),
    ];
    let thin = [it.rows("w", "b", 30..32), it.rows("w", "c", 32..33)].concat();
    let next = [it.rows("x", "a", 0..2), vec![with_same_r("x", "a")]].concat();
    let sandbox = &it.sandbox;
    sandbox.write_ballots("in/0.parquet", &[&crowd[..], &thin].concat());
    sandbox.write_ballots("in/1.parquet", &odd.clone().map(|(row, _)| row));

    let night = "in --window w v --max-rejected 1";
    let over = format!("ballots verify {night} {CAMPAIGN} --max-per-client 3 --out run");
    sandbox.refuses(2, &over, &["trustees enforce"]);
    for shard in 0..2 {
        sandbox.verify(&format!("{night} --shard {shard}/2 --out {shard}"));
    }
    sandbox.refuses(
        2,
        &format!("ballots merge 0 1 {CAMPAIGN} --max-per-client 3 --out run"),
        &["trustees enforce"],
    );
    sandbox.ok(&format!("ballots merge 0 1 {CAMPAIGN} --out run"));
    assert_eq!(sandbox.verdicts("run")[18..], odd.clone().map(|(_, verdict)| verdict));
    let accepted = odd.iter().filter(|(_, verdict)| *verdict == "accepted").map(|(row, _)| row);
    assert_eq!(sandbox.tally("run"), truth(crowd.iter().chain(accepted)));

    // The operator forgets that r as its window closes, and the trustee has yet to hear of that.
    sandbox.ok(&format!("ballots close {CAMPAIGN} --window w v --out pool"));
    sandbox.write_ballots("later.parquet", &next);
    sandbox.verify("later.parquet --window x --out next");
    assert_eq!(sandbox.tally("next"), truth(&next));
    assert_eq!(sandbox.tally("pool"), truth(&pooled(&thin)));
    assert_eq!(
        sandbox.manifest("pool/release")["aggregates"][0]["roll"]["pooled"],
        json!([["b", 2], ["c", 1]])
    );
    assert_eq!(sandbox.manifest("next/release")["closed"], json!({"v": 0, "w": 2}));
    assert_eq!(sandbox.remembered(1), 2);
    for run in ["run", "pool"] {
        sandbox.ok(&format!("ballots audit {run} {CAMPAIGN} --ballots in"));
    }
}

#[test]
fn a_run_can_be_withdrawn_until_it_is_endorsed() {
    let mut it = enrolled("--ads 3 --min-clients 3 --trustees 3");
    let rows = it.rows("w", "a", 0..3);
    let sandbox = &it.sandbox;
    sandbox.write_ballots("in.parquet", &rows);
    sandbox.verify("in.parquet --window w --close w --out mistake");
    sandbox.ok(&format!("ballots withdraw mistake {CAMPAIGN}"));
    sandbox.verify("in.parquet --window w --out run");
    assert!(sandbox.manifest("run/release")["closed"].is_null());

    // The trustee is on another machine, so its history is not to be seen.
    sandbox.rename("keys/trustee-2.history", "history");
    sandbox.ok(&format!("ballots endorse run {} --history history", as_trustee(2)));
    sandbox.refuses(1, &format!("ballots withdraw run {CAMPAIGN}"), &["trustee-2.endorsement"]);
}

#[test]
fn an_unenrolled_campaign_needs_no_endorsements_or_credentials() {
    let (sandbox, _) = campaign("--ads 3");
    sandbox.refuses(2, &format!("ballots endorse run {}", as_trustee(1)), &["names no enroller"]);
    let cast =
        format!("ballots cast events.csv {CAMPAIGN} --window w --credentials a.csv --out b.csv");
    sandbox.refuses(2, &cast, &["--enroller"]);
}
