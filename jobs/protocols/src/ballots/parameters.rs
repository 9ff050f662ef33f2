//! What a campaign fixes, what follows from it, and the limits on it.

use curve25519_dalek::Scalar;
use hushmill_kernels::ballots::{MAX_ELEMENTS, MAX_VOTES};
use hushmill_kernels::ed25519::Encoding;
use serde::{Deserialize, Serialize};

use super::Enroller;

const MAX_ADS: u32 = 1 << 20;
const MAX_COUNTERS: usize = 64;
const MAX_COUNTER_BYTES: usize = 64;
const MAX_FORMAT_1_VOTES: u32 = 16;
pub(super) const MAX_TRUSTEES: u32 = 32;
const MAX_MIN_CLIENTS: u32 = 1 << 20;
const MAX_LANE_BITS: u32 = 32;
const MAX_CHALLENGE_BITS: u32 = 252;
const MIN_SOUNDNESS: u32 = 80;

/// Format 2 has no slack in its bound, so its challenges never have fewer bits.
const MIN_FORMAT_2_CHALLENGE_BITS: u32 = 100;

/// About the impressions of one client in a day.
const USUAL_VOTES: u32 = 20;

/// The verifier's weights have this many bits, and the group is no stronger.
const MAX_SOUNDNESS: u32 = 128;

/// A lane is added for each this many counters, up to four. With fewer, a full aggregate's counts
/// are large in every lane at once, and decoding is slow.
const COUNTERS_PER_DEFAULT_LANE: u64 = 1024;

/// How a campaign's ballots are proved and laid out. It is also the version of the campaign's file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum BallotFormat {
    /// A proof for each vote, and no signing keys. Release 0.1.0 made such campaigns.
    One = 1,
    /// One proof for all votes, to which the client commits before it sees its challenges.
    #[default]
    Two = 2,
}

/// The choices that a campaign fixes for its whole life.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Parameters {
    /// The number of ad slots.
    pub ads: u32,
    /// The names of each ad's counters.
    pub counters: Vec<String>,
    /// m, the most votes in a ballot.
    pub votes: u32,
    /// L, the counters in one element.
    pub lanes: u32,
    /// w, the width of a counter.
    pub lane_bits: u32,
    /// The fewest distinct clients in a released aggregate.
    pub min_clients: u32,
    /// The number of key shares.
    pub trustees: u32,
    /// The number of shares that decrypt.
    pub threshold: u32,
    /// One try at a forgery succeeds with probability 2^-soundness at most.
    pub soundness: u32,
    /// 64 for points that are quick to check, or 32 for half the upload.
    pub point_bytes: u32,
    /// The most ballots of one client that count in one window, unless a run says otherwise.
    #[serde(default = "usual_max_per_client")]
    pub max_per_client: u32,
    /// Who certifies the clients, if the campaign is enrolled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub enroller: Option<Enroller>,
    /// The campaign file says this in its header.
    #[serde(skip)]
    pub format: BallotFormat,
}

/// A campaign of version 1 does not say, and has this too.
fn usual_max_per_client() -> u32 {
    100
}

/// One count for one counter of one ad.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Vote {
    /// The ad's slot, from 0.
    pub slot: u32,
    /// The counter's place in [`Parameters::counters`].
    pub counter: u32,
}

/// Parameters that would be unsafe or unusable.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum ParameterError {
    #[error("--{name} is {value}, and must be from {least} to {most}")]
    OutOfRange { name: &'static str, value: u32, least: u32, most: u32 },
    #[error(
        "--counters needs 1 to {MAX_COUNTERS} different names, each of 1 to {MAX_COUNTER_BYTES} \
         bytes with no control characters or outer spaces"
    )]
    Counters,
    #[error("--point-bytes must be 32 or 64")]
    PointBytes,
    #[error("a campaign of format 1 can have no enroller")]
    Enroller,
    #[error("{lanes} lanes of {lane_bits} bits are over 64 bits; lower --lanes or --lane-bits")]
    ElementTooWide { lanes: u32, lane_bits: u32 },
    #[error(
        "a ballot would have {0} elements, over the limit of {MAX_ELEMENTS}; lower --ads or raise --lanes"
    )]
    TooManyElements(u64),
    #[error(
        "the challenges would need {0} bits, over {MAX_CHALLENGE_BITS}; lower --votes or --soundness"
    )]
    ChallengeTooWide(u32),
    #[error(
        "an aggregate would hold {capacity} ballots, under twice --min-clients ({min_clients}); \
         raise --lane-bits, or lower --votes or --min-clients"
    )]
    CapacityTooSmall { capacity: u64, min_clients: u32 },
}

impl Parameters {
    /// The defaults for this many ads and these counters.
    pub fn new(ads: u32, counters: Vec<String>) -> Self {
        let mut parameters = Self {
            ads,
            counters,
            votes: USUAL_VOTES,
            lanes: 1,
            lane_bits: 16,
            min_clients: 100,
            trustees: 1,
            threshold: 1,
            soundness: 100,
            point_bytes: 64,
            max_per_client: usual_max_per_client(),
            enroller: None,
            format: BallotFormat::Two,
        };
        parameters.lanes = parameters.default_lanes();
        parameters
    }

    /// The most lanes that keep decoding quick, given the ads, the counters and the lane width.
    pub fn default_lanes(&self) -> u32 {
        let fitting = u64::from(64 / self.lane_bits.clamp(1, 64));
        (self.counter_count() / COUNTERS_PER_DEFAULT_LANE).clamp(1, fitting.min(4)) as u32
    }

    /// Twenty votes, or as many as leave an aggregate room for twice `min_clients`.
    pub fn default_votes(&self) -> u32 {
        let lane_limit = (1u64 << self.lane_bits.min(MAX_LANE_BITS)) - 1;
        let fitting = lane_limit / (2 * u64::from(self.min_clients.max(1)));
        fitting.clamp(1, USUAL_VOTES.into()) as u32
    }

    /// Checks every limit. The other methods hold only for parameters that pass.
    pub fn check(&self) -> Result<(), ParameterError> {
        let most_votes = match self.format {
            BallotFormat::One => MAX_FORMAT_1_VOTES,
            BallotFormat::Two => MAX_VOTES as u32,
        };
        for (name, value, least, most) in [
            ("ads", self.ads, 1, MAX_ADS),
            ("votes", self.votes, 1, most_votes),
            ("lanes", self.lanes, 1, 64),
            ("lane-bits", self.lane_bits, 1, MAX_LANE_BITS),
            ("min-clients", self.min_clients, 1, MAX_MIN_CLIENTS),
            ("max-per-client", self.max_per_client, 1, u32::MAX),
            ("trustees", self.trustees, 1, MAX_TRUSTEES),
            ("threshold", self.threshold, 1, self.trustees),
            ("soundness", self.soundness, MIN_SOUNDNESS, MAX_SOUNDNESS),
        ] {
            if !(least..=most).contains(&value) {
                return Err(ParameterError::OutOfRange { name, value, least, most });
            }
        }
        let Self { lanes, lane_bits, min_clients, .. } = *self;
        if !self.counters_are_names() {
            Err(ParameterError::Counters)
        } else if ![32, 64].contains(&self.point_bytes) {
            Err(ParameterError::PointBytes)
        } else if self.enroller.is_some() && self.format == BallotFormat::One {
            Err(ParameterError::Enroller)
        } else if lanes * lane_bits > 64 {
            Err(ParameterError::ElementTooWide { lanes, lane_bits })
        } else if self.elements() > MAX_ELEMENTS {
            Err(ParameterError::TooManyElements(self.elements() as u64))
        } else if self.challenge_bits() > MAX_CHALLENGE_BITS {
            Err(ParameterError::ChallengeTooWide(self.challenge_bits()))
        } else if self.capacity() < 2 * u64::from(min_clients) {
            Err(ParameterError::CapacityTooSmall { capacity: self.capacity(), min_clients })
        } else {
            Ok(())
        }
    }

    fn counters_are_names(&self) -> bool {
        let is_new_name = |(place, name): (usize, &String)| {
            (1..=MAX_COUNTER_BYTES).contains(&name.len())
                && name.trim() == name
                && !name.contains(char::is_control)
                && !self.counters[..place].contains(name)
        };
        (1..=MAX_COUNTERS).contains(&self.counters.len())
            && self.counters.iter().enumerate().all(is_new_name)
    }

    /// M, the counters of all ads.
    pub(super) fn counter_count(&self) -> u64 {
        u64::from(self.ads) * self.counters.len() as u64
    }

    /// N, the elements of a ciphertext.
    pub fn elements(&self) -> usize {
        self.counter_count().div_ceil(self.lanes.into()) as usize
    }

    /// The most ballots in an aggregate: all their votes may go to one counter.
    pub fn capacity(&self) -> u64 {
        ((1 << self.lane_bits) - 1) / u64::from(self.votes)
    }

    /// The width of the challenges a_i. In format 1 it is `soundness` + ⌈log₂ C(N·L + m, m)⌉,
    /// because a forger may aim at any of that many legal ballots.
    pub fn challenge_bits(&self) -> u32 {
        if self.format == BallotFormat::Two {
            return self.soundness.max(MIN_FORMAT_2_CHALLENGE_BITS);
        }
        let slots = self.elements() as u64 * u64::from(self.lanes);
        // With slots under 2^27 and m up to 16, the binomial needs more than 128 bits.
        let mut legal = num_bigint::BigUint::from(1u8);
        for step in 1..=u64::from(self.votes) {
            legal = legal * (slots + step) / step;
        }
        self.soundness + (legal - 1u8).bits() as u32
    }

    pub(super) fn encoding(&self) -> Encoding {
        if self.point_bytes == 32 { Encoding::Compressed } else { Encoding::Uncompressed }
    }

    /// n: the least with 2^n > N, so that index N is there for the blank vote.
    pub(super) fn element_index_bits(&self) -> usize {
        self.elements().ilog2() as usize + 1
    }

    /// l: the least with 2^l ≥ L.
    pub(super) fn lane_index_bits(&self) -> usize {
        self.lanes.next_power_of_two().ilog2() as usize
    }

    /// k = n + l.
    pub(super) fn index_bits(&self) -> usize {
        self.element_index_bits() + self.lane_index_bits()
    }

    /// m·k, the bits of all votes.
    pub fn vote_bits(&self) -> usize {
        self.votes as usize * self.index_bits()
    }

    /// The points in a proof.
    pub fn proof_points(&self) -> usize {
        match self.format {
            BallotFormat::One => 3 + self.votes as usize + 4 * self.vote_bits(),
            BallotFormat::Two => 8 + self.index_bits(),
        }
    }

    /// The first points of a proof, whose equations also have the campaign's points in them.
    pub(super) fn key_points(&self) -> usize {
        match self.format {
            BallotFormat::One => 1,
            BallotFormat::Two => 5,
        }
    }

    pub(super) fn proof_scalars(&self) -> usize {
        match self.format {
            BallotFormat::One => 3 + self.votes as usize + 3 * self.vote_bits(),
            BallotFormat::Two => 6 + self.vote_bits(),
        }
    }

    /// Δ, by which trustees divide their parts. As (n − 1)! it makes every Lagrange weight of n
    /// trustees a small integer, so parts combine without a full multiplication of each.
    pub(super) fn share_scale(&self) -> Scalar {
        match self.format {
            BallotFormat::One => Scalar::ONE,
            BallotFormat::Two => (1..self.trustees).map(Scalar::from).product(),
        }
    }

    /// D^j for each lane j.
    pub(super) fn lane_weights(&self) -> impl Iterator<Item = u64> {
        (0..self.lanes).map(|lane| 1 << (lane * self.lane_bits))
    }
}
