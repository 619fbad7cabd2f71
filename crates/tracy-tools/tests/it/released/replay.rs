//! A client on loopback that sends what a fixture's client once sent.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener};
use std::thread;

use crate::released::sandbox::Sandbox;
use crate::support::Ran;

/// The magic, the version, the protocol and the welcome's length.
const HEADER_BYTES: usize = 28;
const PROTOCOL_AT: usize = 20;
const WELCOME: u8 = 1;
const OTHER_PROTOCOL: u8 = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Disconnect,
    StayConnected,
}

/// Runs a recording command, in which `$PORT` stands for the client's port.
pub fn record(sandbox: &Sandbox, line: &str, ending: Ending) -> Ran {
    let partial = sandbox.read("protocol-76.tracy.partial");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port().to_string();
    // It is not joined, so that a command that never connects fails its test and does not hang it.
    thread::spawn(move || serve(&listener, &partial, ending));
    sandbox.run(&line.replace("$PORT", &port))
}

fn serve(listener: &TcpListener, partial: &[u8], ending: Ending) -> io::Result<()> {
    let mut stream = loop {
        let (mut stream, _) = listener.accept()?;
        let mut greeting = [0; 12];
        stream.read_exact(&mut greeting)?;
        if greeting.ends_with(&partial[PROTOCOL_AT..][..4]) {
            break stream;
        }
        stream.write_all(&[OTHER_PROTOCOL])?;
    };
    stream.write_all(&[WELCOME])?;
    stream.write_all(&partial[HEADER_BYTES..])?;
    if ending == Ending::Disconnect {
        stream.shutdown(Shutdown::Write)?;
    }
    io::copy(&mut stream, &mut io::sink()).map(drop)
}

/// A partial file that ends after `count` frames.
pub fn first_frames(partial: &[u8], count: usize) -> &[u8] {
    // The welcome has its size before it, as each frame has.
    let mut end = HEADER_BYTES - 4;
    for _ in 0..=count {
        end += 4 + u32::from_le_bytes(*partial[end..].first_chunk().unwrap()) as usize;
    }
    &partial[..end]
}
