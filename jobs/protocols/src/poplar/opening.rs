//! Which reports make up a batch: those that both aggregators have, each nonce once.

use super::message::{Answers, Offer};
use super::{AggregatorKey, Refusal, Verdict};

/// How a batch began, which is the first note of a transcript.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Opening {
    /// Those of the batch, in order. No later batch may have one of them.
    pub nonces: Vec<[u8; 16]>,
    /// For each different report that this aggregator has, in the order of their [`Offer`]s.
    pub verdicts: Vec<Verdict>,
    /// What the helper said.
    pub answers: Answers,
}

impl Opening {
    /// The helper's side. `own` is sorted, and `verdicts` says of each whether it is spent or as yet
    /// unmatched. `broken` has the sorted nonces of the rows that it could not use.
    pub fn answer(
        offers: &[Offer],
        (own, mut verdicts): (&[Offer], Vec<Verdict>),
        broken: &[[u8; 16]],
    ) -> Self {
        let mut answers = Vec::with_capacity(offers.len());
        for rivals in offers.chunk_by(|a, b| a.nonce == b.nonce) {
            let same = Self::with_nonce(own, rivals[0].nonce);
            for offer in rivals {
                let standing = verdicts[same.clone()].first().copied();
                answers.push(match (standing, own[same.clone()].binary_search(offer)) {
                    (Some(Verdict::Spent), _) => Verdict::Spent,
                    (Some(Verdict::Accepted | Verdict::Repeated), _) => Verdict::Repeated,
                    (_, Ok(found)) => {
                        verdicts[same.clone()].fill(Verdict::Repeated);
                        verdicts[same.start + found] = Verdict::Accepted;
                        Verdict::Accepted
                    }
                    _ if broken.binary_search(&offer.nonce).is_ok() => Verdict::MalformedAtHelper,
                    (Some(_), _) => Verdict::OtherPublicShare,
                    (None, _) => Verdict::Unmatched,
                });
            }
        }
        let helper_only = count(&verdicts, Verdict::Unmatched);
        Self::new(own, verdicts, Answers { helper_only, verdicts: answers })
    }

    /// `verdicts` has one for each of `own`, which is sorted.
    pub fn new(own: &[Offer], verdicts: Vec<Verdict>, answers: Answers) -> Self {
        let mut opening = Self { nonces: Vec::new(), verdicts, answers };
        opening.nonces = opening.members().map(|index| own[index].nonce).collect();
        opening
    }

    /// Where sorted offers have this nonce.
    pub fn with_nonce(offers: &[Offer], nonce: [u8; 16]) -> std::ops::Range<usize> {
        let start = offers.partition_point(|offer| offer.nonce < nonce);
        start..offers.partition_point(|offer| offer.nonce <= nonce)
    }

    /// The batch's reports, by their places in [`Self::verdicts`].
    pub fn members(&self) -> impl Iterator<Item = usize> {
        (0..self.verdicts.len()).filter(|&index| self.verdicts[index] == Verdict::Accepted)
    }

    /// Refuses a batch under the task's minimum.
    pub fn check_size(&self, key: &AggregatorKey) -> Result<(), Refusal> {
        let (matched, minimum) = (self.nonces.len() as u64, key.task().min_reports());
        let spent = count(&self.verdicts, Verdict::Spent);
        if matched < minimum {
            Err(Refusal::SmallBatch { matched, spent, minimum })
        } else {
            Ok(())
        }
    }

    /// The note.
    pub fn to_bytes(&self) -> Vec<u8> {
        let lengths = [self.nonces.len(), self.verdicts.len()].map(|it| (it as u32).to_le_bytes());
        let verdicts: Vec<u8> = self.verdicts.iter().map(|verdict| verdict.to_byte()).collect();
        let answers = self.answers.to_bytes();
        [lengths.as_flattened(), self.nonces.as_flattened(), &verdicts, &answers].concat()
    }

    /// Reads what [`Self::to_bytes`] gave.
    pub fn parse(note: &[u8]) -> Option<Self> {
        let (members, rest) = note.split_first_chunk()?;
        let (reports, rest) = rest.split_first_chunk()?;
        let [members, reports] = [members, reports].map(|it| u32::from_le_bytes(*it) as usize);
        let (nonces, rest) = rest.split_at_checked(members.checked_mul(16)?)?;
        let (verdicts, answers) = rest.split_at_checked(reports)?;
        let opening = Self {
            nonces: nonces.as_chunks().0.to_vec(),
            verdicts: Verdict::from_bytes(verdicts)?,
            answers: Answers::from_bytes(answers)?,
        };
        (opening.members().count() == members).then_some(opening)
    }
}

fn count(verdicts: &[Verdict], wanted: Verdict) -> u64 {
    verdicts.iter().filter(|&&verdict| verdict == wanted).count() as u64
}
