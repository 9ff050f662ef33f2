//! The auditor. Everything that it handles is public, so its chains may go to any device.
//!
//! The cheap checks come first: the formats, then all signatures in one batch, then the rules. Only
//! an auction that passes them has its chains hashed, all of a batch in one call.

use hushmill_kernels::chains::{ChainHasher, Link};
use hushmill_kernels::{Cpu, KernelError};
use rand::rngs::StdRng;
use rand::{CryptoRng, RngExt, SeedableRng};

use super::fault::require;
use super::ladder::SEED_PATTERN;
use super::opening::{Side, commitment};
use super::outcome::Claim;
use super::proofs::{Proof, Proofs, Value};
use super::signatures::Batch;
use super::{Digest, Entry, Fault, List, MAX_CENTS, Name, Outcome, Parties, Reason, Terms, sha256};
use crate::parallel;

/// The auctions whose signatures share one equation. More would barely lower its cost.
const SIGNATURE_BATCH: usize = 256;

/// The three messages of one auction.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    /// The seller's.
    pub list: &'a [u8],
    /// The auctioneer's.
    pub outcome: &'a [u8],
    /// What [`prove`](super::prove) made. Without it, only the signatures are checked, and the
    /// outcome may be empty too.
    pub proofs: &'a [u8],
}

/// What an audit found of one auction.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Audited {
    /// The first check that failed, if any did.
    pub fault: Option<Fault>,
    /// The terms, if the list can be read.
    pub terms: Option<Terms>,
    /// The hash of the list, if its signatures are valid, whatever else is wrong.
    pub list: Option<Digest>,
    /// The hash of the outcome, if it is that list's and its signature is valid too.
    pub outcome: Option<Digest>,
    /// The winner and the price that were signed, if something was sold.
    pub sale: Option<(Name, i64)>,
}

struct Case {
    list: List,
    outcome: Outcome,
    proofs: Proofs,
}

/// One proof: `steps` hashes of `start` must give the committed value.
struct Climb {
    start: Link,
    steps: u32,
    salt: Digest,
    commitment: Digest,
    fault: Fault,
}

/// Auctions that have had every check but the hashing. No verdict depends on the other auctions.
#[derive(Default)]
pub struct Audit {
    findings: Vec<Audited>,
    /// Each with the place of its auction, in the order in which their faults take precedence.
    climbs: Vec<(usize, Climb)>,
}

impl Audit {
    /// Checks the formats, the signatures and the rules, on all cores with the `rayon` feature.
    pub fn begin(parties: &Parties, records: &[Record], rng: &mut impl CryptoRng) -> Self {
        let parts: Vec<_> = records.chunks(SIGNATURE_BATCH).map(|it| (it, rng.random())).collect();
        let begin_part = |part: usize| {
            let (records, seed) = parts[part];
            Self::of_one_batch(parties, records, &mut StdRng::from_seed(seed))
        };
        let mut whole = Self::default();
        for Self { findings, climbs } in parallel::map(parts.len(), begin_part) {
            let earlier = whole.findings.len();
            whole.climbs.extend(climbs.into_iter().map(|(item, climb)| (earlier + item, climb)));
            whole.findings.extend(findings);
        }
        whole
    }

    /// A list and its outcome are separate items of the batch, since a signed list is evidence
    /// against its seller with any outcome or none.
    fn of_one_batch(parties: &Parties, records: &[Record], rng: &mut impl CryptoRng) -> Self {
        let read = |it: &Record| (List::from_bytes(it.list), Outcome::from_bytes(it.outcome));
        let messages: Vec<_> = records.iter().map(read).collect();
        let mut signatures = Batch::new(parties, 2 * records.len());
        for (item, (list, outcome)) in messages.iter().enumerate() {
            let Ok(list) = list else { continue };
            list.add_checks(2 * item, &mut signatures);
            if let Ok(outcome) = outcome {
                outcome.add_checks(list, 2 * item + 1, &mut signatures);
            }
        }
        let (checks, mut audit) = (signatures.check(rng), Self::default());
        for (item, (list, outcome)) in messages.into_iter().enumerate() {
            let (of_list, of_outcome) = (checks[2 * item], checks[2 * item + 1]);
            let signed_list = list.as_ref().ok().filter(|_| of_list.is_ok());
            let signed = signed_list.zip(outcome.as_ref().ok()).filter(|_| of_outcome.is_ok());
            let audited = Audited {
                fault: None,
                terms: list.as_ref().ok().map(|list| list.terms),
                list: signed_list.map(List::digest),
                outcome: signed.map(|(_, outcome)| outcome.digest()),
                sale: signed.and_then(|(list, outcome)| outcome.sale(list)),
            };
            let case = Case::read(list, outcome, &records[item], of_list.and(of_outcome));
            let fault = case.and_then(|case| audit.plan(item, &case)).err();
            audit.findings.push(Audited { fault, ..audited });
        }
        audit
    }

    /// An auction with an unopened bid keeps its climbs, since a failed proof is the worse fault.
    fn plan(&mut self, item: usize, case: &Case) -> Result<(), Fault> {
        self.climbs.extend(case.climbs()?.into_iter().map(|climb| (item, climb)));
        case.all_opened()
    }

    /// Hashes the chains, all in one call, and gives what was found of each auction.
    pub fn finish(self, hasher: &dyn ChainHasher) -> Result<Vec<Audited>, KernelError> {
        let Self { mut findings, climbs } = self;
        let mut failed = failures(hasher, climbs.iter().collect())?;
        failed.dedup_by_key(|(item, _)| *item);
        // A failed proof accuses someone, so no GPU's word is taken for it.
        if failures(&Cpu::detect(), failed.clone())?.len() < failed.len() {
            let reason = "the CPU gets another answer".into();
            return Err(KernelError::Device { call: "hashing chains", reason });
        }
        for (item, climb) in failed {
            findings[*item].fault = Some(climb.fault);
        }
        Ok(findings)
    }
}

/// The climbs that miss their commitments.
fn failures<'a>(
    hasher: &dyn ChainHasher,
    mut climbs: Vec<&'a (usize, Climb)>,
) -> Result<Vec<&'a (usize, Climb)>, KernelError> {
    let starts = climbs.iter().map(|(_, climb)| (climb.start, climb.steps));
    let (mut links, steps): (Vec<_>, Vec<_>) = starts.unzip();
    hasher.advance(&mut links, &steps)?;
    let mut tails = links.iter();
    climbs.retain(|(_, climb)| {
        tails.next().is_none_or(|tail| commitment(tail, &climb.salt) != climb.commitment)
    });
    Ok(climbs)
}

impl Case {
    /// A fault of format comes before any of the `signatures`.
    fn read(
        list: Result<List, Fault>,
        outcome: Result<Outcome, Fault>,
        record: &Record,
        signatures: Result<(), Fault>,
    ) -> Result<Self, Fault> {
        let list = list?;
        if record.proofs.is_empty() {
            if !record.outcome.is_empty() {
                outcome?;
            }
            return signatures.and(Err(Reason::Unaudited.into()));
        }
        let case = Self { list, outcome: outcome?, proofs: Proofs::from_bytes(record.proofs)? };
        signatures.map(|()| case)
    }

    /// The winner's first and the setter's last, since a wrong winner or a missed higher bid
    /// usually spoils the price too.
    fn climbs(&self) -> Result<Vec<Climb>, Fault> {
        let Self { list, outcome, proofs: Proofs { outcome: proved, proofs } } = self;
        outcome.check(list)?;
        require(*proved == outcome.digest(), Reason::ForeignProofs)?;
        let claims = outcome.claims(list);
        require(proofs.len() == claims.len(), Reason::ProofCount)?;
        let mut claims: Vec<_> = claims.into_iter().zip(proofs).collect();
        claims.sort_by_key(|((_, claim), _)| match claim {
            Claim::AtLeast(_) => 0,
            Claim::AtMost(_) => 1,
            Claim::Exactly(_) => 2,
        });
        let claims = claims.into_iter();
        claims
            .map(|((place, claim), proof)| self.climb(&list.entries[place], claim, proof))
            .collect()
    }

    fn climb(&self, entry: &Entry, claim: Claim, proof: &Proof) -> Result<Climb, Fault> {
        let is_sold = self.outcome.winner.is_some();
        let (side, bound, reason) = match claim {
            Claim::AtLeast(bound) => (Side::Lower, bound, Reason::WrongWinner),
            Claim::AtMost(bound) if is_sold => (Side::Upper, bound, Reason::HigherBid),
            Claim::AtMost(bound) => (Side::Upper, bound, Reason::NotBelowReserve),
            Claim::Exactly(bound) => (Side::Upper, bound, Reason::UnprovedPrice),
        };
        let fault = reason.of(entry.bidder);
        // A chain that is longer than it should be could prove a bid below 0 or above m.
        require((0..=MAX_CENTS.into()).contains(&bound), fault)?;
        let start = match (claim, &proof.value) {
            (Claim::Exactly(_), Value::Seed([pattern, secret])) if pattern == SEED_PATTERN => {
                sha256(&[pattern, secret])
            }
            (Claim::Exactly(_), _) => return Err(Reason::NotASeed.of(entry.bidder)),
            (_, Value::Link(link)) => *link,
            (_, Value::Seed(_)) => return Err(fault),
        };
        Ok(Climb {
            start,
            steps: side.position(bound as u32),
            salt: side.salt(&self.list.terms.auction, entry.bidder, &proof.nonce),
            commitment: entry.commitments.0[side as usize],
            fault,
        })
    }

    /// An auditor cannot tell a bid that was withheld from one that the auctioneer ignored.
    fn all_opened(&self) -> Result<(), Fault> {
        let Some(&place) = self.outcome.unopened.first() else { return Ok(()) };
        Err(Reason::UnopenedBid.of(self.list.entries[place as usize].bidder))
    }
}
