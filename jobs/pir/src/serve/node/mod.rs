//! A node: one machine of a server that answers queries.

mod answer;
mod batcher;
mod hint;
mod lookup;
mod metrics;
mod options;
mod passes;
mod schedule;
mod state;

use std::num::NonZeroUsize;
use std::sync::Arc;

use axum::Router;
use axum::routing::{get, post};
use hushmill_http::server::{ReloadError, Service};
use prometheus_client::registry::Registry;

pub use self::options::NodeOptions;
use self::schedule::assured_bytes;
pub use self::state::Node;
use super::catalog::{Entry, path_of};
use super::origins::allowing;
use crate::shelf::Shelf;

impl Service for Node {
    fn routes(self: Arc<Self>) -> Router {
        let (shared, player) = (self.catalog.routes(), self.player.clone());
        let hint = Router::new().route(&path_of("{id}", "hint"), get(hint::hint));
        let hint = hint.with_state(Arc::clone(&self));
        let answer = Router::new().route(&path_of("{id}", "answer"), post(answer::answer));
        let answer = answer.route(&path_of("{id}", "lookup"), post(lookup::lookup));
        let routes = answer.with_state(Arc::clone(&self)).merge(shared);
        let routes = match player {
            Some(origin) => origin.may_read(routes).merge(hint),
            None => routes.merge(hint),
        };
        allowing(&self.options.offer.allow_origin, routes)
    }

    fn register(&self, registry: &mut Registry) {
        self.catalog.register(registry);
        self.batcher.metrics.register(registry);
        let (engine, warehouse) = (Arc::clone(&self.engine), Arc::clone(&self.warehouse));
        registry.register_collector(Box::new(metrics::Devices { engine, warehouse }));
    }

    fn reload(&self) -> Result<(), ReloadError> {
        Ok(self.load()?)
    }

    fn connections_per_address(&self) -> Option<NonZeroUsize> {
        self.options.max_connections_per_address
    }

    fn ready(&self) -> bool {
        let serves = |shelf: &Arc<Shelf>| {
            shelf.is_intact() && self.downloads.admit_a_newcomer(assured_bytes(shelf.generation()))
        };
        self.engine.working_device().is_ok() && self.catalog.entries().iter().all(serves)
    }
}
