//! The route that takes a batch of look-ups in a table, and gives their rows' answers.

use std::sync::Arc;

use axum::Extension;
use axum::body::{Body, HttpBody};
use axum::extract::{Path, State};
use axum::http::StatusCode;
use bytes::Bytes;
use hushmill_http::server::{Peer, Refusal, read_body};
use hushmill_protocols::pir::table::most_lookups;
use tokio::sync::oneshot;

use super::Node;
use super::passes::Lookups;

pub(super) async fn lookup(
    State(node): State<Arc<Node>>,
    Extension(peer): Extension<Peer>,
    Path(id): Path<String>,
    body: Body,
) -> Result<Bytes, Refusal> {
    let shelf = node.catalog.find(&id)?;
    let (library, generation) = (shelf.library(), shelf.library().generation());
    if generation.table().is_none() {
        let message = "only a generation that is a table takes look-ups";
        return Err(Refusal::new(StatusCode::NOT_FOUND, "not_found", message));
    }
    let (query_bytes, most) = (generation.query_bytes(), most_lookups(generation));
    // The place comes first, since it covers the queries' memory too.
    let declared = body.size_hint().exact().map(|bytes| bytes.div_ceil(query_bytes as u64));
    let each = generation.answer_bytes(0..1) + (query_bytes + library.query_memory()) as u64;
    let place = node.take_place(&peer, each * declared.unwrap_or(u64::MAX).min(most as u64))?;
    let uploading = peer.idle();
    let sent = read_body(body, most * query_bytes).await?;
    drop(uploading);

    let queries: Option<Vec<_>> = sent.chunks(query_bytes).map(|it| library.query(it)).collect();
    let Some(queries) = queries.filter(|queries| !queries.is_empty()) else {
        let message = format!("a request has 1 to {most} queries of {query_bytes} bytes each");
        return Err(Refusal::bad_request("wrong_length", message));
    };
    let (reply, answers) = oneshot::channel();
    node.batcher.look_up(Lookups { shelf, queries, reply, _place: Arc::clone(&place) });
    let answers = answers.await.map_err(|_| {
        Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "cannot_answer", "the node cannot answer")
    })?;
    Ok(place.until_sent(answers.into()))
}
