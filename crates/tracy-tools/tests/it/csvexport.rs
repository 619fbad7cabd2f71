use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{Ran, run};

fn export(folder: &Path, flags: &str, trace: &Path) -> Ran {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tracy-csvexport"));
    command
        .current_dir(folder)
        .env("TRACY_TOOLS_HOME", folder.join("store"))
        .env("TRACY_TOOLS_OFFLINE", "1");
    run(command.args(flags.split_whitespace()).arg(trace))
}

#[test]
fn flags_choose_the_rows_and_only_fields_that_need_it_are_quoted() {
    let folder = tempfile::tempdir().unwrap();
    let here = folder.path();
    let path = Path::new("a.tracy");
    let step = |ns| (1, "Step", "a.rs:2", ns);
    let trace = test_support::trace_of(&[
        (0, "f<A, B>", "a.rs:1", 40),
        step(10),
        step(20),
        step(30),
        (0, "\"", "a.rs:3", 0),
    ]);
    fs::write(here.join(path), &trace).unwrap();
    for (flags, rows) in [
        ("-f f<", "\"f<A, B>\",a.rs,1,100,100.000000,1,100,100,100,0.000000\n"),
        ("-f f< -s ; -ue", "f<A, B>;a.rs;1;0;40;1;\n"),
        ("--filter=\" --unwrap", "\"\"\"\",a.rs,3,100,0,1,\n"),
        ("-f step --truncated_mean=75", "Step,a.rs,2,60,60.000000,3,20,10,30,10.000000,25,15\n"),
        ("-f step -t 75", "Step,a.rs,2,60,60.000000,3,20,10,30,10.000000,25,15\n"),
        ("-ct 75.9 --fil Step", "Step,a.rs,2,60,60.000000,3,20,10,30,10.000000,25,15\n"),
        ("-f step --trunc 75", "Step,a.rs,2,60,60.000000,3,20,10,30,10.000000,25,15\n"),
        ("-f step -t", "Step,a.rs,2,60,60.000000,3,20,10,30,10.000000,28,15\n"),
        ("-f step -c", ""),
        ("--case=1 -f step", ""),
        ("-m", ""),
    ] {
        assert_eq!(
            export(here, flags, path).exits(0).stdout.split_once('\n').unwrap().1,
            rows,
            "{flags}"
        );
    }
    export(here, "-x", path).exits(1).says("usage:");
    fs::write(here.join(path), &trace[..trace.len() - 1]).unwrap();
    assert_eq!(export(here, "-u", path).exits(1).says("damaged").stdout, "");
}

#[test]
fn the_columns_are_those_of_the_projects_tracy() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.tracy");
    fs::write(&path, test_support::trace_of(&[(0, "f", "a.rs:1", 40)])).unwrap();
    let heading = "name,src_file,src_line,ns_since_start,exec_time_ns,thread";
    for (version, flags, expected) in [
        ("0.11.1", "-u", format!("{heading}\nf,a.rs,1,0,40,1\n")),
        ("0.11.1", "-u -p", format!("{heading},value\nf,a.rs,1,0,40,1,\n")),
        ("0.12.0", "-u", format!("{heading},value\nf,a.rs,1,0,40,1,\n")),
        ("0.15.0", "--tracy 0.11.0 -u", format!("{heading}\nf,a.rs,1,0,40,1\n")),
    ] {
        fs::write(folder.path().join(".tracy-version"), version).unwrap();
        assert_eq!(export(folder.path(), flags, &path).exits(0).stdout, expected);
    }
}

#[test]
#[ignore = "needs TRACY_REFERENCE_DIR"]
fn every_mode_gives_upstreams_rows_with_reference() {
    let reference = test_support::reference_dir();
    let folder = tempfile::tempdir().unwrap();
    // Upstream quotes nothing, and orders its rows by a hash.
    let rows = |text: &str| {
        let mut rows: Vec<_> = text.lines().map(|line| line.replace('"', "")).collect();
        rows[1..].sort();
        rows
    };
    let modes = [
        (".self.csv", "-e"),
        (".unwrap-plot.csv", "-u -p"),
        (".gpu.csv", "-g"),
        (".messages.csv", "-m"),
        (".csv", ""),
    ];
    for expected in
        fs::read_dir(reference.join("csvexport")).unwrap().map(|entry| entry.unwrap().path())
    {
        let name = expected.file_name().unwrap().to_str().unwrap();
        let (version, flags) =
            modes.iter().find_map(|(end, flags)| Some((name.strip_suffix(end)?, flags))).unwrap();
        let ours = export(folder.path(), flags, &reference.join(format!("traces/{version}.tracy")))
            .exits(0);
        assert_eq!(rows(&ours.stdout), rows(&fs::read_to_string(&expected).unwrap()), "{name}");
    }
}
