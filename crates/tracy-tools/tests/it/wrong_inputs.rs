//! Inputs that are not what a command reads, or not in the usual form.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{Package, run, tools};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

#[test]
#[cfg_attr(windows, ignore = "uses a Unix shell")]
fn every_reader_takes_a_partial_file_or_points_to_a_command_that_does() {
    let folder = TempDir::new().unwrap();
    let game = format!("{FIXTURES}/game.tracy");
    for name in ["it's $a b.tracy.partial", "renamed.tracy"] {
        fs::copy(format!("{FIXTURES}/protocol-83.tracy.partial"), folder.path().join(name))
            .unwrap();
        let mut hints = Vec::new();
        for command in [
            &["diff", &game][..],
            &["convert", "--to=0.13.1", "-o", "out"],
            &["view"],
            &["exec", "csvexport"],
            &["exec", "profiler"],
        ] {
            let ran = run(tools(folder.path(), command).arg(name)).exits(1).says("recover");
            hints.push(ran.stderr.split_once("`tracy-tools ").unwrap().1.replace("`\n", ""));
        }
        for command in
            [&["report"][..], &["report", "--format=chrome"], &["crop", "--to=1s", "-o=out"]]
        {
            run(tools(folder.path(), command).arg(name)).exits(0);
        }
        hints.dedup();
        let [hint] = &hints[..] else { panic!("{hints:?}") };
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!(r#""$0" {hint}"#), env!("CARGO_BIN_EXE_tracy-tools")]);
        run(shell.current_dir(&folder)).exits(0).says("Saved FILE");
    }
    run(&mut tools(folder.path(), &["report", "it's $a b.tracy"])).exits(1).says("recover");
}

#[test]
fn a_snapshot_in_utf16_reads_as_the_same_in_utf8() {
    let folder = TempDir::new().unwrap();
    let text = fs::read_to_string(format!("{FIXTURES}/timings.json")).unwrap();
    let units = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
    let little: Vec<_> = units().flat_map(u16::to_le_bytes).collect();
    let big: Vec<_> = units().flat_map(u16::to_be_bytes).collect();
    for command in [&["report", "a.json"][..], &["diff", "a.json", "a.json"]] {
        let output = |bytes: &[u8]| {
            fs::write(folder.path().join("a.json"), bytes).unwrap();
            run(&mut tools(folder.path(), command)).exits(0).stdout
        };
        let expected = output(text.as_bytes());
        assert_eq!([output(&little), output(&big)], [&*expected; 2]);
    }
}

#[test]
fn a_lock_file_with_conflict_markers_is_an_error_wherever_it_is_read() {
    let client = "version = 4\n[[package]]\nname = \"tracy-client-sys\"\n<<<<<<< HEAD\n\
                  version = \"0.28.0\"\n=======\nversion = \"0.31.0\"\n>>>>>>> other\n";
    let half_resolved = "version = 4\r\n[[package]]\r\nname = \"other\"\r\n>>>>>>> other\r\n";
    let game = format!("{FIXTURES}/game.tracy");
    for lock in [client, half_resolved] {
        let files = [("src/main.rs", "fn main() {}"), ("Cargo.lock", lock)];
        let package = Package::new("conflicted", "", &files);
        for command in [
            &["which", "capture"][..],
            &["exec", "capture", "--help"],
            &["exec", "csvexport", &game],
            &["install"],
            &["check"],
            &["check", "--fix"],
            &["run"],
        ] {
            run(&mut package.tools(command)).exits(1).says("merge conflict marker on line 4");
        }
        assert_eq!(fs::read_to_string(package.root.join("Cargo.lock")).unwrap(), lock);
    }
}
