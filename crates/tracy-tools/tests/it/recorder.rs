//! What the recorder finds out that no client says: when the program ended, why it has no samples, and that
//! it outran the recorder.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use test_support::{Contents, Sampling, restrict, wait_until};

use crate::support::{self, Running, program, release, run, tools};

/// Its client samples without tracefs.
const SAMPLES_ANYWHERE: &str = "0.12.2";

/// Records into the file that `--connect` chooses.
fn record(folder: &Path, arguments: &[&str]) -> Command {
    support::record(folder, &[&["-o", "trace.tracy"], arguments].concat())
}

/// The client is left to take the samples.
fn record_its_samples(folder: &Path, arguments: &[&str]) -> Command {
    record(folder, &[&["--sampler", "client"], arguments].concat())
}

fn saved(folder: &Path) -> Contents {
    Contents::read(folder.join("trace.tracy"))
}

fn warning(trace: &Contents, code: &str) -> String {
    let warning = trace.warnings.iter().find(|warning| warning.code == code);
    warning.unwrap_or_else(|| panic!("no {code} in {:?}", trace.warnings)).message.clone()
}

/// The length of the only zone, in the report.
fn open_zone_ns(folder: &Path) -> i64 {
    let report =
        run(&mut tools(folder, &["report", "trace.tracy", "--format=json"])).exits(0).json();
    report["zones"][0]["total_ns"].as_i64().unwrap()
}

fn stated_margin_ns(warning: &str) -> i64 {
    let Some((before, _)) = warning.split_once(" ms too short") else { return 0 };
    let ms: f64 = before.rsplit(' ').next().unwrap().parse().unwrap();
    (ms * 1e6) as i64
}

/// Whether the zone got the length that the program measured. A busy machine can hide the moment of the
/// exit, but the trace must then say so.
fn exit_is_found(program: &str, arguments: [&str; 2]) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let start = Instant::now();
    let ran = run(record(folder.path(), &["--no-summary", program]).args(arguments)).exits(0);
    let command_ns = start.elapsed().as_nanos() as i64;
    let real_ns: i64 = ran.stdout.trim().parse().unwrap();
    let trace = saved(folder.path());
    let is_known = warning(&trace, "open-zones").contains("up to the program's exit");
    assert!(is_known || warning(&trace, "open-zones").contains("is not known"));
    let error_ns = open_zone_ns(folder.path()) - real_ns;
    // No try may be shorter than it says. One can be long, since the program can lose its CPU between its
    // measurement and its exit, but not longer than the whole command.
    let shortest_ns = -stated_margin_ns(&warning(&trace, "open-zones")) - 2_000_000;
    assert!(!is_known || error_ns >= shortest_ns, "{error_ns} ns off");
    assert!(real_ns + error_ns <= command_ns, "{error_ns} ns off");
    is_known && error_ns.abs() < 2_000_000
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only on Linux is the moment of an exit seen")]
fn a_zone_left_open_by_exit_lasts_until_the_exit() {
    let versions = ["0.11.0", "0.11.1", "0.12.2", "0.13.1", "0.14.0", "0.15.0"];
    let mut cases = Vec::from_iter(versions.map(|version| (version, ["exit", "5000"])));
    cases.extend([("0.15.0", ["exit-in-a-thread", "5000"]), ("0.15.0", ["exit", "450000"])]);
    for (version, arguments) in cases {
        let program = program("endings", version, &[]);
        assert!((0..10).any(|_| exit_is_found(&program, arguments)), "{version} {arguments:?}");
    }
}

#[test]
fn an_exit_that_was_not_seen_is_said_to_be_unknown_and_the_wait_does_not_count() {
    let folder = tempfile::tempdir().unwrap();
    let (mut client, port) = Running::client(&program("endings", "0.15.0", &[]), &["exit", "5000"]);
    client.wait_for_output("\n");
    std::thread::sleep(Duration::from_millis(300));
    run(&mut tools(folder.path(), &["record", "--connect", &format!(":{port}")]))
        .exits(0)
        .says("When it ended is not known");
    let real_ns: i64 = client.finish().stdout.trim().parse().unwrap();
    assert!(open_zone_ns(folder.path()) < real_ns + 100_000_000);
}

#[test]
fn a_zone_that_is_open_at_a_stop_lasts_until_the_stop() {
    let folder = tempfile::tempdir().unwrap();
    let program = program("endings", "0.15.0", &[]);
    let (mut client, port) = Running::client(&program, &["stay"]);
    client.wait_for_output("ready");
    let arguments = ["record", "--connect", &format!(":{port}"), "--duration", "1s"];
    run(&mut tools(folder.path(), &arguments)).exits(0);
    assert!(open_zone_ns(folder.path()) > 950_000_000);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "uses the samples that a client takes on Linux")]
fn no_samples_has_its_true_cause() {
    let folder = tempfile::tempdir().unwrap();
    let program = program("endings", SAMPLES_ANYWHERE, &[]);
    let cause = |command: &mut Command| {
        run(command).exits(0).says("There are no samples");
        warning(&saved(folder.path()), "no-samples")
    };
    for variable in ["TRACY_NO_SAMPLING", "TRACY_NO_SYS_TRACE"] {
        let cause =
            cause(record_its_samples(folder.path(), &[&program, "spin"]).env(variable, "1"));
        assert!(cause.contains(&format!("`{variable}=1`")), "{cause}");
    }

    let refusal = match Sampling::probe(release(SAMPLES_ANYWHERE).protocol) {
        Sampling::Works => "seccomp filter",
        Sampling::Refused => "refuses `perf_event_open`",
        Sampling::DoesNotStart => "has no perf events",
    };
    let only_the_program = cause(
        record_its_samples(folder.path(), &[]).arg(restrict()).args(["perf", &program, "spin"]),
    );
    assert!(only_the_program.contains(refusal), "{only_the_program}");

    let inner = record_its_samples(folder.path(), &[&program, "spin"]);
    let mut both = Command::new(restrict());
    both.arg("perf").arg(inner.get_program()).args(inner.get_args()).current_dir(&folder);
    both.envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let both = cause(&mut both);
    assert!(both.contains(refusal), "{both}");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "uses the samples that a client takes on Linux")]
fn a_trace_of_samples_alone_is_not_empty() {
    let folder = tempfile::tempdir().unwrap();
    let program = program("endings", SAMPLES_ANYWHERE, &[]);
    run(&mut record_its_samples(folder.path(), &[&program, "spin"])).exits(0);
    let codes =
        Vec::from_iter(saved(folder.path()).warnings.into_iter().map(|warning| warning.code));
    match Sampling::probe(release(SAMPLES_ANYWHERE).protocol) {
        Sampling::Works => assert_eq!(codes, [""; 0]),
        _ => assert_eq!(codes, ["empty-trace", "no-samples"]),
    }
}

#[test]
#[cfg_attr(windows, ignore = "sends Unix signals")]
fn a_program_that_outruns_the_recorder_is_warned_about() {
    let folder = tempfile::tempdir().unwrap();
    let program = program("endings", "0.15.0", &[]);
    // A recorder that is stopped while it samples through ptrace would hold the program too.
    let arguments = ["--no-summary", "--sampler", "none", &program, "flood"];
    let mut recorder = Running::start(&mut record(folder.path(), &arguments));
    recorder.wait_for_output("ready");
    let partial = folder.path().join("trace.tracy.partial");
    wait_until("the recording has begun", || partial.metadata().is_ok_and(|file| file.len() > 0));
    recorder.signal("STOP");
    fs::write(folder.path().join("go"), "").unwrap();
    recorder.wait_for_output("done");
    std::thread::sleep(Duration::from_secs(1));
    recorder.signal("CONT");
    // The program makes 3 million zones, of two events each.
    recorder.finish().exits(0).says("faster than they could be recorded").says("about 6 million");
}
