//! `prio`'s two aggregators, on decoded reports in memory.
//!
//! They treat each report alone, so a few reports at the whole batch's prefixes give their rate.

use std::collections::BTreeMap;

use hushmill_cost::comparison::{Clients, PoplarBatch};
use prio::codec::ParameterizedDecode;
use prio::idpf::IdpfInput;
use prio::vdaf::poplar1::{
    Poplar1, Poplar1AggregationParam, Poplar1FieldVec, Poplar1InputShare, Poplar1PublicShare,
};
use prio::vdaf::xof::XofTurboShake128;
use prio::vdaf::{Aggregator, Collector, VerifyTransition};

use crate::Failure;

const VERIFY_KEY: [u8; 32] = [1; 32];

struct Report {
    nonce: [u8; 16],
    public: Poplar1PublicShare,
    inputs: [Poplar1InputShare<32>; 2],
}

pub(super) struct Aggregators {
    vdaf: Poplar1<XofTurboShake128, 32>,
    context: Vec<u8>,
    reports: Vec<Report>,
    /// Each level's candidates, and what these reports count for them.
    levels: Vec<(Poplar1AggregationParam, Vec<u64>)>,
}

impl Aggregators {
    pub(super) fn new(
        batch: &PoplarBatch,
        clients: &Clients,
        sample: usize,
    ) -> Result<Self, Failure> {
        let (task, vdaf) = (batch.task(), Poplar1::new_turboshake128(clients.bits));
        let mut reports = Vec::new();
        for report in &batch.sample[..sample] {
            let input = |role: usize| {
                Poplar1InputShare::get_decoded_with_param(
                    &(&vdaf, role),
                    &report.input_shares[role],
                )
            };
            let public = Poplar1PublicShare::get_decoded_with_param(&vdaf, &report.public_share)?;
            reports.push(Report { nonce: report.nonce, public, inputs: [input(0)?, input(1)?] });
        }

        let bits = |value: &Vec<u8>| IdpfInput::from_bytes(value).iter().collect::<Vec<bool>>();
        let strings: Vec<_> = clients.values.iter().map(bits).collect();
        let (mut kept, mut levels) = (vec![Vec::new()], Vec::new());
        for length in 1..=clients.bits {
            let children =
                |parent: &Vec<bool>| [false, true].map(|bit| [&parent[..], &[bit]].concat());
            let candidates: Vec<Vec<bool>> = kept.iter().flat_map(children).collect();
            let counts = |strings: &[Vec<bool>]| {
                let mut counts: BTreeMap<&[bool], u64> = BTreeMap::new();
                strings
                    .iter()
                    .for_each(|string| *counts.entry(&string[..length]).or_default() += 1);
                candidates.iter().map(|it| counts.get(&it[..]).copied().unwrap_or(0)).collect()
            };
            let prefixes = candidates.iter().map(|bits| IdpfInput::from_bools(bits)).collect();
            let parameter = Poplar1AggregationParam::try_from_prefixes(prefixes)?;
            let (own, all): (Vec<u64>, Vec<u64>) = (counts(&strings[..sample]), counts(&strings));
            levels.push((parameter, own));
            let heavy = candidates.into_iter().zip(all).filter(|it| it.1 >= task.threshold());
            kept = heavy.map(|(prefix, _)| prefix).collect();
        }
        Ok(Self { vdaf, context: task.context().as_bytes().to_vec(), reports, levels })
    }

    pub(super) fn run(&self) -> Result<(), Failure> {
        for (parameter, expected) in &self.levels {
            let (mut leader, mut helper) = (Vec::new(), Vec::new());
            for report in &self.reports {
                let [own, other] = self.verify(parameter, report)?;
                leader.push(own);
                helper.push(other);
            }
            let sums =
                [self.vdaf.aggregate(parameter, leader)?, self.vdaf.aggregate(parameter, helper)?];
            if self.vdaf.unshard(parameter, sums, self.reports.len())? != *expected {
                return Err("prio's counts are wrong".into());
            }
        }
        Ok(())
    }

    /// Both output shares.
    fn verify(
        &self,
        parameter: &Poplar1AggregationParam,
        Report { nonce, public, inputs }: &Report,
    ) -> Result<[Poplar1FieldVec; 2], Failure> {
        let Self { vdaf, context, .. } = self;
        let start = |role: usize| {
            vdaf.verify_init(&VERIFY_KEY, context, role, parameter, nonce, public, &inputs[role])
        };
        let (mut leader, mut helper) = (start(0)?, start(1)?);
        loop {
            let message =
                vdaf.verifier_shares_to_message(context, parameter, [leader.1, helper.1])?;
            let next = |state| vdaf.verify_next(context, state, message.clone());
            match (next(leader.0)?, next(helper.0)?) {
                (VerifyTransition::Continue(a, b), VerifyTransition::Continue(c, d)) => {
                    (leader, helper) = ((a, b), (c, d));
                }
                (VerifyTransition::Finish(own), VerifyTransition::Finish(other)) => {
                    return Ok([own, other]);
                }
                _ => return Err("prio's aggregators are out of step".into()),
            }
        }
    }
}
