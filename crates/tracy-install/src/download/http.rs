//! HTTP: one download with retries that resume, or one question.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use bytesize::ByteSize;
use ureq::config::IpFamily;
use ureq::http::{Response, Uri};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Body, Proxy, ProxyProtocol};

use super::error::FetchError;
use super::proxy;
use crate::environment::Environment;
use crate::error::{Action, failed_to};
use crate::event::Event;

/// The longest wait for a server that is only asked a question.
pub(crate) const PROBE_TIMEOUT: Duration = Duration::from_secs(8);
const MAX_ATTEMPTS: u32 = 100;
/// Attempts in a row that get no further than an earlier one.
const MAX_ATTEMPTS_WITHOUT_PROGRESS: u32 = 4;
const INITIAL_BACKOFF: Duration = Duration::from_millis(250);
const MAX_SIZE: ByteSize = ByteSize::gib(1);

/// Why one attempt failed.
enum AttemptError {
    Retryable(String),
    Fatal(FetchError),
}

impl AttemptError {
    fn unavailable(reason: String) -> Self {
        Self::Fatal(FetchError::Unavailable(reason))
    }

    fn cannot_write(part: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Fatal(failed_to(Action::Write, part)(error).into())
    }
}

impl From<ureq::Error> for AttemptError {
    fn from(error: ureq::Error) -> Self {
        use ureq::Error::{ConnectionFailed, HostNotFound, Io, Protocol, Timeout};
        match error {
            Timeout(_) => Self::Retryable("the server stalled".into()),
            // This is how a rejected certificate is reported.
            Io(error) if error.kind() == io::ErrorKind::InvalidData => {
                Self::unavailable(error.to_string())
            }
            Io(error) => Self::Retryable(format!("the connection failed: {error}")),
            HostNotFound | ConnectionFailed | Protocol(_) => Self::Retryable(error.to_string()),
            _ => Self::unavailable(error.to_string()),
        }
    }
}

/// Completes the file `part` from `url`.
pub(super) fn download(
    url: &str,
    part: &Path,
    environment: &Environment,
    events: &mut dyn FnMut(Event<'_>),
) -> Result<(), FetchError> {
    let timeout = environment.http_timeout().map_err(FetchError::Unavailable)?;
    with_agent(url, timeout, environment, |agent| retry(agent, url, part, events))
}

/// Makes one request with no retry, for an answer that we can do without.
pub(super) fn ask(
    url: &str,
    headers: &[(&str, String)],
    environment: &Environment,
) -> Result<Response<Body>, FetchError> {
    let timeout = environment.http_timeout().map_err(FetchError::Unavailable)?.min(PROBE_TIMEOUT);
    with_agent(url, timeout, environment, |agent| {
        let config = agent.get(url).config().https_only(url.starts_with("https:"));
        let request = config.timeout_global(Some(4 * timeout)).build();
        let request =
            headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        request.call().map_err(|error| match error.into() {
            AttemptError::Retryable(reason) => FetchError::Unavailable(reason),
            AttemptError::Fatal(error) => error,
        })
    })
}

/// A failure of `work` names the proxy, if there is one.
fn with_agent<T>(
    url: &str,
    timeout: Duration,
    environment: &Environment,
    work: impl FnOnce(&Agent) -> Result<T, FetchError>,
) -> Result<T, FetchError> {
    let not_a_url = |error| FetchError::Unavailable(format!("it is not a URL: {error}"));
    let uri: Uri = url.parse().map_err(not_a_url)?;
    let named = proxy::for_uri(&uri, environment).map_err(FetchError::Unavailable)?;
    let proxy = named.as_ref().map(|named| named.proxy.clone());
    let agent = agent(&uri, proxy, timeout).map_err(FetchError::Unavailable)?;
    match (work(&agent), named.filter(|named| !named.proxy.is_no_proxy(&uri))) {
        (Err(FetchError::Unavailable(reason)), Some(named)) => Err(FetchError::Unavailable(
            format!("{reason}, through the proxy in `{}`", named.variable),
        )),
        (result, _) => result,
    }
}

fn retry(
    agent: &Agent,
    url: &str,
    part: &Path,
    events: &mut dyn FnMut(Event<'_>),
) -> Result<(), FetchError> {
    let mut largest_size = file_size(part);
    let mut attempts = 0;
    let mut attempts_without_progress = 0;
    loop {
        let reason = match attempt(agent, url, part, events) {
            Ok(()) => return Ok(()),
            Err(AttemptError::Fatal(error)) => return Err(error),
            Err(AttemptError::Retryable(reason)) => reason,
        };
        attempts += 1;
        let size = file_size(part);
        if size > largest_size {
            largest_size = size;
            attempts_without_progress = 0;
        } else {
            attempts_without_progress += 1;
        }
        if attempts_without_progress == MAX_ATTEMPTS_WITHOUT_PROGRESS || attempts == MAX_ATTEMPTS {
            return Err(FetchError::Unavailable(format!("{reason} (tried {attempts} times)")));
        }
        events(Event::Retrying { reason: &reason });
        thread::sleep(INITIAL_BACKOFF * (1 << attempts_without_progress));
    }
}

fn file_size(path: &Path) -> u64 {
    path.metadata().map_or(0, |file| file.len())
}

/// Requests what `part` lacks, and writes it there.
fn attempt(
    agent: &Agent,
    url: &str,
    part: &Path,
    events: &mut dyn FnMut(Event<'_>),
) -> Result<(), AttemptError> {
    let size = file_size(part);
    let mut request = agent.get(url);
    if size > 0 {
        request = request.header("Range", format!("bytes={size}-"));
    }
    let response = request.call()?;
    let status = format!("the server answered {}", response.status());
    let offset = match response.status().as_u16() {
        200 => 0,
        206 if resumes_at(&response, size) => size,
        206 | 416 => {
            File::create(part).map_err(AttemptError::cannot_write(part))?;
            return Err(AttemptError::Retryable("the server cannot resume".into()));
        }
        404 | 410 => return Err(AttemptError::Fatal(FetchError::NotFound(status))),
        408 | 429 | 500.. => return Err(AttemptError::Retryable(status)),
        _ => return Err(AttemptError::unavailable(status)),
    };
    save_body(response.into_body(), part, offset, events)
}

fn resumes_at(response: &Response<Body>, offset: u64) -> bool {
    let range = response.headers().get("Content-Range").and_then(|range| range.to_str().ok());
    range.is_some_and(|range| range.starts_with(&format!("bytes {offset}-")))
}

/// Writes `body` to `part`. `offset` is either 0 or the file's size.
fn save_body(
    body: Body,
    part: &Path,
    offset: u64,
    events: &mut dyn FnMut(Event<'_>),
) -> Result<(), AttemptError> {
    let file =
        if offset == 0 { File::create(part) } else { File::options().append(true).open(part) };
    let mut file = file.map_err(AttemptError::cannot_write(part))?;
    let total = body.content_length().map(|rest| rest.saturating_add(offset));
    let mut reader = body.into_reader();
    let mut buffer = vec![0; 64 * 1024];
    let mut received = offset;
    loop {
        if total.unwrap_or(received) > MAX_SIZE.as_u64() {
            // Opened anew, since Windows does not empty a file that is open for appending.
            File::create(part).map_err(AttemptError::cannot_write(part))?;
            return Err(AttemptError::unavailable(format!("it is larger than {MAX_SIZE}")));
        }
        events(Event::Received { bytes: received, total });
        let count = reader.read(&mut buffer).map_err(ureq::Error::from)?;
        if count == 0 {
            return Ok(());
        }
        file.write_all(&buffer[..count]).map_err(AttemptError::cannot_write(part))?;
        received += count as u64;
    }
}

fn agent(uri: &Uri, proxy: Option<Proxy>, timeout: Duration) -> Result<Agent, String> {
    // SOCKS4 has no room for another kind of address.
    let is_socks4 =
        |proxy: &Proxy| proxy.protocol() == ProxyProtocol::Socks4 && !proxy.is_no_proxy(uri);
    let family =
        if proxy.as_ref().is_some_and(is_socks4) { IpFamily::Ipv4Only } else { IpFamily::Any };
    let timeout = Some(timeout);
    let config = Agent::config_builder()
        .tls_config(tls_config(uri)?)
        .proxy(proxy)
        .ip_family(family)
        .user_agent(concat!("tracy-tools/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .timeout_resolve(timeout)
        .timeout_connect(timeout)
        .timeout_send_request(timeout)
        .timeout_recv_response(timeout)
        .timeout_per_read(timeout);
    Ok(config.build().into())
}

fn tls_config(uri: &Uri) -> Result<TlsConfig, String> {
    // The system's, or those in `SSL_CERT_FILE` and `SSL_CERT_DIR`.
    let system = rustls_native_certs::load_native_certs().certs;
    if system.is_empty() && uri.scheme_str() == Some("https") {
        return Err(
            "this system has no CA certificates; install them or set `SSL_CERT_FILE`".into()
        );
    }
    let roots: Vec<_> = system.iter().map(|der| Certificate::from_der(der).to_owned()).collect();
    #[allow(deprecated, reason = "the archives are public, and their digests are checked")]
    let provider = rustls::crypto::ring::default_provider();
    let config = TlsConfig::builder()
        .root_certs(RootCerts::new_with_certs(&roots))
        .unversioned_rustls_crypto_provider(Arc::new(provider));
    Ok(config.build())
}
