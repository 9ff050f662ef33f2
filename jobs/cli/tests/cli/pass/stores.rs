//! Spent tokens and vouchers, across restarts and between servers. An epoch here lasts a day.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::sync::Barrier;
use std::{ptr, thread};

use hushmill_protocols::pass::{Credential, Kind, ServiceKey};
use hushmill_serve::remote::{Options, Remote, RemoteError};

use super::*;
use crate::process::{Process, eventually};
use crate::support::tool;

const DAY: u32 = 86_400;

pub(super) fn subscriber(sandbox: &Sandbox) -> Credential {
    let key = ServiceKey::from_bytes(&sandbox.read("keys/service.key")).unwrap();
    key.simulate_subscriber(&mut rand::rng())
}

pub(super) fn verdict(
    server: &Server,
    credential: &Credential,
    kind: Kind,
    epochs: usize,
) -> String {
    let request = credential.request(kind, 0, epochs, &mut rand::rng());
    let remote = Remote::new(&server.url, &Options::default()).unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    match runtime.block_on(remote.post("/v1/pass/ticket", request, 1024)) {
        Ok(_) => "accepted".into(),
        Err(RemoteError::Refused { code, .. }) => code,
        Err(error) => panic!("{error}"),
    }
}

/// What `first` has recorded, `second` must know. That is started once `first` has been killed.
fn assert_remembers(sandbox: &Sandbox, first: Server, second: impl FnOnce() -> Server) {
    let (ann, voucher) = (subscriber(sandbox), voucher(sandbox));
    assert_eq!(verdict(&first, &ann, Kind::ReUp, 2), "not_logged_in");
    assert_eq!(verdict(&first, &ann, Kind::Login, 1), "accepted");
    assert_eq!(verdict(&first, &ann, Kind::Login, 3), "duplicate");
    assert_eq!(register(sandbox, &first, &voucher, "bob.pass").status, Some(0));
    drop(first);

    let second = second();
    assert_eq!(verdict(&second, &ann, Kind::Login, 1), "duplicate");
    for (epochs, expected) in [(3, "accepted"), (3, "duplicate"), (2, "duplicate"), (4, "accepted")]
    {
        assert_eq!(verdict(&second, &ann, Kind::ReUp, epochs), expected);
    }
    assert!(register(sandbox, &second, &voucher, "eve.pass").stderr.contains("already been used"));
}

#[test]
fn the_embedded_store_outlives_a_kill_and_serves_one_server() {
    let sandbox = with_keys(DAY);
    let start = || Server::start(&mut sandbox.command(SERVE));
    let first = start();
    sandbox.refuses(1, SERVE, &["another server has it", "redis://"]);
    assert_remembers(&sandbox, first, start);
}

/// Makes a server's writes past this offset fail, as a full disk's do.
fn limit_files(server: &Server, bytes: libc::rlim_t) {
    let limit = libc::rlimit { rlim_cur: bytes, rlim_max: libc::RLIM_INFINITY };
    let id = server.process.0.id() as i32;
    // SAFETY: `limit` is valid for the call, and the process is a child that is not waited for.
    assert_eq!(unsafe { libc::prlimit(id, libc::RLIMIT_FSIZE, &limit, ptr::null_mut()) }, 0);
}

#[test]
fn the_embedded_store_comes_back_with_its_disk() {
    let sandbox = with_keys(DAY);
    let mut command = sandbox.command(SERVE);
    // SAFETY: `signal` is safe to call between fork and exec.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            Ok(())
        });
    }
    let (server, [ann, bob]) =
        (Server::start(&mut command), [(); 2].map(|()| subscriber(&sandbox)));
    assert_eq!(verdict(&server, &ann, Kind::Login, 1), "accepted");
    limit_files(&server, 0);
    assert_eq!(verdict(&server, &bob, Kind::Login, 1), "store_failed");
    assert_eq!(verdict(&server, &bob, Kind::Login, 1), "store_failed");
    sandbox.refuses(1, SERVE, &["another server has it"]);

    limit_files(&server, libc::RLIM_INFINITY);
    assert_eq!(verdict(&server, &ann, Kind::Login, 1), "duplicate");
    assert_eq!(verdict(&server, &bob, Kind::Login, 1), "accepted");
}

/// A Valkey server on a socket in the sandbox, which keeps its data there.
fn valkey(sandbox: &Sandbox, options: &str) -> Option<Process> {
    let mut command = tool("HUSHMILL_VALKEY")?;
    let socket = sandbox.path("valkey");
    command.args("--port 0 --appendonly yes --appendfsync always --requirepass sesame".split(' '));
    command.args(options.split_whitespace()).arg("--unixsocket").arg(&socket);
    let process =
        Process(command.current_dir(sandbox.path("")).stdout(Stdio::null()).spawn().unwrap());
    eventually("Valkey listens", || UnixStream::connect(&socket).is_ok());
    Some(process)
}

fn on_valkey(sandbox: &mut Sandbox) -> String {
    sandbox.set("HUSHMILL_STORE_PASSWORD", "sesame");
    format!("{SERVE} --batch-wait 0 --store redis+unix://{}", sandbox.path("valkey").display())
}

#[test]
fn logins_raced_at_two_servers_on_valkey_have_one_winner() {
    let mut sandbox = with_keys(DAY);
    let Some(_valkey) = valkey(&sandbox, "") else { return };
    let serve = on_valkey(&mut sandbox);
    let servers = [(); 2].map(|()| Server::start(&mut sandbox.command(&serve)));
    for _ in 0..20 {
        let (subscriber, start) = (subscriber(&sandbox), Barrier::new(4));
        let race = |server| {
            start.wait();
            verdict(server, &subscriber, Kind::Login, 2)
        };
        let mut verdicts = thread::scope(|scope| {
            let racers =
                [0, 1, 0, 1].map(|i| &servers[i]).map(|server| scope.spawn(move || race(server)));
            racers.map(|racer| racer.join().unwrap())
        });
        verdicts.sort();
        assert_eq!(verdicts, ["accepted", "duplicate", "duplicate", "duplicate"]);
    }
    let [first, second] = servers;
    assert_remembers(&sandbox, first, || second);
}

#[test]
fn valkey_keeps_the_requests_of_a_batch_apart_and_no_token_for_ever() {
    let mut sandbox = with_keys(DAY);
    let Some(_valkey) = valkey(&sandbox, "") else { return };
    let serve = on_valkey(&mut sandbox).replace("--batch-wait 0", "--batch-wait 300");
    let server = &Server::start(&mut sandbox.command(&serve));
    let subscribers = [(); 4].map(|()| subscriber(&sandbox));
    for expected in ["accepted", "duplicate"] {
        thread::scope(|scope| {
            for (subscriber, epochs) in subscribers.iter().zip(1..) {
                let login = move || verdict(server, subscriber, Kind::Login, epochs);
                scope.spawn(move || assert_eq!(login(), expected));
            }
        });
    }

    let (mut socket, mut reply) = (UnixStream::connect(sandbox.path("valkey")).unwrap(), vec![]);
    socket.write_all(b"AUTH sesame\r\nINFO keyspace\r\nQUIT\r\n").unwrap();
    socket.read_to_end(&mut reply).unwrap();
    assert!(String::from_utf8(reply).unwrap().contains("keys=10,expires=10"));
}

#[test]
fn nobody_is_admitted_while_valkey_is_down_or_may_forget() {
    let mut sandbox = with_keys(DAY);
    let Some(first) = valkey(&sandbox, "") else { return };
    let serve = on_valkey(&mut sandbox);
    let (server, [ann, bob]) =
        (Server::start(&mut sandbox.command(&serve)), [(); 2].map(|()| subscriber(&sandbox)));
    assert_eq!(verdict(&server, &ann, Kind::Login, 1), "accepted");
    drop(first);
    assert_eq!(verdict(&server, &bob, Kind::Login, 1), "store_failed");

    let _second = valkey(&sandbox, "--maxmemory 100mb --maxmemory-policy allkeys-lru");
    eventually("Valkey has loaded", || verdict(&server, &ann, Kind::Login, 1) == "duplicate");
    assert_eq!(verdict(&server, &bob, Kind::Login, 1), "accepted");
    sandbox.refuses(1, &serve, &["noeviction"]);
    let refused = sandbox.run(&format!("{SERVE} --store http://:sesame@host"));
    assert!(refused.stderr.contains("redis://HOST") && !refused.stderr.contains("sesame"));
}

#[test]
fn valkey_over_tls_needs_a_trusted_certificate() {
    let mut sandbox = with_keys(DAY);
    for name in ["valkey", "other"] {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        sandbox.write(&format!("{name}.pem"), made.cert.pem());
        sandbox.write(&format!("{name}.key"), made.signing_key.serialize_pem());
    }
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let tls = "--tls-cert-file valkey.pem --tls-key-file valkey.key --tls-auth-clients no";
    let options = format!("--bind 127.0.0.1 --tls-port {} {tls}", address.port());
    let Some(_valkey) = valkey(&sandbox, &options) else { return };
    eventually("Valkey listens for TLS", || TcpStream::connect(address).is_ok());
    let serve = format!("{SERVE} --store rediss://{address}");
    sandbox.set("HUSHMILL_STORE_PASSWORD", "sesame");

    sandbox.set("SSL_CERT_FILE", "other.pem");
    sandbox.refuses(1, &serve, &["certificate"]);
    sandbox.set("SSL_CERT_FILE", "valkey.pem");
    let start = || Server::start(&mut sandbox.command(&serve));
    assert_remembers(&sandbox, start(), start);
}
