//! What a collector takes, and where it puts it.

use std::num::NonZeroU32;
use std::time::Duration;

use axum::http::{HeaderName, HeaderValue, Uri};
use hushmill_http::positive_seconds;
use hushmill_tables::Location;

/// What a collector takes, and where it puts it.
#[derive(Clone, Debug, clap::Args)]
pub struct Collect {
    /// campaign.pub
    #[arg(long, value_name = "FILE", value_parser = Location::parse)]
    pub campaign: Location,
    /// The folder, on disk or in S3, that gets DATE/*.parquet
    #[arg(long, value_name = "FOLDER", value_parser = Location::parse)]
    pub out: Location,
    /// The header in which your front end gives the id of the client that it has authenticated;
    /// an enrolled campaign takes the id from each ballot's certificate instead
    #[arg(long, value_name = "NAME")]
    pub client_header: Option<HeaderName>,
    /// A table of slot and ad, for clients to look their ads up in
    #[arg(long, value_name = "TABLE")]
    pub catalog: Option<String>,
    /// A table of the allowed buckets; SIGHUP reads it again
    #[arg(long, value_name = "TABLE")]
    pub buckets: Option<String>,
    /// Also take the windows of this many days before today, as your job file does
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(0..100))]
    pub late_days: u32,
    /// The most ballots of one client in one window [default: the campaign's]
    #[arg(long, value_name = "N")]
    pub max_per_client: Option<NonZeroU32>,
    /// Write a file that is not full after this long
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = positive_seconds)]
    pub file_seconds: Duration,
    /// Let the pages of these other origins use the collector
    #[arg(long, value_name = "ORIGIN,...", value_delimiter = ',', value_parser = parse_origin)]
    pub allow_origin: Vec<HeaderValue>,
}

/// Gives the form in which a browser sends it.
fn parse_origin(text: &str) -> Result<HeaderValue, &'static str> {
    let origin = |url: Uri| {
        let (scheme, host) = (url.scheme_str()?, url.host()?);
        let origin = match (scheme, url.port_u16()) {
            (_, None) | ("http", Some(80)) | ("https", Some(443)) => format!("{scheme}://{host}"),
            (_, Some(port)) => format!("{scheme}://{host}:{port}"),
        };
        let is_bare = url.path() == "/" && url.query().is_none() && !text.contains(['*', '@']);
        HeaderValue::try_from(origin).ok().filter(|_| is_bare)
    };
    let url = text.trim().to_ascii_lowercase().parse().ok();
    url.and_then(origin).ok_or("write it like https://app.example, with no path or wildcard")
}
