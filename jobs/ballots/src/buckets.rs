//! The table of allowed buckets, whose other columns are copied into the counts.

use std::collections::BTreeMap;

use hushmill_engine::Engine;
use hushmill_protocols::ballots::MAX_LABEL_BYTES;
use hushmill_run::discover;
use hushmill_tables::{Column, ReadOptions};
use serde::{Deserialize, Serialize};

use crate::BallotsError;
use crate::counts::repeated_column;
use crate::table::{Record, for_each_record};

/// The most buckets in a run. Each costs a sum as large as a ballot.
pub(crate) const MAX_BUCKETS: usize = 100_000;
const MAX_COLUMNS: usize = 32;

/// Without a table, every bucket is allowed and has no columns.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Buckets {
    columns: Vec<String>,
    table: Option<BTreeMap<String, Vec<Option<String>>>>,
}

impl Buckets {
    pub(crate) fn read(engine: &Engine, table: Option<&String>) -> Result<Self, BallotsError> {
        let Some(file) = table else { return Ok(Self::default()) };
        let bucket = Column::text("bucket").max_bytes(MAX_LABEL_BYTES);
        let options = ReadOptions::new(&[bucket]).other_columns_as_text();
        let (mut columns, mut table) = (None, BTreeMap::new());
        for_each_record(&discover(engine, std::slice::from_ref(file))?, &options, |record| {
            let names = &record.batch.column_names()[1..];
            let columns: &Vec<String> =
                columns.get_or_insert_with(|| names.iter().map(|&name| name.to_owned()).collect());
            if table.is_empty() || columns != names {
                check_columns(record, columns, names)?;
            }
            let values = (1..=names.len()).map(|column| value_of(record, column));
            let (bucket, values) = (record.text(0)?, values.collect::<Result<Vec<_>, _>>()?);
            if table.get(bucket).is_some_and(|earlier| *earlier != values) {
                return Err(
                    record.refuse(format!("{bucket:?} is listed already, with other values"))
                );
            }
            table.insert(bucket.to_owned(), values);
            if table.len() > MAX_BUCKETS {
                return Err(record.refuse(format!("there may be at most {MAX_BUCKETS} buckets")));
            }
            Ok(())
        })?;
        let Some(columns) = columns else {
            let problem = "it lists no bucket, so no ballot could count".to_owned();
            return Err(BallotsError::BadFile { file: file.clone(), problem });
        };
        Ok(Self { columns, table: Some(table) })
    }

    /// These and no others, with no columns.
    pub(crate) fn only(names: impl Iterator<Item = String>) -> Self {
        Self { columns: Vec::new(), table: Some(names.map(|name| (name, Vec::new())).collect()) }
    }

    pub(crate) fn allows(&self, bucket: &str) -> bool {
        self.table.as_ref().is_none_or(|table| table.contains_key(bucket))
    }

    pub(crate) fn columns(&self) -> &[String] {
        &self.columns
    }

    /// One value for each of [`Buckets::columns`].
    pub(crate) fn values(&self, bucket: &str) -> Vec<Option<String>> {
        let listed = self.table.as_ref().and_then(|table| table.get(bucket).cloned());
        listed.unwrap_or_else(|| vec![None; self.columns.len()])
    }

    /// Changes with the contents, however the table was saved.
    pub(crate) fn fingerprint(&self) -> String {
        let contents = serde_json::json!([self.columns, self.table]).to_string();
        blake3::hash(contents.as_bytes()).to_hex()[..32].to_owned()
    }
}

fn check_columns(
    record: &Record<'_>,
    first: &[String],
    names: &[&str],
) -> Result<(), BallotsError> {
    let problem = if first != names {
        "its columns differ from those of the first file".to_owned()
    } else if names.len() > MAX_COLUMNS {
        format!("there may be at most {MAX_COLUMNS} columns besides bucket")
    } else if let Some(name) = repeated_column(first) {
        format!("the counts have a column {name:?} already; rename this one")
    } else {
        return Ok(());
    };
    Err(record.refuse(problem))
}

fn value_of(record: &Record<'_>, column: usize) -> Result<Option<String>, BallotsError> {
    match record.optional_text(column)? {
        Some(value) if value.len() > MAX_LABEL_BYTES => {
            Err(record.refuse(format!("a value is over the limit of {MAX_LABEL_BYTES} bytes")))
        }
        value => Ok(value.map(str::to_owned)),
    }
}
