//! The store that several servers share: Redis or Valkey, with one script call for each batch.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use hushmill_protocols::pass::{Application, Need, Rejection};
use redis::{
    Client, Connection, ConnectionLike, InfoDict, IntoConnectionInfo, RedisResult, Script,
};

use super::{Claim, GRACE_MILLIS, Outcomes, Store};
use crate::pass::SetupError;

/// Keeps the password out of the command line, which other users can read.
const PASSWORD_VARIABLE: &str = "HUSHMILL_STORE_PASSWORD";

/// Ends with the format's version.
const PREFIX: &str = "hushmill:pass:1";

const TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Shared {
    client: Client,
    idle: Mutex<Vec<Connection>>,
    spend: Script,
}

impl Shared {
    pub(super) fn open(url: &str) -> Result<Self, SetupError> {
        // The URL may hold a password, so no message shows it.
        let bad_url = |_| SetupError::Store {
            store: "URL".into(),
            reason: "write it like redis://HOST:6379 or rediss://HOST:6379".into(),
        };
        let mut address = url.into_connection_info().map_err(bad_url)?;
        if let Ok(password) = std::env::var(PASSWORD_VARIABLE) {
            let settings = address.redis_settings().clone().set_password(password);
            address = address.set_redis_settings(settings);
        }
        let _ = crate::tls_provider().install_default();
        let client = Client::open(address).map_err(bad_url)?;
        let store =
            Self { client, idle: Mutex::default(), spend: Script::new(include_str!("spend.lua")) };

        let info: InfoDict = store.call(|connection| redis::cmd("INFO").query(connection))?;
        let is_limited = info.get::<u64>("maxmemory").is_some_and(|bytes| bytes > 0);
        if is_limited && info.get::<String>("maxmemory_policy").is_some_and(|it| it != "noeviction")
        {
            return Err(store.blame("it may evict spent tokens; set maxmemory-policy noeviction"));
        }
        if info.get::<u64>("aof_enabled") == Some(0) {
            tracing::warn!(
                "the store can forget spent vouchers when it restarts; set appendonly yes"
            );
        }
        Ok(store)
    }

    fn blame(&self, reason: impl ToString) -> SetupError {
        let store = self.client.get_connection_info().addr().to_string();
        SetupError::Store { store, reason: reason.to_string() }
    }

    /// A command that fails may have run, so it is never repeated. A stale connection is found first.
    fn call<T>(
        &self,
        command: impl FnOnce(&mut Connection) -> RedisResult<T>,
    ) -> Result<T, SetupError> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let run = || -> RedisResult<T> {
            let last = idle().pop();
            let mut connection = match last.and_then(|mut it| it.check_connection().then_some(it)) {
                Some(connection) => connection,
                None => self.connect()?,
            };
            let outcome = command(&mut connection)?;
            idle().push(connection);
            Ok(outcome)
        };
        run().map_err(|error| self.blame(error))
    }

    fn connect(&self) -> RedisResult<Connection> {
        let connection = self.client.get_connection_with_timeout(TIMEOUT)?;
        connection.set_read_timeout(Some(TIMEOUT))?;
        connection.set_write_timeout(Some(TIMEOUT))?;
        Ok(connection)
    }
}

fn token_key(claim: &Claim) -> String {
    format!("{PREFIX}:token:{}", hex::encode(claim.token))
}

/// A voucher's key, and the value that says who spent it.
fn voucher_entry(application: &Application<'_>) -> (String, String) {
    let key = format!("{PREFIX}:voucher:{}", hex::encode(application.voucher()));
    (key, hex::encode(application.applicant()))
}

/// Relative, so that the store's own clock does not matter.
fn millis_to_keep(until: u64, now: u64) -> u64 {
    until.saturating_sub(now).max(1)
}

impl Store for Shared {
    fn spend(&self, requests: &[Vec<Claim>], now: u64) -> Result<Outcomes, SetupError> {
        let mut script = self.spend.prepare_invoke();
        for claims in requests {
            script.arg(claims.len());
            for claim in claims {
                let need = match claim.need {
                    Need::Spent => "spent",
                    Need::Unspent => "unspent",
                    Need::Either => "either",
                };
                script.key(token_key(claim));
                script.arg(need).arg(millis_to_keep(claim.keep_until, now));
            }
        }
        let unmet: Vec<usize> = self.call(|connection| script.invoke(connection))?;
        if unmet.len() != requests.len() {
            return Err(self.blame("it did not answer every request"));
        }
        let outcome = |(claims, place): (&Vec<Claim>, usize)| match place.checked_sub(1) {
            None => Ok(()),
            Some(i) if claims.get(i).is_some_and(|it| it.need == Need::Spent) => {
                Err(Rejection::NotLoggedIn)
            }
            Some(_) => Err(Rejection::Duplicate),
        };
        Ok(requests.iter().zip(unmet).map(outcome).collect())
    }

    fn redeem(&self, application: &Application<'_>, now: u64) -> Result<bool, SetupError> {
        let (key, applicant) = voucher_entry(application);
        let keep = millis_to_keep(application.service().period().end() + GRACE_MILLIS, now);
        let mut commands = redis::pipe();
        commands.cmd("SET").arg(&key).arg(&applicant).arg("NX").arg("PX").arg(keep).ignore();
        commands.cmd("GET").arg(&key);
        let (first,): (String,) = self.call(|connection| commands.query(connection))?;
        Ok(first == applicant)
    }
}

#[cfg(test)]
mod tests {
    use super::super::frozen::{Subscription, sample};
    use super::*;

    #[test]
    fn keys_are_those_of_the_frozen_store() {
        let subscription = Subscription::thaw();
        let (key, applicant) = voucher_entry(&subscription.application());
        let mut entries = vec![format!("{key} {applicant}")];
        entries.extend(subscription.login().iter().map(token_key));
        let frozen = String::from_utf8(sample("spent.redis")).unwrap();
        assert_eq!(entries, frozen.lines().collect::<Vec<_>>());
    }
}
