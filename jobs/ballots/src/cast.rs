//! `ballots cast`: the real client, over a table of events.

use std::cmp::Ordering;
use std::io::{self, BufRead, Write};
use std::{env, mem};

use hushmill_engine::{Engine, Merged, Sorter, Spill, read_text, write_text};
use hushmill_protocols::ballots::{
    self, Campaign, CastError, MAX_LABEL_BYTES, Parameters, Vote, Voter, is_window_name,
};
use hushmill_run::discover;
use hushmill_tables::{Column, Location, ReadOptions};
use rayon::prelude::*;
use serde::Serialize;

use crate::BallotsError;
use crate::catalog::{MAX_AD_BYTES, Slots};
use crate::enroller::Credentials;
use crate::keys::read_campaign;
use crate::table::{BallotWriter, for_each_record};

/// Encrypt events into ballots, as a real client does
#[derive(Clone, Debug, clap::Args)]
#[command(
    after_help = "Example:\n  hushmill ballots cast events.csv --campaign keys/campaign.pub \
    --window 2026-01-31 --out ballots.parquet"
)]
pub struct Cast {
    /// Tables of client, bucket, ad and counter
    #[arg(value_name = "INPUT", required = true)]
    pub inputs: Vec<String>,
    /// campaign.pub
    #[arg(long, value_name = "FILE", value_parser = Location::parse)]
    pub campaign: Location,
    /// The period that the events belong to, such as a date
    #[arg(long, value_name = "NAME")]
    pub window: String,
    /// A table of slot and ad; without it an ad is its slot's number
    #[arg(long, value_name = "TABLE")]
    pub catalog: Option<String>,
    /// For an enrolled campaign, the table from `ballots enroller enrol --make-keys`
    #[arg(long, value_name = "TABLE")]
    pub credentials: Option<String>,
    /// The table of ballots
    #[arg(long, value_name = "TABLE", value_parser = Location::parse)]
    pub out: Location,
}

/// What `ballots cast` did.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct CastSummary {
    /// The events read.
    pub events: u64,
    /// The ballots written.
    pub ballots: u64,
    /// The length of each.
    pub ballot_bytes: usize,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Event {
    bucket: String,
    client: String,
    vote: Vote,
    /// Its client's, if the campaign is enrolled.
    credential: String,
}

impl Spill for Event {
    fn heap_bytes(&self) -> usize {
        // The allocator rounds each string up and adds a header.
        self.bucket.len() + self.client.len() + self.credential.len() + 96
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        write_text(out, &self.bucket)?;
        write_text(out, &self.client)?;
        write_text(out, &self.credential)?;
        [self.vote.slot, self.vote.counter].write(out)
    }

    fn read(from: &mut impl BufRead) -> io::Result<Self> {
        let (bucket, client, credential) = (read_text(from)?, read_text(from)?, read_text(from)?);
        let [slot, counter] = Spill::read(from)?;
        Ok(Self { bucket, client, vote: Vote { slot, counter }, credential })
    }
}

/// Fills each client's events in a bucket into ballots. Every event is checked before any ballot
/// is made.
pub(crate) fn cast(engine: &Engine, job: &Cast) -> Result<CastSummary, BallotsError> {
    if !is_window_name(&job.window) {
        return Err(CastError::Window.into());
    }
    let campaign = read_campaign(&job.campaign)?;
    if campaign.is_enrolled() != job.credentials.is_some() {
        let problem = match job.credentials {
            None => {
                "is needed, since this campaign is enrolled; `hushmill ballots enroller enrol --make-keys` writes the table"
            }
            Some(_) => "is only for a campaign that was made with --enroller",
        };
        return Err(BallotsError::BadOption { option: "credentials", problem: problem.to_owned() });
    }
    let ballot_bytes = campaign.ballot_bytes(&job.window);
    let mut table = BallotWriter::create(&job.out)?;
    let (event_count, mut events) = sorted_events(engine, job, &campaign)?;

    // Making a ballot takes about four times its length.
    let fitting = (engine.memory() / 2) as usize / (4 * ballot_bytes);
    let at_once = fitting.clamp(1, 4 * engine.threads());
    let progress = engine.progress("cast", "events", Some(event_count));
    let mut summary = CastSummary { events: event_count, ballots: 0, ballot_bytes };
    while events.peek().is_some() {
        engine.check_cancelled()?;
        let mut fills = Vec::new();
        while fills.len() < at_once && events.peek().is_some() {
            fills.push(next_fill(&mut events, campaign.parameters().votes as usize)?);
        }
        let make = |fill: &Vec<Event>| make_ballot(&campaign, &job.window, fill);
        let made = engine.install(|| fills.par_iter().map(make).collect::<Result<Vec<_>, _>>())?;
        for (fill, (client, ballot)) in fills.iter().zip(made) {
            table.push(Voter { client: &client, bucket: &fill[0].bucket }, &ballot)?;
            summary.ballots += 1;
            progress.advance(fill.len() as u64);
        }
    }
    table.finish()?;
    Ok(summary)
}

fn sorted_events(
    engine: &Engine,
    job: &Cast,
    campaign: &Campaign,
) -> Result<(u64, Merged<Event>), BallotsError> {
    let parameters = campaign.parameters();
    let slots = Slots::read(engine, job.catalog.as_ref(), parameters, &job.window)?;
    let options = ReadOptions::new(&[
        Column::text("client").max_bytes(MAX_LABEL_BYTES),
        Column::text("bucket").max_bytes(MAX_LABEL_BYTES),
        Column::text("ad").max_bytes(MAX_AD_BYTES),
        Column::text("counter"),
    ]);
    let new_sorter = |order: fn(&Event, &Event) -> Ordering| {
        Sorter::new(&env::temp_dir(), engine.memory() / 4, order)
    };
    let by_client = |a: &Event, b: &Event| a.client.cmp(&b.client);
    let mut sorter = new_sorter(if campaign.is_enrolled() { by_client } else { Event::cmp });
    let mut count = 0;
    for_each_record(&discover(engine, &job.inputs)?, &options, |record| {
        let (client, bucket) = (record.text(0)?.to_owned(), record.text(1)?.to_owned());
        let slot = slots.slot_of(record.text(2)?).map_err(|problem| record.refuse(problem))?;
        let counter = counter_of(parameters, record.text(3)?);
        let counter = counter.map_err(|problem| record.refuse(problem))?;
        engine.check_cancelled()?;
        count += 1;
        Ok(sorter.push(Event {
            bucket,
            client,
            vote: Vote { slot, counter },
            credential: String::new(),
        })?)
    })?;
    if let Some(table) = &job.credentials {
        let mut credentials = Credentials::read(engine, campaign, table)?;
        for event in mem::replace(&mut sorter, new_sorter(Event::cmp)).finish()? {
            let event = event?;
            sorter.push(Event { credential: credentials.of(&event.client)?, ..event })?;
        }
    }
    Ok((count, sorter.finish()?))
}

/// An exact name wins over one in another case.
fn counter_of(parameters: &Parameters, name: &str) -> Result<u32, String> {
    let counters = || parameters.counters.iter();
    let exact = counters().position(|counter| counter == name);
    let place = exact.or_else(|| counters().position(|it| it.eq_ignore_ascii_case(name.trim())));
    place.map(|place| place as u32).ok_or_else(|| {
        format!("the counter {name:?} is not one of {}", parameters.counters.join(", "))
    })
}

/// The next events that share a ballot.
fn next_fill(events: &mut Merged<Event>, most: usize) -> Result<Vec<Event>, BallotsError> {
    let mut fill: Vec<Event> = Vec::with_capacity(most);
    while fill.len() < most {
        let joins = |event: &Event| {
            fill.first().is_none_or(|it| it.client == event.client && it.bucket == event.bucket)
        };
        let Some(event) = events.next_if(joins)? else { break };
        fill.push(event);
    }
    Ok(fill)
}

/// Also returns the id that it is made for.
fn make_ballot(
    campaign: &Campaign,
    window: &str,
    fill: &[Event],
) -> Result<(String, Vec<u8>), CastError> {
    let votes: Vec<Vote> = fill.iter().map(|event| event.vote).collect();
    let (Event { client, bucket, credential, .. }, rng) = (&fill[0], &mut rand::rng());
    if !campaign.is_enrolled() {
        let ballot = ballots::cast(campaign, window, Voter { client, bucket }, &votes, rng)?;
        return Ok((client.clone(), ballot));
    }
    let credential = Credentials::parse(campaign, credential).expect("it was checked");
    let ballot = ballots::cast_enrolled(campaign, window, bucket, &credential, &votes, rng)?;
    Ok((credential.client(), ballot))
}
