//! A trustee's part in a release: it checks the release, records it, endorses it, and opens it.

mod decrypt;
mod endorse;
mod holder;
mod stubs;

pub(crate) use self::decrypt::{Decrypt, decrypt};
pub(crate) use self::endorse::{Endorse, endorse};
pub(crate) use self::holder::{Holder, TrusteeFiles};
