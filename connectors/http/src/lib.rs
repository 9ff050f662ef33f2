//! The set-up of HTTP servers and their clients.
//!
//! [`server`] is what every server shares, and [`remote`] is what every client shares. Each
//! protocol adds its routes on top.

#![forbid(unsafe_code)]

pub mod remote;
mod seconds;
pub mod server;
mod traffic;

pub use seconds::positive_seconds;
pub use traffic::{Moved, Traffic};

/// The cryptography of every TLS connection.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere, quickly")]
pub fn tls_provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}
