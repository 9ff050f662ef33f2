//! What an operator sells: the right to register once.

use std::fmt;
use std::str::FromStr;

use rand::{CryptoRng, RngExt};
use subtle::ConstantTimeEq;

use super::ServiceKey;

/// The last character is the format's version.
const PREFIX: &str = "HM1";

const SERIAL_BYTES: usize = 10;
const TAG_BYTES: usize = 14;

/// A serial number and its MAC, so making one needs the key and no database.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Voucher(pub(super) [u8; SERIAL_BYTES + TAG_BYTES]);

impl ServiceKey {
    /// A new voucher, which is good for this key only.
    pub fn voucher(&self, rng: &mut impl CryptoRng) -> Voucher {
        self.voucher_numbered(&rng.random::<[u8; SERIAL_BYTES]>())
    }

    pub(super) fn has_issued(&self, voucher: &Voucher) -> bool {
        self.voucher_numbered(&voucher.0[..SERIAL_BYTES]).0.ct_eq(&voucher.0).into()
    }

    fn voucher_numbered(&self, serial: &[u8]) -> Voucher {
        let tag = blake3::keyed_hash(&self.vouchers, serial);
        let bytes = [serial, &tag.as_bytes()[..TAG_BYTES]].concat();
        Voucher(bytes.try_into().expect("a serial number and a tag"))
    }
}

impl fmt::Display for Voucher {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(PREFIX)?;
        self.0.chunks(4).try_for_each(|group| write!(formatter, "-{}", hex::encode_upper(group)))
    }
}

impl FromStr for Voucher {
    type Err = &'static str;

    /// Ignores case, and whatever is neither letter nor digit, as mail programs add such things.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let letters: String = text.chars().filter(|it| it.is_alphanumeric()).collect();
        let (letters, mut bytes) = (letters.to_ascii_uppercase(), [0; SERIAL_BYTES + TAG_BYTES]);
        let digits = letters.strip_prefix(PREFIX).ok_or("a voucher begins with HM1")?;
        hex::decode_to_slice(digits, &mut bytes)
            .map_err(|_| "a voucher has six groups of eight characters, from 0-9 and A-F")?;
        Ok(Self(bytes))
    }
}
