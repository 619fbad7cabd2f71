//! Hands a client to upstream's capture program or viewer.
//!
//! A client tells its protocol only by accepting a connection, and accepts only one. So we make that
//! connection, choose the tool that speaks the protocol, and relay between the two on loopback.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tracy_install::{Store, Tool};
use tracy_record::{Control, Destination, Options};
use tracy_trace::Warning;

use super::{Link, Trace};
use crate::error::{Context, Error, Result};
use crate::platform;
use crate::shim::{self, choose};

const TICK: Duration = Duration::from_millis(50);
/// The viewer has a window to open and fonts to load first.
const START_LIMIT: Duration = Duration::from_secs(60);
const WELCOME: u8 = 1;

/// The installed `tool` for a client's protocol.
pub fn tool_for(tool: Tool, protocol: u32, program: &str) -> Result<PathBuf> {
    choose::speaking(&Store::from_env()?, tool, protocol).map(|(_, path)| path).ok_or_else(|| {
        let client = tracy_versions::describe_protocol(protocol);
        let error = Error::new(format!("no installed `{tool}` can talk to `{program}`, built with {client}"));
        match tracy_versions::releases().iter().rfind(|release| release.protocol == protocol) {
            Some(release) => error.hint(format!("run `cargo tracy install {}`", release.version)),
            None => error.hint("build that Tracy's tools, and adopt them with `cargo tracy link PATH --as VERSION`"),
        }
    })
}

pub fn capture(
    link: Link,
    destination: Destination,
    options: &Options,
    control: &Control,
) -> Result<Trace> {
    let mut command = shim::command(&tool_for(Tool::Capture, link.protocol(), &link.program())?)?;
    // Upstream deletes its output before it connects, so it gets a file of its own.
    let path = destination.path();
    let folder = tempfile::Builder::new()
        .prefix(".tracy-capture-")
        .tempdir_in(std::path::absolute(path)?.with_file_name(""))?;
    let (saved, log) = (folder.path().join("trace.tracy"), folder.path().join("log"));
    let output = File::create(&log)?;
    command.arg("-o").arg(&saved).stdout(output.try_clone()?).stderr(output);
    let status = relay(link, &mut command, options, control)?.wait()?;
    let log = String::from_utf8_lossy(&fs::read(log)?).into_owned();
    let last_line =
        log.split(['\n', '\r']).rfind(|line| !line.trim().is_empty()).unwrap_or_default();
    // It exits with 0 after a failed write too.
    check_whole(&saved).map_err(|cause| {
        Error::new(format!("`tracy-capture` ({status}) left no usable trace: {cause}"))
            .note(format!("its last words: {last_line}"))
            .hint("check that the disk has room, or leave out `--engine upstream`")
    })?;
    fs::rename(saved, path).with_context(|| format!("cannot write `{}`", path.display()))?;
    let failure =
        log.split(['\n', '\r']).find_map(|line| line.split_once("Instrumentation failure: "));
    let warnings = failure.map(|(_, what)| {
        Warning::new(
            "instrumentation-failure",
            format!(
                "`tracy-capture` stopped early: {what} The built-in recorder carries on past this."
            ),
        )
    });
    Ok(Trace { path: path.into(), warnings: warnings.into_iter().collect() })
}

fn check_whole(path: &Path) -> Result<(), tracy_trace::Error> {
    match tracy_trace::for_each(File::open(path)?, drop) {
        Err(tracy_trace::Error::UnsupportedVersion(_)) => Ok(()),
        outcome => outcome.map(drop),
    }
}

/// Returns when the client has ended. The viewer stays open.
pub fn view(link: Link, options: &Options, control: &Control) -> Result<()> {
    let mut command = shim::command(&tool_for(Tool::Profiler, link.protocol(), &link.program())?)?;
    relay(link, command.stdout(Stdio::null()), options, control).map(drop)
}

/// Starts the tool, and carries bytes both ways until either side ends or a limit is reached.
fn relay(link: Link, command: &mut Command, options: &Options, control: &Control) -> Result<Child> {
    let (client, welcome) = match link {
        Link::Spoken(connection) => connection.into_parts(),
        Link::Foreign { stream, .. } => (stream, Vec::new()),
    };
    let listener =
        TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("cannot listen on loopback")?;
    command
        .args(["-a", "127.0.0.1", "-p", &listener.local_addr()?.port().to_string()])
        .stdin(Stdio::null());
    let name = command.get_program().to_string_lossy().into_owned();
    // It saves when its connection ends, so Ctrl-C needs to reach only us.
    let mut child =
        platform::spawn_detached(command).with_context(|| format!("cannot start `{name}`"))?;
    let carried = accept(&listener, &mut child, control).and_then(|mut tool| {
        tool.read_exact(&mut [0; 12])?;
        tool.write_all(&[&[WELCOME], &welcome[..]].concat())?;
        carry(&client, &tool, options, control)
    });
    if let Err(cause) = carried {
        platform::kill(&mut child, &[]);
        return Err(Error::new(format!("`{name}` did not connect: {cause}"))
            .hint("run `cargo tracy doctor`"));
    }
    Ok(child)
}

fn accept(listener: &TcpListener, child: &mut Child, control: &Control) -> io::Result<TcpStream> {
    listener.set_nonblocking(true)?;
    let deadline = Instant::now() + START_LIMIT;
    loop {
        if let Ok((stream, _)) = listener.accept() {
            stream.set_nonblocking(false)?;
            stream.set_read_timeout(Some(START_LIMIT))?;
            return stream.set_nodelay(true).map(|()| stream);
        } else if let Some(status) = child.try_wait()? {
            return Err(io::Error::other(format!("it ended with {status}")));
        } else if Instant::now() > deadline || control.is_stopped() {
            return Err(io::ErrorKind::TimedOut.into());
        }
        std::thread::sleep(TICK / 10);
    }
}

fn carry(
    mut client: &TcpStream,
    mut tool: &TcpStream,
    options: &Options,
    control: &Control,
) -> io::Result<()> {
    client.set_read_timeout(Some(TICK))?;
    tool.set_read_timeout(None)?;
    std::thread::scope(|scope| {
        let queries = scope.spawn(move || io::copy(&mut tool, &mut client));
        let (started, mut carried, mut buffer) = (Instant::now(), 0, vec![0; 1 << 18]);
        while !(control.is_stopped()
            || queries.is_finished()
            || options.duration.is_some_and(|limit| started.elapsed() >= limit)
            || options.max_bytes.is_some_and(|limit| carried >= limit))
        {
            let was_gone = control.has_program_ended();
            match client.read(&mut buffer) {
                Ok(count @ 1..) if tool.write_all(&buffer[..count]).is_ok() => {
                    carried += count as u64
                }
                Err(error)
                    if !was_gone
                        && matches!(
                            error.kind(),
                            io::ErrorKind::WouldBlock
                                | io::ErrorKind::TimedOut
                                | io::ErrorKind::Interrupted
                        ) => {}
                _ => break,
            }
        }
        // The tool reads what it was sent and then closes its side, which ends the other thread.
        let _ = (tool.shutdown(Shutdown::Write), client.shutdown(Shutdown::Both));
    });
    Ok(())
}
