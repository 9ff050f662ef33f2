//! Subscribers without registration, and requests that each fail exactly one check.

use blstrs::{G1Affine, G1Projective};
use group::Group;
use rand::{CryptoRng, RngExt};

use super::credential::Secrets;
use super::key::random_secret;
use super::prover::Statement;
use super::{Credential, Kind, Rejection, ServiceKey};

/// What is wrong with a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flaw {
    /// One token is not the credential's.
    Token,
    /// A point has a part of order 3, which no pairing sees.
    Torsion,
    /// W does not open to the d of the tokens.
    Opening,
    /// The signature is all zeros, which satisfies every equation.
    Identity,
    /// B is not y·A.
    B,
    /// Z_B is not z·B.
    ZB,
    /// C is not x·(A + W).
    C,
}

impl Flaw {
    /// Those that a request of this kind can have.
    pub fn all(kind: Kind) -> &'static [Self] {
        use Flaw::*;
        match kind {
            Kind::Login => &[Token, Torsion, Opening, Identity, B, ZB, C],
            Kind::ReUp => &[Token, Torsion],
        }
    }

    /// What a verifier says to it.
    pub fn rejection(self) -> Rejection {
        match self {
            Self::Token | Self::Opening => Rejection::InvalidProof,
            Self::Torsion | Self::Identity => Rejection::InvalidPoint,
            Self::B | Self::ZB | Self::C => Rejection::InvalidSignature,
        }
    }
}

impl ServiceKey {
    /// A credential whose secrets the caller has seen, for simulations.
    pub fn simulate_subscriber(&self, rng: &mut impl CryptoRng) -> Credential {
        let secrets = Secrets::random(rng);
        let commitment = secrets.commit(G1Projective::generator(), self.service().z1.into());
        let signature = self.sign(commitment, rng).map(G1Affine::from);
        Credential::unchecked(self.service().clone(), secrets, signature)
    }

    /// As [`Credential::request`], with a flaw from [`Flaw::all`].
    pub fn simulate_flaw(
        &self,
        credential: &Credential,
        (kind, epoch, epochs): (Kind, u64, usize),
        flaw: Flaw,
        rng: &mut impl CryptoRng,
    ) -> Vec<u8> {
        let mut statement = Statement::of(credential, kind, epoch, epochs, rng);
        let noise = G1Projective::generator() * *random_secret(rng);
        let of_order_3 = G1Affine::from_raw_unchecked(0.into(), 2.into(), false);
        let token = &mut statement.tokens[rng.random_range(0..epochs)];
        let signed = |a, b, zb| {
            let w = credential.secrets.commit(b, zb);
            [a, b, zb, (a + w) * *self.x, w]
        };
        match (flaw, &mut statement.signature) {
            (Flaw::Torsion, None) => *token += of_order_3,
            (Flaw::Token, _) | (_, None) => *token = noise,
            (Flaw::Torsion, Some([_, _, _, c, _])) => *c += of_order_3,
            (Flaw::Opening, Some([a, _, _, c, w])) => (*c, *w) = ((*a + noise) * *self.x, noise),
            (Flaw::Identity, Some(all)) => *all = [G1Projective::identity(); 5],
            (Flaw::B, Some(all)) => *all = signed(all[0], noise, noise * *self.z),
            (Flaw::ZB, Some(all)) => *all = signed(all[0], all[1], noise),
            (Flaw::C, Some([_, _, _, c, _])) => *c = noise,
        }
        statement.prove(&credential.secrets, rng)
    }
}
