//! `ballots report`: adds up the counts of some nights, by any of their columns.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use hushmill_engine::Engine;
use hushmill_tables::{Column, Inputs, Location, ReadOptions, TableError, TableWriter};
use serde::Serialize;

use super::campaign_status::{CampaignStatus, NightState, NightStatus, OtherRelease, RunStatus};
use super::dates::date_of;
use super::job_file::Job;
use super::status::HEADING;
use super::{billed_empty, status};
use crate::BallotsError;
use crate::counts::RELEASE;
use crate::table::for_each_record;
use crate::totals::Totals;

const COUNT: &str = "count";

/// A column that the counts need not have: the date of the night that a table belongs to.
const NIGHT: &str = "night";

const BATCH_ROWS: usize = 4096;

/// One value for each column of `by`.
type Group = Vec<Option<String>>;

/// The arguments of [`invoice`].
#[derive(Clone, Debug, clap::Args)]
pub(crate) struct Invoice {
    /// The first night
    #[arg(long, value_name = "YYYY-MM-DD")]
    pub from: String,
    /// The last night
    #[arg(long, value_name = "YYYY-MM-DD")]
    pub to: String,
    /// Columns of the counts, the catalog or the buckets, or `night` [default: ad counter]
    #[arg(long, value_name = "COLUMN", num_args = 1.., value_delimiter = ',')]
    #[arg(default_values = ["ad", "counter"], hide_default_value = true)]
    pub by: Vec<String>,
    /// The table of those columns and count
    #[arg(long, value_name = "TABLE", value_parser = Location::parse)]
    pub out: Location,
}

/// What an invoice covers.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct InvoiceSummary {
    /// Whether every night is final, so that the table is whole.
    #[serde(rename = "final")]
    pub is_final: bool,
    /// The nights, from the campaign's first.
    pub nights: Vec<NightStatus>,
    /// Releases of their windows that were made by hand, and whose counts the table lacks.
    pub other_releases: Vec<OtherRelease>,
    /// The rows of the table.
    pub rows: u64,
    /// The sum of its counts.
    pub count: i64,
    /// Where it is.
    pub out: String,
}

/// Adds up the table of each run of these nights, once. It writes what there is even if a night
/// is not final, and says so.
pub(crate) fn invoice(
    engine: &Engine,
    job: &Job,
    invoice: &Invoice,
) -> Result<InvoiceSummary, BallotsError> {
    let (from, to) = (date_of("from", Some(&invoice.from))?, date_of("to", Some(&invoice.to))?);
    let refuse = |option, problem| Err(BallotsError::BadOption { option, problem });
    let by: Vec<&str> = invoice.by.iter().map(|column| column.trim()).collect();
    let mut taken = HashSet::from([COUNT.to_owned(), String::new()]);
    if from > to {
        return refuse("from", format!("is after --to, {to}"));
    } else if let Some(column) = by.iter().find(|column| !taken.insert(column.to_lowercase())) {
        return refuse(
            "by",
            format!("cannot take {column:?}; name each column once, and not {COUNT}"),
        );
    }
    let CampaignStatus { mut nights, mut other_releases, .. } = status::of_job(job, to)?;
    let first = nights.iter().find(|night| night.state != NightState::NoInput);
    let first = first.map_or(String::new(), |night| night.date.clone());
    if first > to.to_string() {
        return refuse("to", format!("is before the campaign's first night, {first}"));
    }
    nights.retain(|night| {
        (from.to_string().max(first.clone())..=to.to_string()).contains(&night.date)
    });
    let mut windows = HashSet::new();

    let mut adder = Adder { by: &by, totals: Totals::new(engine), columns: Vec::new() };
    for night in &nights {
        let planned = job.night(date_of("from", Some(&night.date))?)?;
        windows.extend(planned.verify.windows.iter().cloned());
        for (number, run) in (1..).zip(&night.runs) {
            engine.check_cancelled()?;
            if let Some(table) = table_of(run, planned.counts(number), &night.date)? {
                adder.add(&table, &night.date, run)?;
            }
        }
    }
    let is_known = |name: &str| adder.columns.iter().any(|it| it.eq_ignore_ascii_case(name));
    if let Some(column) = by.iter().find(|column| !adder.columns.is_empty() && !is_known(column)) {
        let known = adder.columns.join(", ");
        return refuse("by", format!("names {column:?}, and the counts have only {known}"));
    }

    let mut table = InvoiceWriter::create(&invoice.out, &by)?;
    let (mut rows, mut count) = (0, 0i64);
    adder.totals.for_each(|key, [sum]| {
        (rows, count) = (rows + 1, count.saturating_add(sum));
        let group = serde_json::from_str(&key).expect("the key was a group");
        Ok::<_, BallotsError>(table.push(group, sum)?)
    })?;
    other_releases.retain(|other| other.windows.iter().any(|window| windows.contains(window)));
    let is_final = nights.iter().all(|night| night.is_final) && other_releases.is_empty();
    if is_final {
        billed_empty::record(job, &job.night(to)?, &from.to_string(), &first)?;
    }
    table.finish()?;
    Ok(InvoiceSummary {
        is_final,
        nights,
        other_releases,
        rows,
        count,
        out: invoice.out.to_string(),
    })
}

/// A run's counts, if it has any: where they were written, or else where the job now puts them.
fn table_of(
    run: &RunStatus,
    planned: Location,
    date: &str,
) -> Result<Option<String>, BallotsError> {
    let Some(written) = run.counts.as_ref().filter(|_| run.release.is_some()) else {
        return Ok(None);
    };
    for table in [planned, Location::parse(written)?] {
        if table.exists()? {
            return Ok(Some(table.to_string()));
        }
    }
    let problem = format!(
        "these counts are gone; put them back, or make them again by a run with --date {date}"
    );
    Err(BallotsError::BadFile { file: written.clone(), problem })
}

struct Adder<'a> {
    by: &'a [&'a str],
    totals: Totals<1>,
    /// Those that any table has had. One that lacks a column has nulls in it.
    columns: Vec<String>,
}

impl Adder<'_> {
    fn add(&mut self, table: &str, date: &str, run: &RunStatus) -> Result<(), BallotsError> {
        let options = ReadOptions::new(&[Column::integer(COUNT).exact()]).other_columns_as_text();
        let mut is_first = true;
        // The job wrote this table, so it is UTF-8 whatever the encoding of the others.
        for_each_record(&Inputs::discover(&[table.to_owned()])?, &options, |record| {
            if std::mem::take(&mut is_first) {
                for name in record.batch.column_names().into_iter().skip(1).chain([NIGHT]) {
                    if !self.columns.iter().any(|known| known == name) {
                        self.columns.push(name.to_owned());
                    }
                }
            }
            // The buckets may have a column of this name too, which holds no digest.
            if let Some((named, own)) = record.named(RELEASE)?.zip(run.release.as_deref())
                && named.len() == own.len()
                && named != own
            {
                return Err(
                    record.refuse(format!("it is of another release than the night of {date}"))
                );
            }
            let value = |&name: &&str| match record.column(name) {
                None if name.eq_ignore_ascii_case(NIGHT) => Ok(Some(date)),
                _ => record.named(name),
            };
            let group = self.by.iter().map(value).collect::<Result<Vec<_>, _>>()?;
            let key = serde_json::to_string(&group).expect("a group is plain data");
            Ok(self.totals.add(key, [record.integer(0)?])?)
        })
    }
}

struct InvoiceWriter {
    table: TableWriter,
    schema: SchemaRef,
    rows: Vec<(Group, i64)>,
}

impl InvoiceWriter {
    fn create(out: &Location, by: &[&str]) -> Result<Self, TableError> {
        let groups = by.iter().map(|&name| Field::new(name, DataType::Utf8, true));
        let fields: Vec<_> = groups.chain([Field::new(COUNT, DataType::Int64, false)]).collect();
        let schema = Arc::new(Schema::new(fields));
        Ok(Self { table: TableWriter::create(out, schema.clone())?, schema, rows: Vec::new() })
    }

    fn push(&mut self, group: Group, count: i64) -> Result<(), TableError> {
        self.rows.push((group, count));
        if self.rows.len() < BATCH_ROWS { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result<(), TableError> {
        let rows = std::mem::take(&mut self.rows);
        let mut columns: Vec<ArrayRef> = Vec::new();
        for place in 0..self.schema.fields().len() - 1 {
            let values = rows.iter().map(|(group, _)| group[place].as_deref());
            columns.push(Arc::new(StringArray::from_iter(values)));
        }
        columns.push(Arc::new(Int64Array::from_iter_values(rows.iter().map(|(_, count)| *count))));
        let batch = RecordBatch::try_new(self.schema.clone(), columns);
        self.table.write(&batch.expect("the columns fit the schema"))
    }

    fn finish(mut self) -> Result<(), TableError> {
        self.flush()?;
        self.table.finish()
    }
}

impl fmt::Display for InvoiceSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEADING}")?;
        self.nights.iter().try_for_each(|night| writeln!(f, "{night}"))?;
        writeln!(f, "wrote {} row(s), which add up to {}, to {}", self.rows, self.count, self.out)?;
        for OtherRelease { folder, .. } in &self.other_releases {
            writeln!(f, "NOT INCLUDED: the release in {folder} was made by hand; add its counts.")?;
        }
        match self.nights.iter().filter(|night| !night.is_final).count() {
            0 => write!(f, "Every night is final."),
            open => {
                write!(f, "NOT FINAL: {open} night(s) may still add to it, so do not bill from it.")
            }
        }
    }
}
