//! The enroller's memory of which key each client has, so that none gets two in one campaign.

use std::path::{Path, PathBuf};

use bytemuck::{Pod, Zeroable};
use hushmill_engine::{
    EngineError, IoContext, Lock, Merged, RecordFile, RecordWriter, create_private_folder,
    merge_sorted, read_versioned, remove_if_present, write_json,
};
use hushmill_protocols::ballots::Enroller;
use serde::{Deserialize, Serialize};

use crate::BallotsError;

const VERSION: u64 = 1;
const INDEX: &str = "register.json";

/// The BLAKE3 hash of a client's name, keyed by the campaign's id.
pub(super) type Name = [u8; 32];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Member {
    name: Name,
    key: [u8; 32],
}

#[derive(Serialize, Deserialize)]
struct Index {
    version: u64,
    enroller: Enroller,
    /// The number of the file that has the members, by name.
    edition: u64,
    members: RecordFile,
}

/// A register on its way to the next edition. Names must come in order.
pub(super) struct Register {
    folder: PathBuf,
    index: Index,
    old: Merged<Member>,
    new: RecordWriter<Member>,
    /// The latest that was written.
    last: Option<Member>,
    _lock: Lock,
}

fn file_of(folder: &Path, edition: u64) -> PathBuf {
    folder.join(format!("{edition}.members"))
}

impl Register {
    pub(super) fn beside(key: &Path) -> PathBuf {
        key.with_extension("register")
    }

    pub(super) fn create(folder: &Path, enroller: Enroller) -> Result<(), EngineError> {
        create_private_folder(folder)?;
        let members = RecordWriter::<Member>::create(&file_of(folder, 0))?.sync()?;
        write_json(&folder.join(INDEX), &Index { version: VERSION, enroller, edition: 0, members })
    }

    pub(super) fn lock(folder: &Path, enroller: Enroller) -> Result<Self, BallotsError> {
        let file = folder.join(INDEX);
        if !file.try_exists().or_cannot("open", &file)? {
            return Err(BallotsError::NoRegister { register: folder.display().to_string() });
        }
        let lock = Lock::folder(folder)?;
        let index: Index = read_versioned(&file, VERSION)?;
        if index.enroller != enroller {
            let problem = "it is the register of another enroller's key".to_owned();
            return Err(BallotsError::BadFile { file: folder.display().to_string(), problem });
        }
        let members = index.members.read(&file_of(folder, index.edition));
        let old = merge_sorted([members], |a: &Member, b| a.name.cmp(&b.name))?;
        let new = RecordWriter::create(&file_of(folder, index.edition.wrapping_add(1)))?;
        Ok(Self { folder: folder.to_owned(), index, old, new, last: None, _lock: lock })
    }

    /// Gives a client this key, unless it has one. Returns the one that it had.
    pub(super) fn claim(
        &mut self,
        name: Name,
        key: [u8; 32],
    ) -> Result<Option<[u8; 32]>, EngineError> {
        while let Some(member) = self.old.next_if(|member| member.name <= name)? {
            self.write(member)?;
        }
        let had = self.last.filter(|last| last.name == name).map(|last| last.key);
        if had.is_none() {
            self.write(Member { name, key })?;
        }
        Ok(had)
    }

    fn write(&mut self, member: Member) -> Result<(), EngineError> {
        self.last = Some(member);
        self.new.write(&[member])
    }

    /// Makes the claims durable.
    pub(super) fn commit(mut self) -> Result<(), EngineError> {
        self.old.try_for_each(|member| self.new.write(&[member?]))?;
        let (old, members) = (self.index.edition, self.new.sync()?);
        let index = Index { edition: old.wrapping_add(1), members, ..self.index };
        write_json(&self.folder.join(INDEX), &index)?;
        remove_if_present(&file_of(&self.folder, old))
    }
}
