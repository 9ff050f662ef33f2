//! The web player's page, which the key server serves. Its source is in `jobs/web/player`.

use axum::Router;
use axum::http::HeaderValue;
use axum::http::header::{
    ACCESS_CONTROL_ALLOW_ORIGIN, CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE,
    REFERRER_POLICY,
};
use axum::middleware::map_response;
use axum::response::{Redirect, Response};
use axum::routing::get;
use bytes::Bytes;
use hushmill_http::remote::is_loopback;
use reqwest::Url;

use super::SetupError;

const SCRIPT: &str = "text/javascript; charset=utf-8";

/// The scripts are built ahead, so that building this crate needs no Node.
const FILES: [(&str, &str, &str); 4] = [
    ("", "text/html; charset=utf-8", include_str!("../../../web/player/index.html")),
    ("player.css", "text/css; charset=utf-8", include_str!("../../../web/player/player.css")),
    ("player.js", SCRIPT, include_str!("../../../web/player/bundle/player.js")),
    ("downloader.js", SCRIPT, include_str!("../../../web/player/bundle/downloader.js")),
];

/// The page may load its own files, play what it has decrypted, and turn no text into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; worker-src 'self'; style-src 'self'; \
                      media-src blob:; base-uri 'none'; form-action 'none'; \
                      frame-ancestors 'none'; require-trusted-types-for 'script'; \
                      trusted-types downloader";

/// The routes of a player that fetches from these two `nodes`, which may name the `peers`.
pub(super) fn routes(nodes: &[String], peers: &[String]) -> Result<Router, SetupError> {
    let origins: Vec<_> = nodes
        .iter()
        .chain(peers)
        .map(|url| Origin::of(url).map(|it| it.0))
        .collect::<Result<_, _>>()?;
    if nodes.len() != 2 || origins[0] == origins[1] {
        return Err(SetupError::PlayerNodes);
    }
    let policy = format!("{POLICY}; connect-src 'self' {}", origins.join(" "));
    let policy = HeaderValue::try_from(policy).expect("an origin is plain ASCII");
    let settings =
        serde_json::json!({"format": "hushmill-pir-player", "version": 1, "nodes": nodes});

    let files = FILES.map(|(name, kind, text)| (name, kind, Bytes::from(text)));
    let settings = ("settings.json", "application/json", settings.to_string().into());
    // Relative, so that it works below any prefix that a proxy adds.
    let mut router = Router::new().route("/player", get(async || Redirect::permanent("player/")));
    for (name, kind, body) in files.into_iter().chain([settings]) {
        let headers = [
            (CONTENT_TYPE, HeaderValue::from_static(kind)),
            (CONTENT_SECURITY_POLICY, policy.clone()),
            (REFERRER_POLICY, HeaderValue::from_static("no-referrer")),
            (CACHE_CONTROL, HeaderValue::from_static("no-cache")),
        ];
        router = router.route(&format!("/player/{name}"), get((headers, body)));
    }
    Ok(router)
}

/// A scheme, host and port that a header can name.
#[derive(Clone)]
pub(super) struct Origin(String);

impl Origin {
    pub(super) fn of(text: &str) -> Result<Self, SetupError> {
        let refuse = |reason| SetupError::PlayerUrl { url: text.to_owned(), reason };
        let url = Url::parse(text).map_err(|_| refuse("write it like https://a.example"))?;
        if url.scheme() != "https" && !(url.scheme() == "http" && is_loopback(&url)) {
            return Err(refuse("it must begin with https://, unless it is on loopback"));
        }
        let has_user = !url.username().is_empty() || url.password().is_some();
        if has_user || url.query().is_some() || url.fragment().is_some() {
            return Err(refuse("it must have only a host, a port and a path"));
        }
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b".-".contains(&byte);
        if !url.host_str().is_some_and(|host| host.bytes().all(is_plain)) {
            return Err(refuse("a page's policy can name only a DNS name or an IPv4 address"));
        }
        Ok(Self(url.origin().ascii_serialization()))
    }

    /// Lets this origin's pages read these routes. The player's requests need no preflight.
    pub(super) fn may_read(self, routes: Router) -> Router {
        let origin = HeaderValue::try_from(self.0).expect("an origin is plain ASCII");
        routes.route_layer(map_response(move |mut response: Response| {
            response.headers_mut().insert(ACCESS_CONTROL_ALLOW_ORIGIN, origin.clone());
            std::future::ready(response)
        }))
    }
}
