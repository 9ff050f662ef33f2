//! What a node tells Prometheus. None of it depends on which objects are fetched.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use hushmill_engine::{Device, Engine};
use hushmill_protocols::pir::Generation;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::shelf::Warehouse;

type By<V, M> = Family<[(&'static str, V); 1], M>;

#[derive(Clone)]
pub(super) struct Metrics {
    pub(super) reply_bytes: Gauge,
    pub(super) threads: Gauge,
    pub(super) failed_batches: Counter,
    downloads: By<String, Gauge>,
    batch_size: By<usize, Histogram>,
    missed_deadlines: Counter,
    device_seconds: By<String, Counter<f64, AtomicU64>>,
}

impl Default for Metrics {
    fn default() -> Self {
        let batch_sizes = || Histogram::new(exponential_buckets(1.0, 2.0, 11));
        Self {
            reply_bytes: Gauge::default(),
            threads: Gauge::default(),
            failed_batches: Counter::default(),
            downloads: Family::default(),
            batch_size: Family::new_with_constructor(batch_sizes),
            missed_deadlines: Counter::default(),
            device_seconds: Family::default(),
        }
    }
}

impl Metrics {
    pub(super) fn register(&self, registry: &mut Registry) {
        let metrics = self.clone();
        let help = "Downloads in progress, by generation";
        registry.register("pir_downloads", help, metrics.downloads);
        let help = "Queries in each pass over a chunk, by column";
        registry.register("pir_batch_size", help, metrics.batch_size);
        let help = "Answers for a chunk that were ready only after a player needed them";
        registry.register("pir_missed_deadlines", help, metrics.missed_deadlines);
        let help = "Batches lost to a fault of the disk or of every device";
        registry.register("pir_failed_batches", help, metrics.failed_batches);
        let help = "Reply memory that downloads hold or are promised";
        registry.register("pir_reply_bytes", help, metrics.reply_bytes);
        let help = "Threads that compute batches, without those that stand by for a GPU to fail";
        registry.register("pir_threads", help, metrics.threads);
        let help = "Time that threads spent on batches, by device";
        registry.register("pir_busy_seconds", help, metrics.device_seconds);
    }

    pub(super) fn downloads(&self, generation: &Generation) -> Gauge {
        self.downloads.get_or_create(&[("generation", generation.id().to_string())]).clone()
    }

    pub(super) fn count_batch(&self, column: usize, queries: usize, late: u64) {
        self.batch_size.get_or_create(&[("column", column)]).observe(queries as f64);
        self.missed_deadlines.inc_by(late);
    }

    pub(super) fn count_time(&self, device: &Device, time: Duration) {
        let device = [("device", device.id().to_owned())];
        self.device_seconds.get_or_create(&device).inc_by(time.as_secs_f64());
    }
}

/// Reads the devices' state at each scrape.
pub(super) struct Devices {
    pub(super) engine: Arc<Engine>,
    pub(super) warehouse: Arc<Warehouse>,
}

impl fmt::Debug for Devices {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Devices").finish_non_exhaustive()
    }
}

impl Collector for Devices {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let help = "Whether a device is in use, or has failed";
        let mut up = encoder.encode_descriptor("pir_device_up", help, None, MetricType::Gauge)?;
        for device in self.engine.devices() {
            let labels = [("device", device.id()), ("name", device.name())];
            let working = ConstGauge::new(i64::from(device.works()));
            working.encode(up.encode_family(&labels)?)?;
        }
        let (name, help) = ("pir_resident_bytes", "Library in each device's memory");
        let mut resident = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
        for (device, bytes) in self.warehouse.resident_bytes(&self.engine) {
            ConstGauge::new(bytes as i64).encode(resident.encode_family(&[("device", device)])?)?;
        }
        Ok(())
    }
}
