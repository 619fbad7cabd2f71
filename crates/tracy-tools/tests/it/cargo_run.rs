//! `run`, `test` and `bench`, on real Cargo projects.

use test_support::Contents;

use crate::support::{Package, exe, run};

#[test]
fn a_program_of_a_millisecond_gives_exact_counts_and_its_own_status() {
    let main = r#"
        use tracy_instrument::{profile, zone};
        #[profile]
        fn descend(depth: u32) { if depth > 1 { descend(depth - 1) } }
        fn main() -> std::process::ExitCode {
            for _ in 0..7 { zone!("step"); descend(3); }
            println!("{:?}", std::env::args().nth(1));
            3.into()
        }"#;
    let package = Package::instrumented("brief", &[("src/main.rs", main)]);
    let ran = run(&mut package.tools(&["run", "-o", "out.tracy", "--", "--an argument"]))
        .exits(3)
        .says("Saved out.tracy");
    assert_eq!(ran.says("descend").stdout, "Some(\"--an argument\")\n");

    let report =
        run(&mut package.tools(&["report", "out.tracy", "--format", "json"])).exits(0).json();
    assert_eq!(
        (&report["schema"], &report["program"], &report["zone_count"]),
        (&1.into(), &exe("brief").into(), &28.into())
    );
    let zones = report["zones"].as_array().unwrap();
    let descend =
        zones.iter().find(|zone| zone["name"].as_str().unwrap().ends_with("descend")).unwrap();
    assert_eq!((&descend["count"], &descend["file"]), (&21.into(), &"src/main.rs".into()));
    assert_eq!(descend["outermost_ns"], descend["self_ns"]);
    assert!(descend["total_ns"].as_u64() > descend["outermost_ns"].as_u64());
    assert_eq!(Contents::read(package.root.join("out.tracy")).count(&["source src/main.rs"]), 1);
}

#[test]
fn a_project_with_only_tracing_tracy_is_recorded_and_its_misnested_spans_are_reported() {
    let manifest = "[dependencies]\ntracing = { version = '0.1', default-features = false, features = ['std'] }\n\
        tracing-subscriber = { version = '0.3', default-features = false, features = ['registry'] }\n\
        tracing-tracy = { version = '0.12', default-features = false, features = ['enable', 'only-localhost'] }\n";
    let main = r#"
        use tracing_subscriber::layer::SubscriberExt;
        fn main() {
            let subscriber = tracing_subscriber::registry().with(tracing_tracy::TracyLayer::default());
            tracing::subscriber::set_global_default(subscriber).unwrap();
            for id in 0..40_000 { let _span = tracing::info_span!("request", id).entered(); }
            let (outer, inner) = (tracing::info_span!("outer").entered(), tracing::info_span!("inner").entered());
            drop((outer, inner));
        }"#;
    let package = Package::new("spans", manifest, &[("src/main.rs", main)]);
    run(&mut package.tools(&["run", "-o", "out.tracy"])).exits(0).says("out of order");
    let trace = Contents::read(package.root.join("out.tracy"));
    assert_eq!(trace.count(&["zone", "request"]), 40_000);
    assert_eq!(trace.count(&["zone", "| request{id=7} (main.rs:6)"]), 1);
    assert_eq!(trace.count(&["zone", "| request (main.rs:6)", "name=\"request{id=39999}\""]), 1);
    assert_eq!(trace.warning_codes(), ["misnested-spans", "too-many-locations"].into());
    let requests =
        run(&mut package.tools(&["report", "out.tracy", "--format=json", "--group-by=id"])).json();
    assert_eq!(requests["groups"].as_array().unwrap().len(), 40_000);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only on Linux are a program's children recorded")]
fn each_test_executable_that_records_gets_a_trace_and_so_do_its_children() {
    let restarts = r#"
        #[test]
        fn restarts() {
            tracy_instrument::zone!("in a test");
            if std::env::var_os("IS_CHILD").is_none() {
                let mut again = std::process::Command::new(std::env::current_exe().unwrap());
                assert!(again.env("IS_CHILD", "1").status().unwrap().success());
            }
        }"#;
    let files = [
        ("src/lib.rs", "#[test] fn unmarked() {}"),
        ("tests/marked.rs", restarts),
        ("benches/loop.rs", "fn main() { tracy_instrument::zone!(); }"),
    ];
    let package = Package::instrumented("suite", &files);
    package.append("Cargo.toml", "[[bench]]\nname = 'loop'\nharness = false\n");
    let listed = run(&mut package.tools(&["test", "-o", "traces", "--", "--list"])).exits(0);
    assert!(
        listed.stdout.contains("restarts: test") && !package.root.join("traces").exists(),
        "{listed:?}"
    );

    let ran = run(&mut package.tools(&["test", "-o", "traces"]))
        .exits(0)
        .says("Skipped traces/test-suite.tracy");
    assert!(ran.stdout.contains("test unmarked ... ok"), "{ran:?}");
    let files =
        std::fs::read_dir(package.root.join("traces")).unwrap().map(|entry| entry.unwrap().path());
    let traces: Vec<_> =
        files.filter(|path| path.extension().unwrap() == "tracy").map(Contents::read).collect();
    assert_eq!(
        traces
            .iter()
            .map(|trace| trace.count(&["zone", "in a test"]))
            .filter(|&count| count > 0)
            .collect::<Vec<_>>(),
        [1, 1]
    );

    run(&mut package.tools(&["bench", "--bench", "loop", "-o", "traces"]))
        .exits(0)
        .says("Saved traces/bench-loop.tracy");
}
