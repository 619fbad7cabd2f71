//! `tracy-instrument` beside a client that the project already has.

use test_support::Contents;
use tracy_trace::records::LockEvent;

use crate::support::{LIBRARY, Package, cargo, run};

const EVENTS: &str = include_str!("../../../tracy-instrument/tests/programs/events.rs");

/// With a fresh lock file, in which the library has taken the newest client.
fn beside(name: &str, dependency: &str, features: &str) -> Package {
    let manifest = format!(
        "[dependencies]\ntracy-instrument.path = {LIBRARY:?}\n{dependency}\n[features]\ntracy = [{features}]\n"
    );
    let package = Package::new(name, &manifest, &[("src/main.rs", EVENTS)]);
    cargo(&package, "generate-lockfile");
    package
}

fn on(name: &str, version: &str) -> String {
    format!(
        "{name} = {{ version = '={version}', default-features = false, features = ['enable'] }}"
    )
}

#[track_caller]
fn fixes_to(package: &Package, tracy: &str) {
    let fixed = run(&mut package.tools(&["check", "--fix", "--format=json"])).exits(0).json();
    assert_eq!((&fixed["in_lockstep"], &fixed["tracy_version"]), (&true.into(), &tracy.into()));
    run(&mut package.tools(&["which", "capture"]))
        .says(&format!("{tracy} comes from `tracy-client-sys"));
}

#[test]
#[cfg_attr(wine, ignore = "Wine 8 cannot give a client its call stack")]
fn its_events_arrive_through_older_clients() {
    for (tracy, client, shared_holds) in
        [("0.11.1", "0.18.0", 0), ("0.13.1", "0.18.4", 0), ("0.14.0", "0.18.5", 2)]
    {
        let name = format!("sharing-{}", tracy.replace('.', "-"));
        let package = beside(&name, &on("tracy-client", client), "'tracy-instrument/tracy'");
        run(&mut package.tools(&["which", "capture"])).says(&format!("{tracy} comes from"));
        run(&mut package.tools(&["run", "--locked"])).exits(1).says("cargo tracy check --fix");
        fixes_to(&package, tracy);
        // Before 0.12 a second copy stays behind, turned off.
        let copies = package.lock_file().matches("name = \"tracy-client-sys\"").count();
        assert_eq!(copies, if tracy == "0.11.1" { 2 } else { 1 });

        let ran =
            run(&mut package.tools(&["run", "--profile=dev", "--sampler=none", "-o", "out.tracy"]))
                .exits(0);
        assert!(!ran.stderr.contains("(lib) generated"), "{}", ran.stderr);
        let trace = Contents::read(package.root.join("out.tracy"));
        assert_eq!(trace.warning_codes(), [].into(), "{tracy}");
        let released = |lock: &str, kind: u8| format!("lock {lock}*kind={kind}");
        for (count, pattern) in [
            (4, "zone"),
            (1, "zone*::area > traced |*:24 < *main:36"),
            (1, r#"message "2 dropped"*302010*main:59"#),
            (1, r#"allocation "" size=12345 live=false"#),
            (1, r#"allocation "" size=54321 live=true"#),
            (1, r#"allocation "textures" size=100 live=false*main:66"#),
            (1, r#"allocation "textures" size=200 live=false"#),
            (1, "gpu*pass > draw | 200 ns"),
            (2, &released("queue", LockEvent::RELEASE)),
            (shared_holds, &released("RwLock", LockEvent::RELEASE_SHARED)),
            (0, "section"),
        ] {
            let found = trace.count(&Vec::from_iter(pattern.split('*')));
            assert_eq!(found, count, "{tracy}: {pattern} in {:#?}", trace.lines);
        }
    }
}

#[test]
fn the_fix_leaves_the_projects_client_where_it_is() {
    let plain = "'tracy-instrument/tracy'";
    let with_waits = "'tracy-instrument/tracy', 'tracy-instrument/system-tracing'";
    let profiling = "profiling = { version = '=1.0.18', default-features = false, features = ['profile-with-tracy'] }";
    for (dependency, features, tracy) in [
        (profiling, plain, "0.14.0"),
        (&on("tracy-client", "0.17.3"), plain, "0.11.1"),
        (&on("tracy-client", "0.18.2"), with_waits, "0.12.2"),
        (&on("tracy-client", "0.19.0"), with_waits, "0.14.1"),
        (&on("tracy-client-sys", "0.24.3"), plain, "0.11.1"),
        (&on("tracy-client-sys", "0.28.0"), plain, "0.13.1"),
        (&on("tracy-client-sys", "0.29.0"), with_waits, "0.14.0"),
        ("", with_waits, &tracy_versions::pinned().version.to_string()),
    ] {
        fixes_to(&beside("following", dependency, features), tracy);
    }
}

#[test]
fn added_to_a_locked_project_it_takes_that_client() {
    let manifest = format!("[dependencies]\n{}\n", on("tracy-client", "0.18.4").replace("'=", "'"));
    let package = Package::new("added", &manifest, &[("src/main.rs", "")]);
    cargo(&package, "generate-lockfile");
    cargo(&package, "update tracy-client --precise 0.18.4");
    package.append(
        "Cargo.toml",
        &format!("tracy-instrument = {{ path = {LIBRARY:?}, features = ['tracy'] }}"),
    );
    let checked = run(&mut package.tools(&["check", "--format=json"])).exits(0).json();
    assert_eq!(checked["tracy_version"], "0.13.1");
    assert_eq!(package.lock_file().matches("name = \"tracy-client").count(), 2);
}
