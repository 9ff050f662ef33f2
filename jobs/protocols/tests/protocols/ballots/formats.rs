use hushmill_protocols::ballots::{
    Ballot, BallotFault, BallotFormat, Campaign, FileError, ParameterError, Parameters, Release,
    Roll, ShareHeader, TrusteeKey, cast, deal,
};
use hushmill_protocols::format::FormatError;

use super::specification::Specification;
use super::{VOTER, WINDOW, add_group_order, parameters, reseal, rng};

#[test]
fn the_papers_shape_has_the_derived_sizes() {
    let parameters = Parameters::new(4000, (0..8).map(|n| format!("counter {n}")).collect());
    assert_eq!((parameters.lanes, parameters.elements()), (4, 8000));
    assert_eq!((parameters.capacity(), parameters.challenge_bits()), (3276, 100));
    let (campaign, _) = deal(&parameters).unwrap();
    assert_eq!(campaign.ballot_bytes(""), 523_371);

    let mut compressed = parameters.clone();
    (compressed.point_bytes, compressed.soundness) = (32, 80);
    assert_eq!((compressed.ballot_bytes(""), compressed.challenge_bits()), (266_603, 100));

    let mut older = parameters;
    (older.format, older.votes) = (BallotFormat::One, 3);
    assert_eq!((older.capacity(), older.challenge_bits()), (21_845, 143));
    assert_eq!(older.ballot_bytes(""), 528_523);
}

#[test]
fn the_pedersen_base_is_the_specified_point() {
    let (campaign, _) = deal(&parameters(1, 1)).unwrap();
    let h = campaign.ballot_key().bases[1];
    assert_eq!(h.to_dalek(), Specification::read(campaign.as_bytes()).h);
    assert_eq!(
        hex::encode(h.compress()),
        "1cb23428fbcc9b7769b631f45edc3818261dd8dda1b1fd3e05b86227a975a557"
    );
}

#[test]
fn unsafe_parameters_are_refused() {
    let refusal = |change: fn(&mut Parameters)| {
        let mut parameters = parameters(4000, 4);
        change(&mut parameters);
        parameters.check().unwrap_err()
    };
    assert!(matches!(refusal(|it| it.votes = 65), ParameterError::OutOfRange { .. }));
    let too_wide = refusal(|it| (it.format, it.votes) = (BallotFormat::One, 16));
    assert_eq!(too_wide, ParameterError::ChallengeTooWide(264));
    assert!(matches!(refusal(|it| it.lane_bits = 17), ParameterError::ElementTooWide { .. }));
    assert!(matches!(refusal(|it| it.lane_bits = 9), ParameterError::CapacityTooSmall { .. }));
    assert!(matches!(refusal(|it| it.threshold = 2), ParameterError::OutOfRange { .. }));
    // The verifier's weights have 128 bits, so wider challenges could not keep this promise.
    assert!(matches!(refusal(|it| it.soundness = 129), ParameterError::OutOfRange { .. }));
    assert!(matches!(refusal(|it| it.ads = 0), ParameterError::OutOfRange { .. }));
    assert!(matches!(refusal(|it| it.lanes = u32::MAX), ParameterError::OutOfRange { .. }));
    assert!(matches!(
        refusal(|it| (it.ads, it.lanes) = (1 << 20, 1)),
        ParameterError::TooManyElements(_)
    ));
    assert_eq!(refusal(|it| it.counters.push("view".into())), ParameterError::Counters);
}

#[test]
fn files_are_refused_by_their_cause() {
    let (campaign, keys) = deal(&parameters(3, 2)).unwrap();
    let (file, key) = (campaign.as_bytes(), keys[0].to_bytes());
    let refusal = |bytes: &[u8]| Campaign::from_bytes(bytes.to_vec()).err();
    assert_eq!(refusal(file), None);
    assert_eq!(
        refusal(&key),
        Some(FileError::Format(FormatError::OtherKind { expected: "a campaign file" }))
    );
    for at in 0..file.len() {
        assert!(refusal(&file[..at]).is_some());
        let mut changed = file.to_vec();
        changed[at] ^= 2;
        match at {
            9 => assert_eq!(
                refusal(&changed),
                Some(FileError::Format(FormatError::NewerVersion { found: 514 }))
            ),
            8.. => assert_eq!(refusal(&changed), Some(FileError::Format(FormatError::Damaged))),
            _ => assert!(refusal(&changed).is_some()),
        }
    }
    assert_eq!(TrusteeKey::from_bytes(&campaign, &key).unwrap().to_bytes(), key);
    let (other, _) = deal(&parameters(3, 2)).unwrap();
    assert_eq!(TrusteeKey::from_bytes(&other, &key).err(), Some(FileError::OtherCampaign));
}

#[test]
fn a_manifest_that_no_run_writes_is_refused() {
    let (campaign, _) = deal(&parameters(3, 2)).unwrap();
    let mut release = Release::new(&campaign, vec!["ab".repeat(32)], vec!["country".into()]);
    release.add(WINDOW, ("NZ", &[None]), (100, Roll::new([0; 32])), &[]);
    let manifest = String::from_utf8(release.to_bytes()).unwrap();
    assert!(Release::from_bytes(&campaign, manifest.as_bytes()).is_ok());
    for (old, new) in [
        ("\"version\": 2", "\"version\": 0"),
        // Each of these would hide ballots from an auditor, or change their bucket.
        ("\"version\": 2", "\"version\": 1"),
        ("\"roll\"", "\"other\""),
        ("\"roll\": {", "\"roll\": {\"unlisted\": 1,"),
        ("\"roll\": {", "\"roll\": {\"pooled\": [[\"AU\", 100]],"),
        // A trustee would remember these, and refuse every true release after them.
        (&"ab".repeat(32), "yesterday"),
        (&"ab".repeat(32), &"AB".repeat(32)),
        (WINDOW, ""),
        (WINDOW, "\\u001b[2J"),
        ("NZ", ""),
        ("NZ", &"N".repeat(257)),
        ("null", "null, null"),
    ] {
        let refusal = Release::from_bytes(&campaign, manifest.replace(old, new).as_bytes()).err();
        assert_eq!(refusal, Some(FileError::Format(FormatError::Damaged)), "{new:?}");
    }
}

#[test]
fn a_right_checksum_does_not_excuse_wrong_contents() {
    let (campaign, keys) = deal(&parameters(3, 2)).unwrap();
    let forged = |file: &[u8], change: &dyn Fn(&mut Vec<u8>)| {
        let mut file = file.to_vec();
        change(&mut file);
        reseal(&mut file);
        file
    };
    let of_campaign = |change| Campaign::from_bytes(forged(campaign.as_bytes(), change)).err();
    assert_eq!(of_campaign(&|file| file.push(0)), Some(FileError::Format(FormatError::Damaged)));
    let too_sound = |file: &mut Vec<u8>| {
        let at = file.windows(15).position(|it| it == b"\"soundness\":100").unwrap();
        file[at + 13] = b'3';
    };
    assert!(matches!(of_campaign(&too_sound), Some(FileError::Parameters(_))));

    let key = keys[0].to_bytes();
    let of_key = |change| TrusteeKey::from_bytes(&campaign, &forged(&key, change)).err();
    assert_eq!(of_key(&|file| file.push(0)), Some(FileError::Format(FormatError::Damaged)));
    assert_eq!(
        of_key(&|file| file[42] = 2),
        Some(FileError::Format(FormatError::Damaged)),
        "there is no trustee 2"
    );
}

#[test]
fn releases_and_shares_are_of_one_kind_version_and_campaign() {
    let ((campaign, keys), (other, _)) =
        (deal(&parameters(3, 2)).unwrap(), deal(&parameters(3, 2)).unwrap());
    let header = keys[0].share_header(&campaign, &[7; 32]);
    assert_eq!(ShareHeader::from_bytes(&other, &header), Err(FileError::OtherCampaign));

    let manifest = String::from_utf8(Release::new(&campaign, vec![], vec![]).to_bytes()).unwrap();
    let refusal = |campaign, text: &str| Release::from_bytes(campaign, text.as_bytes()).err();
    assert_eq!(refusal(&other, &manifest), Some(FileError::OtherCampaign));
    let newer = manifest.replace("\"version\": 2", "\"version\": 3");
    assert_eq!(
        refusal(&campaign, &newer),
        Some(FileError::Format(FormatError::NewerVersion { found: 3 }))
    );
    let foreign = manifest.replace("ballots release", "other");
    assert!(matches!(
        refusal(&campaign, &foreign),
        Some(FileError::Format(FormatError::OtherKind { .. }))
    ));
}

#[test]
fn a_ballots_response_has_one_encoding() {
    let (campaign, _) = deal(&parameters(3, 2)).unwrap();
    let mut ballot = cast(&campaign, WINDOW, VOTER, &[], &mut rng(1)).unwrap();
    add_group_order(ballot.last_chunk_mut::<32>().unwrap());
    assert_eq!(Ballot::parse(&campaign, &ballot).err(), Some(BallotFault::BadScalar));
}
