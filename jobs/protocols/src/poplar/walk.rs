//! The way down the tree: the prefixes that were kept, and the reports that failed, level by level.
//!
//! A level's candidates are both children of each prefix that the level before kept, in order. So
//! a prefix that extends no kept one cannot even be named.

/// What one turn decided, as a transcript stores it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Note {
    /// The reports that failed a level's check, by their places in the batch.
    pub failed: Vec<u32>,
    /// Each candidate that reached the threshold, with its count, if the turn settled that.
    pub kept: Option<Vec<[u32; 2]>>,
}

impl Note {
    /// The candidates that have at least `threshold`, with their counts.
    pub fn heavy(counts: &[u64], threshold: u64) -> Vec<[u32; 2]> {
        let heavy = (0..).zip(counts).filter(|&(_, &count)| count >= threshold);
        heavy.map(|(candidate, &count)| [candidate, count as u32]).collect()
    }

    /// As little-endian words: the number that failed, whether any counts follow, and both lists.
    pub fn to_bytes(&self) -> Vec<u8> {
        let head = [self.failed.len() as u32, self.kept.is_some().into()];
        let kept = self.kept.as_deref().unwrap_or_default().as_flattened();
        head.iter().chain(&self.failed).chain(kept).flat_map(|word| word.to_le_bytes()).collect()
    }

    /// Reads what [`Self::to_bytes`] gave.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let (words, []) = bytes.as_chunks() else { return None };
        let words: Vec<u32> = words.iter().copied().map(u32::from_le_bytes).collect();
        let (&[failures, has_counts], rest) = words.split_first_chunk()?;
        let (failed, rest) = rest.split_at_checked(failures as usize)?;
        let kept = match (has_counts, rest.as_chunks()) {
            (0, ([], [])) => None,
            (1, (kept, [])) => Some(kept.to_vec()),
            _ => return None,
        };
        Some(Self { failed: failed.to_vec(), kept })
    }
}

/// All that the notes so far add up to.
#[derive(Clone, Debug, Default)]
pub struct Walk {
    /// For each report, the number of levels that it passed before it failed, if it has.
    failed_at: Vec<u16>,
    /// For each level that is settled.
    kept: Vec<Vec<u32>>,
    /// Those of the last of them.
    counts: Vec<u32>,
}

/// Above any level.
const NEVER: u16 = u16::MAX;

impl Walk {
    /// At the root, with a batch of this size.
    pub fn new(reports: usize) -> Self {
        Self { failed_at: vec![NEVER; reports], ..Self::default() }
    }

    /// Takes the note of a turn of `level`. False if it names what the batch does not have.
    #[must_use]
    pub fn apply(&mut self, level: usize, note: &Note) -> bool {
        let candidates = self.candidates(self.kept.len());
        let kept = note.kept.as_deref().unwrap_or_default();
        let is_sound = note.failed.iter().all(|&report| (report as usize) < self.failed_at.len())
            && kept.iter().all(|&[candidate, _]| (candidate as usize) < candidates);
        if !is_sound {
            return false;
        }
        for &report in &note.failed {
            self.failed_at[report as usize] = level as u16;
        }
        if note.kept.is_some() {
            self.kept.push(kept.iter().map(|[candidate, _]| *candidate).collect());
            self.counts = kept.iter().map(|[_, count]| *count).collect();
        }
        true
    }

    /// The levels whose prefixes are settled.
    pub fn depth(&self) -> usize {
        self.kept.len()
    }

    /// The candidates of a settled level that reached the threshold.
    pub fn kept(&self, level: usize) -> &[u32] {
        &self.kept[level]
    }

    /// The number of candidates at a level, which is at most [`Self::depth`].
    pub fn candidates(&self, level: usize) -> usize {
        level.checked_sub(1).map_or(2, |above| 2 * self.kept[above].len())
    }

    /// The reports that passed every level before this one.
    pub fn live(&self, level: usize) -> impl Iterator<Item = usize> {
        let reports = self.failed_at.iter().enumerate();
        reports.filter(move |&(_, &at)| usize::from(at) >= level).map(|(report, _)| report)
    }

    /// The level at which a report failed, if it has.
    pub fn failure(&self, report: usize) -> Option<usize> {
        Some(self.failed_at[report]).filter(|&at| at != NEVER).map(usize::from)
    }

    /// The prefixes of the last settled level, in order and from each byte's high bit down, and
    /// their counts.
    pub fn prefixes(&self) -> impl Iterator<Item = (Vec<u8>, u32)> {
        self.counts.iter().enumerate().map(|(mut place, &count)| {
            let mut prefix = vec![0; self.depth().div_ceil(8)];
            for (level, kept) in self.kept.iter().enumerate().rev() {
                prefix[level / 8] |= (kept[place] as u8 & 1) << (7 - level % 8);
                place = kept[place] as usize / 2;
            }
            (prefix, count)
        })
    }
}
