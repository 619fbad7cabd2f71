//! Cargo's home folder.

use std::path::PathBuf;

use super::invoke::Cargo;

/// `CARGO_HOME`, or else `~/.cargo`.
pub fn cargo_home(cargo: &Cargo) -> Option<PathBuf> {
    match cargo.var("CARGO_HOME").filter(|home| !home.is_empty()) {
        Some(home) => Some(cargo.cwd.join(home)),
        None => std::env::home_dir().map(|home| home.join(".cargo")),
    }
}

/// Where Cargo may have unpacked a published crate: one folder for each registry. This starts no Cargo.
pub fn unpacked_crate_folders(cargo: &Cargo, name: &str, version: &str) -> Vec<PathBuf> {
    let registries = cargo_home(cargo).and_then(|home| home.join("registry/src").read_dir().ok());
    let registries = registries.into_iter().flatten().flatten();
    registries.map(|registry| registry.path().join(format!("{name}-{version}"))).collect()
}
