//! The shims, `which`, `exec`, `view`, `doctor`, and recording through upstream's tools.

mod tracy_0_10;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use test_support::{Contents, upstream_capture};
use tracy_trace::FileVersion;

use crate::support::{
    Package, Ran, Running, exe, program, record, run, stand_in, tools, wait_until,
};

/// A store, and projects beside it.
struct Machine(TempDir);

impl Machine {
    fn new() -> Self {
        Self(TempDir::with_prefix("shims é ").unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn tools(&self, arguments: &[&str]) -> Ran {
        run(&mut tools(self.0.path(), arguments))
    }

    fn link(&self, path: &Path) {
        self.tools(&["link", path.to_str().unwrap()]).exits(0);
    }

    /// Files a script that prints upstream's banner when `link` tries it, and otherwise runs `body`.
    fn link_script(&self, tool: &str, version: &str, body: &str) {
        let path = self.path(&format!("{version}/{tool}"));
        let banner = if tool == "tracy-profiler" { "Tracy Profiler" } else { tool };
        let usage = "Usage: Extract statistics from a trace to a CSV format";
        let script = format!(
            "#!/bin/sh\n[ -n \"$TRACY_TOOLS_IDENTIFY\" ] && echo '{banner} {version} / 0000000' && echo '{usage}' && exit\n{body}\n"
        );
        test_support::write_executable(&path, &script);
        self.link(&path);
    }

    fn project(&self, name: &str, clients: &[&str]) -> PathBuf {
        let packages = clients.iter().map(|version| {
            format!("[[package]]\nname = \"tracy-client-sys\"\nversion = \"{version}\"\nsource = \"registry+https://registry.example/index\"\n\n")
        });
        fs::create_dir_all(self.path(name)).unwrap();
        fs::write(
            self.path(name).join("Cargo.lock"),
            format!("version = 4\n\n{}", packages.collect::<String>()),
        )
        .unwrap();
        self.path(name)
    }

    fn shim(&self, tool: &str, folder: &Path, arguments: &[&str]) -> Command {
        let mut command =
            Command::new(Path::new(env!("CARGO_BIN_EXE_tracy-tools")).with_file_name(exe(tool)));
        command.args(arguments).current_dir(folder).env("TRACY_TOOLS_HOME", self.path("store"));
        command.env("TRACY_TOOLS_OFFLINE", "1").env_remove("TRACY_TOOLS_VERSION");
        command
    }

    fn record(&self, release: &str, output: &str) {
        run(&mut record(self.0.path(), &["-o", output, &program("zones", release, &[])])).exits(0);
    }
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "uses upstream's capture program, which is packaged only for Linux"
)]
fn each_project_gets_the_real_capture_program_for_its_client() {
    let machine = Machine::new();
    [66, 83].into_iter().for_each(|protocol| machine.link(&upstream_capture(protocol)));
    for (sys, release, version) in
        [("0.23.1", "0.11.0", FileVersion(0, 11, 0)), ("0.31.0", "0.15.0", FileVersion(0, 15, 0))]
    {
        let project = machine.project(release, &[sys]);
        let (client, port) = Running::client(&program("zones", release, &[]), &[]);
        let ran =
            run(&mut machine.shim("tracy-capture", &project, &["-o", "out.tracy", "-p", &port]))
                .exits(0);
        assert!(ran.stdout.contains("Saving trace") && ran.stderr.is_empty(), "{ran:?}");
        client.finish().exits(0);
        let trace = Contents::read(project.join("out.tracy"));
        assert_eq!((trace.version, trace.count(&["zone", "three"])), (version, 3));
        run(machine
            .shim("tracy-tools", &project, &["which", "-v", "capture"])
            .current_dir(&project))
        .exits(0)
        .says(sys);
    }
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "uses upstream's capture program, which is packaged only for Linux"
)]
fn the_upstream_engine_picks_the_capture_program_by_the_clients_own_protocol() {
    let machine = Machine::new();
    let record = |program: &str, extra: &[&str]| {
        machine.tools(
            &[&["record", "--engine", "upstream", "-o", "out.tracy"], extra, &[program]].concat(),
        )
    };
    record("true", &[]).exits(1).says("none is installed");
    machine.link(&upstream_capture(83));
    fs::write(machine.path("out.tracy"), "old").unwrap();
    record(&program("zones", "0.11.0", &[]), &[])
        .exits(1)
        .says("Tracy 0.11.0 (protocol 66)")
        .says("install 0.11.0");
    assert_eq!(fs::read(machine.path("out.tracy")).unwrap(), b"old");

    machine.link(&upstream_capture(66));
    for release in ["0.11.0", "0.15.0"] {
        record(&program("zones", release, &[]), &[]).exits(0);
        let trace = Contents::read(machine.path("out.tracy"));
        assert_eq!(
            (trace.version.to_string(), trace.count(&["zone", "three"]), trace.warnings.len()),
            (release.into(), 3, 0)
        );
    }
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "uses upstream's capture program, which is packaged only for Linux"
)]
fn an_on_demand_client_can_exit_after_upstreams_capture_program_has_stopped() {
    let machine = Machine::new();
    machine.link(&upstream_capture(83));
    fs::write(machine.path("running"), "").unwrap();
    let on_demand = program("zones", "0.15.0", &["TRACY_ON_DEMAND"]);
    let flags = ["--engine", "upstream", "--duration", "500ms", "-o", "out.tracy"];
    let mut command = record(machine.0.path(), &flags);
    let recorder = Running::start(command.args([&on_demand, "while", "running"]));
    wait_until("the trace is saved", || machine.path("out.tracy").exists());
    fs::remove_file(machine.path("running")).unwrap();
    recorder.finish().exits(0);
    assert_eq!(Contents::read(machine.path("out.tracy")).count(&["program", "on-demand=true"]), 1);
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "uses upstream's capture program, which is packaged only for Linux"
)]
fn run_feeds_upstreams_capture_program_or_the_gui() {
    let machine = Machine::new();
    let package = Package::instrumented(
        "watched",
        &[("src/main.rs", "fn main() { tracy_instrument::zone!(\"seen\"); }")],
    );
    let run_with = |arguments: &[&str]| {
        run(package.tools(arguments).env("TRACY_TOOLS_HOME", machine.path("store")))
    };
    run_with(&["run", "--engine", "upstream"]).exits(1).says("can talk to `watched`");
    run_with(&["run", "--gui"]).exits(1).says("offline");

    machine.link(&upstream_capture(83));
    run_with(&["run", "--engine", "upstream", "-o", "out.tracy"]).exits(0);
    assert_eq!(Contents::read(package.root.join("out.tracy")).count(&["zone", "seen"]), 1);

    // The capture program takes the viewer's `-a` and `-p`, so it can stand in for it.
    let shown = machine.path("shown.tracy");
    let done = machine.path("done");
    machine.link_script(
        "tracy-profiler",
        "0.15.0",
        &format!("{:?} -o {shown:?} \"$@\" 2>&1; touch {done:?}", upstream_capture(83)),
    );
    run_with(&["run", "--gui"]).exits(0);
    wait_until("the stand-in has saved", || done.exists());
    assert_eq!(Contents::read(shown).count(&["zone", "seen"]), 1);
}

#[test]
fn arguments_streams_and_status_pass_through() {
    let machine = Machine::new();
    machine.link(&stand_in("tracy-csvexport", "0.15.0"));
    machine.link(&stand_in("tracy-update", "0.15.0"));
    fs::write(machine.path("input"), "from stdin").unwrap();
    let arguments = ["copy", "-x", "two words", "", r#"a "b" c\"#, "--tracy", "--help"];
    let expected = "0.15.0 <copy> <-x> <two words> <> <a \"b\" c\\> <--tracy> <--help>\nfrom stdin";
    for (name, before) in [("tracy-csvexport", &[][..]), ("tracy-tools", &["exec", "update"])] {
        let mut command = machine.shim(name, machine.0.path(), &[before, &arguments].concat());
        let ran = run(command.stdin(fs::File::open(machine.path("input")).unwrap())).exits(42);
        assert_eq!((&*ran.stdout, &*ran.stderr), (expected, "complaint\n"));
    }
    machine.tools(&["exec", "merge"]).exits(1).says("install 0.15.0 --tools merge");
    machine.tools(&["exec", "nonsense"]).exits(2).says("import-chrome");
}

#[test]
fn ctrl_c_is_left_to_the_tool_whose_status_follows() {
    let machine = Machine::new();
    machine.link(&stand_in("tracy-capture", "0.15.0"));
    let mut shim = Running::start(&mut machine.shim("tracy-capture", machine.0.path(), &["wait"]));
    shim.wait_for_output("<wait>");
    shim.interrupt();
    assert_eq!(shim.finish().exits(43).stdout, "0.15.0 <wait>\nsaved\n");
}

// Unix signals.
#[cfg(unix)]
#[test]
fn a_tool_that_dies_of_a_signal_ends_the_shim_by_it() {
    use std::os::unix::process::ExitStatusExt;

    let machine = Machine::new();
    machine.link_script("tracy-csvexport", "0.15.0", "kill -TERM $$");
    let status = machine.shim("tracy-csvexport", machine.0.path(), &["die"]).status().unwrap();
    assert_eq!(status.signal(), Some(15));
}

#[test]
fn lockstep_is_enforced_unless_a_version_is_asked_for() {
    let machine = Machine::new();
    machine.link(&stand_in("tracy-profiler", "0.13.0"));
    let torn = machine.project("torn", &["0.31.0"]);
    fs::write(torn.join(".tracy-version"), "\u{feff}v0.13.1\r\n").unwrap();
    let double = machine.project("double", &["0.29.0", "0.31.0"]);
    for (project, named) in [(&torn, "protocol 76"), (&double, "0.29.0")] {
        let stopped = run(&mut machine.shim("tracy-profiler", project, &[]))
            .exits(1)
            .says("error:")
            .says(named)
            .says("hint:");
        assert_eq!(stopped.stdout, "");
        let by_flag = run(&mut machine.shim("tracy-profiler", project, &["--tracy", "0.13.0"]));
        let by_variable =
            run(machine.shim("tracy-profiler", project, &[]).env("TRACY_TOOLS_VERSION", "0.13.1"));
        for ran in [by_flag, by_variable] {
            assert_eq!(ran.exits(0).says("warning:").stdout, "0.13.0\n");
        }
    }
}

#[test]
fn a_trace_gets_a_version_that_can_read_it() {
    let machine = Machine::new();
    for version in ["0.11.0", "0.15.0"] {
        machine.link(&stand_in("tracy-profiler", version));
        machine.record(version, &format!("{version}.tracy"));
    }
    let project = machine.project("old", &["0.23.1"]);
    for version in ["0.11.0", "0.15.0"] {
        let trace = format!("../{version}.tracy");
        for (name, arguments) in
            [("tracy-profiler", &[&*trace][..]), ("tracy-tools", &["view", &trace])]
        {
            let shown = run(&mut machine.shim(name, &project, arguments)).exits(0).stdout;
            assert!(
                shown.starts_with(version) && shown.ends_with(&format!("{version}.tracy>\n")),
                "{shown}"
            );
        }
    }
    run(&mut machine.shim("tracy-profiler", &project, &["--tracy=0.11.0", "../0.15.0.tracy"]))
        .exits(0)
        .says("cannot read");
    machine.tools(&["view", "old/Cargo.lock"]).exits(1).says("not a Tracy trace");
}

#[test]
#[cfg_attr(windows, ignore = "uses a Unix shell")]
fn a_shim_takes_nothing_from_path_and_never_runs_itself() {
    let machine = Machine::new();
    let shims = Path::new(env!("CARGO_BIN_EXE_tracy-tools")).parent().unwrap();
    machine.link_script(
        "tracy-profiler",
        "0.15.0",
        &format!("exec {:?}", shims.join("tracy-profiler")),
    );
    run(&mut machine.shim("tracy-profiler", machine.0.path(), &[]))
        .exits(1)
        .says("would start it again");

    let path = |folders: &[&Path]| std::env::join_paths(folders).unwrap();
    let foreign = machine.path("0.15.0");
    let mut elsewhere = machine.shim("tracy-profiler", machine.0.path(), &["--tracy", "0.12.2"]);
    run(elsewhere.env("PATH", path(&[&foreign]))).exits(1).says("offline");

    for (folders, is_first) in [([shims, &foreign], true), ([&foreign, shims], false)] {
        let report =
            run(tools(machine.0.path(), &["doctor", "--format", "json"])
                .env("PATH", path(&folders)))
            .exits(0)
            .json();
        let check = |code: &str| {
            report["checks"]
                .as_array()
                .unwrap()
                .iter()
                .find(|check| check["code"] == code)
                .unwrap()
                .clone()
        };
        assert_eq!(
            (check("path")["ok"].clone(), check("record")["ok"].clone()),
            (is_first.into(), true.into())
        );
        // That PATH has no compiler and no CMake.
        assert!(
            check("build-client")["ok"] == false
                && check("build-tools")["message"].as_str().unwrap().contains("CMake")
        );
    }
}

#[test]
fn without_upstreams_capture_the_built_in_one_has_its_flags_and_exit_codes() {
    let machine = Machine::new();
    let capture =
        |arguments: &[&str]| run(&mut machine.shim("tracy-capture", machine.0.path(), arguments));
    capture(&[]).exits(1).says("usage:");
    capture(&["-o", "missing/out.tracy"]).exits(5);
    fs::write(machine.path("out.tracy"), "old").unwrap();
    capture(&["-o", "out.tracy"]).exits(4);

    let (_client, port) = Running::client(&program("zones", "0.11.0", &[]), &["100000"]);
    let ran = capture(&["-fo", "out.tracy", "-a", "127.0.0.1", "-p", &port, "-s", "1", "-m", "50"])
        .exits(0);
    assert_eq!(ran.stderr.matches("built-in recorder").count(), 1);
    assert_eq!(Contents::read(machine.path("out.tracy")).count(&["zone", "three"]), 3);
    capture(&["-o", "again.tracy", "-p", &port]).exits(2).says("already recorded");

    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port().to_string();
    std::thread::spawn(move || listener.accept().unwrap().0.write_all(&[1]));
    capture(&["-f", "-o", "out.tracy", "-p", &port]).exits(3);
    assert_eq!(Contents::read(machine.path("out.tracy")).count(&["zone", "three"]), 3);
}
