//! The real library, after `bump-tracy` has moved the pin back.

use std::process::Command;

use test_support::{Contents, Running, run, workspace_root};
use tracy_record::{Connection, Control, Destination, Options};
use tracy_trace::records::LockEvent;

use crate::checkout::{Checkout, succeeds};

const MEMBERS: [&str; 3] = ["tracy-instrument", "tracy-instrument-cuda", "tracy-instrument-macros"];

#[test]
fn the_library_compiles_with_older_clients_and_its_events_arrive() {
    let checkout = Checkout::new();
    for member in MEMBERS {
        let crate_dir = workspace_root().join("crates").join(member);
        checkout.run("cp", &["-R", crate_dir.to_str().unwrap(), "crates"]);
        // Without its tests it needs no other crate of ours.
        let manifest = format!("crates/{member}/Cargo.toml");
        let text = checkout.read(&manifest);
        checkout.write(&manifest, text.split("[dev-dependencies]").next().unwrap());
    }
    let program = "crates/tracy-instrument/tests/programs/events.rs";
    checkout.write("crates/tracy-instrument/examples/events.rs", &checkout.read(program));
    let manifest = std::fs::read_to_string(workspace_root().join("Cargo.toml")).unwrap();
    checkout
        .write("Cargo.toml", &manifest.replace(r#"*", "examples/*", "xtask"#, "tracy-instrument*"));
    checkout.run("cp", &[workspace_root().join("Cargo.lock").to_str().unwrap(), "."]);

    let target = test_support::tools_dir().join("older-pins");
    for (version, shared_holds) in [("0.11.0", 0), ("0.13.1", 0), ("0.14.0", 2)] {
        succeeds(&mut checkout.xtask(&["bump-tracy", version]));
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--quiet", "--lib", "--examples", "--features", "tracy"]);
        let built =
            run(cargo.current_dir(checkout.path("")).env("CARGO_TARGET_DIR", &target)).exits(0);
        assert_eq!(built.stderr, "", "{version}");

        let (mut client, port) = Running::start_client(
            Command::new(target.join("debug/examples/events")).env("TRACY_NO_SAMPLING", "1"),
        );
        client.wait_for_listener();
        let trace = checkout.path(format!("{version}.tracy"));
        let connection = Connection::open(([127, 0, 0, 1], port).into(), None).unwrap();
        let destination = Destination::create(&trace).unwrap();
        connection
            .record(destination, &Options::default(), &Control::default())
            .unwrap()
            .save()
            .unwrap();
        client.finish().exits(0);

        let trace = Contents::read(trace);
        assert!(trace.warning_codes().is_empty(), "{version}: {:?}", trace.warning_codes());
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
            assert_eq!(found, count, "{version}: {pattern} in {:#?}", trace.lines);
        }
    }
}
