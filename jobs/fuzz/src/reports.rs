//! STAR reports, in each format, as far as their innermost layer.

use std::sync::LazyLock;

use hushmill_protocols::feldman::Polynomial;
use hushmill_protocols::star::{Collection, Format, Piece};

use crate::samples;

const THRESHOLD: usize = 2;

/// The frozen reports of one value, and the polynomial that opens them.
struct Group {
    collection: Collection,
    reports: Vec<Vec<u8>>,
    polynomial: Polynomial,
}

static GROUPS: LazyLock<[Group; 4]> = LazyLock::new(|| {
    [
        Group::read(Format::Hushmill, "week", "star/first.parquet"),
        Group::read(Format::StaRs, "week", "star/sta-rs.csv"),
        Group::read(Format::Constellation, "7", "star/constellation-bincode.csv"),
        Group::read(Format::Constellation, "7", "star/constellation-postcard.csv"),
    ]
});

/// In our own format, only a client's true report may open under its group's key.
pub fn read(bytes: &[u8]) {
    for group in &*GROUPS {
        let Ok(piece) = group.collection.parse(bytes) else { continue };
        if group.opens(&piece) && group.collection.format() == Format::Hushmill {
            assert!(group.reports.iter().any(|report| report == bytes), "a forgery opens");
        }
        let other = group.collection.parse(&group.reports[0]).unwrap();
        let mut sample = [piece.share, other.share];
        sample.sort_by_key(|share| share.x);
        group.collection.search(&piece.public, &sample);
    }
}

/// A report of each format.
pub fn seeds() -> Vec<Vec<u8>> {
    let seed = |group: &Group| {
        assert!(group.opens(&group.collection.parse(&group.reports[1]).unwrap()));
        group.reports[1].clone()
    };
    GROUPS.iter().map(seed).collect()
}

impl Group {
    fn read(format: Format, epoch: &str, table: &str) -> Self {
        let collection = Collection::new(format, epoch.parse().unwrap(), THRESHOLD).unwrap();
        let reports = samples::column(table, "report");
        let shares = [0, 1].map(|row| collection.parse(&reports[row]).unwrap().share);
        let polynomial = Polynomial::fit(collection.field(), &shares, THRESHOLD).unwrap();
        Self { collection, reports, polynomial }
    }

    fn opens(&self, piece: &Piece) -> bool {
        let opener = self.collection.opener(&piece.public, &self.polynomial);
        let Some(opened) = opener.open(&piece.share, &piece.sealed) else { return false };
        if let Some(Ok(inner)) = opener.inner(&piece.sealed, &opened) {
            let inner_opener = self.collection.opener(&inner.public, &self.polynomial);
            assert_eq!(inner_opener.outer_values(), [&opened.value]);
            inner_opener.open(&inner.share, &inner.sealed);
        }
        true
    }
}
