//! Version 1 of every format, as it was first written.

use std::fs;
use std::path::Path;

use hushmill_protocols::poplar::Role;

use super::leader;
use crate::support::Sandbox;

fn frozen(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../frozen/poplar").join(name)).unwrap()
}

#[test]
fn the_frozen_keys_and_shares_give_the_frozen_messages_and_transcripts() {
    let sandbox = Sandbox::new();
    for name in ["task.pub", "leader.key", "helper.key"] {
        sandbox.write(&format!("keys/{name}"), frozen(name));
    }
    for name in ["leader.csv", "helper.csv"] {
        sandbox.write(name, frozen(name));
    }
    assert_eq!(sandbox.task(), *sandbox.key(Role::Leader).task());

    let messages = sandbox.converse().into_iter().flat_map(|(request, reply)| [request, reply]);
    let lines: String = messages.map(|message| hex::encode(message) + "\n").collect();
    assert!(lines.as_bytes() == frozen("messages.hex"));
    for (folder, name) in [("state", "helper.transcript"), ("run/.state", "leader.transcript")] {
        assert!(sandbox.read(&sandbox.transcript(folder)) == frozen(name), "{name}");
    }
    assert_eq!(sandbox.heavy_hitters("run", "value"), [(vec![0x40], 2)]);

    // The result follows from the transcripts alone.
    fs::remove_file(sandbox.path("run/summary.json")).unwrap();
    fs::remove_file(sandbox.path("run/values.parquet")).unwrap();
    fs::remove_dir_all(sandbox.path("run/verdicts")).unwrap();
    let helper = sandbox.helper("");
    assert_eq!(sandbox.ok(&leader(&helper, "--out run --state run/.state"))["resumed_levels"], 2);
    assert_eq!(sandbox.heavy_hitters("run", "value"), [(vec![0x40], 2)]);
}
