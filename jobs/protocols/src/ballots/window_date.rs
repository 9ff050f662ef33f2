//! The date in a window's name, if it has one.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

/// When a window begins. A day and a week are not in any order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowDate {
    /// The year, month and day. A whole month has the day 1.
    Day(u32, u32, u32),
    /// The year and week of ISO 8601.
    Week(u32, u32),
}

impl WindowDate {
    /// The first date in a name, such as `2026-02-01`, `20260201`, `2026/02` or `2026-W05`.
    pub fn of(name: &str) -> Option<Self> {
        let runs = runs(name);
        (0..runs.len()).find_map(|place| Self::at_start_of(&runs[place..]))
    }

    fn at_start_of(runs: &[&[u8]]) -> Option<Self> {
        let (year, joined) = runs[0].split_at_checked(4)?;
        let year = number(year, 2000..=2099)?;
        let (month, day) = match (joined.len(), &runs[1..]) {
            (0, [[b'W' | b'w'] | [_, b'W' | b'w'], week, ..]) => {
                return Some(Self::Week(year, number(week, 1..=53)?));
            }
            (0, [first, month, second, day, ..]) if is_mark(first) && is_mark(second) => {
                (*month, Some(*day))
            }
            (0, [first, month, ..]) if is_mark(first) => (*month, None),
            (2, _) => (joined, None),
            // Hours, minutes and seconds may follow.
            (4 | 6 | 8 | 10, _) => (&joined[..2], Some(&joined[2..4])),
            _ => return None,
        };
        let day = day.and_then(|day| number(day, 1..=31)).unwrap_or(1);
        Some(Self::Day(year, number(month, 1..=12)?, day))
    }
}

impl PartialOrd for WindowDate {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (*self, *other) {
            (Self::Day(a, b, c), Self::Day(x, y, z)) => (a, b, c).partial_cmp(&(x, y, z)),
            (Self::Week(a, b), Self::Week(x, y)) => (a, b).partial_cmp(&(x, y)),
            _ => None,
        }
    }
}

/// The runs of digits, and those of other bytes between them.
pub(super) fn runs(name: &str) -> Vec<&[u8]> {
    name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).collect()
}

fn is_mark(run: &[u8]) -> bool {
    matches!(run, [b'-' | b'/' | b'.' | b'_' | b' '])
}

fn number(run: &[u8], allowed: RangeInclusive<u32>) -> Option<u32> {
    str::from_utf8(run).ok()?.parse().ok().filter(|number| allowed.contains(number))
}
