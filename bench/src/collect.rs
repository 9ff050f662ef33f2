//! The collector beside a server that only writes each upload to a file, on loopback.

use std::cell::Cell;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::body::Body;
use axum::http::StatusCode;
use axum::routing::post;
use hushmill_ballots::{Collect, Collector};
use hushmill_engine::{ByteSize, Engine};
use hushmill_http::server::{self, ReloadError, Server, Service, read_body};
use hushmill_protocols::ballots::{Parameters, Voter, cast, deal};
use prometheus_client::registry::Registry;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::runtime::Runtime;
use tokio::task::JoinSet;

use crate::engines::cpu_settings;
use crate::race::{Race, Runner};
use crate::{Bench, Failure};

/// Leaves room for an upload on every connection, so that none is turned away.
const MEMORY: ByteSize = ByteSize(2 << 30);
const BUCKETS: usize = 20;

pub(crate) fn run(bench: &mut Bench) -> Result<(), Failure> {
    let (ads, uploads) = if bench.quick { (100, 256) } else { (4000, 1024) };
    let counters = (0..8).map(|counter| counter.to_string()).collect();
    let (campaign, _) = deal(&Parameters::new(ads, counters))?;
    let folder = tempfile::tempdir()?;
    let campaign_file = folder.path().join("campaign.pub");
    std::fs::write(&campaign_file, campaign.as_bytes())?;
    // The collector checks no proof, so one ballot serves every client.
    let (today, voter) = (chrono::Utc::now().date_naive(), Voter { client: "c", bucket: "b" });
    let ballot: Arc<[u8]> =
        cast(&campaign, &today.to_string(), voter, &[], &mut rand::rng())?.into();

    let runtime = Runtime::new()?;
    for connections in [16, 256] {
        // Files are removed after the race, so that nobody is timed while the disk frees them.
        let (outs, round) = (tempfile::tempdir()?, Cell::new(0));
        let new_folder = || {
            let out = outs.path().join(round.replace(round.get() + 1).to_string());
            std::fs::create_dir(&out).map(|()| out)
        };
        let load = |service| runtime.block_on(upload_all(service, &ballot, connections, uploads));
        let ours = Runner::fallible("ballots collect, until published", uploads as f64, || {
            let collector = start_collector(&campaign_file, &new_folder()?)?;
            load(collector.clone())?;
            Ok(collector.finish()?)
        });
        let bare = Runner::fallible("a synced file for each upload", uploads as f64, || {
            load(Arc::new(Bare { out: new_folder()?, uploads: AtomicUsize::new(0) }))
        });
        let case = format!("{ads} ads, {connections} connections");
        bench.run(Race { case, unit: "ballots", ours, peers: vec![bare], floor: None })?;
    }
    Ok(())
}

fn start_collector(campaign: &Path, out: &Path) -> Result<Arc<Collector>, Failure> {
    let mut options: Collect =
        hushmill_run::arguments(["--campaign=c", "--out=o", "--client-header=x-client"])?;
    (options.campaign, options.out) = (campaign.into(), out.into());
    let mut settings = cpu_settings(1);
    settings.memory = Some(MEMORY);
    Ok(Collector::start(Engine::start(&settings)?, options)?)
}

/// The least that acknowledges only what is on the disk. It does not even sync the folder.
struct Bare {
    out: PathBuf,
    uploads: AtomicUsize,
}

impl Bare {
    async fn store(self: Arc<Self>, body: Body) -> Option<()> {
        let bytes = read_body(body, usize::MAX).await.ok()?;
        let path = self.out.join(self.uploads.fetch_add(1, Ordering::Relaxed).to_string());
        let write = move || {
            let mut file = File::create(path)?;
            file.write_all(&bytes)?;
            file.sync_all()
        };
        tokio::task::spawn_blocking(write).await.ok()?.ok()
    }
}

impl Service for Bare {
    fn routes(self: Arc<Self>) -> Router {
        let store = async |body: Body| match self.store(body).await {
            Some(()) => StatusCode::NO_CONTENT,
            None => StatusCode::SERVICE_UNAVAILABLE,
        };
        Router::new().route("/v1/ballots", post(store))
    }

    fn register(&self, _: &mut Registry) {}

    fn reload(&self) -> Result<(), ReloadError> {
        Ok(())
    }
}

/// Each connection sends its next upload when the last has been acknowledged.
async fn upload_all(
    service: Arc<dyn Service>,
    ballot: &Arc<[u8]>,
    connections: usize,
    uploads: usize,
) -> Result<(), Failure> {
    let server = Server::bind(&server::Options::default(), service).await?;
    let address = server.url().replace("http://", "");
    let mut senders = JoinSet::new();
    for first in 0..connections {
        let clients = (first..uploads).step_by(connections);
        senders.spawn(upload_each(address.clone(), Arc::clone(ballot), clients));
    }
    let mut outcomes = Vec::new();
    server.serve(async { outcomes = senders.join_all().await }).await;
    Ok(outcomes.into_iter().collect::<std::io::Result<()>>()?)
}

async fn upload_each(
    address: String,
    ballot: Arc<[u8]>,
    clients: impl Iterator<Item = usize>,
) -> std::io::Result<()> {
    let mut stream = BufReader::new(TcpStream::connect(&address).await?);
    stream.get_ref().set_nodelay(true)?;
    for client in clients {
        let head = format!(
            "POST /v1/ballots?bucket={} HTTP/1.1\r\nhost: {address}\r\nx-client: {client}\r\n\
             content-length: {}\r\n\r\n",
            client % BUCKETS,
            ballot.len()
        );
        stream.write_all(head.as_bytes()).await?;
        stream.write_all(&ballot).await?;
        let mut reply = String::new();
        while stream.read_line(&mut reply).await? > "\r\n".len() {}
        if !reply.starts_with("HTTP/1.1 204") {
            return Err(std::io::Error::other(format!("an upload was refused: {reply}")));
        }
    }
    Ok(())
}
