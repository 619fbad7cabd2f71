//! `cargo xtask bump-tracy`: moves the pin and updates every file derived from it.
//!
//! If a step fails, the files are restored.

use std::fs;
use std::ops::Range;

use anyhow::{Context, Result};
use tracy_versions::Version;
use xshell::cmd;

use crate::catalog::{self, Catalog, Release};
use crate::check_versions;
use crate::repo::{Repo, SUBMODULE, write_if_changed};

const FILES: [&str; 4] = [catalog::FILE, catalog::GENERATED_FILE, "Cargo.toml", "Cargo.lock"];

pub fn run(repo: &Repo, version: Option<Version>) -> Result<()> {
    let catalog = Catalog::read(repo)?;
    let release = version.map_or_else(|| catalog.pinned(), |version| catalog.release(version))?;

    let mut originals = Vec::new();
    for file in FILES {
        let contents =
            fs::read(repo.root.join(file)).with_context(|| format!("cannot read `{file}`"))?;
        originals.push((repo.root.join(file), contents));
    }
    if let Err(error) = move_pin(repo, release) {
        for (path, contents) in originals {
            write_if_changed(&path, &contents)?;
        }
        return Err(error.context("nothing was changed"));
    }
    check_versions::run(repo)
}

fn move_pin(repo: &Repo, release: &Release) -> Result<()> {
    for (name, version) in release.client_crates()? {
        set_version(repo, "Cargo.toml", name, &format!("={version}"))?;
    }
    set_version(repo, catalog::FILE, "pin", &release.version().to_string())?;
    let table = Catalog::read(repo)?.to_rust()?;
    write_if_changed(&repo.root.join(catalog::GENERATED_FILE), table.as_bytes())?;
    repo.cargo().args(["update", "--workspace"]).run()?;
    // `tracy-client` accepts several `tracy-client-sys`, so Cargo may keep the old one beside ours.
    for (name, version) in release.client_crates()? {
        let version = version.to_string();
        for other in repo.locked_versions(name)?.into_iter().filter(|locked| *locked != version) {
            repo.cargo()
                .args(["update", &format!("{name}@{other}"), "--precise", &version])
                .run()?;
        }
    }

    // Last, because the index is not restored on failure.
    let commit = &release.commit;
    fs::create_dir_all(repo.root.join(SUBMODULE))?;
    cmd!(repo.sh, "git update-index --add --cacheinfo 160000,{commit},{SUBMODULE}").run()?;
    Ok(())
}

/// Edits `key = "…"` or `key = { version = "…" }` in place, so comments and layout stay.
fn set_version(repo: &Repo, file: &str, key: &str, version: &str) -> Result<()> {
    let text = repo.sh.read_file(file)?;
    let mut lines: Vec<String> = text.split_inclusive('\n').map(String::from).collect();
    let (line, range) = (lines.iter_mut())
        .find_map(|line| version_range(line, key).map(|range| (line, range)))
        .with_context(|| format!("`{file}` has no line that gives a version for `{key}`"))?;
    line.replace_range(range, version);
    write_if_changed(&repo.root.join(file), lines.concat().as_bytes())
}

/// Where the version is, without its quotes, if `line` sets `key`.
fn version_range(line: &str, key: &str) -> Option<Range<usize>> {
    let (_, value) = line.split_once('=').filter(|(name, _)| name.trim() == key)?;
    let from = if value.trim_start().starts_with('{') { line.find("version")? } else { 0 };
    let start = from + line[from..].find(['"', '\''])? + 1;
    let end = start + line[start..].find(['"', '\''])?;
    Some(start..end)
}
