//! Finds a valid row for each entry of some rolls, by sorting both on disk.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use hushmill_engine::Merged;
use hushmill_protocols::ballots::{POOL_BUCKET, Tag};

use super::entries::Entries;
use super::extracts::Term;
use super::findings::Log;
use super::judge::Sorts;
use super::moves::NOWHERE;
use super::passes::Passes;
use crate::BallotsError;
use crate::ledger::ClientId;
use crate::release::ReleaseReader;
use crate::rolls::Rolls;

const BLOCK_ENTRIES: usize = 4096;

/// An entry's tag, and the hash of all of it, which covers a stub.
type Key = [[u8; 32]; 2];

/// An entry of a roll. `sum` is its aggregate's place among the chosen ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
struct Claimed {
    key: Key,
    sum: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Found {
    key: Key,
    term: Term,
}

/// A valid row, and the sum that lists it, or [`NOWHERE`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Matched {
    pub(super) term: Term,
    pub(super) sum: u32,
    padding: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
struct Member {
    sum: u32,
    client: ClientId,
}

impl Matched {
    /// Its segment and window, whose sum it is in.
    pub(super) fn segment(&self) -> (u32, u16) {
        (self.term.segment, self.term.origin.window as u16)
    }
}

pub(super) struct Matching<'a> {
    pub(super) input: &'a Passes<'a>,
    pub(super) release: &'a ReleaseReader<'a>,
    pub(super) rolls: &'a Rolls<'a>,
    pub(super) chosen: Range<usize>,
    pub(super) sorts: Sorts<'a>,
}

fn key_of(entry: &[u8]) -> Key {
    let tag: &Tag = entry.first_chunk().expect("an entry begins with a tag");
    [*tag, blake3::hash(entry).into()]
}

impl Matching<'_> {
    /// Every valid row, by segment and window. It fails unless each entry has a row of its own, in
    /// its aggregate's window and bucket, and each aggregate has enough clients.
    pub(super) fn run(&self, log: Log, entries: Entries) -> Result<Merged<Matched>, BallotsError> {
        let (mut found, mut last_tag) = (self.found(log, entries)?, None);
        let mut matched = self.sorts.by(|a: &Matched, b: &Matched| a.segment().cmp(&b.segment()));
        let mut place =
            |found: Found, sum| matched.push(Matched { term: found.term, sum, padding: 0 });
        let mut members = self.sorts.by(Member::cmp);
        for claimed in self.claimed()? {
            let Claimed { key, sum } = claimed?;
            let refuse = |problem: &str| {
                self.fault(sum, format!("lists the ballot {}, {problem}", hex::encode(key[0])))
            };
            if last_tag.replace(key[0]) == Some(key[0]) {
                return Err(refuse("which the release lists twice"));
            }
            while let Some(unlisted) = found.next_if(|it| it.key < key)? {
                place(unlisted, NOWHERE)?;
            }
            let Some(row) = found.next_if(|it| it.key == key)? else {
                return Err(refuse(
                    "which is not among the valid ballots given for its window and bucket; it was \
                     withheld or swapped, unless --ballots lacks the files of an earlier run",
                ));
            };
            if !self.belongs(&row.term, sum) {
                return Err(refuse("which is of another window or bucket"));
            }
            members.push(Member { sum, client: row.term.client })?;
            place(row, sum)?;
        }
        found.try_for_each(|unlisted| place(unlisted?, NOWHERE))?;
        self.require_clients(members.finish()?)?;
        Ok(matched.finish()?)
    }

    fn fault(&self, sum: u32, problem: String) -> BallotsError {
        self.release.fault(self.chosen.start + sum as usize, problem)
    }

    fn claimed(&self) -> Result<Merged<Claimed>, BallotsError> {
        let mut claimed = self.sorts.by(Claimed::cmp);
        self.rolls.for_each_block(self.chosen.clone(), BLOCK_ENTRIES, |stretches| {
            self.input.engine.check_cancelled()?;
            for stretch in stretches {
                let sum = (stretch.aggregate - self.chosen.start) as u32;
                for entry in stretch.entries.chunks(self.rolls.entry_bytes) {
                    claimed.push(Claimed { key: key_of(entry), sum })?;
                }
            }
            Ok(())
        })?;
        Ok(claimed.finish()?)
    }

    fn found(&self, log: Log, mut entries: Entries) -> Result<Merged<Found>, BallotsError> {
        let (mut found, mut entry) =
            (self.sorts.by(|a: &Found, b: &Found| a.key.cmp(&b.key)), Vec::new());
        for row in log {
            let row = row?;
            if row.has_entry() && entries.read_into(&mut entry)? {
                found.push(Found {
                    key: key_of(entry.as_flattened()),
                    term: Term::of(&row, None),
                })?;
            }
        }
        Ok(found.finish()?)
    }

    fn belongs(&self, term: &Term, sum: u32) -> bool {
        let entry = &self.release.manifest.aggregates[self.chosen.start + sum as usize];
        let Passes { context, plan, .. } = self.input;
        context.windows[term.origin.window as usize] == entry.window
            && [POOL_BUCKET, &plan.buckets[term.origin.bucket as usize]].contains(&&*entry.bucket)
    }

    fn require_clients(&self, members: Merged<Member>) -> Result<(), BallotsError> {
        let (mut clients, mut last) = (vec![0; self.chosen.len()], None);
        for member in members {
            let member = member?;
            clients[member.sum as usize] += u32::from(last.replace(member) != Some(member));
        }
        let least = self.input.context.campaign.parameters().min_clients;
        match (0..).zip(clients).find(|&(_, clients)| clients < least) {
            Some((sum, clients)) => Err(self.fault(
                sum,
                format!("has {clients} different client(s), and the campaign asks for {least}"),
            )),
            None => Ok(()),
        }
    }
}
