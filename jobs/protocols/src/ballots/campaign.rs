//! `campaign.pub`: the parameters, the public keys, and each trustee's verification keys.

use std::sync::OnceLock;

use curve25519_dalek::EdwardsPoint;
use curve25519_dalek::constants::ED25519_BASEPOINT_POINT;
use hushmill_kernels::ballots::{BallotKey, MAX_ELEMENTS};
use hushmill_kernels::ed25519::{Affine, Encoding, decode_points};

use super::bases::{PEDERSEN_BASE, bit_bases};
use super::parameters::MAX_TRUSTEES;
use super::places::Places;
use super::signers::Signers;
use super::{BallotFormat, FileError, Parameters, Vote};
use crate::format::{Binary, FormatError, seal};
use crate::parallel;

/// The version of a campaign that pins no signing keys, and of its keys and shares.
pub(super) const UNSIGNED: u64 = BallotFormat::One as u64;

/// The version of one that pins them.
pub(super) const SIGNED: u64 = BallotFormat::Two as u64;

const KIND: Binary = Binary::new(b"HUSHCAMP", "a campaign file").up_to(SIGNED);

/// All that is public about a campaign. Nothing in it says who dealt the keys.
pub struct Campaign {
    id: [u8; 32],
    parameters: Parameters,
    key: BallotKey,
    /// The key's bases H, for constant-time arithmetic.
    pub(super) bit_bases: Vec<EdwardsPoint>,
    places: Places,
    file: Vec<u8>,
    /// Where the verification keys begin in `file`. Only the tally decodes them.
    verification_keys: usize,
    signers: Option<Signers>,
    client_keys: OnceLock<Vec<EdwardsPoint>>,
}

impl Campaign {
    /// No campaign file is longer.
    pub const MAX_BYTES: u64 = (MAX_ELEMENTS as u64 + 1024) * (64 + 32 * MAX_TRUSTEES as u64);

    /// `verification_keys` has N compressed points for each trustee.
    pub(super) fn new(
        parameters: &Parameters,
        keys: &[Affine],
        verification_keys: impl Iterator<Item = [u8; 32]>,
        signers: &Signers,
    ) -> Result<Self, FileError> {
        let header = serde_json::to_vec(parameters).expect("the parameters are plain data");
        // The file can have gigabytes, and growing it would take up to twice that.
        let trustees = parameters.trustees as usize;
        let body = 4 + header.len() + 32 * (1 + trustees) + keys.len() * (64 + 32 * trustees) + 32;
        let mut file = KIND.begin_version(parameters.format as u64, body);
        file.extend((header.len() as u32).to_le_bytes());
        file.extend(header);
        if parameters.format as u64 == SIGNED {
            signers.write(&mut file);
        }
        for key in keys {
            key.encode(Encoding::Uncompressed, &mut file);
        }
        file.extend(verification_keys.flatten());
        seal(&mut file);
        Self::from_bytes(file)
    }

    /// Reads and checks a campaign file.
    pub fn from_bytes(file: Vec<u8>) -> Result<Self, FileError> {
        let (mut reader, id) = KIND.open_sealed(&file)?;
        let header_bytes = reader.u32()? as usize;
        let mut parameters: Parameters =
            serde_json::from_slice(reader.take(header_bytes)?).map_err(|_| FormatError::Damaged)?;
        let is_signed = reader.version() == SIGNED;
        parameters.format = if is_signed { BallotFormat::Two } else { BallotFormat::One };
        parameters.check()?;
        let read_signers = || Signers::read(&mut reader, parameters.trustees);
        let signers = is_signed.then(read_signers).transpose()?;
        let keys = decode_points(reader.take(parameters.elements() * 64)?, Encoding::Uncompressed);
        let verification_keys = file.len() - id.len() - reader.rest().len();
        reader.take(parameters.elements() * 32 * parameters.trustees as usize)?;
        reader.end()?;
        let bit_bases = bit_bases(&parameters);
        let key = BallotKey {
            keys: keys.ok_or(FormatError::Damaged)?,
            bases: [&ED25519_BASEPOINT_POINT, &*PEDERSEN_BASE].map(Affine::from_dalek),
            bit_bases: Affine::batch_from_dalek(&bit_bases),
            encoding: parameters.encoding(),
            challenge_bits: parameters.challenge_bits(),
            proof_points: parameters.proof_points(),
            key_points: parameters.key_points(),
            votes: parameters.votes as usize,
            vote_bits: parameters.index_bits(),
        };
        Ok(Self {
            id,
            places: Places::new(&id, &parameters),
            parameters,
            key,
            bit_bases,
            file,
            verification_keys,
            signers,
            client_keys: OnceLock::new(),
        })
    }

    /// The campaign file.
    pub fn as_bytes(&self) -> &[u8] {
        &self.file
    }

    /// The hash of the file, which every ballot, key, release and share names.
    pub fn id(&self) -> [u8; 32] {
        self.id
    }

    /// What the campaign fixes.
    pub fn parameters(&self) -> &Parameters {
        &self.parameters
    }

    /// What the kernels need to verify its ballots.
    pub fn ballot_key(&self) -> &BallotKey {
        &self.key
    }

    /// The element and the lane that count a vote, in constant time. The vote must be of one of
    /// the campaign's slots and counters.
    pub fn place_of(&self, vote: Vote) -> (u32, u32) {
        self.places.of(&self.parameters, vote)
    }

    /// The non-zero counts packed in the plaintext of one element. Padding is dropped.
    pub fn unpack(&self, element: usize, plaintext: u64) -> impl Iterator<Item = (Vote, u64)> {
        let Parameters { lanes, lane_bits, .. } = self.parameters;
        let count = move |lane| (lane, (plaintext >> (lane * lane_bits)) & ((1 << lane_bits) - 1));
        (0..lanes).map(count).filter(|&(_, count)| count > 0).filter_map(move |(lane, count)| {
            Some((self.places.at(&self.parameters, element as u32, lane)?, count))
        })
    }

    /// Whether its releases and shares must be signed.
    pub fn is_signed(&self) -> bool {
        self.signers().is_some()
    }

    /// Whether it names an enroller, so that its ballots have stubs and its releases are endorsed.
    pub fn is_enrolled(&self) -> bool {
        self.parameters.enroller.is_some()
    }

    pub(super) fn signers(&self) -> Option<&Signers> {
        self.signers.as_ref()
    }

    /// Its keys and shares have the same one.
    pub(super) fn version(&self) -> u64 {
        self.parameters.format as u64
    }

    /// The keys V_i of a trustee, counted from 1, compressed and end to end.
    pub(super) fn verification_keys(&self, trustee: u32) -> Option<&[u8]> {
        let length = self.parameters.elements() * 32;
        (1..=self.parameters.trustees).contains(&trustee).then(|| {
            &self.file[self.verification_keys + (trustee as usize - 1) * length..][..length]
        })
    }

    /// The keys p_i, for constant-time arithmetic.
    pub(super) fn client_keys(&self) -> &[EdwardsPoint] {
        // Not `get_or_init`: a pool thread that waits in it may be handed a task that calls it too.
        if let Some(keys) = self.client_keys.get() {
            return keys;
        }
        let keys = parallel::map(self.key.keys.len(), |i| self.key.keys[i].to_dalek());
        self.client_keys.get_or_init(|| keys)
    }
}
