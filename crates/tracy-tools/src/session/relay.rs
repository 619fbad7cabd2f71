//! Connects one of upstream's tools to a client that we have connected to.
//!
//! A client tells its protocol only by accepting a connection, and accepts only one. So we make that
//! connection, choose the tool for the protocol, and copy bytes between the two on loopback.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tracy_record::{Control, Options, TimedReader, is_transient};

use super::handshake::Handshake;
use crate::diagnostic::{Context, Diagnostic, Result};
use crate::platform::{self, Helper};

const ACCEPT_INTERVAL: Duration = Duration::from_millis(5);
/// How long a read may wait before the limits are checked again.
const READ_TIMEOUT: Duration = Duration::from_millis(50);
/// The viewer has a window to open and fonts to load first.
const START_TIMEOUT: Duration = Duration::from_secs(60);
const BUFFER_BYTES: usize = 1 << 18;
/// A tool's side of the handshake: `TracyPrf` and its protocol.
const REQUEST_BYTES: usize = 12;
/// A client's answer when it accepts.
const WELCOME: u8 = 1;

/// Starts the tool, and copies bytes both ways until either side ends or a limit is reached.
pub fn relay(
    handshake: Handshake,
    command: &mut Command,
    options: &Options,
    control: &Control,
) -> Result<Helper> {
    let (client, welcome) = match handshake {
        Handshake::Supported(connection) => connection.into_parts(),
        Handshake::Unsupported { stream, .. } => (stream, Vec::new()),
    };
    let listener =
        TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("cannot listen on loopback")?;
    let port = listener.local_addr()?.port().to_string();
    command.args(["-a", "127.0.0.1", "-p", &port]).stdin(Stdio::null());
    let name = command.get_program().to_string_lossy().into_owned();
    // It saves when its connection ends, so Ctrl-C needs to reach only us.
    let mut child = Helper::spawn(command).with_context(|| format!("cannot start `{name}`"))?;
    let result = accept(&listener, &mut child, control).and_then(|tool| {
        replay_handshake(&tool, &welcome)?;
        copy_both_ways(&client, &tool, options, control)
    });
    if let Err(cause) = result {
        platform::kill_child(&mut child);
        return Err(Diagnostic::error(format!("`{name}` did not connect: {cause}"))
            .hint("run `cargo tracy doctor`"));
    }
    Ok(child)
}

fn accept(listener: &TcpListener, child: &mut Child, control: &Control) -> io::Result<TcpStream> {
    listener.set_nonblocking(true)?;
    let deadline = Instant::now() + START_TIMEOUT;
    loop {
        if let Ok((stream, _)) = listener.accept() {
            stream.set_nonblocking(false)?;
            stream.set_read_timeout(Some(START_TIMEOUT))?;
            stream.set_nodelay(true)?;
            return Ok(stream);
        } else if let Some(status) = child.try_wait()? {
            return Err(io::Error::other(format!("it ended with {status}")));
        } else if Instant::now() > deadline || control.is_stopped() {
            return Err(ErrorKind::TimedOut.into());
        }
        std::thread::sleep(ACCEPT_INTERVAL);
    }
}

/// Answers the tool as the client answered us.
fn replay_handshake(mut tool: &TcpStream, welcome: &[u8]) -> io::Result<()> {
    tool.read_exact(&mut [0; REQUEST_BYTES])?;
    tool.write_all(&[&[WELCOME], welcome].concat())
}

fn copy_both_ways(
    mut client: &TcpStream,
    mut tool: &TcpStream,
    options: &Options,
    control: &Control,
) -> io::Result<()> {
    let events = TimedReader::new(client, READ_TIMEOUT)?;
    tool.set_read_timeout(None)?;
    std::thread::scope(|scope| {
        let queries = scope.spawn(move || io::copy(&mut tool, &mut client));
        let started = Instant::now();
        copy_events(events, tool, control, |bytes| {
            control.is_stopped()
                || queries.is_finished()
                || options.duration.is_some_and(|limit| started.elapsed() >= limit)
                || options.max_bytes.is_some_and(|limit| bytes >= limit)
        });
        // The tool reads what it was sent and then closes its side, which ends the other thread.
        let _ = tool.shutdown(Shutdown::Write);
        let _ = client.shutdown(Shutdown::Both);
    });
    Ok(())
}

/// `should_stop` gets the number of bytes copied so far.
fn copy_events(
    mut client: TimedReader<&TcpStream>,
    mut tool: &TcpStream,
    control: &Control,
    should_stop: impl Fn(u64) -> bool,
) {
    let mut buffer = vec![0; BUFFER_BYTES];
    let mut copied = 0;
    while !should_stop(copied) {
        // Asked before the read: only then does a timeout mean that all it sent has been read.
        let had_ended = control.has_program_ended();
        match client.read(&mut buffer) {
            Ok(0) => return,
            Ok(count) => {
                if tool.write_all(&buffer[..count]).is_err() {
                    return;
                }
                copied += count as u64;
            }
            Err(error) if is_transient(&error) && !had_ended => {}
            Err(_) => return,
        }
    }
}
