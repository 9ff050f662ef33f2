//! What a ceremony is for.

use serde::{Deserialize, Serialize};

use super::party::Party;
use crate::ballots::campaign::Campaign;
use crate::ballots::first_windows::FirstWindows;
use crate::ballots::parameters::{MAX_TRUSTEES, ParameterError, Parameters};

/// What is proposed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Terms {
    /// The operator asks for a new campaign.
    Campaign(Parameters),
    /// A trustee asks for its own key.
    Repair(Repair),
}

/// The terms of a repair.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Repair {
    /// The campaign's id.
    #[serde(with = "hex")]
    pub campaign: [u8; 32],
    /// The helpers' numbers, in rising order.
    pub helpers: Vec<u32>,
    /// Where the rebuilt key begins.
    pub first_windows: FirstWindows,
}

/// Terms that would be unsafe or unusable.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum TermsError {
    #[error(transparent)]
    Parameters(#[from] ParameterError),
    #[error("only the operator proposes a campaign, and only a trustee asks for a repair")]
    Proposer,
    #[error("the helpers must be different trustees, and not the one whose key is lost")]
    Helpers,
    #[error("the repair is for another campaign")]
    OtherCampaign,
    #[error("the campaign has trustees 1 to {trustees}, and no trustee {number}")]
    NoSuchTrustee { number: u32, trustees: u32 },
    #[error("the campaign needs all its trustees to decrypt, so the others cannot rebuild a key")]
    NoSpare,
    #[error("a repair in this campaign takes exactly {needed} helper(s), not {found}")]
    HelperCount { found: usize, needed: u32 },
}

impl Terms {
    /// Those who send a hello, in rising order.
    pub fn invited(&self) -> Vec<Party> {
        match self {
            Self::Campaign(parameters) => (1..=parameters.trustees).map(Party).collect(),
            Self::Repair(repair) => repair.helpers.iter().copied().map(Party).collect(),
        }
    }

    /// Checks all that can be checked without the campaign.
    pub(super) fn check(&self, proposer: Party) -> Result<(), TermsError> {
        match (self, proposer.trustee()) {
            (Self::Campaign(parameters), None) => Ok(parameters.check()?),
            (Self::Repair(Repair { helpers, .. }), Some(lost)) => {
                let is_other =
                    |number: &u32| (1..=MAX_TRUSTEES).contains(number) && *number != lost;
                let are_others = helpers.is_sorted_by(|a, b| a < b) && helpers.iter().all(is_other);
                if are_others && !helpers.is_empty() { Ok(()) } else { Err(TermsError::Helpers) }
            }
            // A repair for the number 0 would rebuild the campaign's own secret keys.
            _ => Err(TermsError::Proposer),
        }
    }
}

impl Repair {
    /// Checks the rest. With too few helpers, their sums would give away their own shares.
    pub fn check_against(&self, campaign: &Campaign, lost: Party) -> Result<(), TermsError> {
        let Parameters { trustees, threshold, .. } = *campaign.parameters();
        let mut numbers = self.helpers.iter().copied().chain([lost.0]);
        if self.campaign != campaign.id() {
            Err(TermsError::OtherCampaign)
        } else if threshold == trustees {
            Err(TermsError::NoSpare)
        } else if let Some(number) = numbers.find(|&number| number > trustees) {
            Err(TermsError::NoSuchTrustee { number, trustees })
        } else if self.helpers.len() != threshold as usize {
            Err(TermsError::HelperCount { found: self.helpers.len(), needed: threshold })
        } else {
            Ok(())
        }
    }
}
