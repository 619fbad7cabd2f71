//! Features that real projects turn on, and that would cost them zones.

use test_support::Contents;

use crate::support::{Package, Running, program, record, run};

fn with_client(name: &str, feature: &str, rest: &str, files: &[(&str, &str)]) -> Package {
    let manifest = format!("[dependencies]\n{}{rest}", client(feature));
    Package::new(name, &manifest, files)
}

fn client(feature: &str) -> String {
    format!(
        "tracy-client = {{ version = '=0.19.1', default-features = false, features = ['enable', '{feature}'] }}\n"
    )
}

fn recorded(package: &Package) -> Contents {
    run(&mut package.tools(&["run", "--profile=dev", "--sampler=none", "-o", "out.tracy"]))
        .exits(0);
    Contents::read(package.root.join("out.tracy"))
}

#[test]
fn an_on_demand_program_that_we_build_loses_nothing() {
    let main = r#"fn main() {
        let _all = tracy_client::span!("whole run");
        for _ in 0..100 { let _step = tracy_client::span!("step"); }
    }"#;
    let trace = recorded(&with_client("on-demand-built", "ondemand", "", &[("src/main.rs", main)]));
    assert_eq!((trace.count(&["zone"]), trace.count(&["zone", "whole run > step"])), (101, 100));
    assert_eq!(trace.count(&["program", "on-demand=true"]), 1);
    assert_eq!(trace.warning_codes(), [].into());
}

#[test]
fn the_trace_of_another_on_demand_program_says_what_is_missing() {
    let folder = tempfile::tempdir().unwrap();
    let on_demand = program("zones", "0.15.0", &["TRACY_ON_DEMAND"]);
    run(&mut record(folder.path(), &["-o", "out.tracy", "--", &on_demand, "300"]))
        .exits(0)
        .says("built on-demand");
    assert!(Contents::read(folder.path().join("out.tracy")).warning_codes().contains("on-demand"));
}

#[test]
fn a_client_with_a_manual_lifetime_sends_everything_at_the_exit() {
    let main = r#"fn main() {
        if std::env::args().len() > 1 { return }
        tracy_client::Client::start();
        for _ in 0..10 { let _step = tracy_client::span!("step"); }
    }"#;
    let package = with_client("manual", "manual-lifetime", "", &[("src/main.rs", main)]);
    let trace = recorded(&package);
    assert_eq!(trace.count(&["zone", "step"]), 10);
    assert_eq!(trace.warning_codes(), [].into());

    let never_started = ["run", "--profile=dev", "--sampler=none", "--", "early"];
    run(&mut package.tools(&never_started)).says("`manual-lifetime`");
    // By itself it waits for nobody.
    let built = run(&mut package.tools(&["build", "--profile=dev"])).exits(0);
    let mut alone = std::process::Command::new(built.stdout.trim_end());
    alone.current_dir(&package.root).env("TRACY_PORT", test_support::free_port().to_string());
    Running::start(&mut alone).finish().exits(0);
}

const ENGINE: &str =
    "[package]\nname = 'engine'\nedition = '2024'\n[lib]\ncrate-type = ['dylib']\n[dependencies]\n";

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "a client is not shared on Windows, and that is untried on macOS"
)]
fn a_rust_dylib_shares_the_client_with_its_program() {
    let engine = format!("{ENGINE}{}", client("only-ipv4"));
    let files = [
        ("engine/Cargo.toml", &*engine),
        ("engine/src/lib.rs", r#"pub fn tick() { let _zone = tracy_client::span!("engine"); }"#),
        (
            "src/main.rs",
            r#"fn main() { for _ in 0..10 {
            let _zone = tracy_client::span!("step");
            // As an optimised build inlines it.
            unsafe { tracy_client::sys::___tracy_emit_frame_mark(std::ptr::null()) };
            engine::tick();
        } }"#,
        ),
    ];
    let trace = recorded(&with_client("dynamic", "only-ipv4", "engine.path = 'engine'", &files));
    assert_eq!((trace.count(&["zone"]), trace.count(&["zone", "step > engine"])), (20, 10));
}

#[test]
fn spans_survive_a_level_limit_and_a_terminals_styles() {
    let manifest = |limit: &str| {
        format!(
            "[dependencies]\ntracing = {{ version = '0.1', default-features = false, features = ['std', '{limit}'] }}\n\
         tracing-subscriber = {{ version = '0.3', default-features = false, features = ['registry', 'ansi'] }}\n\
         tracing-tracy = {{ version = '0.12', default-features = false, features = ['enable', 'only-localhost'] }}\n\
         [[bin]]\nname = 'levels'\npath = 'bevy_like.rs'"
        )
    };
    let main = r#"
        use tracing_subscriber::layer::SubscriberExt;
        fn main() {
            let all = tracing_subscriber::registry()
                .with(tracing_subscriber::fmt::layer().with_ansi(true))
                .with(tracing_tracy::TracyLayer::default());
            tracing::subscriber::set_global_default(all).unwrap();
            for name in ["physics", "audio", "physics"] { let _span = tracing::info_span!("system", name).entered(); }
        }"#;
    let files = [("bevy_like.rs", main)];
    let package = Package::new("levels", &manifest("release_max_level_warn"), &files);
    run(&mut package.tools(&["run", "-o", "out.tracy"])).exits(0).says("`release_max_level_warn`");
    let report = run(&mut package.tools(&["report", "out.tracy", "--format=json"])).json();
    let mut rows = Vec::from_iter(
        report["zones"]
            .as_array()
            .unwrap()
            .iter()
            .map(|zone| format!("{} {}", zone["count"], zone["name"].as_str().unwrap())),
    );
    rows.sort();
    assert_eq!(rows, [r#"1 system{name="audio"}"#, r#"2 system{name="physics"}"#]);
    let chrome =
        run(&mut package.tools(&["report", "out.tracy", "--format=chrome", "-o", "out.json"]))
            .exits(0);
    let events = std::fs::read_to_string(package.root.join("out.json")).unwrap();
    assert!(events.contains(r#"system{name=\"audio\"}"#), "{chrome:?}");

    let package = Package::new("levels", &manifest("max_level_error"), &files);
    run(&mut package.tools(&["build", "--profile=absent"])).exits(1).says("`max_level_error` on");
}
