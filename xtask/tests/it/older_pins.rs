//! The real library's manifests, as `bump-tracy` moves the pin back and forth.

use test_support::workspace_root;

use crate::checkout::{Checkout, assert_contains, succeeds};

const MEMBERS: [&str; 4] = [
    "tracy-instrument",
    "tracy-instrument-cuda",
    "tracy-instrument-macros",
    "tracy-instrument-wait-stacks",
];

#[test]
fn the_library_resolves_at_older_pins_and_comes_back_unchanged() {
    let checkout = Checkout::new();
    for member in MEMBERS {
        let crate_dir = workspace_root().join("crates").join(member);
        checkout.run("cp", &["-R", crate_dir.to_str().unwrap(), "crates"]);
        // Without its tests it needs no other crate of ours.
        let manifest = format!("crates/{member}/Cargo.toml");
        let text = checkout.read(&manifest);
        checkout.write(&manifest, text.split("[dev-dependencies]").next().unwrap());
    }
    let manifest = std::fs::read_to_string(workspace_root().join("Cargo.toml")).unwrap();
    checkout
        .write("Cargo.toml", &manifest.replace(r#"*", "examples/*", "xtask"#, "tracy-instrument*"));
    checkout.run("cp", &[workspace_root().join("Cargo.lock").to_str().unwrap(), "."]);

    let manifests = || {
        ["Cargo.toml", "crates/tracy-instrument-wait-stacks/Cargo.toml"]
            .map(|file| checkout.read(file))
    };
    let before = manifests();
    for version in ["0.11.0", "0.12.2", "0.14.0", &tracy_versions::pinned().version.to_string()] {
        let output = succeeds(&mut checkout.xtask(&["bump-tracy", version]));
        assert_contains(&output, &format!("Everything agrees on Tracy {version}"));
    }
    assert_eq!(manifests(), before);
}
