//! Releases that no run made, and the commands that take them.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use hushmill_engine::Cancel;
use hushmill_protocols::ballots::{Campaign, OperatorKey, Release};
use hushmill_run::{Program, commands};

use crate::Failure;
use crate::cores::pin_to;

commands! {
    enum Command {
        #[command(subcommand)]
        Ballots(hushmill_ballots::Command),
    }
}

/// Runs a `ballots` command line, pinned to one core.
pub(crate) fn call_on_one_core(words: impl IntoIterator<Item = OsString>) -> Result<(), Failure> {
    let _pinned = pin_to(1)?;
    let outcome = Program::<Command>::new(None).call(words, Cancel::default());
    outcome.map(drop).map_err(|failure| failure.message().into())
}

/// Signs a release with the key that `keygen` left in `keys`, and writes it to `release/` there.
pub(crate) fn publish(
    keys: &Path,
    campaign: &Campaign,
    release: &Release,
    sums: &[u8],
) -> Result<(), Failure> {
    let operator = OperatorKey::from_bytes(campaign, &fs::read(keys.join("operator.key"))?)?;
    let (folder, manifest) = (keys.join("release"), release.to_bytes());
    fs::create_dir(&folder)?;
    fs::write(folder.join("signature"), operator.sign(&Release::digest(&manifest)))?;
    fs::write(folder.join("manifest.json"), manifest)?;
    Ok(fs::write(folder.join("aggregates.bin"), sums)?)
}
