//! Runs a command without the GIL, and stops it when a signal's handler raises.

use std::convert::Infallible;
use std::ffi::OsString;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{panic, thread};

use hushmill_engine::Cancel;
use pyo3::prelude::*;

use crate::errors::{class_of, exception};

pub(crate) const SIGNAL_POLL: Duration = Duration::from_millis(50);

/// As much as a main thread has, which is where the binary runs the same code.
const STACK_BYTES: usize = 8 << 20;

/// Returns the summary as JSON and as text, and the exception's name if the command stopped short.
#[pyfunction]
pub(crate) fn call(
    py: Python<'_>,
    arguments: Vec<OsString>,
) -> PyResult<(String, String, Option<&'static str>)> {
    // Python runs signal handlers only on its own thread, so the job gets another.
    let (cancel, (running, ended)) = (Cancel::default(), mpsc::channel());
    let job = thread::Builder::new().name("hushmill".into()).stack_size(STACK_BYTES).spawn({
        let cancel = cancel.clone();
        move || {
            let _running = running;
            hushmill::call(arguments, cancel)
        }
    })?;
    py.detach(move || {
        wait(&ended).or_else(|interruption| {
            cancel.cancel();
            // The job holds its locks until it ends. A second signal gives up waiting for that.
            wait(&ended)?;
            Err(interruption)
        })
    })?;
    match job.join().unwrap_or_else(|cause| panic::resume_unwind(cause)) {
        Ok(done) => {
            Ok((done.summary().to_owned(), done.text().to_owned(), done.shortfall().map(class_of)))
        }
        Err(failure) => Err(exception(py, &failure)),
    }
}

/// Waits until the sender is dropped, or a signal's handler raises.
fn wait(ended: &Receiver<Infallible>) -> PyResult<()> {
    while ended.recv_timeout(SIGNAL_POLL) == Err(RecvTimeoutError::Timeout) {
        Python::attach(|py| py.check_signals())?;
    }
    Ok(())
}

/// The whole command line, with its output and its exit status.
#[pyfunction]
pub(crate) fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| hushmill::main(arguments))
}
