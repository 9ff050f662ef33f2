//! Registration: a voucher buys a signature on a commitment M = d·g + r·Z₁, which hides d.

use blstrs::{G1Affine, G1Projective};
use group::Group;
use rand::CryptoRng;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use super::credential::{Secrets, SecretsFields};
use super::format::{Format, hash_to_scalar, write_points};
use super::key::random_secret;
use super::{Credential, FormatError, Service, ServiceId, ServiceKey, Voucher, service};

const FILE: Format = Format { tag: "hushmill-pass-applicant", name: "an unfinished registration" };
const APPLICATION: Format = Format { tag: "HMPASSRG", name: "a registration" };
const REPLY: Format = Format { tag: "HMPASSSG", name: "a reply to a registration" };

const CHALLENGE: &str = "hushmill pass registration v1";

/// Why a server will not sign.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum RegistrationError {
    #[error("the registration cannot be read: {0}")]
    Format(#[from] FormatError),
    #[error("this voucher was not issued for this service key; check how it is typed")]
    Voucher,
    #[error("the registration's proof is false")]
    Proof,
}

/// A subscriber who has secrets, and no signature on them yet.
pub struct Applicant {
    service: Service,
    secrets: Secrets,
}

#[derive(Serialize, Deserialize)]
struct Fields {
    service: service::Fields,
    secrets: SecretsFields,
}

impl Applicant {
    /// Draws new secrets.
    pub fn new(service: Service, rng: &mut impl CryptoRng) -> Self {
        Self { service, secrets: Secrets::random(rng) }
    }

    /// The service that it applies to.
    pub fn service(&self) -> &Service {
        &self.service
    }

    /// A file to keep until the reply is in. With it a voucher can be tried again.
    pub fn to_bytes(&self) -> Zeroizing<Vec<u8>> {
        FILE.write_file(&Fields { service: self.service.fields(), secrets: self.secrets.fields() })
    }

    /// Reads that file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, FormatError> {
        let fields: Fields = FILE.read_file(bytes)?;
        let secrets = Secrets::from_fields(&fields.secrets)?;
        Ok(Self { service: Service::from_fields(&fields.service)?, secrets })
    }

    /// The message for the server, which proves that the applicant can open M.
    pub fn apply(&self, voucher: &Voucher, rng: &mut impl CryptoRng) -> Vec<u8> {
        let (g, z1) = (G1Projective::generator(), self.service.z1.into());
        let nonces = Secrets { d: random_secret(rng), r: random_secret(rng) };
        let mut message = APPLICATION.begin_message(self.service.id());
        message.extend(voucher.0);
        write_points(&mut message, &[self.secrets.commit(g, z1), nonces.commit(g, z1)]);
        let challenge = hash_to_scalar(CHALLENGE, &message);
        message.extend(self.secrets.respond(&nonces, challenge).as_flattened());
        message
    }

    /// Checks the server's signature. A wrong one could be a mark by which to know this subscriber.
    pub fn finish(self, reply: &[u8]) -> Result<Credential, FormatError> {
        let (service, mut reader) = REPLY.open_message(reply)?;
        if service != self.service.id() {
            return Err(FormatError::OtherService);
        }
        let signature = [reader.point()?, reader.point()?, reader.point()?, reader.point()?];
        reader.end()?;
        Credential::checked(self.service, self.secrets, signature)
    }
}

/// A registration whose voucher is genuine and whose proof holds.
pub struct Application<'a> {
    key: &'a ServiceKey,
    voucher: Voucher,
    commitment: G1Affine,
}

impl<'a> Application<'a> {
    /// The most bytes of a registration, or of its reply.
    pub const MAX_BYTES: usize = Format::HEADER_BYTES + 4 * 96;

    /// Checks a message. `find` gives the key that it names.
    pub fn check(
        message: &[u8],
        find: impl FnOnce(ServiceId) -> Option<&'a ServiceKey>,
    ) -> Result<Self, RegistrationError> {
        let (service, mut reader) = APPLICATION.open_message(message)?;
        let key = find(service).ok_or(FormatError::OtherService)?;
        let voucher = Voucher(*reader.array()?);
        if !key.has_issued(&voucher) {
            return Err(RegistrationError::Voucher);
        }
        let (commitment, first) = (reader.point()?, reader.point()?);
        let (for_d, for_r) = (reader.scalar()?, reader.scalar()?);
        reader.end()?;
        let challenge = hash_to_scalar(CHALLENGE, &message[..message.len() - 64]);
        let opened = G1Projective::generator() * for_d + key.service().z1 * for_r;
        if opened != commitment * challenge + first {
            return Err(RegistrationError::Proof);
        }
        Ok(Self { key, voucher, commitment })
    }

    /// The service that it is for.
    pub fn service(&self) -> &'a Service {
        self.key.service()
    }

    /// The name under which its voucher is recorded as spent.
    pub fn voucher(&self) -> [u8; 32] {
        blake3::derive_key("hushmill pass spent voucher v1", &self.voucher.0)
    }

    /// A name for its commitment. A second signature on the same one gives no second token, so the
    /// same applicant may use a voucher again.
    pub fn applicant(&self) -> [u8; 32] {
        blake3::derive_key("hushmill pass applicant v1", &self.commitment.to_compressed())
    }

    /// The reply, to be sent only once the voucher is recorded as spent.
    pub fn sign(&self, rng: &mut impl CryptoRng) -> Vec<u8> {
        let mut reply = REPLY.begin_message(self.service().id());
        write_points(&mut reply, &self.key.sign(self.commitment.into(), rng));
        reply
    }
}
