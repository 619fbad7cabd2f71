//! The rules, applied to this workspace.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::imports::{parse, resolve, rules};

/// From the top. A module may use those of its own layer and below.
const LAYERS: &[&[&str]] = &[
    &["commands"],
    &["shim", "session", "check"],
    &["toolchain"],
    &["resolve"],
    &["cargo", "git"],
    &["ui", "diagnostic", "fs", "platform"],
];

fn root() -> PathBuf {
    let here = env::current_dir().unwrap();
    here.ancestors().find(|folder| folder.join("versions.toml").exists()).unwrap().into()
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths =
        Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
    paths.sort();
    paths
}

#[test]
fn no_crate_has_an_import_circle() {
    let root = root();
    let packages = [children(&root.join("crates")), children(&root.join("examples"))].concat();
    let mut circles = Vec::new();
    for package in packages.into_iter().chain([root.join("xtask")]) {
        let src = package.join("src");
        let name = package.file_name().unwrap().display();
        let roots = ["lib.rs", "main.rs"].into_iter().filter(|file| src.join(file).exists());
        let roots = Vec::from_iter(roots);
        assert!(!roots.is_empty(), "`{name}` has no `lib.rs` and no `main.rs`");
        for file in roots {
            let dependencies = resolve::dependencies(&parse::read_crate(&src, file.as_ref()));
            circles
                .extend(rules::circles(&dependencies).iter().map(|text| format!("{name}: {text}")));
        }
    }
    assert!(circles.is_empty(), "import circles:\n{}", circles.join("\n"));
}

#[test]
fn tracy_tools_keeps_its_layers() {
    let parsed = parse::read_crate(&root().join("crates/tracy-tools/src"), "lib.rs".as_ref());
    let dependencies = resolve::dependencies(&parsed);
    assert!(!dependencies.is_empty());
    let breaches = rules::breaches(&dependencies, LAYERS);
    assert!(breaches.is_empty(), "breaches of the layer order:\n{}", breaches.join("\n"));
}
