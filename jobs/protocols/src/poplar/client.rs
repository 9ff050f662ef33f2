//! The client, which is `prio`'s.

use prio::codec::Encode;
use prio::idpf::IdpfInput;
use prio::vdaf::Client;
use prio::vdaf::poplar1::Poplar1;

use super::Task;

/// A value that does not fit the task's strings.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it has {needs} bits, and the task's strings have {bits}; shorten it, or raise --bits")]
pub struct ValueError {
    needs: usize,
    bits: usize,
}

/// One client's report, in the standard's encoding.
#[derive(Clone, PartialEq, Eq)]
pub struct Report {
    /// Random, and so unique.
    pub nonce: [u8; 16],
    /// For both aggregators.
    pub public_share: Vec<u8>,
    /// For the leader alone, and for the helper alone. Together they give the value away.
    pub input_shares: [Vec<u8>; 2],
}

/// Reports `value`, read from each byte's high bit down, and padded with zeros to the task's bits.
pub fn shard(task: &Task, value: &[u8]) -> Result<Report, ValueError> {
    let bits = task.bits();
    let needs =
        value.last().map_or(0, |last| 8 * value.len() - last.trailing_zeros().min(7) as usize);
    if needs > bits {
        return Err(ValueError { needs: 8 * value.len(), bits });
    }
    let mut padded = value.to_vec();
    padded.resize(bits.div_ceil(8), 0);
    let (string, nonce) = (IdpfInput::from_bytes(&padded).prefix(bits - 1), rand::random());
    let (public, inputs) = Poplar1::new_turboshake128(bits)
        .shard(task.context().as_bytes(), &string, &nonce)
        .expect("the string has the task's length");
    Ok(Report {
        nonce,
        public_share: encode(&public),
        input_shares: [encode(&inputs[0]), encode(&inputs[1])],
    })
}

fn encode(share: &impl Encode) -> Vec<u8> {
    share.get_encoded().expect("a share has no lengths to overflow")
}
