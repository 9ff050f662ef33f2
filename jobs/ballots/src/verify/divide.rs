//! Divides one window and bucket among aggregates and held sums.
//!
//! The [`Split`] decides which ballots are released and how the others are held. It sees only the
//! sequence of ballots, so that is the same for any files and shards. Where it releases them all,
//! any other division that keeps the rules will do, and whole segments are packed instead.
//!
//! A segment's sum has all its valid ballots. It goes whole to the portion that most of them
//! belong in, or nowhere if most do not count. Each of the others is a *move*: it is read again,
//! taken from that portion, and added to its own.

use std::collections::{BTreeMap, BTreeSet};

use hushmill_engine::EngineError;

use super::extracts::Term;
use super::groups::{Group, Segment};
use super::pack::{Bin, pack};
use super::split::{Part, Rules, Split};
use crate::ledger::ClientId;

/// One aggregate or held sum. The first ones have the carried parts in them, one each.
pub(super) struct Portion {
    pub(super) ballots: u64,
    /// Its clients, if they are too few for it to be released.
    pub(super) too_few: Option<Vec<ClientId>>,
    pub(super) segments: Vec<u32>,
}

/// A place among the portions, or `None` for a ballot that does not count.
pub(super) type Home = Option<usize>;

/// Takes each ballot, where its segment has put it, and where it belongs. If those differ, it is a move.
pub(super) type Mover<'a> = &'a mut dyn FnMut(&Term, Home, Home) -> Result<(), EngineError>;

pub(super) fn divide(
    rules: Rules,
    group: &Group<'_>,
    carried: Vec<Part>,
    mover: Mover<'_>,
) -> Result<Vec<Portion>, EngineError> {
    // With nothing carried, the split releases as many ballots as any division could. A packing
    // then proves that it releases them all, which spares its seeds' time and memory.
    if let Some(bins) = pack_segments(rules, group, &carried)?
        && (carried.is_empty() || split_releases_all(rules, group, &carried)?)
    {
        return by_segments(group, bins, mover);
    }
    by_ballots(rules, group, carried, mover)
}

/// Bins of whole segments, if each of them has enough clients.
fn pack_segments(
    rules: Rules,
    group: &Group<'_>,
    carried: &[Part],
) -> Result<Option<Vec<Bin>>, EngineError> {
    let begun: Vec<u64> = carried.iter().map(|part| part.ballots).collect();
    let pieces: Vec<u64> = group.segments.iter().map(|segment| segment.counting).collect();
    let Some(bins) = pack(rules.capacity, &begun, &pieces) else { return Ok(None) };
    for (place, bin) in bins.iter().enumerate() {
        let mut clients = carried.get(place).map_or_else(BTreeSet::new, |it| it.clients.clone());
        let mut terms = group.counting_in(bin.pieces.iter().map(|&piece| &group.segments[piece]));
        while clients.len() < rules.min_clients {
            let Some(term) = terms.next() else { return Ok(None) };
            clients.insert(term?.client);
        }
    }
    Ok(Some(bins))
}

fn seed(rules: Rules, group: &Group<'_>, carried: Vec<Part>) -> Result<Split, EngineError> {
    let terms = group.counting_in(&group.segments);
    let ballots = terms.map(|term| term.map(|term| (term.origin.position, term.client)));
    Split::seed(rules, carried, group.counting(), ballots)
}

fn split_releases_all(
    rules: Rules,
    group: &Group<'_>,
    carried: &[Part],
) -> Result<bool, EngineError> {
    let mut split = seed(rules, group, carried.to_vec())?;
    for term in group.counting_in(&group.segments) {
        let term = term?;
        split.assign(term.origin.position, term.client);
    }
    Ok(split.parts.iter().all(|part| part.qualifies(rules)))
}

fn by_segments(
    group: &Group<'_>,
    bins: Vec<Bin>,
    mover: Mover<'_>,
) -> Result<Vec<Portion>, EngineError> {
    let mut portions = Vec::with_capacity(bins.len());
    for (place, bin) in bins.into_iter().enumerate() {
        let mut segments = Vec::new();
        for segment in bin.pieces.into_iter().map(|piece| &group.segments[piece]) {
            if settle(group, segment, |_| place, mover)?.is_some() {
                segments.push(segment.number);
            }
        }
        portions.push(Portion { ballots: bin.size, too_few: None, segments });
    }
    Ok(portions)
}

fn by_ballots(
    rules: Rules,
    group: &Group<'_>,
    carried: Vec<Part>,
    mover: Mover<'_>,
) -> Result<Vec<Portion>, EngineError> {
    let mut split = seed(rules, group, carried)?;
    let mut homes = Vec::with_capacity(group.segments.len());
    for segment in &group.segments {
        let assign = |term: &Term| split.assign(term.origin.position, term.client);
        homes.extend(settle(group, segment, assign, mover)?.map(|home| (home, segment.number)));
    }
    let portion = |part: Part| Portion {
        ballots: part.ballots,
        too_few: (!part.qualifies(rules)).then(|| Vec::from_iter(part.clients)),
        segments: Vec::new(),
    };
    let mut portions: Vec<Portion> = split.parts.into_iter().map(portion).collect();
    for (home, segment) in homes {
        portions[home].segments.push(segment);
    }
    Ok(portions)
}

/// Finds a segment's home, and tells `mover` where `assign` puts each ballot that counts.
fn settle(
    group: &Group<'_>,
    segment: &Segment,
    mut assign: impl FnMut(&Term) -> usize,
    mover: Mover<'_>,
) -> Result<Home, EngineError> {
    let (mut terms, mut sizes) = (Vec::new(), BTreeMap::<Home, usize>::new());
    for term in group.terms_of(segment) {
        let term = term?;
        let own = term.counts().then(|| assign(&term));
        *sizes.entry(own).or_default() += 1;
        terms.push((term, own));
    }
    let home = sizes.into_iter().max_by_key(|&(_, size)| size).and_then(|(home, _)| home);
    for (term, own) in &terms {
        mover(term, home, *own)?;
    }
    Ok(home)
}

#[cfg(test)]
mod tests;
