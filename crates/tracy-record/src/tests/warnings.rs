//! What the warnings say, and when the trace ends.

use test_support::Contents;

use super::script::{MAIN, PLACE, Script, all, send};
use crate::Ending;

fn message<'a>(trace: &'a Contents, code: &str) -> &'a str {
    let warning = trace.warnings.iter().find(|warning| warning.code == code);
    &warning.unwrap_or_else(|| panic!("no {code} in {:?}", trace.warnings)).message
}

fn clients_own_message(script: &mut Script, time: i64, text: &str) {
    const FROM_THE_CLIENT: u8 = 1;
    script.text(text);
    send!(script, Message, time, FROM_THE_CLIENT);
}

#[test]
fn an_open_zone_lasts_until_the_program_was_last_known_to_run() {
    let mut script = Script::new(83);
    send!(script, ZoneBegin16, 10u16, PLACE);
    send!(script, SysTimeReport, 50i64, 1f32);
    clients_own_message(&mut script, 900, "Loading symbols");
    send!(script, SysPowerReport, 800i64, 1u64, 5u64);
    send!(script, SysPowerReport, 900i64, 1u64, 5u64);
    send!(script, ContextSwitch, 900i64, 0u32, MAIN, 0u8, 0u8, 0u8, 0u32);
    let trace = script.record();
    assert_eq!(all!(trace, Header: last_time), [50]);
    assert!(message(&trace, "open-zones").contains("When it ended is not known"));

    send!(script, CrashReport, 30i64, 0u64);
    let trace = script.record();
    assert_eq!(all!(trace, Header: last_time), [30]);
    assert!(message(&trace, "open-zones").contains("up to the crash"));
}

#[test]
fn missing_names_are_counted_in_plain_english() {
    let mut script = Script::new(83);
    script.sample(&[0x10], 1);
    let both = "gave 1 name, which has a placeholder, and 1 call stack frame.";
    assert!(message(&script.record(), "unanswered-names").contains(both));
    script.sample(&[0x20], 1);
    send!(script, ThreadName, u64::from(MAIN); b"main");
    assert!(message(&script.record(), "unanswered-names").contains("gave 2 call stack frames."));

    let mut script = Script::new(83);
    send!(script, ZoneBegin16, 1u16, PLACE);
    let names = "gave 2 names, which have placeholders.";
    assert!(message(&script.record(), "unanswered-names").contains(names));
}

#[test]
fn only_a_whole_run_without_events_is_advised_to_add_zones() {
    let mut script = Script::new(83);
    assert!(message(&script.record(), "empty-trace").contains("Add zones"));
    for ending in [Ending::Recovered, Ending::ConnectionLost, Ending::DurationReached] {
        script.ending = ending;
        assert!(!message(&script.record(), "empty-trace").contains("Add zones"));
    }
    script.sample(&[0x10], 1);
    let warnings = script.record().warnings;
    assert!(
        !warnings.iter().any(|warning| ["empty-trace", "no-samples"].contains(&&*warning.code))
    );
}

#[test]
fn samples_of_the_clients_own_threads_are_no_samples() {
    let mut script = Script::new(83);
    script.sample(&[0x10], 500);
    send!(script, ThreadName, u64::from(MAIN); b"Tracy Profiler");
    let trace = script.record();
    assert!(message(&trace, "no-samples").contains("too briefly"));
    assert_eq!(all!(trace, Header: last_time), [0]);
}

#[test]
fn a_client_elsewhere_gives_the_cause_of_no_samples_in_its_welcome_or_its_log() {
    const STARTED: &str = "tracefs path: /sys/kernel/tracing";
    const TRYING: &str = "Setup software sampling";
    let cases: [(_, &[&str], _); 7] = [
        ("OS: Windows 10.0", &[], "administrator"),
        ("OS: macOS 15", &[], "only on Linux"),
        ("OS: Linux 6.1", &[], "did not start"),
        ("OS: Linux 6.1", &["Failed to get tracefs path, cannot"], "needs tracefs"),
        ("OS: Linux 6.1", &[STARTED, "  Failed to setup!"], "TRACY_NO_SAMPLING"),
        ("OS: Linux 6.1", &[STARTED, TRYING, "  Failed to setup!"], "refused"),
        ("OS: Linux 6.1", &[STARTED, TRYING, "  Target 0 ok", "  Failed to setup!"], "too briefly"),
    ];
    for (host, log, cause) in cases {
        let mut script = Script::new(83);
        script.host = host;
        log.iter().for_each(|line| clients_own_message(&mut script, 1, line));
        let trace = script.record();
        assert!(message(&trace, "no-samples").contains(cause), "{cause}: {:?}", trace.warnings);
    }
}
