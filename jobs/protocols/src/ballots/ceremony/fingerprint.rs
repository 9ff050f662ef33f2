//! The one value that people compare by another channel.

use std::fmt;
use std::str::FromStr;

/// The hash of a ceremony's terms and of every party's keys.
///
/// It is never shortened: a board chooses keys for both sides, so it needs only a collision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint(pub(super) [u8; 32]);

impl Fingerprint {
    /// These tell a slip of the hand from a board that cheats.
    fn check_digits(&self) -> [u8; 2] {
        let [first, second, ..] = *blake3::hash(&self.0).as_bytes();
        [first, second]
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for group in self.0.chunks(2) {
            write!(f, "{}-", hex::encode(group))?;
        }
        f.write_str(&hex::encode(self.check_digits()))
    }
}

impl FromStr for Fingerprint {
    type Err = &'static str;

    /// Case, spaces and punctuation do not matter, since mail and chat programs change them.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let digits: String = text.chars().filter(|it| it.is_alphanumeric()).collect();
        let mut bytes = [0; 34];
        hex::decode_to_slice(digits, &mut bytes)
            .map_err(|_| "it is mistyped: a fingerprint is 17 groups of 4 hex digits")?;
        let [hash @ .., first, second] = bytes;
        if Self(hash).check_digits() == [first, second] {
            Ok(Self(hash))
        } else {
            Err("it is mistyped: its last group does not fit the others")
        }
    }
}
