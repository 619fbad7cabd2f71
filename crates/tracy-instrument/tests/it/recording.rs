//! Recording programs that make no start-up call.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Stdio};

use test_support::{Contents, Process, free_port, wait_for};
use tracy_record::{Connection, Control, Destination, Options};
use tracy_trace::{Names, Record};

use crate::downstream::Downstream;

const EVERYTHING: &str = include_str!("../programs/everything.rs");
const SIGABRT: i32 = 6;

#[test]
fn every_macro_arrives() {
    for recorder in [Recorder::Upstream, Recorder::Builtin] {
        check_every_macro(&Trace::record("everything", EVERYTHING, recorder));
    }
}

fn check_every_macro(trace: &Trace) {
    assert!(trace.status.success());

    let line_of = |text| EVERYTHING.lines().position(|line| line.contains(text)).unwrap() + 1;
    let (factorial, step) = (line_of("fn factorial"), line_of(r#"zone!("step")"#));
    let mut expected = vec![format!("Main thread: whole:{}", line_of(r#""whole""#))];
    expected.extend((1..=5).map(|depth| {
        format!("Main thread: {}everything_on::factorial:{factorial}", "  ".repeat(depth))
    }));
    expected.extend([
        format!("Main thread:   unwrap:{}", line_of("fn get")),
        format!("Main thread:   generated:{}", line_of("define!(")),
        format!("Main thread:     everything_on::generated:{}", line_of("define!(")),
    ]);
    let step = format!("Main thread:   step:{step}");
    let late = format!("Main thread:     late:{}", line_of(r#""late""#));
    expected.extend([&step, &step, &late, &step, &late].map(String::clone));
    expected.push(format!("worker\u{fffd}3: unwound:{}", line_of(r#""unwound""#)));
    assert_eq!(trace.zones(), expected);
    assert!(!trace.records.iter().any(|r| matches!(r, Record::ZoneEnd(end) if end.time < 0)));

    assert_eq!(trace.messages(), ["plain", "call 2", &"é".repeat(32_767)]);

    let mut series: Vec<(String, Vec<f64>)> = Vec::new();
    for record in &trace.records {
        match record {
            Record::FrameSet(set) if set.name == 0 => series.push(("frames".into(), Vec::new())),
            Record::FrameSet(set) => {
                series.push((trace.names.at_address(set.name).into(), Vec::new()))
            }
            Record::Plot(plot) => {
                series.push((trace.names.at_address(plot.name).into(), Vec::new()))
            }
            Record::Frame(frame) => series.last_mut().unwrap().1.push(frame.start as f64),
            Record::PlotPoint(point) => series.last_mut().unwrap().1.push(point.value),
            _ => {}
        }
    }
    let series = BTreeMap::from_iter(series);
    // Tracy opens the main series with two frames of its own.
    assert_eq!((series["frames"].len(), series["physics"].len()), (2 + 3, 3));
    assert_eq!(series["progress"], [0.0, 1.0, 2.0, 3.5]);
}

#[test]
fn a_crash_is_reported_with_the_events_before_it() {
    let trace = Trace::record("crash", include_str!("../programs/crash.rs"), Recorder::Upstream);
    assert_eq!(trace.status.signal(), Some(SIGABRT));
    let crash = trace.records.iter().find_map(|record| match record {
        Record::Crash(crash) => Some(trace.names.at_address(crash.message)),
        _ => None,
    });
    assert!(crash.as_ref().unwrap().contains("Fault address: 0x8"), "{crash:?}");
    assert!(matches!(&trace.zones()[..], [zone] if zone.ends_with(": doomed:5")));
    assert_eq!(trace.messages(), ["last words"]);
}

#[derive(Clone, Copy, Debug)]
pub enum Recorder {
    Upstream,
    Builtin,
}

/// Runs a program to its end. If its output is piped, the recorder waits for the first byte of it.
pub fn record(
    project: &Downstream,
    mut program: Command,
    recorder: Recorder,
) -> (ExitStatus, Contents) {
    let file = project.folder().join(format!("{recorder:?}.tracy"));
    let _ = fs::remove_file(&file);
    let port = free_port();
    program.env("TRACY_PORT", port.to_string()).env("TRACY_NO_EXIT", "1");
    let mut program = Process(program.stdin(Stdio::piped()).spawn().unwrap());
    let (address, _) = wait_for("a listener", || sockets(&program, &["tcp", "tcp6"]).pop());
    assert_eq!(address, format!("0100007F:{port:04X}"), "it listens on loopback only");
    assert_eq!(sockets(&program, &["udp", "udp6"]), [], "it does not broadcast");
    if let Some(output) = &mut program.0.stdout {
        output.read_exact(&mut [0]).unwrap();
    }

    let path = file.clone();
    let recording = std::thread::spawn(move || match recorder {
        Recorder::Upstream => {
            let mut capture =
                Command::new(test_support::upstream_capture(tracy_versions::pinned().protocol));
            capture.args(["-a", "127.0.0.1", "-p", &port.to_string(), "-o"]).arg(path);
            Process(capture.stdout(Stdio::null()).spawn().unwrap()).succeed();
        }
        Recorder::Builtin => {
            let destination = Destination::create(&path).unwrap();
            let connection = Connection::open(([127, 0, 0, 1], port).into(), None).unwrap();
            let recording =
                connection.record(destination, &Options::default(), &Control::default());
            recording.unwrap().save().unwrap();
        }
    });
    // Closing its input tells the program that the recorder is there.
    wait_for("a connection", || {
        let connected = sockets(&program, &["tcp"]).iter().any(|&(_, connected)| connected);
        (connected || program.0.try_wait().unwrap().is_some()).then_some(())
    });
    drop(program.0.stdin.take());
    let status = wait_for("the program's end", || program.0.try_wait().unwrap());
    recording.join().unwrap();
    (status, Contents::read(file))
}

struct Trace {
    status: ExitStatus,
    names: Names,
    records: Vec<Record>,
}

impl Trace {
    fn record(name: &str, source: &str, recorder: Recorder) -> Self {
        let project = Downstream::new(name, source, true);
        let mut program = Command::new(project.build());
        program.stdout(Stdio::null());
        let (status, Contents { names, records, .. }) = record(&project, program, recorder);
        Self { status, names, records }
    }

    /// `thread: name:line` for each zone, indented by its depth.
    fn zones(&self) -> Vec<String> {
        let (mut thread, mut depth) = (0, 0);
        let mut zones = Vec::new();
        for record in &self.records {
            match record {
                Record::Thread(next) => thread = next.id,
                Record::ZoneStart(zone) => {
                    let place = self.names.place(zone.location);
                    assert_eq!(place.file, "src/main.rs");
                    let (thread, indent) = (self.names.thread(thread), "  ".repeat(depth));
                    zones.push(format!("{thread}: {indent}{}:{}", place.name, place.line));
                    depth += 1;
                }
                Record::ZoneEnd(_) => depth -= 1,
                _ => {}
            }
        }
        zones.sort_by_key(|zone| zone.split(':').next().map(String::from));
        zones
    }

    /// The program's messages, without the client's own.
    fn messages(&self) -> Vec<String> {
        let text = |record: &Record| match record {
            Record::Message(message) if message.source == 0 => self.names.text(message.text),
            _ => None,
        };
        self.records.iter().filter_map(text).map(String::from).collect()
    }
}

/// The local address of each socket that it owns, and whether that is connected.
fn sockets(process: &Process, tables: &[&str]) -> Vec<(String, bool)> {
    let files = fs::read_dir(format!("/proc/{}/fd", process.0.id())).into_iter().flatten();
    let owned: Vec<_> = files.flatten().flat_map(|file| fs::read_link(file.path())).collect();
    let rows: String =
        tables.iter().flat_map(|t| fs::read_to_string(format!("/proc/net/{t}"))).collect();
    (rows.lines().map(|row| Vec::from_iter(row.split_whitespace())))
        .filter(|row| owned.contains(&format!("socket:[{}]", row[9]).into()))
        .map(|row| (row[1].to_owned(), row[3] == "01"))
        .collect()
}
