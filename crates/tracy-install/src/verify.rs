//! Learning what an executable is by trying it.

use std::io::{self, Read};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{self, Path};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use tracy_versions::{Release, Version};

use crate::Tool;
use crate::error::{Error, failed_to};
use crate::process::{self, POLL_INTERVAL, Running};

const TIME_LIMIT: Duration = Duration::from_secs(15);
const HANDSHAKE_MAGIC: &[u8; 8] = b"TracyPrf";

/// What an executable revealed when it was tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Identity {
    /// The version in its usage text. Older command-line tools print none.
    pub version: Option<Version>,
    /// The protocol in its handshake. Only the capture program is asked for one.
    pub protocol: Option<u32>,
}

/// Tries `executable` as `tool` and refuses it unless it belongs with `release`.
///
/// A capture program must speak the release's protocol. Any other tool must print its usage, and
/// the release's version if it prints one.
pub fn verify(tool: Tool, executable: &Path, release: &Release) -> Result<Identity, Error> {
    let (path, expected) = (executable.to_owned(), release.version);
    match identify(tool, executable)? {
        Identity { protocol: Some(found), .. } if found != release.protocol => {
            Err(Error::WrongProtocol { path, found, expected, expected_protocol: release.protocol })
        }
        Identity { protocol: None, version: Some(found) } if found != expected => {
            Err(Error::WrongVersion { path, found, expected })
        }
        identity => Ok(identity),
    }
}

/// Tries `executable` as `tool` and returns what it reveals. It is never looked up on `PATH`.
pub fn identify(tool: Tool, executable: &Path) -> Result<Identity, Error> {
    let path = path::absolute(executable).map_err(failed_to("run", executable))?;
    let refuse = |reason| Error::NotTheTool { path: path.clone(), tool, reason };
    let protocol = match tool {
        Tool::Capture => Some(handshake(&path).map_err(failed_to("run", &path))?.map_err(refuse)?),
        Tool::CsvExport | Tool::Profiler => None,
    };

    // Without arguments the command-line tools print their usage, but the GUI opens a window.
    let mut command = Command::new(&path);
    command.args((tool == Tool::Profiler).then_some("--help"));
    let (status, usage) =
        process::run(&mut command, TIME_LIMIT).map_err(failed_to("run", &path))?;
    if protocol.is_none() && !usage.contains("Usage:") {
        return Err(refuse(format!("it ended ({status}) with no usage text{}", saying(&usage))));
    }
    Ok(Identity { version: printed_version(&usage), protocol })
}

/// Plays a client on loopback. The inner error says what the program did instead of greeting it.
fn handshake(capture: &Path) -> io::Result<Result<u32, String>> {
    let scratch = tempfile::tempdir()?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    listener.set_nonblocking(true)?;
    let port = listener.local_addr()?.port().to_string();
    let mut command = Command::new(capture);
    command.args(["-a", "127.0.0.1", "-p", &port, "-o"]).arg(scratch.path().join("unused.tracy"));
    let mut running = Running::start(&mut command)?;

    let deadline = Instant::now() + TIME_LIMIT;
    let mut stream = loop {
        // Asked first, so that a program that greets and exits at once is still heard.
        let status = running.status()?;
        match listener.accept() {
            Ok((stream, _)) => break stream,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
        if let Some(status) = status {
            let output = saying(&running.into_output()?);
            return Ok(Err(format!("it ended ({status}) without connecting{output}")));
        }
        if Instant::now() > deadline {
            return Ok(Err(format!("it did not connect within {TIME_LIMIT:?}")));
        }
        thread::sleep(POLL_INTERVAL);
    };
    stream.set_nonblocking(false)?;
    stream.set_read_timeout(Some(TIME_LIMIT))?;
    let mut greeting = [0; 12];
    Ok(match (stream.read_exact(&mut greeting), greeting) {
        (Ok(()), [magic @ .., a, b, c, d]) if &magic == HANDSHAKE_MAGIC => {
            Ok(u32::from_le_bytes([a, b, c, d]))
        }
        _ => Err("it connected but did not send Tracy's handshake".to_owned()),
    })
}

/// Reads `tracy-capture 0.15.0 / f2a4f25` or `Tracy Profiler 0.15.0`.
fn printed_version(usage: &str) -> Option<Version> {
    let title = usage.lines().find(|line| line.to_ascii_lowercase().starts_with("tracy"))?;
    title.split_whitespace().find_map(|word| word.parse().ok())
}

fn saying(output: &str) -> String {
    let first_line = output.lines().map(str::trim).find(|line| !line.is_empty());
    first_line.map(|line| format!(", saying: {line:.300}")).unwrap_or_default()
}
