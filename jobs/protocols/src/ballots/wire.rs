//! The layout of a ballot, and the names that it is bound to.

use super::stub::TRAILER_BYTES;
use super::{BallotFormat, Campaign, Parameters};
use crate::format::Binary;

pub(super) const KIND: Binary =
    Binary::new(b"HUSHBALL", "a ballot").up_to(BallotFormat::Two as u64);

/// The longest window name.
pub const MAX_WINDOW_BYTES: usize = 128;

/// The longest client id or bucket name.
pub const MAX_LABEL_BYTES: usize = 256;

/// Whose ballot it is. These travel beside the ballot, as the ingestion authenticated them.
#[derive(Clone, Copy, Debug)]
pub struct Voter<'a> {
    /// The client's id.
    pub client: &'a str,
    /// The group whose ballots are summed together, such as a country.
    pub bucket: &'a str,
}

impl Voter<'_> {
    /// Whether both names have 1 to [`MAX_LABEL_BYTES`] bytes.
    pub fn is_well_formed(&self) -> bool {
        [self.client, self.bucket].iter().all(|name| (1..=MAX_LABEL_BYTES).contains(&name.len()))
    }
}

/// Whether `name` has 1 to [`MAX_WINDOW_BYTES`] bytes, and no control characters.
pub fn is_window_name(name: &str) -> bool {
    (1..=MAX_WINDOW_BYTES).contains(&name.len()) && !name.contains(char::is_control)
}

impl Campaign {
    /// The length of each of this campaign's ballots in a window.
    pub fn ballot_bytes(&self, window: &str) -> usize {
        self.parameters().ballot_bytes(window)
    }
}

impl Parameters {
    /// The length of a ballot in a window.
    pub fn ballot_bytes(&self, window: &str) -> usize {
        let points = (1 + self.elements() + self.proof_points()) * self.encoding().point_bytes();
        let trailer = self.enroller.map_or(0, |_| TRAILER_BYTES);
        KIND.header_bytes() + 32 + 1 + window.len() + points + self.proof_scalars() * 32 + trailer
    }
}

/// A ballot's header, with room for the rest.
pub(super) fn begin_ballot(campaign: &Campaign, window: &str) -> Vec<u8> {
    let body = campaign.ballot_bytes(window) - KIND.header_bytes();
    let mut bytes = KIND.begin_version(campaign.version(), body);
    bytes.extend(campaign.id());
    bytes.push(window.len() as u8);
    bytes.extend(window.as_bytes());
    bytes
}
