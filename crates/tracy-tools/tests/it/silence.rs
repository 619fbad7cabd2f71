//! A client that stops sending and leaves its connection open, as a machine that lost power does, or
//! that dies.
//!
//! `record --connect` waits two minutes for one, so the first test calls the recorder with a shorter limit.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use test_support::{Contents, Running, wait_for, wait_until};
use tracy_record::{
    Connection, Control, Destination, Ending, Options, Saved, TimedReader, is_transient,
};

use crate::support::{program, tools};

const SILENCE_LIMIT: Duration = Duration::from_secs(2);

/// A client that sends zones for as long as `folder` exists, and its port.
fn start_client(folder: &Path) -> (Running, u16) {
    let mut zones = Command::new(program("zones", "0.15.0", &[]));
    Running::start_client(zones.arg("while").arg(folder))
}

fn start_recorder(port: u16, path: &Path, options: Options) -> (Arc<Control>, JoinHandle<Saved>) {
    let connection = wait_for("the client answers", || {
        Connection::open(([127, 0, 0, 1], port).into(), None).ok()
    });
    let destination = Destination::create(path).unwrap();
    let control = Arc::new(Control::default());
    let recorder = thread::spawn({
        let control = Arc::clone(&control);
        move || connection.record(destination, &options, &control).unwrap().save().unwrap()
    });
    (control, recorder)
}

#[test]
fn a_read_that_has_timed_out_can_be_tried_again() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut sender = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let (stream, _) = listener.accept().unwrap();
    let mut reader = TimedReader::new(stream, Duration::from_millis(5)).unwrap();
    // Windows leaves a socket in an undefined state once its own timeout has run out.
    assert_eq!(reader.stream().read_timeout().unwrap().is_none(), cfg!(windows));
    let mut buffer = [0; 8];
    for byte in 1..=3 {
        assert!(is_transient(&reader.read(&mut buffer).unwrap_err()));
        sender.write_all(&[byte]).unwrap();
        let count = wait_for("the byte arrives", || reader.read(&mut buffer).ok());
        assert_eq!(buffer[..count], [byte]);
    }
    drop(sender);
    assert_eq!(wait_for("the end arrives", || reader.read(&mut buffer).ok()), 0);
}

#[test]
#[cfg_attr(windows, ignore = "sends Unix signals")]
fn only_silence_counts_towards_the_limit_and_what_had_arrived_is_saved() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.tracy");
    let (mut client, port) = start_client(folder.path());
    let mut options = Options::default();
    options.silence_limit = Some(SILENCE_LIMIT);
    let (control, recorder) = start_recorder(port, &path, options);

    let started = Instant::now();
    wait_until("the client has sent for longer than the limit", || {
        assert!(!recorder.is_finished(), "the recording ended while the client was sending");
        control.zones() > 100 && started.elapsed() > SILENCE_LIMIT * 3 / 2
    });
    client.signal("STOP");
    wait_until("the recorder gives up", || recorder.is_finished());

    assert_eq!(recorder.join().unwrap().ending, Ending::ConnectionLost);
    assert!(!client.has_exited());
    let trace = Contents::read(path);
    assert_eq!(trace.count(&["zone", "three"]), 3);
    assert_eq!(trace.count(&["zone"]), control.zones());
    assert!(trace.warning_codes().contains("connection-lost"), "{:?}", trace.warnings);
}

#[test]
fn a_stop_just_after_the_client_died_is_no_lost_connection() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.tracy");
    let (mut client, port) = start_client(folder.path());
    let mut options = Options::default();
    options.stop_grace = Duration::from_secs(600);
    let (control, recorder) = start_recorder(port, &path, options);

    wait_until("zones arrive", || control.zones() > 100);
    client.kill();
    client.finish();
    // Time for the recorder to see the connection close. A slower one passes too.
    thread::sleep(Duration::from_millis(100));
    control.stop();
    assert_eq!(recorder.join().unwrap().ending, Ending::Stopped);
}

#[test]
#[ignore = "takes two minutes"]
fn record_gives_up_on_a_client_that_falls_silent() {
    let folder = tempfile::tempdir().unwrap();
    let (client, port) = start_client(folder.path());
    let arguments = ["record", "--no-summary", "-o", "out.tracy", "--connect", &format!(":{port}")];
    let mut recorder = Running::start(&mut tools(folder.path(), &arguments));
    recorder.wait_for_output("Recording");
    client.signal("STOP");
    thread::sleep(Duration::from_secs(110));
    assert!(!recorder.has_exited(), "{}", recorder.stderr());
    recorder.finish().exits(0).says("disconnected unexpectedly");
}
