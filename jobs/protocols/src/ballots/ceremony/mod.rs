//! Making a campaign's keys with no dealer, and rebuilding a lost one, through an untrusted board.
//!
//! `docs/specs/ceremony.md` is the specification, and its letters are used here. Both ceremonies
//! begin with a [`Proposal`] and each party's hello. These make a [`Roster`], whose
//! [`Fingerprint`] people compare. Then:
//!
//! | To | Each party uses |
//! |---|---|
//! | make a campaign | [`deal`], [`Dealings`], [`approve`] |
//! | rebuild a key | [`Helper`], or [`Receiver`] |

mod batch;
mod complaint;
mod dealing;
mod dealings;
mod fingerprint;
mod identity;
mod message;
mod party;
mod proposal;
mod repair;
mod roster;
mod terms;

pub use complaint::{Complaint, Fault};
pub use dealing::{deal, dealing_bytes};
pub use dealings::{Dealings, approve, check_approval};
pub use fingerprint::Fingerprint;
pub use identity::Identity;
pub use message::{Message, Refusal, Round};
pub use party::Party;
pub use proposal::{Hello, Proposal};
pub use repair::{Helper, Receiver, RepairFault, sum_bytes};
pub use roster::Roster;
pub use terms::{Repair, Terms, TermsError};
