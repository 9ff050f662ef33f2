//! Who takes part.

use std::fmt;
use std::str::FromStr;

/// The operator, or a trustee by its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Party(pub(super) u32);

impl Party {
    /// It proposes a campaign, and gets no share.
    pub const OPERATOR: Self = Self(0);

    /// Its number from 1, unless it is the operator.
    pub fn trustee(self) -> Option<u32> {
        (self != Self::OPERATOR).then_some(self.0)
    }

    /// `operator` or `trustee-J`, as files are named.
    pub fn name(self) -> String {
        self.trustee().map_or("operator".to_owned(), |number| format!("trustee-{number}"))
    }
}

impl fmt::Display for Party {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.trustee() {
            Some(number) => write!(f, "trustee {number}"),
            None => f.write_str("the operator"),
        }
    }
}

impl FromStr for Party {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_ascii_lowercase();
        if text == "operator" {
            return Ok(Self::OPERATOR);
        }
        let number = text.strip_prefix("trustee-").unwrap_or(&text).parse().ok();
        let trustee = number.filter(|&number| number > 0).map(Self);
        trustee.ok_or("give `operator`, or a trustee's number, from 1")
    }
}
