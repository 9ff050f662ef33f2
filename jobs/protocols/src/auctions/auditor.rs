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
use super::{
    Digest, Entry, Fault, List, MAX_CENTS, Name, Outcome, Parties, Reason, Role, Terms, sha256,
};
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
    /// What [`prove`](super::prove) made.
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
    /// The hashes of the list and of the outcome, if every signature is valid.
    pub signed: Option<[Digest; 2]>,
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

    fn of_one_batch(parties: &Parties, records: &[Record], rng: &mut impl CryptoRng) -> Self {
        let mut signatures = Batch::new(parties, records.len());
        let (mut audit, mut cases) = (Self::default(), Vec::new());
        for (item, record) in records.iter().enumerate() {
            let list = List::from_bytes(record.list);
            let terms = list.as_ref().ok().map(|list| list.terms);
            audit.findings.push(Audited { fault: None, terms, signed: None, sale: None });
            let case = list.and_then(|list| Case::read(list, record));
            if let Ok(case) = &case {
                case.add_checks(item, &mut signatures);
            }
            cases.push(case);
        }
        for (item, (case, signed)) in cases.into_iter().zip(signatures.check(rng)).enumerate() {
            audit.findings[item].fault =
                signed.and(case).and_then(|it| audit.plan(item, &it)).err();
        }
        audit
    }

    /// An auction with an unopened bid keeps its climbs, since a failed proof is the worse fault.
    fn plan(&mut self, item: usize, case: &Case) -> Result<(), Fault> {
        self.findings[item].signed = Some([case.outcome.list, case.outcome.digest()]);
        self.findings[item].sale = case.outcome.sale(&case.list);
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
    fn read(list: List, record: &Record) -> Result<Self, Fault> {
        let outcome = Outcome::from_bytes(record.outcome)?;
        Ok(Self { list, outcome, proofs: Proofs::from_bytes(record.proofs)? })
    }

    fn add_checks(&self, item: usize, batch: &mut Batch) {
        let Self { list, outcome, .. } = self;
        list.add_checks(item, batch);
        batch.note(item, require(outcome.list == list.digest(), Reason::ForeignOutcome));
        let signer = (Role::Auctioneer, list.terms.auctioneer);
        batch.add(item, signer, &outcome.signed_bytes(), &outcome.signature);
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
