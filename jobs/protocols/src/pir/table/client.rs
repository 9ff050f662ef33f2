//! A client's steps, without their I/O: from keys to requests, and from responses to values.

use std::io::{self, Read};

use rand::CryptoRng;

use super::{EntryKey, Salt, Table, Tree, body};
use crate::oprf::{self, Blinded, OprfError};
use crate::pir::{Corruption, Generation, Retrieval};

/// A record's value, or nothing if the table lacks its key.
pub type Value = Option<Vec<u8>>;

/// The most look-ups in one request to a node: 256, or as many as take 4 MiB there and back.
pub fn most_lookups(generation: &Generation) -> usize {
    let each = generation.query_bytes() + generation.answer_bytes(0..1) as usize;
    ((4 << 20) / each).clamp(1, 256)
}

/// Asks the key server for the entry keys of an encrypted table, without showing it the keys.
pub struct KeyRequest(Blinded);

impl KeyRequest {
    /// The most keys in one request.
    pub const MAX_KEYS: usize = 64;

    /// For 1 to [`Self::MAX_KEYS`] keys.
    pub fn new(
        salt: &Salt,
        keys: &[impl AsRef<[u8]>],
        rng: &mut impl CryptoRng,
    ) -> Result<Self, OprfError> {
        let inputs: Vec<_> = keys.iter().map(|key| salt.oprf_input(key.as_ref())).collect();
        Blinded::new(&inputs, rng).map(Self)
    }

    /// What to send.
    pub fn bytes(&self) -> &[u8] {
        self.0.request()
    }

    /// Checks that the server used the manifest's key, and gives the entry keys in order.
    pub fn finish(
        &self,
        response: &[u8],
        pinned: &oprf::PublicKey,
    ) -> Result<Vec<EntryKey>, OprfError> {
        Ok(self.0.finalize(response, pinned)?.iter().map(EntryKey::from_output).collect())
    }
}

/// A batch of look-ups that waits for the nodes' answers.
pub struct Lookup {
    table: Table,
    keys: Vec<EntryKey>,
    retrieval: Retrieval,
    operators: usize,
    answer_bytes: usize,
}

impl Lookup {
    /// Also gives the request for each operator. `hint` is as for [`Retrieval::new`]. Panics
    /// unless the generation is a table.
    pub fn new(
        generation: &Generation,
        keys: Vec<EntryKey>,
        hint: impl Read,
        rng: &mut impl CryptoRng,
    ) -> io::Result<(Self, Vec<Vec<u8>>)> {
        let table = generation.table().expect("only a table has keys").clone();
        let rows: Vec<_> = keys.iter().map(|key| key.row(generation.rows())).collect();
        let (retrieval, requests) = Retrieval::new(generation, &rows, hint, rng)?;
        let (operators, answer_bytes) = (requests.len(), generation.answer_bytes(0..1) as usize);
        Ok((Self { table, keys, retrieval, operators, answer_bytes }, requests))
    }

    /// The length of each operator's response.
    pub fn response_bytes(&self) -> usize {
        self.keys.len() * self.answer_bytes
    }

    /// Each key's value, from each operator's response. An absence is as sure as a value, since
    /// the whole row is checked. A row that fails takes as long as any other.
    pub fn finish(self, responses: &[impl AsRef<[u8]>]) -> Result<Vec<Value>, Corruption> {
        let responses: Vec<&[u8]> = responses.iter().map(AsRef::as_ref).collect();
        let is_whole = |response: &&[u8]| response.len() == self.response_bytes();
        if responses.len() != self.operators || !responses.iter().all(is_whole) {
            return Err(Corruption::Row);
        }
        let outcomes: Vec<_> = (0..self.keys.len()).map(|nth| self.open(nth, &responses)).collect();
        outcomes.into_iter().collect()
    }

    fn open(&self, nth: usize, responses: &[&[u8]]) -> Result<Value, Corruption> {
        let (key, shape) = (&self.keys[nth], self.table.shape);
        let own = nth * self.answer_bytes..(nth + 1) * self.answer_bytes;
        let answers: Vec<_> = responses.iter().map(|response| &response[own.clone()]).collect();
        let mut row = self.retrieval.decode(nth, 0, &answers);
        let (body, path) = row.split_at_mut(shape.body_bytes());
        let is_signed = Tree::root_above(key.row(shape.rows()), body, path) == self.table.root;
        let value = body::find(key, body).map(|value| value.map(<[u8]>::to_vec));
        if is_signed { value } else { Err(Corruption::Row) }
    }
}
