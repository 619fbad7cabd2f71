//! Every kind of file that the release wrote opens, with all that was put in it.

use std::fs;
use std::io::Write;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use test_support::Contents;
use tracy_trace::Record;
use tracy_trace::records::{Header, ZoneStart};

use crate::released::sandbox::{FIXTURES, Sandbox};

const WARNING_PREFIX: &[u8] = b"tracy-tools warning v1 ";

/// Undoes the container without the code under test: after six bytes of header come blocks, each
/// with its size, which are dealt in turn to zstd streams.
fn decompress(trace: &[u8]) -> Vec<u8> {
    let (header, mut rest) = trace.split_at(6);
    let new_stream = |_| zstd::stream::write::Decoder::new(Vec::new()).unwrap();
    let mut streams: Vec<_> = (0..header[5]).map(new_stream).collect();
    let mut records = Vec::new();
    for turn in (0..streams.len()).cycle() {
        let Some((size, after)) = rest.split_first_chunk() else { break };
        let (block, after) = after.split_at(u32::from_le_bytes(*size) as usize);
        streams[turn].write_all(block).unwrap();
        streams[turn].flush().unwrap();
        records.append(streams[turn].get_mut());
        rest = after;
    }
    records
}

/// The SHA-256 of a trace's records. Each warning loses its length and all from its colon on, so
/// that its wording may change and its code may not.
fn digest(trace: &[u8]) -> String {
    let records = decompress(trace);
    let mut rest = records.as_slice();
    let mut hasher = Sha256::new();
    while let Some(start) = memchr::memmem::find(rest, WARNING_PREFIX) {
        let (before, length) = rest[..start].split_last_chunk().unwrap();
        let (warning, after) = rest[start..].split_at(u64::from_le_bytes(*length) as usize);
        hasher.update(before);
        hasher.update(warning.split(|&byte| byte == b':').next().unwrap());
        rest = after;
    }
    format!("{:x}", hasher.chain_update(rest).finalize())
}

/// The release numbered the zones' extras in the order in which the zones ended.
fn with_extras_by_end(records: &[Record]) -> Vec<Record> {
    let is_extra = |record: &Record| matches!(record, Record::ZoneExtra(_));
    let blank = records.iter().position(is_extra).unwrap();
    let mut changed = records.to_vec();
    let mut open = Vec::new();
    let mut count = 0;
    for (position, record) in records.iter().enumerate() {
        match record {
            Record::ZoneStart(zone) => open.push((position, *zone)),
            Record::ZoneEnd(_) => {
                let (start, zone) = open.pop().unwrap();
                if zone.extra != 0 {
                    count += 1;
                    changed[blank + count as usize] = records[blank + zone.extra as usize].clone();
                    changed[start] = ZoneStart { extra: count, ..zone }.into();
                }
            }
            _ => {}
        }
    }
    changed
}

/// The SHA-256 of all that a trace says, but for what has been corrected since the release: its last time,
/// the addresses under which frames are stored, and its warnings about samples. Stacks count with their
/// functions and lines.
fn digest_of_contents(trace: &Contents) -> String {
    let mut hasher = Sha256::new();
    hasher.update(format!("{:?} {:?}", trace.lines, trace.warning_codes()));
    for record in &with_extras_by_end(&trace.records) {
        match record {
            Record::Header(header) => {
                hasher.update(format!("{:?}", Header { last_time: 0, ..(**header).clone() }));
            }
            Record::CallStack(_) | Record::StackFrame(_) | Record::CodeSymbol(_) => {}
            // A warning moves the strings after it. The lines hold what these refer to.
            Record::List(..)
            | Record::PooledString(_)
            | Record::StringAddress(_)
            | Record::ThreadName(_)
            | Record::ExternalName(_)
            | Record::AppInfo(_) => {}
            Record::Message(message) => hasher.update(message.time.to_le_bytes()),
            _ => hasher.update(format!("{record:?}")),
        }
    }
    format!("{:x}", hasher.finalize())
}

fn digest_in(list: &'static str, fixture: &str) -> &'static str {
    let mut entries = list.lines().filter_map(|line| line.split_once("  "));
    entries.find(|(_, name)| *name == fixture).unwrap().0
}

fn released_digest(fixture: &str) -> &'static str {
    digest_in(include_str!("../../fixtures/records.sha256"), fixture)
}

/// The values of some fields in each object of a list.
fn columns(list: &Value, fields: &[&str]) -> Value {
    let row = |item: &Value| Value::from_iter(fields.iter().map(|field| item[field].clone()));
    list.as_array().unwrap().iter().map(row).collect()
}

#[test]
fn recover_gives_the_released_records_for_every_protocol() {
    let sandbox = Sandbox::new();
    let protocols = [66, 69, 74, 76, 82, 83].map(|protocol| format!("protocol-{protocol}"));
    let differs = |name: &&str| {
        let partial = format!("{name}.tracy.partial");
        sandbox.run(&format!("tracy-tools recover {partial} -o new.tracy")).exits(0);
        let released = digest_in(include_str!("../../fixtures/contents.sha256"), &partial);
        digest_of_contents(&Contents::read(sandbox.path("new.tracy"))) != released
    };
    let names = protocols.iter().map(String::as_str).chain(["mistakes"]);
    assert_eq!(Vec::from_iter(names.filter(differs)), [""; 0]);
}

#[test]
fn a_trace_that_is_read_and_written_again_loses_nothing() {
    let sandbox = Sandbox::new();
    for name in ["game.tracy", "game-slower.tracy"] {
        sandbox.run(&format!("tracy-tools convert {name} --to 0.15.0 -o new.tracy")).exits(0);
        assert_eq!(digest(&sandbox.read("new.tracy")), released_digest(name), "{name}");
    }
}

/// The snapshot lists every event of `game.cpp`, with its values.
#[test]
fn a_trace_opens_whole() {
    let contents = Contents::read(format!("{FIXTURES}/game.tracy"));
    let lines = contents.lines.iter().map(|(line, count)| format!("{count} x {line}\n"));
    insta::with_settings!(
        { snapshot_path => "output", prepend_module_to_snapshot => false, omit_expression => true },
        { insta::assert_snapshot!("trace_contents", String::from_iter(lines)) }
    );
    let codes = ["free-without-allocation", "misnested-zones", "non-finite-plot-value"];
    assert_eq!(Vec::from_iter(contents.warning_codes()), codes);
}

#[test]
fn a_partial_file_holds_all_that_the_trace_holds() {
    let sandbox = Sandbox::new();
    sandbox.run("tracy-tools recover protocol-83.tracy.partial -o new.tracy").exits(0);
    let recovered = Contents::read(sandbox.path("new.tracy"));
    let mut expected = Contents::read(sandbox.path("game.tracy")).lines;
    // The source is not in the sandbox, and the system's load is measured on a timer.
    expected.retain(|line, _| !line.starts_with("source") && !line.starts_with("system-plot"));
    expected.retain(|line, count| recovered.lines.get(line) != Some(count));
    assert!(expected.is_empty(), "missing: {expected:#?}");
    assert_eq!(recovered.count(&["zone", "hang"]), 1);
    assert!(recovered.warning_codes().is_superset(&["recovered", "open-zones"].into()));
}

#[test]
fn a_timing_snapshot_opens_whole() {
    let sandbox = Sandbox::new();
    let saved: Value = serde_json::from_slice(&sandbox.read("timings.json")).unwrap();
    let report = sandbox.run("tracy-tools report timings.json --format json").exits(0).json();
    for field in ["program", "recorded_at_unix_s", "duration_ns"] {
        assert_eq!(report[field], saved[field], "{field}");
    }
    let fields = ["name", "file", "line", "count", "outermost_ns", "self_ns", "saved_ns"];
    assert_eq!(columns(&report["zones"], &fields), columns(&saved["zones"], &fields));
    assert_eq!(
        columns(&report["zones"], &["name", "count", "saved_ns"]),
        json!([
            ["server::parse", 6, 0],
            ["café \"request\"", 3, 0],
            ["cache hit", 0, 1_500_000_000]
        ])
    );
}

#[test]
#[cfg_attr(windows, ignore = "the released store holds scripts for a Unix shell")]
fn a_store_opens_whole() {
    let sandbox = Sandbox::new();
    let list = sandbox.run("TRACY_TOOLS_HOME=store tracy-tools list --format json").exits(0).json();
    let tools = list["tools"].as_array().unwrap();
    let kinds = Vec::from_iter(tools.iter().map(|tool| &tool["origin"]["kind"]));
    let expected = ["link", "prebuilt", "prebuilt", "prebuilt", "source-tree", "source-archive"];
    assert_eq!(kinds, expected);

    for tool in tools {
        let name = tool["tool"].as_str().unwrap();
        let version = tool["tracy_version"].as_str().unwrap();
        let folder = sandbox.path(&format!("store/v1/{version}"));
        let receipt = fs::read(folder.join(format!("{name}.json"))).unwrap();
        let receipt: Value = serde_json::from_slice(&receipt).unwrap();
        for field in ["protocol", "origin", "sha256", "build_options"] {
            assert_eq!(tool[field], receipt[field], "{field} of {name} {version}");
        }
        let executable = receipt["executable"].as_str().unwrap();
        if tool["origin"]["kind"] == "link" {
            assert!(tool["problem"].as_str().unwrap().contains(executable), "{tool}");
            continue;
        }
        assert_eq!(tool["path"], folder.join(executable).to_str().unwrap());
        let line = format!("TRACY_TOOLS_HOME=store tracy-tools exec --tracy {version} {name} a b");
        let stdout = sandbox.run(&line).exits(0).stdout;
        assert_eq!(stdout, format!("{name} {version} (a stand-in) Usage: a b\n"));
    }
}

#[test]
#[cfg_attr(windows, ignore = "the released store holds scripts for a Unix shell")]
fn a_version_file_chooses_the_tools() {
    let ran = Sandbox::new().run("TRACY_TOOLS_HOME=store tracy-capture -f").exits(0);
    assert_eq!(ran.stdout, "tracy-capture 0.13.1 (a stand-in) Usage: -f\n");
}
