//! The verifier's part on the host: reads a ballot, and folds its proof into a claim.

use hushmill_kernels::ballots::{BallotPoints, Claim, Digest};
use hushmill_kernels::ed25519::{Affine, Encoding, Exponent};
use rand::{CryptoRng, RngExt};

use super::wire::KIND;
use super::{
    Campaign, Scope, Stub, StubFault, Tag, Voter, check_stubs, claims, client_id, transcript,
};
use crate::format::FormatError;

/// Why some bytes are not a ballot of this campaign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BallotFault {
    /// The header is not a ballot's, or names another format than its campaign has.
    NotABallot,
    /// The format is newer than this code.
    NewerVersion,
    /// The header names another campaign.
    OtherCampaign,
    /// It is cut short, or has bytes left over.
    WrongLength,
    /// A response is not below the group order.
    BadScalar,
}

impl From<FormatError> for BallotFault {
    fn from(error: FormatError) -> Self {
        match error {
            FormatError::NewerVersion { .. } => Self::NewerVersion,
            FormatError::Damaged => Self::WrongLength,
            FormatError::OtherKind { .. } => Self::NotABallot,
        }
    }
}

/// A ballot of the right campaign and length. Its points and proof are not yet checked.
pub struct Ballot<'a> {
    campaign: &'a Campaign,
    window: &'a str,
    ciphertext: &'a [u8],
    proof_points: &'a [u8],
    /// All are canonical.
    responses: &'a [[u8; 32]],
    /// Empty unless the campaign is enrolled.
    trailer: &'a [u8],
}

impl<'a> Ballot<'a> {
    /// Checks all that needs no curve arithmetic.
    pub fn parse(campaign: &'a Campaign, bytes: &'a [u8]) -> Result<Self, BallotFault> {
        let mut reader = KIND.open(bytes)?;
        if reader.array()? != campaign.id() {
            return Err(BallotFault::OtherCampaign);
        } else if reader.version() != campaign.version() {
            return Err(BallotFault::NotABallot);
        }
        let [window_bytes] = reader.array()?;
        let window = str::from_utf8(reader.take(window_bytes.into())?);
        let window = window.map_err(|_| BallotFault::NotABallot)?;
        if bytes.len() != campaign.ballot_bytes(window) {
            return Err(BallotFault::WrongLength);
        }
        let key = campaign.ballot_key();
        let ciphertext = reader.take(key.ciphertext_bytes())?;
        let proof_points = reader.take(key.proof_points * key.encoding.point_bytes())?;
        let responses = reader.arrays(campaign.parameters().proof_scalars())?;
        if responses.iter().any(|bytes| Exponent::from_canonical_bytes(bytes).is_none()) {
            return Err(BallotFault::BadScalar);
        }
        Ok(Self { campaign, window, ciphertext, proof_points, responses, trailer: reader.rest() })
    }

    /// The window that the header names.
    pub fn window(&self) -> &'a str {
        self.window
    }

    /// What the kernels load, for a ballot that arrived from this voter.
    pub fn points(&self, voter: Voter<'_>) -> BallotPoints<'a> {
        let context = transcript::context(self.campaign, self.window, voter, self.proof_points);
        BallotPoints { context, ciphertext: self.ciphertext, proof: self.proof_points }
    }

    /// The proof's equations, each under its own random weight, which the prover must never
    /// learn. A false equation then survives with probability 2^-128.
    pub fn claim(&self, digest: &Digest, rng: &mut impl CryptoRng) -> Claim {
        let parameters = self.campaign.parameters();
        let x = transcript::proof_challenge(parameters.format, digest, self.proof_points);
        let read = |bytes| Exponent::from_canonical_bytes(bytes).expect("parsing checked it");
        let responses: Vec<_> = self.responses.iter().map(read).collect();
        claims::fold(parameters, x.into(), &responses, &mut || rng.random::<u128>().into())
    }

    /// What names it in a roll. That takes a pass over its bytes; [`Claim::x`] is the same.
    pub fn tag_for(&self, voter: Voter<'_>) -> Tag {
        let digest = transcript::digest(&self.points(voter).context, self.ciphertext);
        let format = self.campaign.parameters().format;
        transcript::proof_challenge(format, &digest, self.proof_points).to_bytes()
    }

    pub(super) fn k(&self) -> Option<Affine> {
        let encoding = self.campaign.ballot_key().encoding;
        Affine::decode(&self.ciphertext[..encoding.point_bytes()], encoding)
    }

    /// Its stub, unchecked. `None` if the campaign is not enrolled, or K is no point.
    pub fn stub(&self, tag: &Tag) -> Option<Stub> {
        let mut stub = Vec::with_capacity(size_of::<Stub>());
        stub.extend(tag);
        self.k()?.encode(Encoding::Uncompressed, &mut stub);
        stub.extend(self.trailer);
        stub.try_into().ok()
    }

    /// The id of the key in its trailer, unchecked.
    pub fn named_client(&self) -> Option<String> {
        let key = Affine::decode(self.trailer.get(..64)?, Encoding::Uncompressed)?;
        Some(client_id(&key.compress()))
    }

    /// The id of the enrolled client that made it for this bucket. This checks the certificate
    /// and the stub, which cover every point, but not the ballot's proof.
    pub fn enrolled_client(
        &self,
        bucket: &str,
        rng: &mut impl CryptoRng,
    ) -> Result<String, StubFault> {
        let client = self.named_client().ok_or(StubFault::Malformed)?;
        let stub = self.stub(&self.tag_for(Voter { client: &client, bucket }));
        let scope = Scope::new(self.campaign, self.window, bucket);
        check_stubs(self.campaign, &[(scope, &stub.ok_or(StubFault::Malformed)?)], rng)[0]?;
        Ok(client)
    }
}
