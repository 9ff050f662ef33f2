//! Kills each command between every two of its durable steps.

use super::second::fingerprint_text;
use super::{EVERYONE, joined, new_sandbox, propose, step};
use crate::testing::sandbox::Sandbox;

fn with_fingerprint(sandbox: &Sandbox, command: &str) -> String {
    match command.strip_suffix("FINGERPRINT") {
        Some(start) => format!("{start}{}", fingerprint_text(sandbox)),
        None => command.to_owned(),
    }
}

fn confirmed(party: &str) -> String {
    format!("{} --confirm FINGERPRINT", step(party))
}

fn messages(sandbox: &Sandbox) -> Vec<(String, Vec<u8>)> {
    let names = hushmill_tables::Location::from(sandbox.path("board")).list().unwrap();
    names.into_iter().map(|name| (name.clone(), sandbox.read(&format!("board/{name}")))).collect()
}

/// Plays a script of commands and their statuses once for each moment at which one can be killed.
fn kill_everywhere(start: Sandbox, script: &[(String, i32)], check: impl Fn(&Sandbox)) {
    let play = |sandbox: &Sandbox, lines: &[(String, i32)]| {
        for (command, status) in lines {
            sandbox.ends(*status, &with_fingerprint(sandbox, command));
        }
    };
    for (place, (command, _)) in script.iter().enumerate() {
        for nth in 1.. {
            let sandbox = start.branch();
            if !sandbox.run_until_sync(&with_fingerprint(&sandbox, command), nth) {
                assert!(nth > 4, "{command} makes little durable");
                break;
            }
            let posted = messages(&sandbox);
            play(&sandbox, &script[place..]);
            let at_the_end = messages(&sandbox);
            assert!(posted.iter().all(|it| at_the_end.contains(it)), "{command} changed its word");
            check(&sandbox);
        }
        play(&start, &script[place..=place]);
    }
}

/// No secret is left but the key, and no hidden copy of that.
fn assert_tidy(sandbox: &Sandbox, state: &str) {
    let files = hushmill_tables::Location::from(sandbox.path(state)).list().unwrap();
    let is_stray = |name: &String| name.contains("private/") || name.starts_with(".tmp");
    assert!(!files.iter().any(is_stray), "{files:?}");
}

fn assert_has_key(sandbox: &Sandbox, trustee: u32) {
    use hushmill_protocols::ballots::{Campaign, TrusteeKey};
    let read = |name: &str| sandbox.read(&format!("of-{trustee}/{name}"));
    assert_eq!(read("campaign.pub"), sandbox.read("of-operator/campaign.pub"));
    let campaign = Campaign::from_bytes(read("campaign.pub")).unwrap();
    TrusteeKey::from_bytes(&campaign, &read(&format!("trustee-{trustee}.key"))).unwrap();
    assert!(!read(&format!("trustee-{trustee}.history")).is_empty());
    assert_tidy(sandbox, &format!("of-{trustee}"));
}

#[test]
fn a_killed_step_of_a_ceremony_is_resumed() {
    let script = [
        (propose("--ads 3 --min-clients 2", "board"), 0),
        (step("1"), 4),
        (confirmed("1"), 0),
        (confirmed("operator"), 0),
    ];
    kill_everywhere(new_sandbox(), &script, |sandbox| {
        assert_has_key(sandbox, 1);
        assert_eq!(
            sandbox.read("of-operator/ledger/operator.key"),
            sandbox.read("of-operator/operator.key")
        );
        assert!(sandbox.path("of-operator/ledger/ledger.json").exists());
        assert_tidy(sandbox, "of-operator");
    });
}

#[test]
#[ignore = "slow"]
fn a_killed_step_of_a_repair_is_resumed() {
    let start = new_sandbox();
    start.ok("ballots keygen --ads 3 --trustees 2 --threshold 1 --out of-operator");
    start.copy_folder("of-operator", "of-1");
    let ask = super::repairs::ask("board", "--first-window day-1").replace("1,3", "1");
    let script = [(ask, 0), (step("1"), 4), (confirmed("1"), 0), (confirmed("2"), 0)];
    kill_everywhere(start, &script, |sandbox| {
        assert_has_key(sandbox, 2);
        assert_tidy(sandbox, "of-1");
    });
}

#[test]
fn parties_that_are_killed_again_and_again_between_others_turns_make_a_campaign() {
    let sandbox = joined();
    for nth in 1..=12 {
        for party in EVERYONE {
            sandbox.run_until_sync(&with_fingerprint(&sandbox, &confirmed(party)), nth);
        }
    }
    sandbox.finish("board", &EVERYONE);
    sandbox.release("run", &["monday"]);
    sandbox.assert_opens("run", &[2, 3]);
}
