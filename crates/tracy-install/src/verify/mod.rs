//! Finding out what an executable is by running it.
//!
//! A file's name says nothing about its version, and older tools print none. So a capture program
//! is made to send its handshake, which holds the protocol. Any other tool is asked for its usage
//! text. If that has no version, the tool must process a `sample` trace of the expected version.

mod sample;

use std::fs::{self, File};
use std::io::{self, Read};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{self, Path};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use tracy_versions::{Release, Version};

use crate::Tool;
use crate::environment::{SHIM_IDENTITY, TRACY_TOOLS_IDENTIFY};
use crate::error::{Action, Error, failed_to};
use crate::process::{self, ChildGuard, POLL_INTERVAL};

const TIMEOUT: Duration = Duration::from_secs(15);
const HANDSHAKE_MAGIC: &[u8; 8] = b"TracyPrf";

/// Why a check did not pass.
enum CheckError {
    /// The program could not be run.
    Io(io::Error),
    /// It ran, but did this and not what the tool does.
    Unexpected(String),
}

impl From<io::Error> for CheckError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl CheckError {
    fn into_error(self, tool: Tool, executable: &Path) -> Error {
        match self {
            Self::Io(error) => failed_to(Action::Run, executable)(error),
            Self::Unexpected(reason) => {
                Error::NotTheTool { path: executable.to_owned(), tool, reason }
            }
        }
    }
}

/// What an executable reported when it was run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Identity {
    /// The version in its usage text. Older command-line tools print none.
    pub version: Option<Version>,
    /// The protocol in its handshake. Only the capture program is asked for one.
    pub protocol: Option<u32>,
}

/// Runs `executable` as `tool` and rejects it unless it belongs with `release`.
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
    check_identity(tool, executable, identity, version, protocol)?;
    Ok(identity)
}

/// Checks that an executable which reported `identity` belongs with the `expected` version.
pub(crate) fn check_identity(
    tool: Tool,
    executable: &Path,
    identity: Identity,
    expected: Version,
    expected_protocol: Option<u32>,
) -> Result<(), Error> {
    let path = executable.to_owned();
    // One protocol can span several releases, so it overrides the printed version.
    if let Some(found) = identity.protocol {
        return match expected_protocol {
            Some(expected_protocol) if found != expected_protocol => {
                Err(Error::WrongProtocol { path, found, expected, expected_protocol })
            }
            _ => Ok(()),
        };
    }
    match identity.version {
        Some(found) if found != expected => Err(Error::WrongVersion { path, found, expected }),
        Some(_) => Ok(()),
        None => process_sample(tool, executable, expected)
            .map_err(|error| error.into_error(tool, executable)),
    }
}

/// Runs `executable` as `tool` and returns what it reports. It is never looked up on `PATH`.
pub fn identify(tool: Tool, executable: &Path) -> Result<Identity, Error> {
    let path = path::absolute(executable).map_err(failed_to(Action::Run, executable))?;

    // Without arguments most tools print their usage, but these two would start their work.
    let mut command = Command::new(&path);
    command.args(matches!(tool, Tool::Profiler | Tool::CaptureDaemon).then_some("--help"));
    command.env(TRACY_TOOLS_IDENTIFY, "1");
    let (status, usage) =
        process::run(&mut command, TIMEOUT).map_err(failed_to(Action::Run, &path))?;
    if usage.starts_with(SHIM_IDENTITY) {
        return Err(Error::Shim { path });
    }

    let title = usage.lines().find(|line| line.to_ascii_lowercase().starts_with("tracy"));
    let version = title.and_then(printed_version);
    if tool == Tool::Capture {
        let protocol = read_handshake(&path).map_err(|error| error.into_error(tool, &path))?;
        return Ok(Identity { version, protocol: Some(protocol) });
    }
    if !usage.contains("Usage:") {
        let reason = format!("it exited ({status}) with no usage text{}", quote_output(&usage));
        return Err(Error::NotTheTool { path, tool, reason });
    }
    if let Some(other) = title.and_then(printed_tool).filter(|&printed| printed != tool) {
        let reason = format!("it identifies itself as `{other}`");
        return Err(Error::NotTheTool { path, tool, reason });
    }
    Ok(Identity { version, protocol: None })
}

/// Has a tool that prints no version process a small trace of `version`.
fn process_sample(tool: Tool, executable: &Path, version: Version) -> Result<(), CheckError> {
    let scratch = tempfile::tempdir()?;
    let input = scratch.path().join("input");
    let output = scratch.path().join("output.tracy");
    let mut command = Command::new(path::absolute(executable)?);
    command.arg(&input).args((tool != Tool::CsvExport).then_some(&output));
    match tool {
        // No sample can be written for it.
        Tool::CsvExport | Tool::Update if !sample::can_write(version) => return Ok(()),
        Tool::CsvExport | Tool::Update => sample::write_trace(&input, version)?,
        Tool::ImportChrome => {
            fs::write(&input, r#"[{"name":"a","ph":"X","pid":1,"tid":1,"ts":1,"dur":1}]"#)?;
        }
        // It reads no Tracy trace, and what it writes opens in every later version.
        Tool::ImportFuchsia => return Ok(()),
        _ => return Err(CheckError::Unexpected("it prints no version".into())),
    }
    let (status, printed) = process::run(&mut command, TIMEOUT)?;
    let has_result = match tool {
        Tool::CsvExport => printed.contains("src_file"),
        _ => File::open(&output).is_ok_and(|trace| tracy_trace::read_version(trace).is_ok()),
    };
    if status.success() && has_result {
        return Ok(());
    }
    Err(CheckError::Unexpected(format!(
        "it prints no version, and did not read a trace of {version} ({status}){}",
        quote_output(&printed)
    )))
}

/// Acts as a client on loopback, and returns the protocol in the capture program's handshake.
fn read_handshake(capture: &Path) -> Result<u32, CheckError> {
    let scratch = tempfile::tempdir()?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let port = listener.local_addr()?.port().to_string();
    let mut command = Command::new(capture);
    command.args(["-a", "127.0.0.1", "-p", &port, "-o"]).arg(scratch.path().join("unused.tracy"));
    let (mut stream, _child) = accept(&listener, ChildGuard::spawn(&mut command)?)?;

    stream.set_nonblocking(false)?;
    stream.set_read_timeout(Some(TIMEOUT))?;
    let mut handshake = [0; 12];
    let is_complete = stream.read_exact(&mut handshake).is_ok();
    match handshake {
        [magic @ .., a, b, c, d] if is_complete && &magic == HANDSHAKE_MAGIC => {
            Ok(u32::from_le_bytes([a, b, c, d]))
        }
        _ => Err(CheckError::Unexpected("it connected but did not send Tracy's handshake".into())),
    }
}

/// Waits for `child` to connect, and returns it with its connection.
fn accept(
    listener: &TcpListener,
    mut child: ChildGuard,
) -> Result<(TcpStream, ChildGuard), CheckError> {
    listener.set_nonblocking(true)?;
    let deadline = Instant::now() + TIMEOUT;
    loop {
        // Checked first, so that a program that connects and exits at once is still accepted.
        let status = child.try_wait()?;
        match listener.accept() {
            Ok((stream, _)) => return Ok((stream, child)),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => return Err(error.into()),
        }
        if let Some(status) = status {
            let output = quote_output(&child.into_output()?);
            let reason = format!("it exited ({status}) without connecting{output}");
            return Err(CheckError::Unexpected(reason));
        }
        if Instant::now() > deadline {
            return Err(CheckError::Unexpected(format!("it did not connect within {TIMEOUT:?}")));
        }
        thread::sleep(POLL_INTERVAL);
    }
}

/// Reads `tracy-capture 0.15.0 / f2a4f25` or `Tracy Profiler 0.15.0`.
fn printed_version(title: &str) -> Option<Version> {
    title.split_whitespace().find_map(|word| word.parse().ok())
}

fn printed_tool(title: &str) -> Option<Tool> {
    Tool::from_name(title.split_whitespace().next()?)
}

/// The end of a message that quotes the first line of `output`, if there is one.
fn quote_output(output: &str) -> String {
    let first_line = output.lines().map(str::trim).find(|line| !line.is_empty());
    first_line.map(|line| format!("; it printed: {line:.300}")).unwrap_or_default()
}
