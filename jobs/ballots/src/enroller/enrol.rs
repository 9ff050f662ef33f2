//! `ballots enroller enrol`: one certificate for each client of a table.

use std::env;
use std::io::{self, BufRead, Write};
use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryArray, RecordBatch, StringArray};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use hushmill_engine::{Engine, Merged, Sorter, Spill, read_text, write_text};
use hushmill_protocols::ballots::{Campaign, Credential, EnrollerKey, MAX_LABEL_BYTES, client_id};
use hushmill_run::discover;
use hushmill_tables::{Column, Location, ReadOptions, TableWriter};
use rayon::prelude::*;
use serde::Serialize;

use super::register::{Name, Register};
use crate::BallotsError;
use crate::keys::{read_campaign, read_enroller_key};
use crate::table::for_each_record;

const BLOCK_ROWS: usize = 4096;

/// Certify one key for each client of a table
///
/// A client that is enrolled already gets the same certificate again, and none for another key.
#[derive(Clone, Debug, clap::Args)]
#[command(after_help = "Example:\n  hushmill ballots enroller enrol clients.csv \
    --campaign keys/campaign.pub --key enroller/enroller.key --out certificates.parquet")]
pub struct Enrol {
    /// Tables of client, which is your own name for a real client, and key, its Ed25519 public key
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<String>,
    /// campaign.pub
    #[arg(long, value_name = "FILE", value_parser = Location::parse)]
    campaign: Location,
    /// enroller.key, with its register beside it
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// Make the clients' keys here, and write their secret credentials in place of certificates
    #[arg(long)]
    make_keys: bool,
    /// The table of client, verdict, id, and certificate or credential
    #[arg(long, value_name = "TABLE", value_parser = Location::parse)]
    pub(crate) out: Location,
}

/// The rows that `ballots enroller enrol` wrote.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct EnrolSummary {
    /// The clients that got a certificate.
    pub enrolled: u64,
    /// Those of them that had none before.
    pub new: u64,
    /// The rows whose client has another key.
    pub other_key: u64,
    /// The rows whose key is not an Ed25519 public key.
    pub bad_key: u64,
}

struct Request {
    name: Name,
    /// Among all rows. A client's first good key is the one that counts.
    position: u64,
    client: String,
    /// Zeros, which are of small order, stand for a value that is no key.
    key: [u8; 32],
}

impl Spill for Request {
    fn heap_bytes(&self) -> usize {
        self.client.len() + 32
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        [self.name, self.key].write(out)?;
        self.position.write(out)?;
        write_text(out, &self.client)
    }

    fn read(from: &mut impl BufRead) -> io::Result<Self> {
        let [name, key] = Spill::read(from)?;
        Ok(Self { name, key, position: Spill::read(from)?, client: read_text(from)? })
    }
}

/// A public key, with its certificate or credential.
type Grant = ([u8; 32], Vec<u8>);

pub(crate) fn enrol(engine: &Engine, job: &Enrol) -> Result<EnrolSummary, BallotsError> {
    let campaign = read_campaign(&job.campaign)?;
    let enroller = read_enroller_key(&campaign, &job.key)?;
    let mut register = Register::lock(&Register::beside(&job.key), enroller.public())?;
    let schema = schema_of(job);
    let create = if job.make_keys { TableWriter::create_secret } else { TableWriter::create };
    let mut table = create(&job.out, schema.clone())?;
    let (count, mut requests) = sorted_requests(engine, job, &campaign)?;

    let progress = engine.progress("enrol", "rows", Some(count));
    let (mut summary, mut last_enrolled) = (EnrolSummary::default(), None);
    while requests.peek().is_some() {
        engine.check_cancelled()?;
        let block: Vec<Request> = requests.by_ref().take(BLOCK_ROWS).collect::<Result<_, _>>()?;
        let grant = |request| grant(job, &campaign, &enroller, request);
        let grants: Vec<_> = engine.install(|| block.par_iter().map(grant).collect());
        let mut rows = Vec::new();
        for (Request { name, client, .. }, grant) in block.iter().zip(grants) {
            let Some((key, _)) = grant else {
                summary.bad_key += 1;
                rows.push((client, "bad_key", None));
                continue;
            };
            let had = register.claim(*name, key)?;
            if had.is_some_and(|had| had != key) {
                summary.other_key += 1;
                rows.push((client, "other_key", None));
            } else if last_enrolled.replace(*name) != Some(*name) {
                summary.enrolled += 1;
                summary.new += u64::from(had.is_none());
                rows.push((client, "enrolled", grant));
            }
        }
        table.write(&batch_of(&schema, &rows))?;
        progress.advance(block.len() as u64);
    }
    // No certificate may leave before the register has its key.
    register.commit()?;
    table.finish()?;
    Ok(summary)
}

fn sorted_requests(
    engine: &Engine,
    job: &Enrol,
    campaign: &Campaign,
) -> Result<(u64, Merged<Request>), BallotsError> {
    let columns =
        [Column::text("client").max_bytes(MAX_LABEL_BYTES), Column::bytes("key").max_bytes(32)];
    let options = ReadOptions::new(&columns[..if job.make_keys { 1 } else { 2 }]);
    let by_name = |a: &Request, b: &Request| (a.name, a.position).cmp(&(b.name, b.position));
    let (mut sorter, mut count) = (Sorter::new(&env::temp_dir(), engine.memory() / 4, by_name), 0);
    for_each_record(&discover(engine, &job.inputs)?, &options, |record| {
        engine.check_cancelled()?;
        let client = record.text(0)?.to_owned();
        let name = blake3::keyed_hash(&campaign.id(), client.as_bytes()).into();
        let key = if job.make_keys { None } else { record.readable_bytes(1) };
        let key = key.and_then(|key| key.try_into().ok()).unwrap_or_default();
        count += 1;
        Ok(sorter.push(Request { name, position: count, client, key })?)
    })?;
    Ok((count, sorter.finish()?))
}

fn grant(
    job: &Enrol,
    campaign: &Campaign,
    enroller: &EnrollerKey,
    request: &Request,
) -> Option<Grant> {
    if !job.make_keys {
        return Some((request.key, enroller.certify(campaign, &request.key).ok()?.to_bytes()));
    }
    let secret = enroller.key_for(campaign, &request.client);
    let key = secret.public();
    Some((
        key,
        Credential::new(secret, enroller.certify(campaign, &key).ok()?)?.to_bytes().to_vec(),
    ))
}

fn schema_of(job: &Enrol) -> SchemaRef {
    Arc::new(Schema::new(vec![
        Field::new("client", DataType::Utf8, false),
        Field::new("verdict", DataType::Utf8, false),
        Field::new("id", DataType::Utf8, true),
        Field::new(
            if job.make_keys { "credential" } else { "certificate" },
            DataType::Binary,
            true,
        ),
    ]))
}

fn batch_of(schema: &SchemaRef, rows: &[(&String, &str, Option<Grant>)]) -> RecordBatch {
    let grants = || rows.iter().map(|row| row.2.as_ref());
    let columns: Vec<ArrayRef> = vec![
        Arc::new(StringArray::from_iter_values(rows.iter().map(|row| row.0))),
        Arc::new(StringArray::from_iter_values(rows.iter().map(|row| row.1))),
        Arc::new(StringArray::from_iter(grants().map(|it| it.map(|(key, _)| client_id(key))))),
        Arc::new(BinaryArray::from_iter(grants().map(|it| it.map(|(_, bytes)| bytes)))),
    ];
    RecordBatch::try_new(schema.clone(), columns).expect("the columns fit the schema")
}
