//! `run`, on a program that starts an instrumented child.

use std::fs;
use std::path::Path;

use test_support::Contents;

use crate::support::{Package, Running, run};

/// The child runs for as long as the file `running` exists.
const MAIN: &str = r#"
    use std::{env, path::Path, process::Command, thread::sleep, time::Duration};

    unsafe extern "C" {
        safe fn ___tracy_connected() -> i32;
    }

    fn main() {
        if env::args().count() > 1 {
            tracy_instrument::zone!("in the child");
            while Path::new("running").exists() { sleep(Duration::from_millis(5)) }
            return;
        }
        tracy_instrument::zone!("in the parent");
        // So that the parent is the first client.
        while ___tracy_connected() == 0 { sleep(Duration::from_millis(1)) }
        assert!(Command::new(env::current_exe().unwrap()).arg("child").status().unwrap().success());
    }"#;

/// How many of the parent's zones and of the child's a trace has.
fn zone_counts(trace: &Path) -> [u64; 2] {
    let trace = Contents::read(trace);
    ["in the parent", "in the child"].map(|name| trace.count(&["zone", name]))
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only on Linux are a program's children recorded")]
fn a_child_is_recorded_only_with_the_flag() {
    let package = Package::instrumented("family", &[("src/main.rs", MAIN)]);
    let path = |name: &str| package.root.join(name);

    run(&mut package.tools(&["run", "--children", "-o", "all.tracy"])).exits(0);
    assert_eq!(zone_counts(&path("all.tracy")), [1, 0]);
    assert_eq!(zone_counts(&path("all.2-family.tracy")), [0, 1]);

    fs::write(path("running"), "").unwrap();
    let mut recorder = Running::start(&mut package.tools(&["run", "-o", "one.tracy"]));
    recorder.wait_for_output("`--children`");
    fs::remove_file(path("running")).unwrap();
    recorder.finish().exits(0);
    assert_eq!(zone_counts(&path("one.tracy")), [1, 0]);
    assert!(!path("one.2-family.tracy").exists());
}
