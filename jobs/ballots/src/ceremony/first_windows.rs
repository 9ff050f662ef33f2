//! Chooses the windows at which a rebuilt key begins.

use chrono::TimeDelta;
use hushmill_protocols::ballots::FirstWindows;

use super::error::CeremonyError;
use crate::calendar::{begins_after, latest_day};

/// The given names, or else the first date that has not begun anywhere. The lost key may have seen
/// any window that has begun, so a name that shows it has is refused.
pub(super) fn choose(names: &[String]) -> Result<FirstWindows, CeremonyError> {
    let refuse = |problem: &str| CeremonyError::option("first-window", problem);
    let today = latest_day();
    let first_date = today + TimeDelta::days(1);
    for name in names {
        if is_list(name) {
            return Err(refuse(&format!("is {name:?}; put spaces between names, not commas")));
        } else if begins_after(name, today) == Some(false) {
            return Err(refuse(&format!(
                "is {name:?}, which has begun in some time zone, so the lost key may have seen \
                 it; give one that begins on {first_date} or later"
            )));
        }
    }
    let names = if names.is_empty() { vec![first_date.to_string()] } else { names.to_vec() };
    names.try_into().map_err(refuse)
}

/// Typed as `--helpers` is. Taken as one name, it would give a key that opens nothing.
fn is_list(name: &str) -> bool {
    name.contains(',') && name.split(',').all(|part| part.contains(|it: char| it.is_ascii_digit()))
}
