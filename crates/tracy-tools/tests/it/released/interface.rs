//! Every released command, flag, code and field is still there.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::released::projects::{PROGRAM, with_projects};
use crate::released::replay::{self, Ending};
use crate::released::sandbox::{Sandbox, executable};
use crate::support::{exe, run};

/// The lines of a list, each with the `[heading]` above it.
fn entries(list: &str) -> Vec<(&str, &str)> {
    let mut heading = "";
    let mut entries = Vec::new();
    for line in list.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line.strip_prefix('[') {
            Some(rest) => heading = rest.strip_suffix(']').unwrap(),
            None => entries.push((heading, line)),
        }
    }
    assert!(!entries.is_empty());
    entries
}

#[track_caller]
fn assert_has_all(found: &BTreeSet<String>, released: &str, source: &str) {
    let missing: Vec<_> = released.split(' ').filter(|name| !found.contains(*name)).collect();
    assert!(missing.is_empty(), "{source} no longer gives {missing:?}");
}

/// Every way to write the argument that a line of `arguments.txt` describes.
fn spellings(line: &str) -> Vec<String> {
    let Some((names, values)) = line.split_once(' ') else {
        return line.split('|').map(String::from).collect();
    };
    let spell = |name, value: &str| match name {
        "_" => value.to_owned(),
        _ => format!("{name}={value}"),
    };
    names
        .split('|')
        .flat_map(|name| values.split('|').map(move |value| spell(name, value)))
        .collect()
}

/// Arguments are parsed in order, so help appears only if all before it were accepted.
fn accepts(sandbox: &Sandbox, arguments: &str) -> bool {
    let ran = sandbox.run(&format!("tracy-tools {arguments} --help"));
    ran.status == Some(0) && ran.stdout.contains("Usage:")
}

#[test]
fn commands_accept_their_released_arguments() {
    let sandbox = Sandbox::new();
    let mut all_commands = BTreeSet::new();
    let mut lines = Vec::new();
    for (commands, argument) in entries(include_str!("arguments.txt")) {
        for command in commands.split(' ') {
            all_commands.insert(command);
            lines.extend(spellings(argument).iter().map(|word| format!("{command} {word}")));
        }
    }
    lines.extend(["diff a b", "which capture game.tracy"].map(String::from));
    lines.retain(|line| !accepts(&sandbox, line));
    assert!(lines.is_empty(), "refused: {lines:#?}");

    for command in all_commands {
        sandbox.run(&format!("cargo-tracy tracy {command} -h")).exits(0);
        sandbox.run(&format!("tracy-tools help {command}")).exits(0);
        assert!(!accepts(&sandbox, &format!("{command} --never-released")), "{command}");
    }
    sandbox.run("tracy-tools").exits(2).says("Usage:");
    for wrong in ["report --sort=never", "report --tree=yes", "list operand", "run --duration=x"] {
        assert!(!accepts(&sandbox, wrong), "{wrong}");
    }
    for line in ["tracy-tools -V", "tracy-tools --version", "cargo-tracy tracy --version"] {
        assert!(sandbox.run(line).exits(0).stdout.contains(env!("CARGO_PKG_VERSION")), "{line}");
    }
}

#[test]
fn arguments_after_two_dashes_reach_the_program() {
    let sandbox = with_projects();
    for name in ["tests/own.rs", "benches/own.rs"] {
        sandbox.write(&format!("good/{name}"), PROGRAM);
    }
    let targets =
        "[[test]]\nname = 'own'\nharness = false\n[[bench]]\nname = 'own'\nharness = false";
    sandbox
        .write("good/Cargo.toml", [&sandbox.read("good/Cargo.toml"), targets.as_bytes()].concat());
    // Under Wine, Cargo builds for another system than its own.
    let platform = if cfg!(wine) { tracy_install::HOST_TARGET } else { "." };
    let built = format!("target/tracy-build/{platform}/release/good ");
    for command in ["run", "test --test own", "bench --bench own", "record"] {
        let program = if command == "record" { &built } else { "" };
        // The client is empty, so there is no trace and the status is not 0.
        let ran = sandbox.run(&format!("cd good; tracy-tools {command} -- {program}--planted"));
        let seen = sandbox.path("good/seen");
        assert_eq!(fs::read_to_string(&seen).ok().as_deref(), Some("--planted"), "{ran:?}");
        fs::remove_file(seen).unwrap();
    }
}

#[test]
fn the_csvexport_shim_takes_its_released_flags() {
    let sandbox = Sandbox::new();
    let export = |flags: &str| sandbox.run(&format!("tracy-csvexport {flags} game.tracy")).exits(0);
    // Each flag in both spellings, after the flags without which it does nothing.
    for (base, short, long) in [
        ("-e", "-h", "--help"),
        ("-e", "-V", "--version"),
        ("-e", "-f phys", "--filter phys"),
        ("-e", "-fphys", "--filter=phys"),
        ("-f PHYS", "-c", "--case"),
        ("-e", "-s ;", "--sep ;"),
        ("-c", "-e", "--self"),
        ("-e", "-u", "--unwrap"),
        ("-u", "-p", "--plot"),
        ("-e", "-g", "--gpu"),
        ("-e", "-m", "--messages"),
        ("-e", "-t", "--truncated_mean"),
        ("-t", "-t50", "--truncated_mean=50"),
    ] {
        let output = export(&format!("{base} {short}")).stdout;
        assert_ne!(output, export(base).stdout, "{short}");
        assert_eq!(output, export(&format!("{base} {long}")).stdout, "{long}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "the released store holds scripts for a Unix shell")]
fn the_shims_take_their_released_flags() {
    let sandbox = Sandbox::new();
    let before = sandbox.read("game.tracy");
    let line = "tracy-capture -a 127.0.0.1 -p $PORT -o game.tracy -f -s 0.1 -m 50";
    replay::record(&sandbox, line, Ending::StayConnected).exits(0);
    assert_ne!(sandbox.read("game.tracy"), before);

    fs::remove_file(sandbox.path(".tracy-version")).unwrap();
    for shim in ["tracy-capture", "tracy-csvexport", "tracy-profiler"] {
        for flag in ["--tracy 0.13.1", "--tracy=0.13.1"] {
            let ran = sandbox.run(&format!("TRACY_TOOLS_HOME=store {shim} {flag} x")).exits(0);
            assert_eq!(ran.stdout, format!("{shim} 0.13.1 (a stand-in) Usage: x\n"));
        }
    }
}

/// Adds the path of every field, such as `zones[].name`.
fn collect_fields(path: &str, value: &Value, fields: &mut BTreeSet<String>) {
    fields.insert(path.to_owned());
    if let Value::Array(items) = value {
        items.iter().for_each(|item| collect_fields(&format!("{path}[]"), item, fields));
    }
    for (key, value) in value.as_object().into_iter().flatten() {
        collect_fields(format!("{path}.{key}").trim_start_matches('.'), value, fields);
    }
}

fn fields_of(json: &str) -> BTreeSet<String> {
    let document = serde_json::from_str(json).unwrap();
    let mut fields = BTreeSet::new();
    collect_fields("", &document, &mut fields);
    fields
}

#[test]
fn documents_have_their_released_fields() {
    let sandbox = with_projects();
    let entries = entries(include_str!("fields.txt"));
    for section in entries.chunk_by(|a, b| a.0 == b.0) {
        let line = section[0].0;
        let fields = fields_of(&sandbox.run(line).stdout);
        section.iter().for_each(|(_, released)| assert_has_all(&fields, released, line));
    }
}

#[test]
fn tables_start_with_their_released_columns() {
    let sandbox = Sandbox::new();
    for (command, released) in [
        (
            "tracy-tools report --format csv",
            "kind,name,function,file,line,count,open_count,total_ns,outermost_ns,self_ns,share,\
             mean_ns,min_ns,median_ns,p90_ns,p99_ns,max_ns,thread_count,saved_ns",
        ),
        (
            "tracy-csvexport -t",
            "name,src_file,src_line,total_ns,total_perc,counts,mean_ns,min_ns,max_ns,std_ns,\
             percentile_ns,truncated_mean_ns",
        ),
        ("tracy-csvexport -u", "name,src_file,src_line,ns_since_start,exec_time_ns,thread,value"),
        ("tracy-csvexport -g", "name,src_file,Time from start of program,GPU execution time"),
        ("tracy-csvexport -m", "MessageName,total_ns"),
    ] {
        let table = sandbox.run(&format!("{command} game.tracy")).exits(0).stdout;
        let rest = table.strip_prefix(released).unwrap_or_default();
        assert!(rest.starts_with([',', '\n']), "{command}:\n{table}");
    }
}

#[test]
fn a_bundle_has_its_released_files_and_fields() {
    let sandbox = with_projects();
    sandbox
        .run(&format!("cd good; tracy-tools bundle -o .. --recorder ../{}", exe("failing-cargo")))
        .exits(0);
    let name = format!("good-instrumented-0.1.0-{}", tracy_install::HOST_TARGET);
    let archive = format!("{name}.tar.gz");
    run(Command::new("tar").args(["-xf", &archive]).current_dir(sandbox.path(""))).exits(0);
    let script = if cfg!(windows) { "record.cmd" } else { "record.sh" };
    for file in [&exe("program/good"), &exe("recorder/tracy-tools"), script, "README.txt"] {
        assert!(sandbox.path(&name).join(file).is_file(), "{file}");
    }
    let manifest = String::from_utf8(sandbox.read(&format!("{name}/manifest.json"))).unwrap();
    let released = "schema program program_version target tracy_version protocol \
                    client_sys_version tracy_tools_version";
    assert_has_all(&fields_of(&manifest), released, "manifest.json");
}

/// The codes in the documents that these lines print.
fn codes_of(sandbox: &Sandbox, lines: impl IntoIterator<Item = String>) -> BTreeSet<String> {
    let mut codes = BTreeSet::new();
    for line in lines {
        let document = sandbox.run(&format!("{line} --format json")).json();
        let lists = ["warnings", "errors", "checks"].map(|key| document[key].as_array());
        let items = lists.into_iter().flatten().flatten();
        codes.extend(items.map(|item| item["code"].as_str().unwrap().to_owned()));
    }
    codes
}

#[test]
fn doctor_agrees_with_check_about_lockstep() {
    let sandbox = with_projects();
    for (project, expected) in [("good", true), ("pair", false)] {
        let report = sandbox.run(&format!("cd {project}; tracy-tools doctor --format json")).json();
        assert_eq!(report["checks"][0]["ok"], expected, "{report}");
    }
}

#[test]
fn check_and_doctor_give_their_released_codes() {
    let sandbox = with_projects();
    let projects = "none two members pair exposed asked invalid newer unknown".split(' ');
    let checks = projects.map(|project| format!("cd {project}; tracy-tools check")).chain([
        "cd good; tracy-tools check --tracy 0.15.0".into(),
        "cd good; CARGO=$ROOT/failing-cargo tracy-tools check".into(),
    ]);
    let released = "several-clients several-clients-locked incompatible-bindings \
                    version-file-mismatch invalid-version-file override-mismatch \
                    uncatalogued-client unknown-client network-exposed no-client check-failed";
    assert_has_all(&codes_of(&sandbox, checks), released, "`check`");

    let released = "lockstep record build-client timer sample cuda build-tools gui path";
    assert_has_all(&codes_of(&sandbox, ["tracy-tools doctor".into()]), released, "`doctor`");
}

#[test]
fn recordings_give_their_released_warning_codes() {
    let sandbox = Sandbox::new();
    let partial = sandbox.read("protocol-83.tracy.partial");
    sandbox.write("empty.tracy.partial", replay::first_frames(&partial, 0));
    sandbox.write("unanswered.tracy.partial", replay::first_frames(&partial, 2));
    sandbox.write("garbage.tracy.partial", [&partial[..], &[0xff; 8]].concat());
    let recovered = ["mistakes", "empty", "unanswered", "garbage"];
    for name in recovered {
        sandbox.run(&format!("tracy-tools recover {name}.tracy.partial -o {name}.tracy"));
    }
    let record = "tracy-tools record --connect 127.0.0.1:$PORT --no-summary";
    replay::record(&sandbox, &format!("{record} -o lost.tracy"), Ending::Disconnect);
    let limited = format!("{record} -o stopped.tracy --duration 0.1");
    replay::record(&sandbox, &limited, Ending::StayConnected);

    let traces = recovered.into_iter().chain(["lost", "stopped"]);
    let codes = codes_of(&sandbox, traces.map(|name| format!("tracy-tools report {name}.tracy")));
    let released = "crashed connection-lost stopped-early recovered bad-stream open-zones \
                    unanswered-names empty-trace no-samples misnested-zones misnested-spans \
                    free-without-allocation double-allocation unmatched-frames stray-frame-image \
                    stray-lock-event stray-gpu-event stray-fiber-leave missing-gpu-times \
                    non-finite-plot-value live-parameters";
    assert_has_all(&codes, released, "recording");
}

/// Reaching these takes millions of events or upstream's recorder, so only their text is looked for.
#[test]
fn the_executable_has_the_codes_of_rare_warnings() {
    let program = fs::read(executable("tracy-tools")).unwrap();
    let released = "too-many-locations too-many-strings too-many-call-stacks too-many-threads \
                    too-many-lock-threads instrumentation-failure";
    for code in released.split(' ') {
        assert!(memchr::memmem::find(&program, code.as_bytes()).is_some(), "{code}");
    }
}

/// Writes a folder of runs, as `run --repeat` does.
fn write_runs(sandbox: &Sandbox, folder: &str, traces: &[&str]) {
    for (number, trace) in traces.iter().enumerate() {
        sandbox.write(&format!("{folder}/run-{number}.tracy"), sandbox.read(trace));
    }
}

#[test]
fn diff_gives_its_released_codes_and_verdicts() {
    let sandbox = Sandbox::new();
    sandbox.run("tracy-tools recover mistakes.tracy.partial -o mistakes.tracy").exits(0);
    write_runs(&sandbox, "fast", &["game.tracy"; 2]);
    write_runs(&sandbox, "uneven", &["game.tracy", "game-slower.tracy"]);
    write_runs(&sandbox, "mixed", &["game.tracy", "mistakes.tracy"]);
    let lines = [
        "fast uneven --fail-above 5",
        "fast mixed",
        "game.tracy game-slower.tracy",
        "game.tracy game-slower.tracy --fail-above 5",
        "game-slower.tracy game.tracy",
    ]
    .map(|sides| format!("tracy-tools diff {sides}"));

    let mut verdicts = BTreeSet::new();
    for line in &lines {
        let document = sandbox.run(&format!("{line} --format json")).json();
        let zones = document["zones"].as_array().unwrap().iter();
        verdicts.extend(zones.map(|zone| zone["verdict"].as_str().unwrap().to_owned()));
    }
    assert_has_all(&verdicts, "regression unsure slower faster noise too-small", "`diff`");
    assert_has_all(&codes_of(&sandbox, lines), "unsure mixed-programs", "`diff`");
}
