//! Chooses the windows at which a rebuilt key begins.

use chrono::{NaiveDate, TimeDelta, Utc};
use hushmill_protocols::ballots::FirstWindows;

use super::error::CeremonyError;

/// A day begins first in the time zone that is this far ahead of UTC.
const EARLIEST_ZONE: TimeDelta = TimeDelta::hours(14);

/// The given names, or else the first date that has not begun anywhere. The lost key may have seen
/// any window that has begun, so a name that shows it has is refused.
pub(super) fn choose(names: &[String]) -> Result<FirstWindows, CeremonyError> {
    let first_date = (Utc::now() + EARLIEST_ZONE).date_naive() + TimeDelta::days(1);
    let has_begun = |name: &&String| first_day_of(name).is_some_and(|day| day < first_date);
    if let Some(name) = names.iter().find(has_begun) {
        let problem = format!(
            "is {name:?}, which has begun in some time zone, so the lost key may have seen it; \
             give one that begins on {first_date} or later"
        );
        return Err(CeremonyError::option("first-window", problem));
    }
    let names = if names.is_empty() { vec![first_date.to_string()] } else { names.to_vec() };
    names.try_into().map_err(|problem: &str| CeremonyError::option("first-window", problem))
}

/// The start of the day, ISO week or month that a name has in it, if it has one.
fn first_day_of(name: &str) -> Option<NaiveDate> {
    let from_year = |(at, _): (usize, &str)| {
        let text = name[at..].replace(['/', '.', '_'], "-");
        let day = |form| NaiveDate::parse_and_remainder(&text, form).ok().map(|(day, _)| day);
        let first_of = |length: usize, form| {
            NaiveDate::parse_from_str(&format!("{}-1", text.get(..length)?), form).ok()
        };
        let day = day("%Y-%m-%d").or_else(|| day("%Y%m%d"));
        day.or_else(|| first_of(8, "%G-W%V-%u")).or_else(|| first_of(7, "%Y-%m-%d"))
    };
    name.match_indices("20").find_map(from_year)
}
