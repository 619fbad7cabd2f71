//! One download over HTTP, with retries that resume.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

use super::Event;
use super::fetch::Failure;
use crate::Environment;
use crate::environment::TRACY_TOOLS_HTTP_TIMEOUT;
use crate::error::failed_to;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
/// Tries in a row that get no further than an earlier one.
const FRUITLESS_TRIES: u32 = 4;
const MAX_TRIES: u32 = 100;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const MAX_SIZE: u64 = 1 << 30;

enum Setback {
    Passing(String),
    Lasting(Failure),
}

/// Completes the file `part` from `url`.
pub(super) fn download(
    url: &str,
    part: &Path,
    environment: &Environment,
    events: &mut dyn FnMut(Event<'_>),
) -> Result<(), Failure> {
    let agent = agent(url, environment).map_err(Failure::Unavailable)?;
    let size = || part.metadata().map_or(0, |file| file.len());
    let (mut furthest, mut fruitless, mut tries) = (size(), 0, 0);
    loop {
        let reason = match try_once(&agent, url, part, size(), events) {
            Ok(()) => return Ok(()),
            Err(Setback::Lasting(failure)) => return Err(failure),
            Err(Setback::Passing(reason)) => reason,
        };
        fruitless = if size() > furthest { 0 } else { fruitless + 1 };
        (furthest, tries) = (furthest.max(size()), tries + 1);
        if fruitless == FRUITLESS_TRIES || tries == MAX_TRIES {
            return Err(Failure::Unavailable(format!("{reason} (tried {tries} times)")));
        }
        events(Event::Retrying { reason: &reason });
        thread::sleep(FIRST_PAUSE * (1 << fruitless));
    }
}

fn try_once(
    agent: &Agent,
    url: &str,
    part: &Path,
    have: u64,
    events: &mut dyn FnMut(Event<'_>),
) -> Result<(), Setback> {
    let unwritable = |error| Setback::Lasting(failed_to("write", part)(error).into());
    let mut request = agent.get(url);
    if have > 0 {
        request = request.header("Range", format!("bytes={have}-"));
    }
    let response = request.call().map_err(setback)?;
    let range = response.headers().get("Content-Range").and_then(|range| range.to_str().ok());
    let resumes = range.is_some_and(|range| range.starts_with(&format!("bytes {have}-")));
    let answer = format!("the server answered {}", response.status());
    let mut received = match response.status().as_u16() {
        200 => 0,
        206 if resumes => have,
        206 | 416 => {
            File::create(part).map_err(unwritable)?;
            return Err(Setback::Passing("the server cannot resume".into()));
        }
        404 | 410 => return Err(Setback::Lasting(Failure::Absent(answer))),
        408 | 429 | 500.. => return Err(Setback::Passing(answer)),
        _ => return Err(Setback::Lasting(Failure::Unavailable(answer))),
    };
    let file =
        if received == 0 { File::create(part) } else { File::options().append(true).open(part) };
    let mut file = file.map_err(unwritable)?;
    let total = response.body().content_length().map(|rest| rest.saturating_add(received));
    let (mut body, mut buffer) = (response.into_body().into_reader(), vec![0; 64 * 1024]);
    loop {
        if total.unwrap_or(received) > MAX_SIZE {
            file.set_len(0).map_err(unwritable)?;
            return Err(Setback::Lasting(Failure::Unavailable("it is larger than 1 GiB".into())));
        }
        events(Event::Received { bytes: received, total });
        let count = body.read(&mut buffer).map_err(|error| setback(error.into()))?;
        if count == 0 {
            return Ok(());
        }
        file.write_all(&buffer[..count]).map_err(unwritable)?;
        received += count as u64;
    }
}

fn setback(error: ureq::Error) -> Setback {
    use ureq::Error::*;
    match error {
        Timeout(_) => Setback::Passing("the server stalled".into()),
        // This is how a refused certificate arrives.
        Io(error) if error.kind() == std::io::ErrorKind::InvalidData => {
            Setback::Lasting(Failure::Unavailable(error.to_string()))
        }
        Io(error) => Setback::Passing(format!("the connection failed: {error}")),
        HostNotFound | ConnectionFailed | Protocol(_) => Setback::Passing(error.to_string()),
        _ => Setback::Lasting(Failure::Unavailable(error.to_string())),
    }
}

fn agent(url: &str, environment: &Environment) -> Result<Agent, String> {
    let uri: Uri = url.parse().map_err(|error| format!("it is not a URL: {error}"))?;
    let timeout = match environment.var(TRACY_TOOLS_HTTP_TIMEOUT) {
        None => DEFAULT_TIMEOUT,
        Some(text) => (text.to_str().and_then(|text| text.trim().parse::<u32>().ok()))
            .filter(|&seconds| seconds > 0)
            .map(|seconds| Duration::from_secs(seconds.into()))
            .ok_or(format!("`{TRACY_TOOLS_HTTP_TIMEOUT}` must be a whole number of seconds"))?,
    };
    // The system's, or those in `SSL_CERT_FILE` and `SSL_CERT_DIR`.
    let system = rustls_native_certs::load_native_certs().certs;
    if system.is_empty() && uri.scheme_str() == Some("https") {
        return Err(
            "this system has no CA certificates; install them or set `SSL_CERT_FILE`".into()
        );
    }
    let roots: Vec<_> = system.iter().map(|der| Certificate::from_der(der).to_owned()).collect();
    #[allow(deprecated, reason = "the archives are public, and their digests vouch for them")]
    let cryptography = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::new_with_certs(&roots))
        .unversioned_rustls_crypto_provider(Arc::new(cryptography));
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .proxy(proxy(&uri, environment)?)
        .user_agent(concat!("tracy-tools/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .timeout_resolve(Some(timeout))
        .timeout_connect(Some(timeout))
        .timeout_send_request(Some(timeout))
        .timeout_recv_response(Some(timeout))
        .timeout_per_read(Some(timeout));
    Ok(config.build().into())
}

/// `ureq` alone would take any proxy variable for any scheme, and go direct past a mistyped one.
fn proxy(uri: &Uri, environment: &Environment) -> Result<Option<Proxy>, String> {
    if Proxy::try_from_env().is_some_and(|proxy| proxy.is_no_proxy(uri)) {
        return Ok(None);
    }
    let own = format!("{}_proxy", uri.scheme_str().unwrap_or("https"));
    let names = [own.clone(), own.to_uppercase(), "all_proxy".into(), "ALL_PROXY".into()];
    let Some((name, value)) = names.iter().find_map(|name| Some((name, environment.var(name)?)))
    else {
        return Ok(None);
    };
    let proxy = Proxy::new(&value.to_string_lossy());
    proxy.map(Some).map_err(|_| format!("`{name}` does not name a proxy"))
}
