//! What is known of one input row: the record of the journal and of a shard's log.

use bytemuck::{Pod, Zeroable};
use hushmill_protocols::ballots::{BallotFault, StubFault};

use crate::ledger::ClientId;

/// The window of a row that names none of the run's.
pub(super) const NO_WINDOW: u16 = u16::MAX;

/// The entry of a duplicate whose original is in the same run.
pub(super) const THIS_RUN: u32 = u32::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Row {
    /// 8·K, compressed.
    pub(super) id: [u8; 32],
    pub(super) client: ClientId,
    /// The start of its digest, by which it is known when read again.
    pub(super) digest: [u8; 16],
    /// Its number among all rows, in order of path and row.
    pub(super) position: u64,
    /// Stored logs have room for it.
    pub(super) unused: u64,
    /// 1 if the log of entries has one for it, as for every valid ballot since release 0.1.0.
    pub(super) entries: u32,
    pub(super) segment: u32,
    pub(super) bucket: u32,
    pub(super) window: u16,
    pub(super) finding: Finding,
}

impl Row {
    pub(super) fn has_entry(&self) -> bool {
        self.entries == 1
    }
}

/// A verdict and its cause. The numbers are stored in journals, so they never change meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Finding(u16);

impl Finding {
    pub(super) const ACCEPTED: Self = Self(0);
    pub(super) const DUPLICATE: Self = Self(1);
    pub(super) const RATE_LIMITED: Self = Self(2);
    pub(super) const INVALID_PROOF: Self = Self(3);
    pub(super) const UNKNOWN_BUCKET: Self = Self(4);
    pub(super) const WRONG_CAMPAIGN: Self = Self(5);
    pub(super) const WRONG_WINDOW: Self = Self(6);
    pub(super) const CLOSED_WINDOW: Self = Self(7);
    pub(super) const BAD_CLIENT: Self = Self(8);
    pub(super) const BAD_BUCKET: Self = Self(9);
    pub(super) const NO_BALLOT: Self = Self(10);
    pub(super) const UNREADABLE_BALLOT: Self = Self(11);
    pub(super) const NOT_A_BALLOT: Self = Self(12);
    pub(super) const NEWER_VERSION: Self = Self(13);
    pub(super) const WRONG_LENGTH: Self = Self(14);
    pub(super) const BAD_SCALAR: Self = Self(15);
    pub(super) const BAD_POINT: Self = Self(16);
    pub(super) const OTHER_CLIENT: Self = Self(17);
    pub(super) const BAD_STUB: Self = Self(18);
    pub(super) const FALSE_CERTIFICATE: Self = Self(19);
    pub(super) const FALSE_SIGNATURE: Self = Self(20);
    pub(super) const FALSE_STUB_PROOF: Self = Self(21);
    /// An audit's, for a ballot that it has no use for.
    pub(super) const UNWANTED: Self = Self(22);

    pub(super) fn verdict(self) -> &'static str {
        match self {
            Self::ACCEPTED => "accepted",
            Self::DUPLICATE => "duplicate",
            Self::RATE_LIMITED => "rate_limited",
            Self::INVALID_PROOF => "invalid_proof",
            Self::UNKNOWN_BUCKET => "unknown_bucket",
            Self::WRONG_CAMPAIGN => "wrong_campaign",
            Self::WRONG_WINDOW | Self::CLOSED_WINDOW => "wrong_window",
            Self::OTHER_CLIENT
            | Self::FALSE_CERTIFICATE
            | Self::FALSE_SIGNATURE
            | Self::FALSE_STUB_PROOF => "not_enrolled",
            _ => "malformed",
        }
    }

    pub(super) fn detail(self) -> Option<&'static str> {
        Some(match self {
            Self::CLOSED_WINDOW => "the window is closed",
            Self::BAD_CLIENT => "the client is empty, unreadable or too long",
            Self::BAD_BUCKET => "the bucket is empty, unreadable or too long",
            Self::NO_BALLOT => "the ballot is null or empty",
            Self::UNREADABLE_BALLOT => "the ballot is too long, or is not plain hex or base64",
            Self::NOT_A_BALLOT => "the header is not a ballot's",
            Self::NEWER_VERSION => "the format is newer than this hushmill reads",
            Self::WRONG_LENGTH => "the ballot is cut short or has bytes left over",
            Self::BAD_SCALAR => "a scalar is not canonical",
            Self::BAD_POINT => "a point is not canonical or not on the curve",
            Self::OTHER_CLIENT => "the client is not the id of the ballot's certificate",
            Self::BAD_STUB => "the stub has a point or a scalar that is not allowed",
            Self::FALSE_CERTIFICATE => "the certificate is not from the campaign's enroller",
            Self::FALSE_SIGNATURE => "the certified key did not sign the ballot",
            Self::FALSE_STUB_PROOF => "the stub does not prove that the client made the ballot",
            _ => return None,
        })
    }

    /// Whether its row is meant for another run.
    pub(super) fn is_foreign(self) -> bool {
        matches!(self, Self::WRONG_CAMPAIGN | Self::WRONG_WINDOW | Self::CLOSED_WINDOW)
    }

    /// Whether it counts towards `--max-rejected`.
    pub(super) fn is_rejection(self) -> bool {
        !matches!(self, Self::ACCEPTED | Self::DUPLICATE | Self::RATE_LIMITED)
    }
}

impl From<BallotFault> for Finding {
    fn from(fault: BallotFault) -> Self {
        match fault {
            BallotFault::NewerVersion => Self::NEWER_VERSION,
            BallotFault::OtherCampaign => Self::WRONG_CAMPAIGN,
            BallotFault::WrongLength => Self::WRONG_LENGTH,
            BallotFault::BadScalar => Self::BAD_SCALAR,
            _ => Self::NOT_A_BALLOT,
        }
    }
}

impl From<StubFault> for Finding {
    fn from(fault: StubFault) -> Self {
        match fault {
            StubFault::Certificate => Self::FALSE_CERTIFICATE,
            StubFault::Signature => Self::FALSE_SIGNATURE,
            StubFault::Proof => Self::FALSE_STUB_PROOF,
            _ => Self::BAD_STUB,
        }
    }
}

/// The first half of a hash.
pub(super) fn half(hash: &[u8; 32]) -> [u8; 16] {
    std::array::from_fn(|byte| hash[byte])
}
