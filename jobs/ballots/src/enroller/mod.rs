//! The enroller's commands, and the credentials that they make.

mod credentials;
mod enrol;
mod register;

use std::path::{Path, PathBuf};

use hushmill_engine::create_private_folder;
use hushmill_protocols::ballots::{Enroller, EnrollerKey};
use hushmill_run::{RunError, write_secret};
use hushmill_tables::Location;
use serde::Serialize;

pub(crate) use self::credentials::Credentials;
pub(crate) use self::enrol::{Enrol, enrol};
use self::register::Register;
use crate::BallotsError;

/// What `ballots enroller keygen` made.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct EnrollerFiles {
    /// The public key, as a campaign's parameters show it.
    pub enroller: Enroller,
    /// What a campaign is made with.
    pub public_file: PathBuf,
    /// The secret key.
    pub key_file: PathBuf,
    /// The record of who has been enrolled.
    pub register: PathBuf,
}

/// Makes an enroller's key, and its empty register. It never replaces one.
pub(crate) fn enroller_keygen(out: &Path) -> Result<EnrollerFiles, BallotsError> {
    let (public_file, key_file) = (out.join("enroller.pub"), out.join("enroller.key"));
    let register = Register::beside(&key_file);
    if let Some(path) = [&public_file, &key_file, &register].into_iter().find(|it| it.exists()) {
        return Err(RunError::KeyExists { path: path.display().to_string() }.into());
    }
    create_private_folder(out)?;
    let key = EnrollerKey::generate();
    write_secret(&key_file, &key.to_bytes())?;
    Register::create(&register, key.public())?;
    // The public file comes last, so that no campaign names a key that was lost.
    Location::from(public_file.as_path()).write(&key.public().to_bytes())?;
    Ok(EnrollerFiles { enroller: key.public(), public_file, key_file, register })
}
