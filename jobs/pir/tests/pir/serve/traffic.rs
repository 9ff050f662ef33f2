//! A client's counts of bytes, against those of relays in front of its servers.

use std::sync::atomic::{AtomicU64, Ordering};

use hushmill_pir::serve::{TableSession, TableSessionOptions};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use super::*;

/// The bytes up and down.
#[derive(Default)]
struct Relays([Arc<AtomicU64>; 2]);

impl Relays {
    /// Puts one in front of each server.
    async fn before(servers: &mut Servers) -> Self {
        let relays = Self::default();
        for url in servers.nodes.iter_mut().chain(&mut servers.key_server) {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let own = format!("http://{}", listener.local_addr().unwrap());
            let (server, [up, down]) = (std::mem::replace(url, own), relays.0.clone());
            tokio::spawn(async move {
                while let Ok((client, _)) = listener.accept().await {
                    let server = TcpStream::connect(server.trim_start_matches("http://")).await;
                    let (client, server) = (client.into_split(), server.unwrap().into_split());
                    tokio::spawn(copy(client.0, server.1, Arc::clone(&up)));
                    tokio::spawn(copy(server.0, client.1, Arc::clone(&down)));
                }
            });
        }
        relays
    }

    fn take(&self) -> [u64; 2] {
        self.0.each_ref().map(|count| count.swap(0, Ordering::Relaxed))
    }
}

async fn copy(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    count: Arc<AtomicU64>,
) -> io::Result<()> {
    let mut piece = vec![0; 1 << 16];
    while let read @ 1.. = from.read(&mut piece).await? {
        count.fetch_add(read as u64, Ordering::Relaxed);
        to.write_all(&piece[..read]).await?;
    }
    Ok(())
}

#[tokio::test]
async fn a_download_s_receipt_has_every_byte() {
    let (films, ads) = (Libraries::new(), lwe::ads());
    let nodes = [films.serve(&["1"], |_| ()).await, films.serve(&["1"], |_| ()).await];
    let (keys, single) = (films.serve_keys(&["1"]).await, ads.serve(&["1"], |_| ()).await);
    for mut servers in [films.servers(nodes.each_ref(), Some(&keys)), lwe::alone(&ads, &single)] {
        let relays = Relays::before(&mut servers).await;
        let session = Session::open(&servers).await.unwrap();
        for name in ["long", "short"] {
            let receipt =
                session.get(name, Pace::new(1000.0).unwrap(), io::sink(), |_| ()).await.unwrap();
            assert_eq!([receipt.uploaded_bytes, receipt.downloaded_bytes], relays.take());
        }
    }
}

#[tokio::test]
async fn so_has_a_table_s_session() {
    let libraries = Libraries::of_table(PackOptions::default());
    let nodes = [libraries.serve(&["1"], |_| ()).await, libraries.serve(&["1"], |_| ()).await];
    let keys = libraries.serve_keys(&["1"]).await;
    let mut servers = libraries.servers(nodes.each_ref(), Some(&keys));
    let relays = Relays::before(&mut servers).await;
    let session = TableSession::open(&servers, TableSessionOptions::default()).await.unwrap();
    for count in [1, 70] {
        session.lookup(&vec!["7"; count]).await.unwrap();
        let moved = session.take_traffic();
        assert_eq!([moved.uploaded_bytes, moved.downloaded_bytes], relays.take());
    }
}
