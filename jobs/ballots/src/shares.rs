//! The trustees' shares of one release: checks every one, and opens aggregates with the good ones.

use std::collections::BTreeSet;
use std::path::Path;

use hushmill_engine::Engine;
use hushmill_kernels::ed25519::Point;
use hushmill_protocols::ballots::{
    Campaign, Endorsement, PartFault, PartialDecryption, Quorum, ShareHeader, Trustee,
};
use hushmill_protocols::format::FormatError;
use hushmill_tables::{BlobReader, Location, TableError};
use rayon::prelude::*;

use crate::BallotsError;
use crate::release::ReleaseReader;

/// The folder in a run that its shares go to.
pub(crate) const FOLDER: &str = "shares";

/// A file where shares are expected, with its header if it has one of this campaign.
pub(crate) struct Arrival {
    pub(crate) file: Location,
    pub(crate) header: Option<ShareHeader>,
    /// An inbox has these too.
    pub(crate) endorsement: Option<Endorsement>,
}

impl Arrival {
    /// All in these files and folders, but for hidden ones.
    pub(crate) fn all_in(
        campaign: &Campaign,
        places: &[Location],
    ) -> Result<Vec<Self>, TableError> {
        let mut files = Vec::new();
        for place in places {
            let names = place.list()?;
            if names.is_empty() && place.exists()? && place.as_path().is_none_or(Path::is_file) {
                files.push(place.clone());
            }
            let is_hidden = |name: &str| name.split('/').any(|part| part.starts_with(['.', '_']));
            files.extend(names.iter().filter(|it| !is_hidden(it)).map(|name| place.join(name)));
        }
        let arrival = |file| {
            let reader = BlobReader::open(&file)?;
            let start = reader.read(0, reader.size().min(Endorsement::BYTES as u64) as usize)?;
            let header = ShareHeader::from_bytes(campaign, &start).ok();
            Ok(Self { file, header, endorsement: Endorsement::from_bytes(campaign, &start).ok() })
        };
        files.into_iter().map(arrival).collect()
    }

    /// `release` is a digest in hex.
    pub(crate) fn is_of(&self, release: &str) -> bool {
        let endorsed = self.endorsement.as_ref().map(|it| it.release);
        self.header.map(|it| it.release).or(endorsed).is_some_and(|it| hex::encode(it) == release)
    }
}

fn header_bytes(share: &BlobReader) -> Result<Vec<u8>, TableError> {
    share.read(0, share.size().min(ShareHeader::BYTES as u64) as usize)
}

struct Share {
    file: Location,
    reader: BlobReader,
    trustee: Trustee,
}

pub(crate) struct Shares<'a> {
    campaign: &'a Campaign,
    release: &'a ReleaseReader<'a>,
    /// By trustee. A share leaves at its first false proof.
    good: Vec<Share>,
    /// What was wrong with each of the others.
    pub(crate) rejected: Vec<String>,
    quorum: Option<(Vec<u32>, Quorum)>,
}

impl<'a> Shares<'a> {
    pub(crate) fn open(
        campaign: &'a Campaign,
        release: &'a ReleaseReader<'a>,
        files: &[Location],
    ) -> Result<Self, BallotsError> {
        let mut shares = Self { campaign, release, good: vec![], rejected: vec![], quorum: None };
        for file in files {
            let reader = BlobReader::open(file)?;
            match shares.trustee_of(&header_bytes(&reader)?, reader.size()) {
                Ok(trustee) => shares.good.push(Share { file: file.clone(), reader, trustee }),
                Err(problem) => shares.rejected.push(format!("{file}: {problem}")),
            }
        }
        shares.good.sort_by_key(|share| share.trustee.number());
        if !release.manifest.aggregates.is_empty() {
            shares.require_enough()?;
        }
        Ok(shares)
    }

    fn trustee_of(&self, header: &[u8], size: u64) -> Result<Trustee, String> {
        let header = ShareHeader::from_bytes(self.campaign, header).map_err(|it| it.to_string())?;
        let (number, aggregates) = (header.trustee, self.release.manifest.aggregates.len());
        if header.release != self.release.digest {
            Err(format!("trustee {number}'s share is of another release"))
        } else if size != self.offset_of(aggregates) {
            Err(format!("trustee {number}'s share: it {}", FormatError::Damaged))
        } else {
            Trustee::of(self.campaign, number)
                .ok_or_else(|| format!("there is no trustee {number}"))
        }
    }

    fn offset_of(&self, aggregate: usize) -> u64 {
        (ShareHeader::BYTES + aggregate * PartialDecryption::bytes(self.campaign)) as u64
    }

    /// The trustees with a share that has held so far.
    pub(crate) fn trustees(&self) -> BTreeSet<u32> {
        self.good.iter().map(|share| share.trustee.number()).collect()
    }

    fn require_enough(&self) -> Result<(), BallotsError> {
        let (found, needed) = (self.trustees().len(), self.campaign.parameters().threshold);
        if found >= needed as usize {
            Ok(())
        } else if self.rejected.is_empty() {
            Err(BallotsError::TooFewShares { found, needed })
        } else {
            Err(BallotsError::WrongShares { rejected: self.rejected.clone(), found, needed })
        }
    }

    /// The points 8·e_i·g of the aggregate at `place`.
    pub(crate) fn open_aggregate(
        &mut self,
        engine: &Engine,
        place: usize,
    ) -> Result<Vec<Point>, BallotsError> {
        let aggregate = self.release.aggregate(place)?;
        let check = |share: &Share| -> Result<_, BallotsError> {
            let bytes = share
                .reader
                .read(self.offset_of(place), PartialDecryption::bytes(self.campaign))?;
            Ok(share.trustee.verify(&self.release.digest, place as u32, &aggregate[0], &bytes))
        };
        let checked =
            engine.install(|| self.good.par_iter().map(check).collect::<Result<Vec<_>, _>>())?;
        let mut parts = Vec::new();
        for (share, part) in std::mem::take(&mut self.good).into_iter().zip(checked) {
            let (file, number) = (&share.file, share.trustee.number());
            match part {
                Ok(part) => {
                    parts.push(part);
                    self.good.push(share);
                }
                Err(PartFault::Unsigned) => self.rejected.push(format!(
                    "{file}: trustee {number}'s signature does not hold for aggregate {place}, so \
                     the file was damaged or forged"
                )),
                Err(PartFault::FalseProof) => self.rejected.push(format!(
                    "{file}: trustee {number}'s proof is false for aggregate {place}"
                )),
            }
        }
        self.require_enough()?;

        let mut chosen: Vec<_> = self.good.iter().map(|share| &share.trustee).zip(&parts).collect();
        chosen.dedup_by_key(|(trustee, _)| trustee.number());
        chosen.truncate(self.campaign.parameters().threshold as usize);
        let (trustees, parts): (Vec<&Trustee>, Vec<&PartialDecryption>) =
            chosen.into_iter().unzip();
        let numbers: Vec<u32> = trustees.iter().map(|trustee| trustee.number()).collect();
        let quorum = match self.quorum.take().filter(|(members, _)| *members == numbers) {
            Some((_, quorum)) => quorum,
            None => Quorum::new(self.campaign, &trustees)
                .ok_or_else(|| BallotsError::InconsistentKeys { trustees: numbers.clone() })?,
        };
        let opened = engine.install(|| quorum.open(&aggregate, &parts));
        self.quorum = Some((numbers, quorum));
        Ok(opened)
    }
}
