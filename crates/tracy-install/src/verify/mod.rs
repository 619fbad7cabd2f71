//! Learning what an executable is by trying it.

mod sample;

use std::fs::{self, File};
use std::io::{self, Read};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{self, Path};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use tracy_versions::{Release, Version};

use crate::Tool;
use crate::environment::{SHIM_IDENTITY, TRACY_TOOLS_IDENTIFY};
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
/// the release's version. If it prints no version, it must read a trace of that release.
pub fn verify(tool: Tool, executable: &Path, release: &Release) -> Result<Identity, Error> {
    verify_as(tool, executable, release.version, Some(release.protocol))
}

pub(crate) fn verify_as(
    tool: Tool,
    executable: &Path,
    version: Version,
    protocol: Option<u32>,
) -> Result<Identity, Error> {
    let identity = identify(tool, executable)?;
    confirm(tool, executable, identity, version, protocol).map(|()| identity)
}

pub(crate) fn confirm(
    tool: Tool,
    executable: &Path,
    identity: Identity,
    expected: Version,
    protocol: Option<u32>,
) -> Result<(), Error> {
    let path = executable.to_owned();
    match (identity.protocol, protocol, identity.version) {
        (Some(found), Some(expected_protocol), _) if found != expected_protocol => {
            Err(Error::WrongProtocol { path, found, expected, expected_protocol })
        }
        (Some(_), ..) => Ok(()),
        (None, _, Some(found)) if found != expected => {
            Err(Error::WrongVersion { path, found, expected })
        }
        (None, _, Some(_)) => Ok(()),
        (None, _, None) => match read_trace(tool, executable, expected) {
            Ok(outcome) => outcome.map_err(|reason| Error::NotTheTool { path, tool, reason }),
            Err(error) => Err(failed_to("run", executable)(error)),
        },
    }
}

/// Tries `executable` as `tool` and returns what it reveals. It is never looked up on `PATH`.
pub fn identify(tool: Tool, executable: &Path) -> Result<Identity, Error> {
    let path = path::absolute(executable).map_err(failed_to("run", executable))?;
    let refuse = |reason| Error::NotTheTool { path: path.clone(), tool, reason };

    // Without arguments most tools print their usage, but these two would start their work.
    let mut command = Command::new(&path);
    command.args(matches!(tool, Tool::Profiler | Tool::CaptureDaemon).then_some("--help"));
    command.env(TRACY_TOOLS_IDENTIFY, "1");
    let (status, usage) =
        process::run(&mut command, TIME_LIMIT).map_err(failed_to("run", &path))?;
    if usage.starts_with(SHIM_IDENTITY) {
        return Err(Error::Shim { path });
    }
    let protocol = match tool {
        Tool::Capture => Some(handshake(&path).map_err(failed_to("run", &path))?.map_err(refuse)?),
        _ if !usage.contains("Usage:") => {
            return Err(refuse(format!(
                "it ended ({status}) with no usage text{}",
                saying(&usage)
            )));
        }
        _ => None,
    };
    let title = usage.lines().find(|line| line.to_ascii_lowercase().starts_with("tracy"));
    let named = title.and_then(|title| Tool::from_name(title.split_whitespace().next()?));
    if let (Some(other), None) = (named.filter(|&named| named != tool), protocol) {
        return Err(refuse(format!("it calls itself `{other}`")));
    }
    Ok(Identity { version: title.and_then(printed_version), protocol })
}

/// Has a tool work on a small trace. The inner error says what it did instead.
fn read_trace(tool: Tool, executable: &Path, version: Version) -> io::Result<Result<(), String>> {
    let scratch = tempfile::tempdir()?;
    let (input, output) = (scratch.path().join("input"), scratch.path().join("output.tracy"));
    let mut command = Command::new(path::absolute(executable)?);
    command.arg(&input).args((tool != Tool::CsvExport).then_some(&output));
    match tool {
        Tool::CsvExport | Tool::Update => sample::write_trace(&input, version)?,
        Tool::ImportChrome => {
            fs::write(&input, r#"[{"name":"a","ph":"X","pid":1,"tid":1,"ts":1,"dur":1}]"#)?;
        }
        // It reads no Tracy trace, and what it writes opens in every later version.
        Tool::ImportFuchsia => return Ok(Ok(())),
        _ => return Ok(Err("it prints no version".into())),
    }
    let (status, said) = process::run(&mut command, TIME_LIMIT)?;
    let worked = match tool {
        Tool::CsvExport => said.contains("src_file"),
        _ => File::open(&output).is_ok_and(|trace| tracy_trace::read_version(trace).is_ok()),
    };
    Ok((status.success() && worked).then_some(()).ok_or_else(|| {
        format!(
            "it prints no version, and did not read a trace of {version} ({status}){}",
            saying(&said)
        )
    }))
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
fn printed_version(title: &str) -> Option<Version> {
    title.split_whitespace().find_map(|word| word.parse().ok())
}

fn saying(output: &str) -> String {
    let first_line = output.lines().map(str::trim).find(|line| !line.is_empty());
    first_line.map(|line| format!(", saying: {line:.300}")).unwrap_or_default()
}
