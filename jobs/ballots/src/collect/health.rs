//! What a collector's threads tell each other, its probes and its metrics.

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, Ordering};

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

#[derive(Default)]
pub(super) struct Health {
    pub(super) journal: Fault,
    pub(super) publisher: Fault,
    pub(super) stored: Counter,
    pub(super) repeats: Counter,
    pub(super) files: Counter,
    pub(super) adopted: Counter,
    pub(super) unpublished: Gauge,
    is_stopping: AtomicBool,
}

/// Whether one thread's last write failed.
#[derive(Default)]
pub(super) struct Fault(AtomicBool);

impl Fault {
    /// Logs only a change, since a full disk fails every upload.
    pub(super) fn note(&self, task: &str, outcome: &Result<(), impl Display>) {
        match (self.0.swap(outcome.is_err(), Ordering::Relaxed), outcome) {
            (false, Err(error)) => tracing::error!("cannot {task}: {error}"),
            (true, Ok(())) => tracing::info!("can {task} again"),
            _ => {}
        }
    }

    pub(super) fn is_on(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

impl Health {
    pub(super) fn register(&self, registry: &mut Registry) {
        let registry = registry.sub_registry_with_prefix("collect");
        registry.register("ballots", "Ballots stored", self.stored.clone());
        registry.register("repeats", "Uploads of a stored ballot", self.repeats.clone());
        registry.register("files", "Files published", self.files.clone());
        registry.register("adopted", "Ballots taken over from journals", self.adopted.clone());
        registry.register("unpublished", "Ballots only in the journal", self.unpublished.clone());
    }

    pub(super) fn can_store(&self) -> bool {
        !self.journal.is_on() && !self.publisher.is_on()
    }

    pub(super) fn stop(&self) {
        self.is_stopping.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_stopping(&self) -> bool {
        self.is_stopping.load(Ordering::Relaxed)
    }
}
