//! A session with a table's servers, which runs without the GIL.

use std::ffi::OsString;
use std::time::Duration;
use std::{mem, process};

use hushmill_pir::LookupOptions;
use hushmill_pir::serve::TableSession;
use hushmill_run::{Failure, FailureKind};
use pyo3::prelude::*;
use tokio::runtime::{Builder, Runtime};
use tokio::time::timeout;

use crate::command::SIGNAL_POLL;
use crate::errors::{exception, new_exception};

/// `hushmill.pir.Session` is its typed face.
#[pyclass(frozen, module = "hushmill._native")]
pub(crate) struct PirSession {
    /// Until it is dropped.
    open: Option<(TableSession, Runtime)>,
    process: u32,
}

#[pymethods]
impl PirSession {
    /// Takes the options of `pir lookup`.
    #[new]
    fn open(py: Python<'_>, arguments: Vec<OsString>, refresh: Option<f64>) -> PyResult<Self> {
        let options: LookupOptions = hushmill_run::arguments(arguments)
            .map_err(|error| exception(py, &Failure::of_usage(error)))?;
        if refresh.is_some_and(|seconds| seconds.is_nan() || seconds < 0.0) {
            let problem = "refresh is a number of seconds, from 0 up";
            return Err(new_exception(py, FailureKind::Usage, problem));
        }
        let refresh = refresh.map(|it| Duration::try_from_secs_f64(it).unwrap_or(Duration::MAX));
        // Its thread keeps the connections and any login alive between calls.
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let session =
            wait(py, &runtime, options.open(refresh))?.map_err(|it| exception(py, &it))?;
        Ok(Self { open: Some((session, runtime)), process: process::id() })
    }

    fn lookup(&self, py: Python<'_>, keys: Vec<Vec<u8>>) -> PyResult<Vec<Option<Vec<u8>>>> {
        let (session, runtime) = self.parts();
        wait(py, runtime, session.lookup(&keys))?.map_err(|error| exception(py, &error.into()))
    }

    /// Its id and its number.
    fn generation(&self, py: Python<'_>) -> PyResult<(String, u64)> {
        let (session, runtime) = self.parts();
        let generation = wait(py, runtime, session.generation())?;
        Ok((generation.id().to_string(), generation.manifest().number))
    }

    /// The bytes up and down since the last call.
    fn take_traffic(&self) -> (u64, u64) {
        let moved = self.parts().0.take_traffic();
        (moved.uploaded_bytes, moved.downloaded_bytes)
    }
}

impl PirSession {
    fn parts(&self) -> &(TableSession, Runtime) {
        self.open.as_ref().expect("it is open until it is dropped")
    }
}

impl Drop for PirSession {
    /// A forked child lacks the runtime's threads, and shares its sockets with the parent.
    fn drop(&mut self) {
        match self.open.take() {
            Some((_, runtime)) if self.process == process::id() => runtime.shutdown_background(),
            inherited => mem::forget(inherited),
        }
    }
}

/// Runs a step of the client on this thread, until it ends or a signal's handler raises.
fn wait<T: Send>(
    py: Python<'_>,
    runtime: &Runtime,
    step: impl Future<Output = T> + Send,
) -> PyResult<T> {
    // A fork copies this thread's generator, and two queries with one mask show both rows.
    rand::rng().reseed().map_err(|error| std::io::Error::other(error.to_string()))?;
    let mut step = Box::pin(step);
    loop {
        let slice = || runtime.block_on(async { timeout(SIGNAL_POLL, &mut step).await });
        match py.detach(slice) {
            Ok(outcome) => return Ok(outcome),
            Err(_) => py.check_signals()?,
        }
    }
}
