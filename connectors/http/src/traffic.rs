//! The bytes that clients have sent and received: every request and response, with its head.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use reqwest::header::{ACCEPT, CONTENT_LENGTH, HeaderMap};
use reqwest::{Request, Response};
use serde::Serialize;

/// A meter, which its clones share. It counts HTTP, and not the TLS or TCP below it.
#[derive(Clone, Debug, Default)]
pub struct Traffic(Arc<Counters>);

#[derive(Debug, Default)]
struct Counters {
    uploaded: AtomicU64,
    downloaded: AtomicU64,
}

/// A reading of a [`Traffic`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Moved {
    /// To all servers together.
    pub uploaded_bytes: u64,
    /// From them.
    pub downloaded_bytes: u64,
}

impl Traffic {
    /// What has moved since the last call.
    pub fn take(&self) -> Moved {
        Moved {
            uploaded_bytes: self.0.uploaded.swap(0, Ordering::Relaxed),
            downloaded_bytes: self.0.downloaded.swap(0, Ordering::Relaxed),
        }
    }

    /// Counts the headers that reqwest and hyper will add too.
    pub(crate) fn count_request(&self, request: &Request) {
        let (url, headers) = (request.url(), request.headers());
        let query = url.query().map_or(0, |query| "?".len() + query.len());
        let target = url.path().len() + query;
        let mut bytes = request.method().as_str().len() + target + "  HTTP/1.1\r\n".len();
        bytes += headers_bytes(headers) + "host: \r\n".len() + url.authority().len();
        if !headers.contains_key(ACCEPT) {
            bytes += "accept: */*\r\n".len();
        }
        if let Some(body) = request.body().and_then(|body| body.as_bytes()) {
            bytes += format!("{CONTENT_LENGTH}: {}\r\n", body.len()).len() + body.len();
        }
        self.0.uploaded.fetch_add(bytes as u64, Ordering::Relaxed);
    }

    pub(crate) fn count_head(&self, response: &Response) {
        let reason = response.status().canonical_reason().unwrap_or_default();
        let status_line = "HTTP/1.1 200 \r\n".len() + reason.len();
        self.count_download(status_line + headers_bytes(response.headers()));
    }

    pub(crate) fn count_download(&self, bytes: usize) {
        self.0.downloaded.fetch_add(bytes as u64, Ordering::Relaxed);
    }
}

/// With the empty line that ends them.
fn headers_bytes(headers: &HeaderMap) -> usize {
    let lines = headers.iter().map(|(name, value)| name.as_str().len() + value.len());
    lines.map(|line| line + ": \r\n".len()).sum::<usize>() + "\r\n".len()
}
