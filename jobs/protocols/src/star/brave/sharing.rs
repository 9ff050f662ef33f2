//! The secret sharing of Brave's reports, after Bellare, Dai and Rogaway's adept secret sharing.
//!
//! A message M and coins R give a MAC J, a key K and the polynomial's other coefficients. Shares
//! are of K, and each carries J and the encryptions C and D of M and R under K. So a guess of K
//! can be tested, and the right one gives the whole polynomial, which then names every bad share.

use std::sync::LazyLock;

use hushmill_kernels::feldman::{PrimeField, Residue};

use super::strobe::Strobe;
use super::wire::Cursor;
use crate::feldman::Polynomial;

/// The integers modulo 2^128 + 12,451.
pub(in crate::star) static FIELD: LazyLock<PrimeField> =
    LazyLock::new(|| PrimeField::new([12_451, 0, 1, 0]));

/// Clients draw a coefficient as its product with 2^192.
static UNSCALE: LazyLock<Residue> = LazyLock::new(|| {
    let mut scale = [0; 32];
    scale[24] = 1;
    let mut values = [FIELD.read(&scale)];
    FIELD.invert_all(&mut values);
    values[0]
});

static CIPHER: LazyLock<Strobe> = LazyLock::new(|| Strobe::new("adss encrypt"));
static TRANSCRIPT: LazyLock<Strobe> = LazyLock::new(|| Strobe::new("adss"));

/// Widens a field element of 24 bytes, if it is canonical.
pub(super) fn read_element(bytes: &[u8]) -> Option<[u8; 32]> {
    let mut element = [0; 32];
    element[..24].copy_from_slice(bytes.first_chunk::<24>()?);
    FIELD.contains(&element).then_some(element)
}

/// C, D and J, which all shares of a group have in common.
pub(super) struct Envelope<'a> {
    pub(super) message: &'a [u8; 32],
    pub(super) coins: &'a [u8; 32],
    pub(super) mac: &'a [u8; 64],
}

impl<'a> Envelope<'a> {
    /// Reads the three end to end.
    pub(super) fn read(cursor: &mut Cursor<'a>) -> Option<Self> {
        Some(Self { message: cursor.array()?, coins: cursor.array()?, mac: cursor.array()? })
    }

    /// M and R.
    pub(super) fn open(&self, secret: &[u8; 32]) -> [Vec<u8>; 2] {
        let mut cipher = CIPHER.clone().key(&secret[..16]);
        [cipher.decrypt(self.message), cipher.decrypt(self.coins)]
    }

    /// The dealer's polynomial, if this is its constant term.
    pub(super) fn polynomial(&self, threshold: u16, secret: &[u8; 32]) -> Option<Polynomial> {
        let [message, coins] = self.open(secret);
        let transcript = TRANSCRIPT.clone().associate(&u32::from(threshold).to_le_bytes());
        let mut transcript = transcript.associate(&message).key(&coins);
        if transcript.mac() != *self.mac {
            return None;
        }
        let mut key = [0; 32];
        key[..16].copy_from_slice(&transcript.prf::<16>());
        if key != *secret {
            return None;
        }
        // They are drawn from the highest down.
        let mut coefficients: Vec<_> = (1..threshold).map(|_| draw(&mut transcript)).collect();
        coefficients.push(FIELD.read(secret));
        coefficients.reverse();
        Some(Polynomial::new(&FIELD, coefficients))
    }
}

/// Takes 129 bits of three 64-bit words, until they are below the modulus.
fn draw(transcript: &mut Strobe) -> Residue {
    loop {
        let mut bytes = [0; 32];
        bytes[..8].copy_from_slice(&transcript.draw::<8>());
        bytes[8..16].copy_from_slice(&transcript.draw::<8>());
        bytes[16] = transcript.draw::<8>()[0] & 1;
        if FIELD.contains(&bytes) {
            return FIELD.mul(FIELD.read(&bytes), *UNSCALE);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dealer_cannot_choose_the_key_even_with_a_right_mac() {
        let mut secret = [0; 32];
        secret[0] = 7;
        let draft = Envelope { message: &[1; 32], coins: &[2; 32], mac: &[0; 64] };
        let [message, coins] = draft.open(&secret);
        let transcript = TRANSCRIPT.clone().associate(&2u32.to_le_bytes());
        let mac = transcript.associate(&message).key(&coins).mac();
        assert!(Envelope { mac: &mac, ..draft }.polynomial(2, &secret).is_none());
    }
}
