//! Recording a program with either recorder.

use std::fs;
use std::path::Path;
use std::process::{Command, ExitStatus};

use test_support::Running;
use tracy_record::{Connection, Control, Destination, Options};

#[derive(Clone, Copy, Debug)]
pub enum Recorder {
    Upstream,
    Builtin,
}

/// A program whose client listens, and waits for a recorder.
pub struct Client {
    pub process: Running,
    port: u16,
}

impl Client {
    /// Starts the program, and checks that its client is private.
    pub fn start(program: &mut Command) -> Self {
        let (mut process, port) = Running::start_client(program);
        let address = process.wait_for_listener();
        assert_eq!(address, format!("0100007F:{port:04X}"), "it listens on loopback only");
        assert_eq!(process.sockets(&["udp", "udp6"]), [""; 0], "it does not broadcast");
        Self { process, port }
    }

    /// Records the program to its end, and returns its exit status.
    pub fn record(mut self, recorder: Recorder, trace: &Path) -> ExitStatus {
        let _ = fs::remove_file(trace);
        match recorder {
            Recorder::Upstream => test_support::record_with_upstream(self.port, trace),
            Recorder::Builtin => {
                let destination = Destination::create(trace).unwrap();
                let address = ([127, 0, 0, 1], self.port).into();
                let connection = Connection::open(address, None).unwrap();
                // A program that hangs then fails its test.
                let mut options = Options::default();
                options.duration = Some(std::time::Duration::from_secs(120));
                let recording = connection.record(destination, &options, &Control::default());
                recording.unwrap().save().unwrap();
            }
        }
        self.process.wait()
    }
}
