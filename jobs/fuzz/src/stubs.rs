//! What an enrolled campaign adds: its keys, certificates, stubs, rolls and endorsements.

use std::sync::LazyLock;

use hushmill_protocols::ballots::{
    Ballot, Campaign, Certificate, ClientKey, Credential, Endorsement, Enroller, EnrollerKey,
    Release, Roll, Scope, Stub, check_stubs,
};

use crate::samples;

const RELEASE: &str = "enrolled/runs/2026-01-05/release";

static CAMPAIGN: LazyLock<Campaign> =
    LazyLock::new(|| Campaign::from_bytes(samples::file("enrolled/keys/campaign.pub")).unwrap());

static SEEDS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(seeds);

/// Nothing that is signed may hold unless it is a seed, and keys are written back as they were read.
pub fn read(bytes: &[u8]) {
    let is_signed = is_a_true_stub(bytes)
        || Certificate::from_bytes(&CAMPAIGN, bytes).is_ok()
        || Credential::from_bytes(&CAMPAIGN, bytes).is_ok()
        || Endorsement::from_bytes(&CAMPAIGN, bytes).is_ok();
    assert!(!is_signed || SEEDS.iter().any(|seed| seed == bytes), "a forgery");

    let sealed = samples::with_checksum(bytes);
    assert!(Enroller::from_bytes(&sealed).iter().all(|it| it.to_bytes() == sealed));
    assert!(EnrollerKey::from_bytes(&sealed).iter().all(|it| *it.to_bytes() == sealed));
    assert!(ClientKey::from_bytes(bytes).iter().all(|it| *it.to_bytes() == bytes));
    let _ = (Campaign::from_bytes(sealed), Roll::check_header(bytes));
    if let Ok(ballot) = Ballot::parse(&CAMPAIGN, bytes) {
        let client = ballot.enrolled_client("nz", &mut samples::rng());
        assert!(client.is_err() || client.ok() == ballot.named_client());
    }
    if let Ok(release) = Release::from_bytes(&CAMPAIGN, bytes) {
        let written = release.to_bytes();
        assert_eq!(Release::from_bytes(&CAMPAIGN, &written).unwrap().to_bytes(), written);
    }
}

/// One frozen file of each kind, and the stubs of a roll.
pub fn seeds() -> Vec<Vec<u8>> {
    let rolls = samples::file(&format!("{RELEASE}/rolls.bin"));
    let stubs: Vec<_> =
        rolls[Roll::HEADER_BYTES..].chunks(size_of::<Stub>()).map(Vec::from).collect();
    assert!(stubs.iter().all(|stub| is_a_true_stub(stub)));
    let files = samples::files(&[
        "enrolled/dan.key",
        "enrolled/enroller/enroller.key",
        "enrolled/enroller/enroller.pub",
        "enrolled/keys/campaign.pub",
        "enrolled/runs/2026-01-06/release/manifest.json",
        &format!("{RELEASE}/endorsements/trustee-1.endorsement"),
        &format!("{RELEASE}/endorsements/trustee-2.endorsement"),
    ]);
    let certificates = samples::column("enrolled/certificates.csv", "certificate");
    let credentials = samples::column("enrolled/credentials.csv", "credential");
    let ballots = samples::column("enrolled/ballots/2026-01-06/0.parquet", "ballot");
    [stubs, vec![rolls], files, certificates, credentials, ballots].concat()
}

fn is_a_true_stub(bytes: &[u8]) -> bool {
    let scope = Scope::new(&CAMPAIGN, "2026-01-05", "nz");
    let holds = |stub| check_stubs(&CAMPAIGN, &[(scope, stub)], &mut samples::rng())[0].is_ok();
    <&Stub>::try_from(bytes).is_ok_and(holds)
}
