//! What both recorders make of each kind of event.

use std::fs;
use std::process::Command;

use test_support::Contents;
use tracy_trace::Record;
use tracy_trace::records::LockEvent;

use crate::downstream::{Downstream, Tracy};
use crate::recorder::{Client, Recorder};

/// Checks each recorder's trace: how many lines hold the parts of each pattern, split at `*`.
fn check(
    project: &Downstream,
    start: impl Fn() -> Client,
    expected: &[(u64, &str)],
) -> [Contents; 2] {
    [Recorder::Upstream, Recorder::Builtin].map(|recorder| {
        let file = project.folder().join(format!("{recorder:?}.tracy"));
        let status = start().record(recorder, &file);
        let trace = Contents::read(file);
        assert!(status.success(), "{recorder:?}: {status}");
        assert_eq!(Vec::from_iter(trace.warning_codes()), [""; 0]);
        assert_eq!(trace.count(&["zone", "ended=false"]), 0, "{recorder:?}");
        let count = |pattern: &str| trace.count(&Vec::from_iter(pattern.split('*')));
        let wrong = Vec::from_iter(expected.iter().filter(|(n, pattern)| count(pattern) != *n));
        assert!(wrong.is_empty(), "{recorder:?}: {wrong:#?} in {:#?}", trace.lines);
        trace
    })
}

/// Builds it without the feature too, as either build must pass with no warning.
fn check_source(
    name: &str,
    source: &str,
    dependencies: &str,
    expected: &[(u64, &str)],
) -> [Contents; 2] {
    Downstream::new(name, source, Tracy::Off).with_manifest(dependencies).cargo("check", &[]);
    let project = Downstream::new(name, source, Tracy::On).with_manifest(dependencies);
    let program = project.build();
    check(&project, || Client::start(&mut Command::new(&program)), expected)
}

#[test]
fn each_kind_of_event_arrives() {
    let lock = |which: &str, kind: u8| format!("lock {which}*kind={kind}");
    let locks = [
        (2, lock("queue (main.rs:13)", LockEvent::WAIT)),
        (2, lock("queue", LockEvent::OBTAIN)),
        (2, lock("queue", LockEvent::RELEASE)),
        (2, lock("signal", LockEvent::OBTAIN)),
        (2, lock("signal", LockEvent::RELEASE)),
        (1, lock("RwLock*shared=true", LockEvent::OBTAIN)),
        (2, lock("RwLock", LockEvent::WAIT_SHARED)),
        (2, lock("RwLock", LockEvent::OBTAIN_SHARED)),
        (2, lock("RwLock", LockEvent::RELEASE_SHARED)),
    ];
    let mut expected = vec![
        (1, "app-info version 4"),
        (4, "zone"),
        (1, "zone*::area > traced |*events_on::Shape<T>::area:24 < events_on::main:"),
        (1, "zone* renamed |"),
        // Files hold every colour but a plot's with blue first.
        (1, "location-colors [332211]"),
        (1, r#"zone*load |*name="load a.png" text="12 rows\n255 [0xff]" color=0000aa"#),
        (1, "section level 1%s ended=true"),
        (2, "frame audio"),
        (2, "frame audio ended=true"),
        (1, "frame*image=0"),
        (1, "image 8x4 flip=1"),
        (1, "plot cache format=1 steps=1 fill=0 color=00ff00*value=4096"),
        (1, r#"message "2 dropped"*302010 severity=3*events_on::main:"#),
        (1, r#"allocation "" size=12345 live=false"#),
        (1, r#"allocation "" size=54321 live=true"#),
        (1, r#"allocation "textures" size=100 live=false*events_on::main:"#),
        (1, r#"allocation "textures" size=200 live=false"#),
        (1, r#"allocation "textures" size=300 live=true"#),
        (1, r#"gpu "graphics" api=10 pass | 1000 ns"#),
        (1, r#"gpu "graphics" api=10 pass > draw | 200 ns"#),
        (1, r#"gpu "graphics" api=10 abandoned | 2 ns"#),
    ];
    expected.extend(locks.iter().map(|(count, pattern)| (*count, pattern.as_str())));
    check_source("events", include_str!("../programs/events.rs"), "", &expected);
}

#[test]
fn zones_kept_past_their_turn_stay_well_formed() {
    let expected = [
        (1, r#"zone "Main thread" first > second |"#),
        (1, r#"zone "Main thread" bystander |*text="still open""#),
        (1, r#"zone "Main thread" parent > forgotten |"#),
        (1, r#"zone "Main thread" polled > held |"#),
        (1, r#"zone "Main thread" deep |"#),
        (200, "zone*deep |"),
        (1, "zone*left on a thread |"),
        (1, r#"zone "Main thread" left at exit |"#),
        (0, "plot"),
    ];
    check_source("overstay", include_str!("../programs/misuse.rs"), "", &expected);
}

#[test]
fn fifty_tokio_tasks_nest_well_and_other_libraries_share_the_client() {
    let dependencies = "\
        tokio = { version = '1', features = ['macros', 'rt-multi-thread', 'time'] }\n\
        tracing = { version = '0.1', default-features = false, features = ['std'] }\n\
        tracing-subscriber = { version = '0.3', default-features = false, features = ['registry'] }\n\
        tracing-tracy = { version = '0.12', default-features = false }\n\
        profiling = { version = '1.0.18', default-features = false, features = ['profile-with-tracing'] }";
    let expected = [
        (50, r#"zone*" request > tasks_on::Store::fetch > decode |"#),
        (0, "zone*> request"),
        (50, "plot latency ns: request @ src/main.rs:10 "),
        (50, "plot latency ns: tasks_on::Store::fetch @ src/main.rs:21 "),
        (1, "zone*ours > from tracing > from profiling > ours again |"),
    ];
    for trace in
        check_source("tasks", include_str!("../programs/tasks.rs"), dependencies, &expected)
    {
        assert!(trace.count(&["zone", "request | request (main.rs:10)"]) >= 100);
        let mut is_latency = false;
        for record in &trace.records {
            match record {
                Record::Plot(plot) => {
                    is_latency = trace.names.at_address(plot.name).starts_with("latency")
                }
                Record::PlotPoint(point) if is_latency => assert!(point.value >= 20e6),
                _ => {}
            }
        }
    }
}

#[test]
fn on_demand_leaves_out_what_began_before_the_connection() {
    let project = Downstream::new("on-demand", include_str!("../programs/on_demand.rs"), Tracy::On)
        .with_manifest("tracy-instrument.features = ['on-demand']\ntracy-client = { version = '*', default-features = false }");
    let program = project.build();
    let expected = [
        (1, "program*on-demand=true"),
        (0, "*early"),
        (1, "zone*late |"),
        (1, "frame audio ended=true"),
        (1, "section late ended=true"),
        (3, "lock queue"),
        (1, "gpu*late | 20 ns"),
    ];
    let start = || {
        let mut client = Client::start(&mut Command::new(&program));
        client.process.wait_for_output("ready");
        client
    };
    check(&project, start, &expected);
}

#[test]
fn a_rust_plug_in_and_a_c_kernel_share_the_hosts_client() {
    let source =
        "#[unsafe(no_mangle)] #[tracy_instrument::profile(\"plug-in\")] extern \"C\" fn work() {}";
    let plugin = Downstream::new("plugin", "fn main() {}", Tracy::On)
        .with_manifest("[lib]\ncrate-type = ['cdylib']\n[profile.plugin]\ninherits = 'dev'");
    fs::write(plugin.folder().join("src/lib.rs"), source).unwrap();
    let mut build = plugin.command("build", &["--lib", "--profile=plugin"]);
    assert!(build.env("TRACY_CLIENT_LIB", "dl").status().unwrap().success());

    let host = Downstream::new("host", include_str!("../programs/host.rs"), Tracy::On);
    let export = "-Wl,--export-dynamic-symbol=___tracy_*";
    let script = format!("fn main() {{ println!(\"cargo::rustc-link-arg-bins={export}\"); }}");
    fs::write(host.folder().join("build.rs"), script).unwrap();
    let program = host.build();

    let kernel = "#include <tracy/TracyC.h>\n\
                  void work(void) { TracyCZoneN(zone, \"kernel\", 1); TracyCZoneEnd(zone); }";
    fs::write(host.folder().join("kernel.c"), kernel).unwrap();
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-DTRACY_ENABLE", "kernel.c", "-o", "kernel.so", "-I"]);
    compiler.arg(test_support::client_source(tracy_versions::pinned()));
    assert!(compiler.current_dir(host.folder()).status().unwrap().success());

    let start = || {
        let mut command = Command::new(&program);
        command.arg(program.with_file_name("../plugin/libplugin_on.so"));
        command.arg(host.folder().join("kernel.so"));
        Client::start(&mut command)
    };
    check(&host, start, &[(1, "zone*host > plug-in |"), (1, "zone*host > kernel |")]);
}

/// Such a library takes in the client, and exports none of its symbols.
#[test]
fn a_program_links_when_this_crate_is_inside_a_rust_dylib() {
    let main = format!("{}use engine as _;", include_str!("../programs/events.rs"));
    let project =
        Downstream::new("dynamic", &main, Tracy::On).with_manifest("engine.path = 'engine'");
    let manifest = format!(
        "[package]\nname = 'engine'\nedition = '2024'\n[lib]\ncrate-type = ['dylib']\npath = 'lib.rs'\n\
         [dependencies]\ntracy-instrument.path = {:?}",
        env!("CARGO_MANIFEST_DIR")
    );
    let engine = project.folder().join("engine");
    fs::create_dir_all(&engine).unwrap();
    fs::write(engine.join("Cargo.toml"), manifest).unwrap();
    fs::write(engine.join("lib.rs"), "pub fn tick() { tracy_instrument::zone!(); }").unwrap();
    let mut command = project.command("run", &[]);
    test_support::run(command.env("TRACY_PORT", test_support::free_port().to_string())).exits(0);
}
