//! What an audit logs of each row, and the verdicts that come from comparing rows.

use std::borrow::Cow;
use std::path::Path;

use bytemuck::Zeroable;
use hushmill_engine::{EngineError, Merged, Records, Sorter};
use hushmill_protocols::auctions::{AuctionId, Audited, Fault, Name, Reason};

use super::step::Place;
use crate::run::Rejection;

/// A record of the journal.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Finding {
    place: Place,
    /// These four are zeros unless every signature is valid.
    auction: AuctionId,
    auctioneer: Name,
    list: [u8; 32],
    outcome: [u8; 32],
    has_fault: u64,
    fault: Fault,
}

impl Finding {
    pub(super) fn new(place: Place, audited: &Audited) -> Self {
        let mut finding = Self { place, ..Self::zeroed() };
        if let (Some(terms), Some([list, outcome])) = (audited.terms, audited.signed) {
            let (auction, auctioneer) = (terms.auction, terms.auctioneer);
            finding = Self { auction, auctioneer, list, outcome, ..finding };
        }
        audited.fault.map_or(finding, |fault| finding.with(fault))
    }

    fn with(self, fault: Fault) -> Self {
        Self { has_fault: 1, fault, ..self }
    }

    /// Who is shown to have signed twice by this and another row of its auction.
    fn conflict_with(&self, other: &Self) -> Option<Fault> {
        if self.list != other.list {
            return Some(Reason::OtherList.of(self.auction.seller));
        }
        (self.outcome != other.outcome).then(|| Reason::OtherOutcome.of(self.auctioneer))
    }
}

impl Rejection for Finding {
    fn place(&self) -> (u32, u64) {
        (self.place.file as u32, self.place.row)
    }

    fn verdict(&self) -> (&'static str, Option<Cow<'static, str>>) {
        (self.fault.verdict(), Some(self.fault.to_string().into()))
    }

    fn review(
        log: Records<Self>,
        (scratch, memory): (&Path, u64),
        rejections: &mut Sorter<Self>,
    ) -> Result<(), EngineError> {
        let by_auction = |a: &Self, b: &Self| (&a.auction, a.place).cmp(&(&b.auction, b.place));
        let mut signed = Sorter::new(scratch, memory, by_auction);
        for finding in log {
            let finding = finding?;
            // A row that anyone could have forged is no evidence against another.
            match finding.auction == AuctionId::zeroed() {
                true => rejections.push(finding)?,
                false => signed.push(finding)?,
            }
        }
        let mut signed = signed.finish()?;
        while let Some(&first) = signed.peek() {
            review_auction(&first, &mut signed, rejections)?;
        }
        Ok(())
    }
}

/// Of an auction's faultless rows, only the earliest can be accepted, and not even that one if
/// two different things were signed.
fn review_auction(
    first: &Finding,
    signed: &mut Merged<Finding>,
    rejections: &mut Sorter<Finding>,
) -> Result<(), EngineError> {
    let (mut earliest, mut conflict) = (None::<Finding>, None);
    while let Some(finding) = signed.next_if(|it| it.auction == first.auction)? {
        conflict = conflict.or(first.conflict_with(&finding));
        if finding.has_fault != 0 {
            rejections.push(finding)?;
        } else if let Some(earliest) = &earliest {
            let fault = earliest.conflict_with(&finding).unwrap_or(Reason::Duplicate.into());
            rejections.push(finding.with(fault))?;
        } else {
            earliest = Some(finding);
        }
    }
    earliest.zip(conflict).map_or(Ok(()), |(finding, fault)| rejections.push(finding.with(fault)))
}
