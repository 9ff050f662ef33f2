//! The valid ballots, a window and bucket at a time. They wait on disk, because dividing a group
//! may take several looks at it.

use std::ops::Range;
use std::path::{Path, PathBuf};

use hushmill_engine::{EngineError, Merged, RecordWriter, Records};

use super::extracts::{Origin, Term};

pub(super) struct Groups {
    terms: Merged<Term>,
    dropped: Merged<Origin>,
    path: PathBuf,
    file: RecordWriter<Term>,
}

/// The valid ballots of one window and bucket.
pub(super) struct Group<'a> {
    pub(super) window: usize,
    pub(super) bucket: usize,
    /// In order of position.
    pub(super) segments: Vec<Segment>,
    file: &'a Path,
}

/// The ballots of a group that the workers have added into one sum.
pub(super) struct Segment {
    pub(super) number: u32,
    /// How many of them count.
    pub(super) counting: u64,
    places: Range<u64>,
}

impl Groups {
    /// `terms` and `dropped` are both in order of window, bucket and position.
    pub(super) fn new(
        terms: Merged<Term>,
        dropped: Merged<Origin>,
        folder: &Path,
    ) -> Result<Self, EngineError> {
        let path = folder.join("valid");
        Ok(Self { terms, dropped, file: RecordWriter::create(&path)?, path })
    }

    pub(super) fn next_group(&mut self) -> Result<Option<Group<'_>>, EngineError> {
        let Some((window, bucket)) = self.terms.peek().map(|term| term.origin.group()) else {
            assert!(self.dropped.peek().is_none(), "only valid ballots are dropped");
            return Ok(None);
        };
        let mut segments: Vec<Segment> = Vec::new();
        while let Some(mut term) = self.terms.next_if(|it| it.origin.group() == (window, bucket))? {
            let dropped = self.dropped.next_if(|it| it.position == term.origin.position)?;
            term.dropped = dropped.is_some().into();
            let (place, counting) = (self.file.records(), u64::from(term.counts()));
            match segments.last_mut().filter(|last| last.number == term.segment) {
                Some(last) => {
                    last.counting += counting;
                    last.places.end += 1;
                }
                None => {
                    let places = place..place + 1;
                    segments.push(Segment { number: term.segment, counting, places });
                }
            }
            self.file.write(&[term])?;
        }
        self.file.flush()?;
        let (window, bucket) = (window as usize, bucket as usize);
        Ok(Some(Group { window, bucket, segments, file: &self.path }))
    }
}

impl Group<'_> {
    /// How many of its ballots count.
    pub(super) fn counting(&self) -> u64 {
        self.segments.iter().map(|segment| segment.counting).sum()
    }

    pub(super) fn terms_of(&self, segment: &Segment) -> Records<Term> {
        Records::range(self.file, segment.places.clone())
    }

    /// The ballots that count, in these of its segments.
    pub(super) fn counting_in<'a>(
        &'a self,
        segments: impl IntoIterator<Item = &'a Segment>,
    ) -> impl Iterator<Item = Result<Term, EngineError>> {
        let terms = segments.into_iter().flat_map(|segment| self.terms_of(segment));
        terms.filter(|term| term.as_ref().map_or(true, Term::counts))
    }
}
