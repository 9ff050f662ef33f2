//! Auctions, against a second implementation that is also free to cheat.

mod cheats;
mod formats;
mod honest;
mod second;

use hushmill_kernels::chains::ChainHasher;
use hushmill_kernels::{Cpu, KernelError};
use hushmill_protocols::auctions::{Audit, Audited, Parties, Record};

/// A list, an outcome and proofs.
type Messages = [Vec<u8>; 3];

fn audit_on(
    hasher: &dyn ChainHasher,
    parties: &Parties,
    auctions: &[Messages],
) -> Result<Vec<Audited>, KernelError> {
    let records: Vec<_> =
        auctions.iter().map(|[list, outcome, proofs]| Record { list, outcome, proofs }).collect();
    Audit::begin(parties, &records, &mut rand::rng()).finish(hasher)
}

fn audit(auctions: &[Messages]) -> Vec<Audited> {
    audit_on(&Cpu::detect(), &second::PARTIES, auctions).unwrap()
}
