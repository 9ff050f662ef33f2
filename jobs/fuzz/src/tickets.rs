//! The messages of a subscription, from voucher to ticket, and its files.

use std::sync::LazyLock;

use hushmill_protocols::pass::{
    AgentState, Applicant, Application, Credential, Request, ServerTime, Service, ServiceKey,
    Ticket, Voucher,
};

use crate::samples;

const MESSAGES: [&str; 5] = ["login", "registration", "reup", "signature", "ticket"];
const FILES: [&str; 7] =
    ["credential", "pending", "service.key", "service.pub", "state", "time", "voucher"];

static KEY: LazyLock<ServiceKey> =
    LazyLock::new(|| ServiceKey::from_bytes(&sample("service.key")).unwrap());

/// No message but a true one may pass its check.
pub fn read(bytes: &[u8]) {
    if passes(bytes) {
        assert!(MESSAGES.iter().any(|name| sample(name) == bytes), "a forgery passes");
    }
    read_files(bytes);
}

/// One frozen file or message of each kind.
pub fn seeds() -> Vec<Vec<u8>> {
    assert!(MESSAGES.iter().all(|name| passes(&sample(name))));
    MESSAGES.into_iter().chain(FILES).map(sample).collect()
}

fn sample(name: &str) -> Vec<u8> {
    samples::file(&format!("pass/{name}"))
}

fn passes(bytes: &[u8]) -> bool {
    let service = KEY.service();
    let request_passes = |request: Request| {
        assert_eq!(request.needs().count(), request.tokens().len());
        let is_in_time = request.check_address(service, Some(request.epoch())).is_ok();
        request.check_alone(service).is_ok() && is_in_time
    };
    // Reading an applicant takes a pairing, so only what begins like a reply gets one.
    let reply_passes = || Applicant::from_bytes(&sample("pending")).unwrap().finish(bytes).is_ok();
    Request::from_bytes(bytes).is_ok_and(request_passes)
        || Ticket::check(bytes, |id| (id == service.id()).then_some(service)).is_ok()
        || Application::check(bytes, |id| (id == service.id()).then_some(&*KEY)).is_ok()
        || (bytes.starts_with(&sample("signature")[..8]) && reply_passes())
}

fn read_files(bytes: &[u8]) {
    if let Ok(service) = Service::from_bytes(bytes) {
        assert_eq!(Service::from_bytes(&service.to_bytes()), Ok(service));
    }
    if let Ok(key) = ServiceKey::from_bytes(bytes) {
        let period = key.service().period();
        assert_eq!(period.epoch_at(period.end() - 1), Some(period.epochs() - 1));
    }
    if let Some(voucher) = str::from_utf8(bytes).ok().and_then(|it| it.parse::<Voucher>().ok()) {
        assert!(voucher.to_string().parse() == Ok(voucher));
    }
    let _ = Applicant::from_bytes(bytes);
    let _ = Credential::from_bytes(bytes);
    let _ = AgentState::from_bytes(bytes);
    let _ = ServerTime::from_bytes(bytes);
}
