//! The limit on a request's body.

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use futures_util::StreamExt;

use super::Refusal;

/// Room for this much of the stated length is made at once, which saves copying as it grows.
const TRUSTED_BYTES: u64 = 1 << 20;

/// Reads a body of at most `limit` bytes. A longer one gets status 413 without being read.
pub async fn read_body(body: Body, limit: usize) -> Result<Vec<u8>, Refusal> {
    let too_large = || {
        let message = format!("the body is over this route's limit of {limit} bytes");
        Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message)
    };
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(body.size_hint().lower().min(TRUSTED_BYTES) as usize);
    let mut pieces = body.into_data_stream();
    while let Some(piece) = pieces.next().await {
        let piece = piece.map_err(|_| Refusal::bad_request("bad_body", "the body broke off"))?;
        if piece.len() > limit - bytes.len() {
            return Err(too_large());
        }
        bytes.extend_from_slice(&piece);
    }
    Ok(bytes)
}
