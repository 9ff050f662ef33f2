//! Input tables, as the engine takes them.

use hushmill_tables::Inputs;

use super::{Fingerprint, RunError, SHARD, Shard};

/// Finds the files of `INPUT`. To find none is an error: a night that never arrived is no success.
pub(crate) fn discover(arguments: &[String]) -> Result<Inputs, RunError> {
    let inputs = Inputs::discover(arguments)?;
    if inputs.files().is_empty() {
        return Err(RunError::NoInput { inputs: arguments.join(", ") });
    }
    Ok(inputs)
}

/// Changes when any file is added, removed, renamed or rewritten.
pub(crate) fn fingerprint_of(inputs: &Inputs) -> String {
    let mut hasher = blake3::Hasher::new();
    for file in inputs.files() {
        hasher
            .update(format!("{:?} {} {:?}\n", file.name(), file.size(), file.version()).as_bytes());
    }
    hasher.finalize().to_hex()[..32].to_owned()
}

/// That of a run whose result depends on its inputs, these options and its shard.
pub(crate) fn fingerprint_of_run(
    inputs: &Inputs,
    options: &[(&str, String)],
    shard: Option<Shard>,
) -> Fingerprint {
    let mut fingerprint = Fingerprint::from([("inputs".to_owned(), fingerprint_of(inputs))]);
    fingerprint.extend(options.iter().map(|(name, value)| ((*name).to_owned(), value.clone())));
    fingerprint.extend(shard.map(|shard| (SHARD.to_owned(), shard.to_string())));
    fingerprint
}
