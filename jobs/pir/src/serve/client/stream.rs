//! One machine's answer, chunk by chunk, resumed when its connection breaks.

use std::time::{Duration, Instant};

use bytes::{Buf, Bytes};
use hushmill_http::remote::RemoteError;
use hushmill_protocols::pir::Generation;
use reqwest::Response;
use tokio::time::sleep;

use super::ClientError;
use super::discover::Source;
use crate::serve::Pace;
use crate::serve::catalog::path_of;

pub(super) const RESUME_PAUSE: Duration = Duration::from_millis(250);

pub(super) struct AnswerStream<'a> {
    source: &'a Source,
    generation: &'a Generation,
    share: Bytes,
    connection: Connection,
}

struct Connection {
    response: Response,
    unread: Bytes,
    /// The node has until a delay after `start` for chunk `origin`.
    start: Instant,
    origin: u64,
}

enum Start {
    Paced(Pace),
    /// At this chunk, and sent at any speed, since there is time to make up.
    Resumed(u64),
}

impl<'a> AnswerStream<'a> {
    pub(super) async fn open(
        source: &'a Source,
        generation: &'a Generation,
        share: Bytes,
        pace: Pace,
    ) -> Result<Self, RemoteError> {
        let connection = connect(source, generation, &share, Start::Paced(pace)).await?;
        Ok(Self { source, generation, share, connection })
    }

    pub(super) fn serves(&self, chunk: u64) -> bool {
        self.source.chunks.contains(&chunk)
    }

    /// Reads the next chunk, which is `chunk`. A resumed request repeats the share, so it tells
    /// the node nothing new.
    pub(super) async fn read(&mut self, chunk: u64) -> Result<Vec<u8>, ClientError> {
        let mut outcome = self.read_once(chunk).await;
        let broke = Instant::now();
        while outcome.as_ref().is_err_and(RemoteError::may_pass)
            && broke.elapsed() < self.source.remote.timeout()
        {
            sleep(RESUME_PAUSE).await;
            outcome = self.resume(chunk).await;
        }
        outcome.map_err(|cause| ClientError::Broken { chunk, cause })
    }

    async fn resume(&mut self, chunk: u64) -> Result<Vec<u8>, RemoteError> {
        self.connection =
            connect(self.source, self.generation, &self.share, Start::Resumed(chunk)).await?;
        let bytes = self.read_once(chunk).await?;
        tracing::warn!("resumed the download from {}", self.source.remote.url());
        Ok(bytes)
    }

    async fn read_once(&mut self, chunk: u64) -> Result<Vec<u8>, RemoteError> {
        let (layout, remote) = (self.generation.layout(), &self.source.remote);
        let Connection { response, unread, start, origin } = &mut self.connection;
        let due = *start + layout.delay() + layout.playing_time(chunk - *origin);
        let patience = due.saturating_duration_since(Instant::now()) + remote.timeout();

        let len = self.generation.answer_bytes(chunk..chunk + 1) as usize;
        let mut bytes = Vec::with_capacity(len);
        let fill = async {
            while bytes.len() < len {
                if unread.is_empty() {
                    let Some(piece) = remote.next_piece(response).await? else { break };
                    *unread = piece;
                }
                let count = unread.len().min(len - bytes.len());
                bytes.extend_from_slice(&unread[..count]);
                unread.advance(count);
            }
            Ok(())
        };
        remote.within(patience, fill).await?;
        if bytes.len() < len {
            let reason = "its answer ended early".to_owned();
            return Err(RemoteError::Unreachable { url: remote.url().to_owned(), reason });
        }
        Ok(bytes)
    }
}

async fn connect(
    source: &Source,
    generation: &Generation,
    share: &Bytes,
    start: Start,
) -> Result<Connection, RemoteError> {
    let (parameter, origin) = match start {
        Start::Paced(pace) => (format!("speed={pace}"), 0),
        Start::Resumed(chunk) => (format!("from={chunk}"), chunk),
    };
    let route = path_of(generation.id(), "answer");
    let path = format!("{route}?columns={}&{parameter}", source.columns);
    let response = source.remote.post_streaming(&path, share.clone()).await?;
    Ok(Connection { response, unread: Bytes::new(), start: Instant::now(), origin })
}
