//! Builds the Rust programs that the benchmarks run.

use std::path::PathBuf;

use anyhow::Result;

use super::context::Bench;

/// Outside the workspace, so that the baselines stay out of its lock file. `tracy` makes the one
/// client loopback-only, and with default features off it does not broadcast.
const MANIFEST: &str = "\
[workspace]
[package]
name = 'programs'
edition = '2024'
[features]
timings = ['tracy-instrument/timings']
tracy = ['tracy-instrument/tracy', 'dep:tracing', 'dep:tracing-subscriber', 'dep:tracing-tracy']
[dependencies]
tracing = { version = '0.1', default-features = false, optional = true }
tracing-subscriber = { version = '0.3', default-features = false, optional = true }
tracing-tracy = { version = '0.12', default-features = false, features = ['enable'], optional = true }
";

/// Builds `NAME_program.rs` with `tracy` or `timings`.
pub fn build(bench: &Bench, name: &str, feature: &str) -> Result<PathBuf> {
    let repo = bench.repo;
    let project = test_support::tools_dir().join("bench-programs");
    let library = serde_json::to_string(&repo.root.join("crates/tracy-instrument"))?;
    let manifest = project.join("Cargo.toml");
    let source = repo.read(format!("xtask/src/bench/{name}_program.rs"))?;
    repo.sh.write_file(&manifest, format!("{MANIFEST}tracy-instrument.path = {library}\n"))?;
    repo.sh.write_file(project.join(format!("src/bin/{name}.rs")), source)?;
    repo.sh.write_file(project.join("Cargo.lock"), repo.read("Cargo.lock")?)?;
    let cargo = repo.cargo().args(["build", "--quiet", "--release", "--bin", name]);
    let target = project.join("target");
    let cargo = cargo.args(["--features", feature]).arg("--manifest-path").arg(manifest);
    cargo.arg("--target-dir").arg(&target).run()?;
    Ok(target.join("release").join(name))
}
