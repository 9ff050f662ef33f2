//! What the servers see, and what a dishonest node can do.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::middleware::{Next, from_fn};
use futures_util::StreamExt;
use hushmill_http::server::{ReloadError, Service};
use hushmill_pir::{read_generation, read_key_server_key};
use hushmill_protocols::pir::Corruption;
use prometheus_client::registry::Registry;

use super::*;
use crate::running::eventually;

/// A request's method, path and length, and how much of the response was taken.
pub(super) type Seen = (String, usize, usize);

/// Records a service's traffic, and XORs `delta` into its answers.
pub(super) struct Spy {
    service: Arc<dyn Service>,
    pub(super) seen: Mutex<Vec<Seen>>,
    pub(super) queries: Mutex<Vec<Vec<u8>>>,
    pub(super) delta: Mutex<Vec<u8>>,
    /// The next answer or hint breaks off after this many bytes, unless that is 0.
    cut_at: AtomicUsize,
}

impl Spy {
    pub(super) async fn start(service: Arc<dyn Service>) -> (Arc<Self>, Running) {
        let (seen, queries, delta) = Default::default();
        let spy = Arc::new(Self { service, seen, queries, delta, cut_at: 0.into() });
        // A dishonest server never closes an idle connection.
        let options = Options { timeout: Duration::from_secs(3600), ..Options::default() };
        (Arc::clone(&spy), Running::start(options, spy).await)
    }

    async fn watch(self: Arc<Self>, request: Request, next: Next) -> axum::response::Response {
        let (head, body) = request.into_parts();
        let body = to_bytes(body, 1 << 20).await.unwrap();
        let (mut delta, mut cut_at) = (Vec::new(), 0);
        if ["answer", "lookup"].iter().any(|route| head.uri.path().ends_with(route)) {
            self.queries.lock().unwrap().push(body.to_vec());
            delta = self.delta.lock().unwrap().clone();
        }
        if ["answer", "hint"].iter().any(|route| head.uri.path().ends_with(route)) {
            cut_at = self.cut_at.swap(0, Ordering::Relaxed);
        }
        let index = {
            let mut seen = self.seen.lock().unwrap();
            seen.push((format!("{} {}", head.method, head.uri), body.len(), 0));
            seen.len() - 1
        };
        let (head, body) = next.run(Request::from_parts(head, body.into())).await.into_parts();
        let pieces = body.into_data_stream().map(move |piece| {
            let (mut piece, sent) =
                (piece.unwrap().to_vec(), &mut self.seen.lock().unwrap()[index].2);
            if cut_at > 0 && *sent >= cut_at {
                return Err(io::Error::other("cut"));
            }
            piece.iter_mut().zip(delta.iter().skip(*sent)).for_each(|(byte, delta)| *byte ^= delta);
            *sent += piece.len();
            Ok(piece)
        });
        axum::response::Response::from_parts(head, Body::from_stream(pieces))
    }
}

impl Service for Spy {
    fn routes(self: Arc<Self>) -> Router {
        let routes = Arc::clone(&self.service).routes();
        routes.layer(from_fn(move |request, next| Arc::clone(&self).watch(request, next)))
    }

    fn register(&self, _: &mut Registry) {}

    fn reload(&self) -> Result<(), ReloadError> {
        Ok(())
    }
}

struct Watched {
    libraries: Libraries,
    servers: Servers,
    spies: [Arc<Spy>; 3],
    running: [Running; 3],
}

impl Watched {
    /// The first node offers these generations, and the others only the first of them.
    async fn start(libraries: Libraries, generations: &[&str]) -> Self {
        let first = Spy::start(libraries.node(generations, |_| ())).await;
        let second = Spy::start(libraries.node(&generations[..1], |_| ())).await;
        let keys = Spy::start(libraries.key_server(&generations[..1], |_| ())).await;
        let servers = libraries.servers([&first.1, &second.1], Some(&keys.1));
        let (spies, running) = ([first.0, second.0, keys.0], [first.1, second.1, keys.1]);
        Self { libraries, servers, spies, running }
    }

    fn take_traffic(&self) -> [Vec<Seen>; 3] {
        self.spies.each_ref().map(|spy| std::mem::take(&mut *spy.seen.lock().unwrap()))
    }

    /// The traffic of an honest download.
    async fn usual_traffic(&self) -> [Vec<Seen>; 3] {
        assert_gets(&self.servers, OBJECTS[1]).await;
        let traffic = self.take_traffic();
        assert_eq!(traffic.each_ref().map(Vec::len), [3, 2, 2]);
        assert!(traffic[1][1].2 > OBJECTS[1].1);
        traffic
    }
}

#[tokio::test]
async fn every_server_sees_the_same_for_every_object_even_when_an_answer_is_corrupt() {
    let watched = Watched::start(Libraries::new(), &["1"]).await;
    let usual = watched.usual_traffic().await;
    for object in OBJECTS {
        assert_gets(&watched.servers, object).await;
        assert_eq!(watched.take_traffic(), usual);
    }

    // In the first chunk, in the long object's content alone, and in the row's last byte.
    for at in [0, 7 * CHUNK + 1, usual[1][1].2 - 1] {
        *watched.spies[1].delta.lock().unwrap() = [vec![0; at], vec![1]].concat();
        for (name, bytes) in OBJECTS {
            let (written, outcome) = try_get(&watched.servers, name).await;
            let corruption = Corruption::Chunk { chunk: (at / CHUNK) as u64 };
            assert!(matches!(outcome, Err(ClientError::Corrupt(found)) if found == corruption));
            assert!(content(bytes).starts_with(&written) && written.len() <= at);
            assert_eq!(watched.take_traffic(), usual);
        }
    }
}

#[tokio::test]
async fn no_server_sees_that_a_name_is_missing() {
    let watched = Watched::start(Libraries::new(), &["1"]).await;
    let usual = watched.usual_traffic().await;
    let (written, outcome) = try_get(&watched.servers, "missing").await;
    assert!(written.is_empty() && matches!(outcome, Err(ClientError::NoSuchObject { .. })));
    assert_eq!(watched.take_traffic(), usual);
}

#[tokio::test]
async fn a_missing_name_takes_as_many_rows_as_an_object_that_is_there() {
    let options = PackOptions {
        row_size: Some(1000),
        split: true,
        delay: Some(Duration::from_millis(20)),
        ..PackOptions::default()
    };
    let libraries = Libraries::with(&[("a", 2500), ("b", 3000)], options);
    let watched = Watched::start(libraries, &["1"]).await;
    assert_gets(&watched.servers, ("a", 2500)).await;
    let usual = watched.take_traffic();
    assert!(error_of(&watched.servers, "c").await.contains("no object named"));
    assert_eq!(watched.take_traffic(), usual);
}

#[tokio::test]
async fn a_player_that_exits_or_stalls_changes_nothing() {
    let options = PackOptions {
        bits_per_second: Some(1 << 30),
        delay: Some(Duration::from_millis(20)),
        ..PackOptions::default()
    };
    // More than a pipe holds.
    let watched = Watched::start(Libraries::with(&[("long", 400_000)], options), &["1"]).await;
    assert_gets(&watched.servers, ("long", 400_000)).await;
    let usual = watched.take_traffic();

    let (exited, input) = io::pipe().unwrap();
    drop(exited);
    assert_eq!(play(&watched.servers, "long", input).await.unwrap(), 0);
    assert_eq!(watched.take_traffic(), usual);

    let (stalled, input) = io::pipe().unwrap();
    let exit_once_all_is_sent = async {
        let seen = || watched.spies.each_ref().map(|spy| spy.seen.lock().unwrap().clone());
        eventually("the whole row is sent", async || seen() == usual).await;
        // One left open would close when the player is done, and so show the object's length.
        for server in &watched.running {
            server.wait_for_metric("http_connections", 0.0).await;
        }
        drop(stalled);
    };
    let (written, ()) = tokio::join!(play(&watched.servers, "long", input), exit_once_all_is_sent);
    assert!(written.unwrap() < 400_000);
}

#[tokio::test]
async fn a_node_that_knows_the_key_cannot_forge_the_object() {
    let watched = Watched::start(Libraries::new(), &["1"]).await;
    let usual = watched.usual_traffic().await;
    let library = watched.libraries.path("1");
    let generation = read_generation(&library.join("public")).unwrap();
    let (framing, object) =
        (generation.manifest().framing(), generation.objects().find("short").unwrap().0);
    let key = read_key_server_key(&library.join("secret")).unwrap().object_key(object.id.unwrap());

    // The last chunk again, with other content under a valid tag.
    let row = std::fs::read(library.join(format!("public/rows/{}", object.parts[0].root))).unwrap();
    let mut forged = vec![0x66; framing.content_of(1, object.bytes()).count()];
    framing.seal(1, &mut forged, Some((&key, 0)), None);
    let delta = row.iter().zip(row[..CHUNK].iter().chain(&forged)).map(|(a, b)| a ^ b);
    *watched.spies[0].delta.lock().unwrap() = delta.collect();

    // The guess is right for one of them, and the node cannot tell which.
    for (name, bytes) in OBJECTS {
        let (written, outcome) = try_get(&watched.servers, name).await;
        assert!(matches!(outcome, Err(ClientError::Corrupt(Corruption::Chunk { chunk: 1 }))));
        assert!(content(bytes).starts_with(&written) && written.len() < CHUNK);
        assert_eq!(watched.take_traffic(), usual);
    }
}

#[tokio::test]
async fn a_broken_answer_is_resumed_with_the_same_share() {
    let watched = Watched::start(Libraries::new(), &["1"]).await;
    watched.spies[1].cut_at.store(5 * CHUNK, Ordering::Relaxed);
    assert_gets(&watched.servers, OBJECTS[1]).await;

    let queries = watched.spies[1].queries.lock().unwrap().clone();
    assert!(queries.len() == 2 && queries[0] == queries[1]);
    let [first, second, _] = watched.take_traffic();
    assert!(first.len() == 3 && second[2].0.contains("&from="), "{second:?}");
}

#[tokio::test]
async fn holding_back_a_generation_does_not_show_who_wants_its_new_title() {
    let libraries = Libraries::new();
    libraries.pack_next();
    let watched = Watched::start(libraries, &["1", "2"]).await;
    let usual = watched.usual_traffic().await;
    assert!(error_of(&watched.servers, "new").await.contains("generation 1 has no object"));
    assert_eq!(watched.take_traffic(), usual);
}

#[tokio::test]
async fn hurrying_to_a_generation_does_not_show_who_wants_a_removed_title() {
    let libraries = Libraries::new();
    libraries.pack_next();
    let watched = Watched::start(libraries, &["2", "1"]).await;
    assert_gets(&watched.servers, ("new", 9)).await;
    let usual = watched.take_traffic();
    assert!(error_of(&watched.servers, "long").await.contains("generation 2 has no object"));
    assert_eq!(watched.take_traffic(), usual);
}

#[tokio::test]
async fn a_node_that_holds_its_answer_back_cannot_make_the_client_race() {
    // The row plays for 453 ms, and all of it comes 540 ms late.
    let options = PackOptions {
        chunk_bytes: Some(CHUNK),
        delay: Some(Duration::from_millis(600)),
        bits_per_second: Some(1_000_000),
        plain: true,
        ..PackOptions::default()
    };
    let libraries = Libraries::with(&OBJECTS, options);
    let late = libraries.serve(&["1"], |options| options.patience = 0.9).await;
    let honest = libraries.serve(&["1"], |_| ()).await;
    let session = Session::open(&libraries.servers([&late, &honest], None)).await.unwrap();

    let mut times = Vec::new();
    session.fetch_row(0, Pace::new(1.0).unwrap(), |_| times.push(Instant::now())).await.unwrap();
    let reading = times[times.len() - 1] - times[0];
    assert!(reading > Duration::from_millis(190), "{reading:?}");
}

#[tokio::test]
async fn a_single_node_sees_the_same_traffic_for_every_ad_and_cannot_forge_one() {
    let libraries = lwe::ads();
    let (spy, node) = Spy::start(libraries.node(&["1"], |_| ())).await;
    let servers = lwe::alone(&libraries, &node);
    let take_traffic = || std::mem::take(&mut *spy.seen.lock().unwrap());
    assert_gets(&servers, lwe::ADS[1]).await;
    let usual = take_traffic();
    assert_eq!(usual.len(), 4, "the descriptor, the manifest, the hint and the answer");

    for ad in lwe::ADS {
        // The top byte of the first word of the second chunk.
        *spy.delta.lock().unwrap() = [vec![0; 4 * CHUNK + 3], vec![1]].concat();
        let (written, outcome) = try_get(&servers, ad.0).await;
        assert!(matches!(outcome, Err(ClientError::Corrupt(Corruption::Chunk { chunk: 1 }))));
        assert!(content(ad.1).starts_with(&written));
        assert_eq!(take_traffic(), usual, "{}", ad.0);
    }
    let queries = spy.queries.lock().unwrap();
    assert_ne!(queries[0], queries[2], "both are for one ad");
}

#[tokio::test]
async fn a_single_node_that_hides_a_generation_does_not_learn_who_wants_its_new_ad() {
    let libraries = lwe::ads();
    let (spy, node) = Spy::start(libraries.node(&["1"], |_| ())).await;
    let servers = lwe::alone(&libraries, &node);
    let take_traffic = || std::mem::take(&mut *spy.seen.lock().unwrap());
    assert_gets(&servers, lwe::ADS[1]).await;
    let usual = take_traffic();
    assert!(error_of(&servers, "new").await.contains("generation 1 has no object"));
    assert_eq!(take_traffic(), usual);
}

#[tokio::test]
async fn a_broken_hint_is_resumed() {
    let libraries = lwe::ads();
    let (spy, node) = Spy::start(libraries.node(&["1"], |_| ())).await;
    // More than the sockets buffer, so that the client has had some.
    spy.cut_at.store(16 << 20, Ordering::Relaxed);
    assert_gets(&lwe::alone(&libraries, &node), lwe::ADS[1]).await;
    let seen = spy.seen.lock().unwrap();
    assert_eq!(seen.iter().filter(|(request, ..)| request.contains("/hint?from=")).count(), 1);
}
