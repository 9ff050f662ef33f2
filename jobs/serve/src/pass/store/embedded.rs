//! One server's store: a redb file, synced once for each batch.

use std::fs;
use std::path::{Path, PathBuf};

use hushmill_protocols::pass::{Application, Token};
use redb::{Database, ReadableTable, TableDefinition, WriteTransaction};

use super::{Claim, Outcomes, Store};
use crate::pass::SetupError;

const VERSION: u64 = 1;

const FORMAT: TableDefinition<&str, u64> = TableDefinition::new("format");

/// In order of expiry, so that the end of an epoch removes a range.
const TOKENS: TableDefinition<(u64, Token), ()> = TableDefinition::new("tokens");

/// From a voucher to the applicant who spent it.
const VOUCHERS: TableDefinition<[u8; 32], [u8; 32]> = TableDefinition::new("vouchers");

const CACHE_BYTES: usize = 64 << 20;

pub(super) struct Embedded {
    file: PathBuf,
    database: Database,
}

fn blame(file: &Path, reason: impl ToString) -> SetupError {
    SetupError::Store { store: file.display().to_string(), reason: reason.to_string() }
}

impl Embedded {
    pub(super) fn open(file: &Path) -> Result<Self, SetupError> {
        fs::create_dir_all(file.parent().unwrap_or(file)).map_err(|error| blame(file, error))?;
        let database = match Database::builder().set_cache_size(CACHE_BYTES).create(file) {
            Err(redb::DatabaseError::DatabaseAlreadyOpen) => {
                let reason =
                    "another server has it; to run several, give them one --store redis://HOST";
                return Err(blame(file, reason));
            }
            opened => opened.map_err(|error| {
                let advice = "if it is damaged, restore it from a backup, \
                    since with a new one every voucher can be spent again";
                blame(file, format!("{error}; {advice}"))
            })?,
        };
        let store = Self { file: file.to_owned(), database };
        let version = store.change(|transaction| {
            let mut format = transaction.open_table(FORMAT)?;
            let version = format.get("version")?.map_or(VERSION, |found| found.value());
            format.insert("version", version)?;
            Ok(version)
        })?;
        if version != VERSION {
            let reason = format!(
                "its format version is {version}, newer than this hushmill reads; upgrade it"
            );
            return Err(blame(file, reason));
        }
        Ok(store)
    }

    fn change<T>(
        &self,
        change: impl FnOnce(&WriteTransaction) -> Result<T, redb::Error>,
    ) -> Result<T, SetupError> {
        let run = || -> Result<T, redb::Error> {
            let transaction = self.database.begin_write()?;
            let outcome = change(&transaction)?;
            transaction.commit()?;
            Ok(outcome)
        };
        run().map_err(|error| blame(&self.file, error))
    }
}

impl Store for Embedded {
    fn spend(&self, requests: &[Vec<Claim>], now: u64) -> Result<Outcomes, SetupError> {
        self.change(|transaction| {
            let mut tokens = transaction.open_table(TOKENS)?;
            tokens.retain_in(..(now, Token::default()), |_, ()| false)?;
            let mut outcomes = Vec::with_capacity(requests.len());
            for claims in requests {
                let mut outcome = Ok(());
                for claim in claims {
                    let is_spent = tokens.get((claim.keep_until, claim.token))?.is_some();
                    outcome = outcome.and(claim.need.check(is_spent));
                }
                if outcome.is_ok() {
                    for claim in claims {
                        tokens.insert((claim.keep_until, claim.token), ())?;
                    }
                }
                outcomes.push(outcome);
            }
            Ok(outcomes)
        })
    }

    fn redeem(&self, application: &Application<'_>, _now: u64) -> Result<bool, SetupError> {
        let (voucher, applicant) = (application.voucher(), application.applicant());
        self.change(|transaction| {
            let mut vouchers = transaction.open_table(VOUCHERS)?;
            let first = vouchers.get(voucher)?.map_or(applicant, |found| found.value());
            vouchers.insert(voucher, first)?;
            Ok(first == applicant)
        })
    }
}

#[cfg(test)]
mod tests {
    use hushmill_protocols::pass::{Need, Rejection};
    use redb::{ReadableDatabase, ReadableTableMetadata};

    use super::*;

    #[test]
    fn a_token_is_kept_until_its_time_and_no_longer() {
        let folder = tempfile::tempdir().unwrap();
        let store = Embedded::open(&folder.path().join("store")).unwrap();
        let login = |keep_until| [vec![Claim { token: [7; 32], need: Need::Unspent, keep_until }]];
        assert_eq!(store.spend(&login(100), 0).unwrap(), [Ok(())]);
        assert_eq!(store.spend(&login(100), 100).unwrap(), [Err(Rejection::Duplicate)]);
        assert_eq!(store.spend(&login(200), 101).unwrap(), [Ok(())]);
        let tokens = store.database.begin_read().unwrap().open_table(TOKENS).unwrap();
        assert_eq!(tokens.len().unwrap(), 1);
    }

    #[test]
    fn a_damaged_store_is_refused_and_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let (file, junk) = (folder.path().join("store"), b"junk".repeat(9999));
        fs::write(&file, &junk).unwrap();
        assert!(Embedded::open(&file).err().unwrap().to_string().contains("from a backup"));
        assert!(fs::read(&file).unwrap() == junk);
    }

    #[test]
    fn a_newer_store_is_refused_by_name() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("store");
        let bump =
            |it: &WriteTransaction| Ok(it.open_table(FORMAT)?.insert("version", 2).map(drop)?);
        Embedded::open(&file).unwrap().change(bump).unwrap();
        assert!(Embedded::open(&file).err().unwrap().to_string().contains("version is 2"));
    }
}
