//! What a command prints, and its exit status.

use std::fmt::{Display, Write as _};
use std::io::{self, ErrorKind, Write};

use serde::Serialize;
use serde_json::json;

use crate::{Classified, FailureKind, Summary};

/// A command's summary, for people and for programs.
pub struct Outcome {
    text: String,
    /// Encoded, which takes a tenth of the memory of a `Value`. It is empty if nothing is printed.
    json: String,
    shortfall: Option<FailureKind>,
}

impl Outcome {
    /// The text is for people, and `json` for `--json`.
    pub fn new(text: impl Display, json: &impl Serialize) -> Self {
        let json = serde_json::to_string(json).expect("a summary is plain data");
        Self { text: text.to_string(), json, shortfall: None }
    }

    /// For a command that has used stdout itself, such as a server.
    pub fn silent() -> Self {
        Self { text: String::new(), json: String::new(), shortfall: None }
    }

    /// A batch job's verdicts and devices, and then the job's own `lines`.
    pub fn of_run<D: Serialize>(summary: &Summary<D>, lines: &str) -> Self {
        let mut text =
            format!("{}: {} rows in {:.1} s\n", summary.job, summary.rows, summary.seconds);
        for (verdict, count) in &summary.verdicts {
            let _ = writeln!(text, "  {verdict:<16}{count:>12}");
        }
        for device in &summary.devices {
            let _ = writeln!(text, "{} ({}): {} rows", device.id, device.name, device.rows);
            for fault in &device.faults {
                let _ = writeln!(text, "  fault: {fault}");
            }
        }
        let shortfall = summary.status.is_stopped().then_some(FailureKind::CheckFailed);
        Self::new(text + lines, summary).with_shortfall(shortfall)
    }

    /// Says why the command stopped short, if it did.
    pub fn with_shortfall(self, shortfall: Option<FailureKind>) -> Self {
        Self { shortfall, ..self }
    }

    /// What `--json` prints.
    pub fn summary(&self) -> &str {
        if self.json.is_empty() { "null" } else { &self.json }
    }

    /// What the command prints for people.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Why the command stopped short, if it did.
    pub fn shortfall(&self) -> Option<FailureKind> {
        self.shortfall
    }

    pub(crate) fn print(self, as_json: bool) -> u8 {
        let status = self.shortfall.map_or(0, FailureKind::exit_status);
        if self.json.is_empty() {
            return status;
        }
        let shown = if as_json { self.json } else { printable(self.text.trim_end()) };
        match writeln!(io::stdout(), "{shown}") {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Failure::new(FailureKind::Other, format!("cannot print the summary: {error}"))
                    .print(false)
            }
            _ => status,
        }
    }
}

/// Why a command did not finish.
pub struct Failure {
    message: String,
    kind: FailureKind,
}

impl Failure {
    /// Wrong usage, as a caller of a library is told of it.
    pub fn of_usage(error: clap::Error) -> Self {
        // The paragraphs after the first are advice for a terminal.
        let text = error.to_string();
        let problem = text.split("\n\n").next().unwrap_or_default();
        Self::new(FailureKind::Usage, problem.trim_start_matches("error: "))
    }

    /// For a failure whose kind depends on the command.
    pub fn new(kind: FailureKind, message: impl Display) -> Self {
        Self { message: message.to_string(), kind }
    }

    /// The cause and, where there is one, the cure.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What sort of thing went wrong.
    pub fn kind(&self) -> FailureKind {
        self.kind
    }

    pub(crate) fn print(self, as_json: bool) -> u8 {
        // There is nowhere left to report a failure to print.
        let _ = writeln!(io::stderr(), "error: {}", printable(&self.message));
        if as_json {
            let _ =
                writeln!(io::stdout(), "{}", json!({"status": "failed", "error": self.message}));
        }
        self.kind.exit_status()
    }
}

impl<E: Classified> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::new(error.kind(), error)
    }
}

/// Escapes control characters, so that a name from an input file cannot command a terminal.
fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && character != '\n' {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}
