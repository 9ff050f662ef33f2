//! The options that a node and a key server share.

use std::path::PathBuf;

use axum::http::HeaderValue;
use hushmill_pass::Tickets;

use super::origins::parse_origin;

/// What a server offers, and to whom.
#[derive(Clone, Debug, clap::Args)]
pub struct Offer {
    /// The public folder of each generation to offer; SIGHUP reads them again
    #[arg(long = "library", value_name = "DIR", required = true, num_args = 1..)]
    pub libraries: Vec<PathBuf>,
    /// Who runs this server, the same on all their machines; a node needs it beyond loopback
    #[arg(long, value_name = "NAME")]
    pub operator: Option<String>,
    /// Let the web pages of these origins use this server, as in https://app.example
    #[arg(long, value_name = "ORIGIN,...", value_delimiter = ',', value_parser = parse_origin)]
    pub allow_origin: Vec<HeaderValue>,
    /// Whom the command admits, through a gate in front of this server.
    #[command(flatten)]
    pub tickets: Tickets,
}
