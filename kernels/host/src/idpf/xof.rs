//! The standard's two extendable-output functions, one stream at a time, and what they absorb.

use aes::Aes128;
use aes::cipher::{BlockCipherEncrypt, KeyInit};
use keccak::Keccak;

/// The words of a TurboSHAKE128 block.
pub const RATE: usize = 21;

const DRAFT: u8 = 18;

/// TurboSHAKE's last byte, which tells the two functions apart.
const STREAM_DOMAIN: u8 = 1;
const KEY_DOMAIN: u8 = 2;

/// What a stream is for.
#[derive(Clone, Copy, Debug)]
pub enum Usage {
    /// From a node to its children.
    Extend,
    /// From a child to its seed and its value.
    Convert,
    /// The masks of the sketches at the inner levels.
    InnerMasks,
    /// Those at the last level.
    LeafMasks,
    /// A sketch's challenges.
    Challenges,
}

/// The standard's `ctx`, which binds a report to its application.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Context(Vec<u8>);

impl Context {
    /// With no more than this, whatever a kernel absorbs fits one block.
    pub const MAX_BYTES: usize = 96;

    /// `None` if it is too long.
    pub fn new(bytes: &[u8]) -> Option<Self> {
        (bytes.len() <= Self::MAX_BYTES).then(|| Self(bytes.to_vec()))
    }

    /// The bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The domain separation tag.
    pub fn tag(&self, usage: Usage) -> Vec<u8> {
        const POPLAR1: u8 = 6;
        let (class, algorithm, usage) = match usage {
            Usage::Extend => (1, 0, 0),
            Usage::Convert => (1, 0, 1),
            Usage::InnerMasks => (0, POPLAR1, 2),
            Usage::LeafMasks => (0, POPLAR1, 3),
            Usage::Challenges => (0, POPLAR1, 4),
        };
        [&[DRAFT, class, 0, 0, 0, algorithm, 0, usage], self.as_bytes()].concat()
    }

    /// Gives a report's AES key for the inner levels. Its gap is for the nonce.
    pub fn key_message(&self, usage: Usage) -> Message {
        Message::new(KEY_DOMAIN, &self.tag(usage), &[], &[0; 16])
    }

    /// Gives a stream of the last level. Its gap is for a seed and the nonce.
    pub fn leaf_message(&self, usage: Usage) -> Message {
        Message::new(STREAM_DOMAIN, &self.tag(usage), &[&[16]], &[0; 32])
    }

    /// Gives a report's challenges at one level. Its gap is for the nonce.
    pub fn challenge_message(&self, verify_key: &[u8; 32], level: u16) -> Message {
        let binder = [&[0; 16][..], &level.to_be_bytes()].concat();
        Message::new(STREAM_DOMAIN, &self.tag(Usage::Challenges), &[&[32], verify_key], &binder)
    }
}

/// One padded block, with zeros where each report's own bytes go.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Message {
    pub(super) words: [u64; RATE],
    /// The byte at which the gap begins.
    pub(super) gap: u64,
}

impl Message {
    /// The gap is at the start of `tail`. Panics unless all fits a block.
    fn new(domain: u8, tag: &[u8], head: &[&[u8]], tail: &[u8]) -> Self {
        let mut block = [[0; 8]; RATE];
        let bytes = block.as_flattened_mut();
        let tag_length = (tag.len() as u16).to_le_bytes();
        let mut end = 0;
        for part in [&tag_length[..], tag].iter().chain(head).chain([&tail]) {
            bytes[end..][..part.len()].copy_from_slice(part);
            end += part.len();
        }
        bytes[end] = domain;
        bytes[8 * RATE - 1] ^= 0x80;
        Self { words: block.map(u64::from_le_bytes), gap: (end - tail.len()) as u64 }
    }
}

/// Keccak-p with TurboSHAKE's 12 rounds.
pub(super) fn permute(state: &mut [u64; 25]) {
    Keccak::new().with_p1600::<12>(|permute| permute(state));
}

/// `XofTurboShake128`, for a tag, seed and binder that fit one block.
pub struct TurboShake {
    state: [u64; 25],
    used: usize,
}

impl TurboShake {
    /// Starts a stream.
    pub fn new(tag: &[u8], seed: &[u8; 32], binder: &[u8]) -> Self {
        Self::of(&Message::new(STREAM_DOMAIN, tag, &[&[32], seed], binder))
    }

    fn of(message: &Message) -> Self {
        let mut state = [0; 25];
        state[..RATE].copy_from_slice(&message.words);
        Self { state, used: RATE }
    }

    /// The stream of a message whose gap is for a nonce.
    pub(super) fn with_nonce(message: &Message, nonce: [u8; 16]) -> Self {
        let mut block = message.words.map(u64::to_le_bytes);
        block.as_flattened_mut()[message.gap as usize..][..16].copy_from_slice(&nonce);
        Self::of(&Message { words: block.map(u64::from_le_bytes), ..*message })
    }

    /// The next eight bytes, as a little-endian word.
    #[inline]
    pub fn next_word(&mut self) -> u64 {
        if self.used == RATE {
            permute(&mut self.state);
            self.used = 0;
        }
        self.used += 1;
        self.state[self.used - 1]
    }
}

/// `XofFixedKeyAes128`, for a tag and binder that fit one block.
pub struct FixedKeyAes {
    cipher: Aes128,
    seed: [u64; 2],
    used: u64,
}

impl FixedKeyAes {
    /// Starts a stream.
    pub fn new(tag: &[u8], seed: &[u8; 16], binder: &[u8]) -> Self {
        let mut key = TurboShake::of(&Message::new(KEY_DOMAIN, tag, &[], binder));
        let seed = u128::from_le_bytes(*seed);
        let cipher = cipher([key.next_word(), key.next_word()]);
        Self { cipher, seed: [seed as u64, (seed >> 64) as u64], used: 0 }
    }

    /// The next eight bytes, as a little-endian word.
    pub fn next_word(&mut self) -> u64 {
        let (low, high) = (self.seed[0] ^ (self.used / 2), self.seed[1]);
        let (sigma, half) = ([high, high ^ low], (self.used % 2) as usize);
        self.used += 1;
        let mut block = [sigma];
        encrypt(&self.cipher, &mut block);
        block[0][half] ^ sigma[half]
    }
}

pub(super) fn cipher(key: [u64; 2]) -> Aes128 {
    Aes128::new(&bytemuck::cast::<_, [u8; 16]>(key.map(u64::to_le_bytes)).into())
}

#[inline]
pub(super) fn encrypt<const N: usize>(cipher: &Aes128, blocks: &mut [[u64; 2]; N]) {
    let to_block = |words: [u64; 2]| bytemuck::cast::<_, [u8; 16]>(words.map(u64::to_le_bytes));
    let mut bytes = blocks.map(|words| aes::Block::from(to_block(words)));
    cipher.encrypt_blocks(&mut bytes);
    *blocks = bytes.map(|block| bytemuck::cast::<_, [[u8; 8]; 2]>(block.0).map(u64::from_le_bytes));
}
