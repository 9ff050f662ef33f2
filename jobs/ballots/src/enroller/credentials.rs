//! A table of the clients' credentials, for `ballots cast`.

use std::env;
use std::io::{self, BufRead, Write};

use hushmill_engine::{Engine, Merged, Sorter, Spill, read_text, write_text};
use hushmill_protocols::ballots::{Campaign, Credential, FileError, MAX_LABEL_BYTES};
use hushmill_run::discover;
use hushmill_tables::{Column, ReadOptions};

use crate::BallotsError;
use crate::table::for_each_record;

/// More than a credential of any version should take.
const MAX_BYTES: usize = 1 << 10;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Row {
    client: String,
    /// In hex.
    credential: String,
}

impl Spill for Row {
    fn heap_bytes(&self) -> usize {
        self.client.len() + self.credential.len() + 64
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        write_text(out, &self.client)?;
        write_text(out, &self.credential)
    }

    fn read(from: &mut impl BufRead) -> io::Result<Self> {
        Ok(Self { client: read_text(from)?, credential: read_text(from)? })
    }
}

/// They wait on disk, so clients must be asked for in order.
pub(crate) struct Credentials<'a> {
    campaign: &'a Campaign,
    file: &'a str,
    rows: Merged<Row>,
    /// The latest that was asked for, and is good.
    last: Option<Row>,
}

impl<'a> Credentials<'a> {
    pub(crate) fn read(
        engine: &Engine,
        campaign: &'a Campaign,
        file: &'a str,
    ) -> Result<Self, BallotsError> {
        let options = ReadOptions::new(&[
            Column::text("client").max_bytes(MAX_LABEL_BYTES),
            Column::bytes("credential").max_bytes(MAX_BYTES),
        ]);
        let mut sorter = Sorter::new(&env::temp_dir(), engine.memory() / 8, Row::cmp);
        for_each_record(&discover(engine, &[file.to_owned()])?, &options, |record| {
            engine.check_cancelled()?;
            // The enroller leaves it out for a client that it refused.
            if let Some(credential) = record.readable_bytes(1).map(hex::encode) {
                sorter.push(Row { client: record.text(0)?.to_owned(), credential })?;
            }
            Ok(())
        })?;
        Ok(Self { campaign, file, rows: sorter.finish()?, last: None })
    }

    /// A client's credential, which [`Self::parse`] will accept.
    pub(crate) fn of(&mut self, client: &str) -> Result<String, BallotsError> {
        let refuse = |problem| BallotsError::BadFile { file: self.file.to_owned(), problem };
        if let Some(last) = self.last.as_ref().filter(|last| last.client == client) {
            return Ok(last.credential.clone());
        }
        while self.rows.next_if(|row| *row.client < *client)?.is_some() {}
        let mut problem =
            format!("it has no readable credential for the client {client:?}; enrol that first");
        // A folder of tables may also have those of other campaigns.
        while let Some(row) = self.rows.next_if(|row| row.client == client)? {
            match Self::parse(self.campaign, &row.credential) {
                Ok(_) => return Ok(self.last.insert(row).credential.clone()),
                Err(cause) => problem = format!("cannot use the credential of {client:?}: {cause}"),
            }
        }
        Err(refuse(problem))
    }

    pub(crate) fn parse(campaign: &Campaign, text: &str) -> Result<Credential, FileError> {
        Credential::from_bytes(campaign, &hex::decode(text).expect("it was encoded here"))
    }
}
