//! What is the user's stays theirs: a program's stdout, and the files that we did not write.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::support::{Package, Ran, Running, program, record, run, tools};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
const THEIRS: &str = "<!DOCTYPE html><html lang=\"en\"><head><title>mine</title>";

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn tools(&self, arguments: &[&str]) -> Ran {
        run(&mut tools(self.0.path(), arguments))
    }

    /// Records `clients` programs, one after the other.
    fn record(&self, flags: &[&str], clients: usize) -> Ran {
        let mut command = record(self.0.path(), flags);
        command.args(["-o", "out.tracy"]);
        if clients > 1 {
            command.args(["sh", "-c", &vec![r#""$0""#; clients].join("; ")]);
        }
        run(command.arg(program("zones", "0.15.0", &[])))
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        names_in(self.0.path())
    }
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap().flatten();
    let mut names = Vec::from_iter(entries.map(|entry| entry.file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "its program is written for Linux")]
fn a_started_program_has_stdout_to_itself() {
    let folder = Folder::new();
    let ran = run(&mut record(folder.0.path(), &[&program("awkward", "0.15.0", &[])]));
    assert_eq!(ran.exits(7).says("work").stdout, "the program's own output\n");
}

#[test]
fn with_connect_the_summary_is_on_stdout() {
    let (_client, port) = Running::client(&program("zones", "0.15.0", &[]), &[]);
    let ran = Folder::new().tools(&["record", "--connect", &format!("127.0.0.1:{port}")]).exits(0);
    assert!(ran.stdout.contains("three") && !ran.stderr.contains("three"), "{ran:?}");
}

#[test]
fn a_page_of_the_users_is_replaced_only_when_named() {
    let folder = Folder::new();
    for theirs in [THEIRS, ""] {
        folder.write("out.html", theirs);
        folder.record(&[], 1).exits(0).says("no heatmap: `out.html` was not written by");
        folder.record(&["--no-summary"], 1).exits(0);
        for flag in ["--format=html", "--open"] {
            folder
                .tools(&["report", "out.tracy", flag])
                .exits(1)
                .says("`out.html` was not written");
        }
        assert_eq!(folder.read("out.html"), theirs.as_bytes());
    }
    folder.tools(&["report", "out.tracy", "-o", "out.html"]).exits(0);
    folder.tools(&["report", "out.tracy", "--format=html"]).exits(0).says("Saved out.html");
    folder.record(&[], 1).exits(0).says("Heatmap out.html");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only on Linux are a program's children recorded")]
fn an_earlier_recordings_files_go_once_the_new_trace_is_saved() {
    let folder = Folder::new();
    folder.record(&[], 3).exits(0);
    // These only look like a part of it.
    folder.write("out.2024-05.tracy", folder.read("out.tracy"));
    folder.write("out.20240501-zones.tracy", folder.read("out.tracy"));
    folder.write("other.2-zones.tracy", folder.read("out.tracy"));
    folder.write("out.9-zones.tracy", "notes");
    folder.write("out.3-zones.html", THEIRS);
    let before = folder.names();
    // At the usual rate, a slow start can get a sample and count as work.
    folder.tools(&["record", "-o", "out.tracy", "--sample-rate=1", "false"]).exits(1);
    assert_eq!(folder.names(), before);

    folder.record(&[], 2).exits(0).says("Removed out.3-zones.tracy");
    assert_eq!(folder.names().len(), before.len() - 1);
    folder.record(&["--no-summary"], 1).exits(0).says("Removed out.2-zones.tracy");
    assert_eq!(
        folder.names(),
        [
            "other.2-zones.tracy",
            "out.2024-05.tracy",
            "out.20240501-zones.tracy",
            "out.3-zones.html",
            "out.9-zones.tracy",
            "out.tracy"
        ]
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only on Linux are a program's children recorded")]
fn nothing_is_removed_where_no_trace_is_replaced() {
    let folder = Folder::new();
    folder.record(&[], 2).exits(0);
    fs::remove_file(folder.0.path().join("out.tracy")).unwrap();
    folder.record(&["--no-summary"], 1).exits(0).says("`out.2-zones.tracy` is named like a part");
    assert!(
        ["out.2-zones.tracy", "out.html"].iter().all(|name| folder.0.path().join(name).exists())
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only on Linux are a program's children recorded")]
fn recover_removes_only_the_siblings_from_before_its_recording() {
    let folder = Folder::new();
    folder.record(&["--no-summary"], 3).exits(0);
    let older = fs::File::open(folder.0.path().join("out.3-zones.tracy")).unwrap();
    older.set_modified(std::time::UNIX_EPOCH).unwrap();
    let partial = format!("{FIXTURES}/protocol-83.tracy.partial");
    folder.tools(&["recover", &partial, "-o", "out.tracy"]).exits(0);
    assert_eq!(folder.names(), ["out.2-zones.tracy", "out.tracy"]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only on Linux are a program's children recorded")]
fn a_second_client_leaves_a_users_file_of_its_name() {
    let folder = Folder::new();
    folder.write("out.2-zones.tracy", "notes");
    folder
        .record(&["--no-summary"], 3)
        .exits(0)
        .says("out.3-zones.tracy")
        .says("out.4-zones.tracy");
    assert_eq!(folder.read("out.2-zones.tracy"), b"notes");
}

#[test]
fn recover_and_convert_leave_no_page_of_the_trace_that_they_replace() {
    let folder = Folder::new();
    let partial = format!("{FIXTURES}/protocol-83.tracy.partial");
    let game = format!("{FIXTURES}/game.tracy");
    for arguments in [["recover", &partial, "--source-root=."], ["convert", &game, "--to=0.13.1"]] {
        folder.write("out.tracy", fs::read(&game).unwrap());
        folder.tools(&["report", &game, "-o", "out.html"]).exits(0);
        folder.tools(&[&arguments[..], &["-o", "out.tracy"]].concat()).exits(0);
        assert_eq!(folder.names(), ["out.tracy"]);
    }
}

#[test]
fn fewer_repeats_leave_no_earlier_run_and_remove_no_other_file() {
    let main = r#"fn main() { tracy_instrument::zone!(); println!("out"); }"#;
    let package = Package::instrumented("repeats", &[("src/main.rs", main)]);
    let runs = package.root.join("runs");
    let repeat = |count| run(&mut package.tools(&["run", "--repeat", count, "-o", "runs"]));
    assert_eq!(repeat("2").exits(0).stdout, "out\nout\n");
    for trace in ["runs/run-1.tracy", "runs/run-2.tracy"] {
        run(&mut package.tools(&["report", trace, "--format=html"])).exits(0);
    }
    repeat("1").exits(0);
    assert_eq!(names_in(&runs), ["run-1.tracy"]);

    fs::write(runs.join("run-7.tracy"), "notes").unwrap();
    repeat("1").exits(1).says("run-7.tracy` would be mixed");
    assert_eq!(names_in(&runs), ["run-1.tracy", "run-7.tracy"]);
}
