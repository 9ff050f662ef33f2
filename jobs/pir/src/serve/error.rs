//! Why a node or key server cannot start.

use hushmill_protocols::pir::DocumentError;
use hushmill_run::{Classified, FailureKind};

use crate::PirError;

/// Why a node or key server could not start or reload.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum SetupError {
    #[error(transparent)]
    Library(#[from] PirError),
    #[error("this server's descriptor {0}")]
    Descriptor(#[from] DocumentError),
    #[error("{library} is plain, so it needs no key server; leave it out of --library")]
    Plain { library: String },
    #[error("no --secret folder holds the key of {library}; give its secret/ folder too")]
    NoSecret { library: String },
    #[error("a table has only column 0, which this machine lacks; leave out --columns")]
    TableColumns,
    #[error("the player needs the nodes of two operators, as in --player-nodes URL,URL")]
    PlayerNodes,
    #[error("the player cannot use {url:?}: {reason}")]
    PlayerUrl { url: String, reason: &'static str },
    #[error("cannot start a thread: {0}")]
    Thread(std::io::Error),
}

impl Classified for SetupError {
    fn kind(&self) -> FailureKind {
        use SetupError::*;
        match self {
            Library(error) => error.kind(),
            TableColumns | PlayerNodes | PlayerUrl { .. } => FailureKind::Usage,
            Descriptor(_) | Plain { .. } | NoSecret { .. } => FailureKind::Input,
            Thread(_) => FailureKind::Other,
        }
    }
}
