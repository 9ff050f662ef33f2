//! Downloads over several epochs, with every party a process and on the real clock.
//!
//! An epoch is a second, and subscribers stay four ahead, so a process may stall for seconds.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use crate::parties::*;
use crate::testing::process::{Process, Server, eventually};
use crate::testing::sandbox::Sandbox;

const AHEAD: u32 = 4;

fn subscribed() -> (Sandbox, Server) {
    let sandbox = with_keys(1);
    let server = Server::start(&mut sandbox.command(SERVE));
    let registered = register(&sandbox, &server, &voucher(&sandbox), "my.pass");
    assert_eq!(registered.status, Some(0), "{}", registered.stderr);
    (sandbox, server)
}

/// Answers one request with a body that never ends.
fn endless_upstream() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        let mut stream = listener.accept().unwrap().0;
        BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
        stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 1000000000\r\n\r\n").unwrap();
        while stream.write_all(b"music").is_ok() {
            thread::sleep(Duration::from_millis(20));
        }
    });
    url
}

#[test]
fn a_stream_through_the_gateway_lasts_as_long_as_the_agent_re_ups() {
    let (sandbox, server) = subscribed();
    let gateway =
        format!("pass gateway --service keys/service.pub --upstream {}", endless_upstream());
    let gateway = Server::start(&mut sandbox.command(&gateway));
    let mut agent = sandbox.command(&format!(
        "pass agent --credential my.pass --server {} --gateway {} --cookies jar --ahead {AHEAD}",
        server.url, gateway.url
    ));
    let agent = Process(agent.stdout(Stdio::null()).spawn().unwrap());
    eventually("the agent writes its cookies", || sandbox.path("jar").exists());

    let jar = String::from_utf8(sandbox.read("jar")).unwrap();
    let fields: Vec<_> = jar.lines().last().unwrap().split('\t').collect();
    assert_eq!(fields[..4], ["127.0.0.1", "FALSE", "/", "FALSE"]);
    let mut stream = TcpStream::connect(gateway.url.strip_prefix("http://").unwrap()).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    write!(stream, "GET /radio HTTP/1.1\r\nHost: x\r\nCookie: {}={}\r\n\r\n", fields[5], fields[6])
        .unwrap();
    // By then the login's own epochs are over.
    while server.metric("pass_reups") <= f64::from(AHEAD) {
        stream.read_exact(&mut [0; 25]).unwrap();
    }
    assert_eq!((server.metric("pass_logins"), gateway.metric("pass_cuts")), (1.0, 0.0));

    drop(agent);
    let mut rest = String::new();
    stream.read_to_string(&mut rest).unwrap();
    assert!(rest.contains("music"));
    assert_eq!(gateway.metric("pass_cuts"), 1.0);
}

#[test]
fn pir_servers_answer_a_subscriber_until_the_re_ups_stop() {
    let (sandbox, server) = subscribed();
    // 21 seconds at the playback rate. A third of that is past the epochs of the login.
    let film: Vec<u8> = (0..1_050_000u32).map(|i| (i % 251) as u8).collect();
    sandbox.write("films/film", &film);
    sandbox.ok("pir pack films --mbps 0.4 --delay 0.1 --chunk 16KiB --out lib");
    let start = |command| {
        let options = "--library lib/public --require-pass keys/service.pub --device cpu";
        Server::start(&mut sandbox.command(&format!("pir {command} {options}")))
    };
    let [first, second, keys] = ["serve", "serve", "keys --secret lib/secret"].map(start);
    let servers = format!(
        "--nodes {},{} --key-server {} --publisher lib/public/publisher.pub",
        first.url, second.url, keys.url
    );
    sandbox.ok(&format!("pir list {servers}"));
    sandbox.refuses(1, &format!("pir get film {servers} --out got"), &["401", "--credential"]);
    assert_eq!(keys.metric("pir_keys"), 0.0);

    let get = format!("pir get film {servers} --credential my.pass --pass-server {}", server.url);
    sandbox.ok(&format!("{get} --ahead {AHEAD} --speed 3 --out got"));
    assert!(sandbox.read("got") == film);
    assert_eq!((server.metric("pass_logins"), first.metric("pass_cuts")), (1.0, 0.0));

    // The session is taken up again, with about five seconds left once the server has gone.
    let mut cut = sandbox.command(&format!("{get} --ahead {AHEAD} --speed 1 --out -"));
    let mut cut = Process(cut.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let (mut played, mut output) = (vec![0; 1], cut.0.stdout.take().unwrap());
    output.read_exact(&mut played).unwrap();
    drop(server);
    output.read_to_end(&mut played).unwrap();
    assert_eq!(cut.wait().code(), Some(1));
    assert!(played.len() < film.len() && film.starts_with(&played));
    assert!(first.metric("pass_cuts") + second.metric("pass_cuts") > 0.0);
}

#[test]
fn an_lwe_hint_is_for_subscribers_alone() {
    let sandbox = with_keys(86_400);
    sandbox.write("my.pass", subscriber(&sandbox).to_bytes());
    sandbox.write("ads/ad", "for subscribers");
    sandbox.ok("pir pack ads --scheme lwe --row-size 1000 --split --out lib");
    let start = |command| {
        let options = "--library lib/public --require-pass keys/service.pub --device cpu";
        Server::start(&mut sandbox.command(&format!("pir {command} {options}")))
    };
    let [node, keys] = ["serve", "keys --secret lib/secret"].map(start);
    let server = Server::start(&mut sandbox.command(SERVE));

    // The gate answers before the node looks for the generation.
    let mut stream = TcpStream::connect(node.url.strip_prefix("http://").unwrap()).unwrap();
    stream.write_all(b"GET /v1/generations/0/hint HTTP/1.1\r\nHost: x\r\n\r\n").unwrap();
    let status = BufReader::new(&stream).lines().next().unwrap().unwrap();
    assert_eq!(status, "HTTP/1.1 401 Unauthorized");

    sandbox.ok(&format!(
        "pir get ad --nodes {} --key-server {} --publisher lib/public/publisher.pub \
         --hint-cache hints --credential my.pass --pass-server {} --out got",
        node.url, keys.url, server.url
    ));
    assert_eq!(sandbox.read("got"), b"for subscribers");
}

#[test]
fn a_table_is_for_subscribers_alone() {
    let sandbox = with_keys(86_400);
    sandbox.write("my.pass", subscriber(&sandbox).to_bytes());
    sandbox.write("t.csv", "key,value\n7,seven\n");
    sandbox.write("keys.csv", format!("key\n{}", "7\n8\n".repeat(600)));
    sandbox.ok("pir pack t.csv --key key --value value --plain --out lib");
    let node = "pir serve --library lib/public --require-pass keys/service.pub --device cpu";
    let [first, second, server] =
        [node, node, SERVE].map(|it| Server::start(&mut sandbox.command(it)));
    let lookup = format!(
        "pir lookup keys.csv --nodes {},{} --publisher lib/public/publisher.pub --out v.csv",
        first.url, second.url
    );
    sandbox.refuses(1, &lookup, &["401", "--credential"]);
    let summary =
        sandbox.ok(&format!("{lookup} --credential my.pass --pass-server {}", server.url));
    assert_eq!([&summary["found"], &summary["absent"]], [600, 600]);
}
