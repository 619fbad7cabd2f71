//! Real clients of every protocol, under our recorder and under upstream's.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use test_support::{Contents, Sampling};
use tracy_trace::Record;

use crate::support::{Running, program, record, release, run, tools};

/// The releases for which there is a build of upstream's capture program.
const WITH_UPSTREAM_CAPTURE: [&str; 2] = ["0.11.0", "0.15.0"];

/// A release of each protocol, and the file version that it gets.
const CLIENTS: [(&str, &str); 7] = [
    ("0.10.0", "0.10.0"),
    ("0.11.0", "0.11.0"),
    ("0.11.1", "0.11.1"),
    ("0.12.2", "0.12.0"),
    ("0.13.1", "0.13.0"),
    ("0.14.0", "0.14.0"),
    ("0.15.0", "0.15.0"),
];

fn ours(program: &str, sources: &Path) -> Contents {
    let folder = tempfile::tempdir().unwrap();
    let arguments = ["-o", "out.tracy", "--sampler", "client", "--source-root"];
    run(record(folder.path(), &arguments).arg(sources).arg(program)).exits(0);
    let trace = Contents::read(folder.path().join("out.tracy"));
    assert!(trace.warning_codes().is_empty(), "{:?}", trace.warnings);
    trace
}

/// Sources are left out too, since upstream also embeds system headers from outside the project.
fn reproducible_lines(trace: &Contents) -> BTreeMap<String, u64> {
    let varies = |line: &str| {
        ["sample", "system-plot", "source", "app-info tracy-tools exit"]
            .iter()
            .any(|start| line.starts_with(start))
    };
    let mut lines = BTreeMap::new();
    for (line, count) in trace.lines.iter().filter(|(line, _)| !varies(line)) {
        *lines.entry(with_own_functions_only(line)).or_default() += count;
    }
    lines
}

/// Cuts a line's call stack down to the names of the program's functions. Upstream describes a call by the
/// instruction after it, which can have another line and other inlined functions.
fn with_own_functions_only(line: &str) -> String {
    let line = line.replace("< [", "< (");
    let Some((start, stack)) = line.rsplit_once(" [") else { return line };
    let names = stack.split(" < ").map(|call| call.rsplit_once(':').map_or(call, |(name, _)| name));
    let is_clients = |name: &&str| name.contains("tracy::") || name.starts_with("Callstack");
    let own = names.skip_while(is_clients).take_while(|name| !name.starts_with("__libc"));
    format!("{start} [{}]", Vec::from_iter(own).join(" < "))
}

/// Checks that upstream's program records the same, apart from what differs between any two runs.
fn compare_with_upstream(ours: &Contents, program: &str, version: &str) {
    let protocol = release(version).protocol;
    let folder = tempfile::tempdir().unwrap();
    let (client, port) = Running::client(program, &[]);
    run(Command::new(test_support::upstream_capture(protocol))
        .args(["-o", "out.tracy", "-p", &port])
        .current_dir(&folder))
    .exits(0);
    client.finish().exits(0);
    let theirs = Contents::read(folder.path().join("out.tracy"));

    let mut mine = reproducible_lines(ours);
    let mut other = reproducible_lines(&theirs);
    mine.retain(|line, count| other.get(line) != Some(count) || other.remove(line).is_none());
    assert!(
        mine.is_empty() && other.is_empty(),
        "{version}: only ours {mine:#?}, only upstream's {other:#?}"
    );
    let sources: Vec<_> = ours.lines.keys().filter(|line| line.starts_with("source")).collect();
    assert!(
        !sources.is_empty() && sources.iter().all(|&line| theirs.lines.contains_key(line)),
        "{sources:?}"
    );
    let topology = |trace: &Contents| match &trace.records[1] {
        Record::Topology(all) => all
            .packages
            .iter()
            .flat_map(|package| &package.dies)
            .flat_map(|die| &die.cores)
            .map(|core| core.cpus.len())
            .sum::<usize>(),
        other => panic!("{other:?}"),
    };
    assert_eq!(topology(ours), topology(&theirs));
}

/// Demands samples wherever this machine can take them.
fn expect_samples(trace: &Contents, version: &str, function_and_line: &str) {
    let protocol = release(version).protocol;
    let warning = trace.warnings.iter().find(|warning| warning.code == "no-samples");
    match Sampling::probe(protocol) {
        Sampling::Works => {
            assert!(warning.is_none(), "{version}: {warning:?}");
            let count = trace.count(&["sample \"Main thread\"", function_and_line]);
            assert!(count > 50, "{version}: {:#?}", trace.lines);
            assert!(trace.records.iter().any(|record| matches!(record, Record::SymbolCode(_))));
        }
        Sampling::DoesNotStart | Sampling::Refused => {
            assert_eq!(trace.count(&["sample"]), 0, "{version}");
            let cause = tracy_record::sampling_obstacle(protocol).expect("the cause is known");
            let warning = warning.expect("a warning says that there are no samples");
            assert!(warning.message.ends_with(&cause), "{version}: {warning:?}");
        }
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "uses the samples that a client takes on Linux")]
fn every_client_gives_the_same_contents() {
    for (version, file_version) in CLIENTS {
        let program = program("variety", version, &["TRACY_FIBERS"]);
        let trace = ours(&program, Path::new(env!("CARGO_MANIFEST_DIR")));
        assert_eq!(trace.version.to_string(), file_version);
        let colors = match version {
            "0.10.0" => "location-colors [302010]",
            _ => "location-colors [302010, 908070]",
        };
        let expected: &[(&[&str], u64)] = &[
            (&["zone"], 4),
            (
                &[
                    "zone \"Main thread\" annotated |",
                    "name=\"wwww",
                    "text=\"first\\n255",
                    "color=605040",
                    "annotated",
                ],
                1,
            ),
            (&["zone \"Main thread\" annotated > from a script | from a script (level.lua:12)"], 1),
            (&["zone \"reader\" read"], 1),
            (&["zone \"task\" fiber on a fiber"], 1),
            (&["run \"task\" reason=99 ended=true"], 1),
            (&[colors], 1),
            (&["message \"www", "color=ffc0b0a0 severity=2"], 1),
            (&["message \"fixed\" color=ffff0000"], 1),
            (&["frame Frame image=0"], 1),
            (&["frame io ended=true"], 1),
            (&["image 8x8 flip=1"], 1),
            (&["allocation \"arena\" size=24 live=false"], 1),
            (&["allocation \"arena\" size=1099511627776 live=true"], 1),
            (&["allocation \"\" size=24 live=true by \"Main thread\""], 1),
            (&["lock", "\"shelf 7\" shared=true"], 6),
            (&["lock", "kind=1 at"], 1),
            (&["plot heap format=1 steps=1 fill=1", "-4..1.5"], 2),
            (&["gpu \"queue\" api=1 pass | 1200 ns"], 1),
            (&["gpu \"queue\" api=1 pass > draw | 400 ns"], 1),
            (&["app-info variety"], 1),
            (&["source", "variety.cpp"], 1),
        ];
        for (parts, count) in expected {
            assert_eq!(
                trace.count(parts),
                *count,
                "{version}: {parts:?} in {:#?}",
                reproducible_lines(&trace)
            );
        }
        expect_samples(&trace, version, "burn:14");
        if WITH_UPSTREAM_CAPTURE.contains(&version) {
            compare_with_upstream(&trace, &program, version);
        }
    }
}

// As the test above.
#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs TRACY_REFERENCE_DIR"]
fn the_reference_scenario_gives_its_known_contents_with_every_client_with_reference() {
    let reference = test_support::reference_dir();
    for (version, _) in CLIENTS {
        let client = release(version);
        let program = test_support::compile_with_client(
            reference.join("scenario.cpp"),
            client,
            &["TRACY_FIBERS"],
        );
        let trace = ours(program.to_str().unwrap(), &reference);
        let counts = [
            "zone",
            "frame Frame",
            "frame audio",
            "frame physics",
            "image",
            "plot",
            "message",
            "allocation",
            "lock ",
            "gpu",
            "section",
        ];
        let sections = u64::from(client.protocol >= 82);
        assert_eq!(
            counts.map(|kind| trace.count(&[kind])),
            [190, 22, 20, 20, 2, 40, 4, 14, 300, 8, sections],
            "{version}"
        );
        // Call stacks depend on how each was compiled.
        let zones = |trace: &Contents| {
            let mut zones = BTreeMap::<String, u64>::new();
            for (line, count) in trace.lines.iter().filter(|(line, _)| line.starts_with("zone")) {
                *zones.entry(line[..line.find(" color=").unwrap() + 13].into()).or_default() +=
                    count;
            }
            zones
        };
        let folder = if version == "0.10.0" { "older" } else { "traces" };
        assert_eq!(
            zones(&trace),
            zones(&Contents::read(reference.join(format!("{folder}/{version}.tracy"))))
        );
        assert_eq!(
            (trace.count(&["gpu", "| 2000 ns"]), trace.count(&["allocation", "live=true"])),
            (8, 3)
        );
        expect_samples(&trace, version, "spin:23");
        if WITH_UPSTREAM_CAPTURE.contains(&version) {
            compare_with_upstream(&trace, program.to_str().unwrap(), version);
        }
    }
}

/// For the systems that have neither samples nor upstream's program to compare with.
#[test]
#[cfg_attr(
    target_os = "linux",
    ignore = "`every_client_gives_the_same_contents` does this and more"
)]
fn every_client_is_recorded() {
    for (version, file_version) in CLIENTS {
        let trace = ours(&program("zones", version, &["TRACY_FIBERS"]), Path::new("."));
        assert_eq!(trace.version.to_string(), file_version);
        assert_eq!(trace.count(&["zone \"Main thread\" three"]), 3, "{version}");
    }
}

#[test]
fn an_on_demand_client_can_be_recorded_twice() {
    let folder = tempfile::tempdir().unwrap();
    let (_client, port) =
        Running::client(&program("zones", "0.15.0", &["TRACY_ON_DEMAND"]), &["600000"]);
    for _ in 0..2 {
        run(&mut tools(
            folder.path(),
            &["record", "--connect", &format!(":{port}"), "--duration", "1s"],
        ))
        .exits(0);
        let trace = Contents::read(folder.path().join("trace.tracy"));
        assert!(
            trace.count(&["zone", "tick"]) > 0
                && trace.count(&["program zones", "on-demand=true"]) == 1
        );
        assert!(
            trace.warning_codes().is_subset(&["open-zones", "stopped-early"].into()),
            "{:?}",
            trace.warnings
        );
    }
}

#[test]
fn convert_says_what_a_downgrade_drops_and_a_failure_keeps_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let tools = |arguments: &[&str]| run(&mut tools(folder.path(), arguments));
    tools(&["record", "-o", "new.tracy", &program("zones", "0.15.0", &[])]).exits(0);
    let converted = tools(&["convert", "new.tracy", "--to", "0.11.1", "-o", "old.tracy"]).exits(0);
    // The program has no messages, but there its client logs some.
    if cfg!(target_os = "linux") {
        converted.says("cannot hold severities");
    }
    tools(&["convert", "new.tracy", "--to", "0.9.1", "-o", "old.tracy"]).exits(2).says("0.10.0, ");
    let whole = std::fs::read(folder.path().join("new.tracy")).unwrap();
    std::fs::write(folder.path().join("cut.tracy"), &whole[..whole.len() - 9]).unwrap();
    tools(&["convert", "cut.tracy", "--to", "0.14.0", "-o", "old.tracy"])
        .exits(1)
        .says("cut short");
    let old = Contents::read(folder.path().join("old.tracy"));
    assert_eq!((old.version.to_string(), old.count(&["zone"])), ("0.11.1".into(), 3));
}
