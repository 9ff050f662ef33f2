//! Poplar's report shares, the aggregators' messages and transcripts, and its key files.

use std::sync::LazyLock;

use hushmill_kernels::idpf::{Field64, Field255};
use hushmill_protocols::poplar::message::{Answers, Header, Offer, elements};
use hushmill_protocols::poplar::transcript::Transcript;
use hushmill_protocols::poplar::{AggregatorKey, Note, Opening, Role, Share, Task, Tile, Walk};

use crate::samples;

const NONCE_BYTES: usize = 16;

static TASK: LazyLock<Task> =
    LazyLock::new(|| Task::from_bytes(&samples::file("poplar/task.pub")).unwrap());

/// What is accepted must be usable, and be written back as it was read.
pub fn read(bytes: &[u8]) {
    if let Some(share) = share_in(bytes) {
        Tile::new(&TASK, Role::Leader, &[share]);
    }
    if let Ok((header, body)) = Header::parse(bytes) {
        assert_eq!(header.with(body), bytes);
        read_body(body);
    }
    if let Ok(task) = Task::from_bytes(bytes) {
        assert_eq!(Task::from_bytes(&task.to_bytes()), Ok(task));
    }
    if let Ok(key) = AggregatorKey::from_bytes(bytes) {
        assert_eq!(AggregatorKey::from_bytes(&key.to_bytes()).unwrap().task(), key.task());
    }
    let _ = Transcript::parse(bytes);
    read_note(bytes);
}

/// A share as its three parts end to end, the messages of a run, and a file of each kind.
pub fn seeds() -> Vec<Vec<u8>> {
    let first = |name| samples::column("poplar/leader.csv", name).remove(0);
    let share = ["nonce", "public_share", "input_share"].map(first).concat();
    assert!(share_in(&share).is_some());
    let note = Note { failed: vec![1], kept: Some(Note::heavy(&[0, 2], 1)) }.to_bytes();
    let messages = String::from_utf8(samples::file("poplar/messages.hex")).unwrap();
    let messages = messages.lines().map(|line| hex::decode(line).unwrap());
    let files = ["poplar/helper.key", "poplar/helper.transcript", "poplar/task.pub"];
    [share, note].into_iter().chain(messages).chain(samples::files(&files)).collect()
}

fn share_in(bytes: &[u8]) -> Option<Share> {
    let (nonce, rest) = bytes.split_at_checked(NONCE_BYTES)?;
    let (public, input) = rest.split_at_checked(Share::lengths(&TASK)[0])?;
    Share::parse(&TASK, nonce, public, input).ok()
}

fn read_body(body: &[u8]) {
    let _ = Offer::parse_all(body);
    let offers = [1, 1, 2].map(|nonce| Offer { nonce: [nonce; 16], digest: [0; 16] });
    if let Ok(answers) = Answers::parse(body, &offers) {
        assert_eq!(answers.to_bytes(), body);
    }
    let _ = elements::<Field64, 3>(body, body.len() / 24);
    let _ = elements::<Field255, 1>(body, body.len() / 32);
}

/// The notes that a transcript's checksums cover.
fn read_note(bytes: &[u8]) {
    assert!(Opening::parse(bytes).is_none_or(|opening| opening.to_bytes() == bytes));
    let Some(note) = Note::parse(bytes) else { return };
    assert_eq!(note.to_bytes(), bytes);
    let mut walk = Walk::new(3);
    if walk.apply(0, &note) {
        assert!(walk.prefixes().all(|(prefix, _)| prefix.len() <= 1));
    }
}
