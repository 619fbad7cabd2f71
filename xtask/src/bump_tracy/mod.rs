//! `cargo xtask bump-tracy`: moves the pin and updates every file derived from it.
//!
//! If a step fails, the files are restored.

mod digests;
mod features;

use std::fs;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result};
use tracy_install::write_if_changed;
use tracy_versions::Version;
use xshell::cmd;

use crate::catalog::{self, Catalog, Release};
use crate::check_versions;
use crate::repo::{Repo, SUBMODULE};

const LOCK_FILE: &str = "Cargo.lock";
const FILES: [&str; 4] = [catalog::FILE, catalog::GENERATED_FILE, "Cargo.toml", LOCK_FILE];

pub fn run(repo: &Repo, version: Option<Version>) -> Result<()> {
    let catalog = Catalog::read(repo)?;
    let release = version.map_or_else(|| catalog.pinned(), |version| catalog.release(version))?;
    let members = repo.members()?.packages.into_iter();
    let manifests: Vec<PathBuf> = members.map(|package| package.manifest_path.into()).collect();

    let mut originals = Vec::new();
    for path in FILES.iter().map(|file| repo.root.join(file)).chain(manifests.clone()) {
        let contents =
            fs::read(&path).with_context(|| format!("cannot read `{}`", path.display()))?;
        originals.push((path, contents));
    }
    if let Err(error) = move_pin(repo, &catalog, release, &manifests) {
        for (path, contents) in originals {
            write_if_changed(&path, &contents)?;
        }
        return Err(error.context("nothing was changed"));
    }
    check_versions::run(repo)
}

fn move_pin(
    repo: &Repo,
    catalog: &Catalog,
    release: &Release,
    manifests: &[PathBuf],
) -> Result<()> {
    let mut is_new_client = false;
    for (name, version) in release.client_crates()? {
        set_version(repo, "Cargo.toml", name, &format!("={version}"))?;
        is_new_client |= repo.locked_versions(name)? != [version.to_string()];
    }
    if is_new_client {
        fit_features(repo, release, manifests)?;
    }
    update_lock_file(repo, release)?;

    digests::fill_in(repo, catalog)?;
    set_version(repo, catalog::FILE, "pin", &release.version().to_string())?;
    let table = Catalog::read(repo)?.to_rust()?;
    write_if_changed(&repo.root.join(catalog::GENERATED_FILE), table.as_bytes())?;

    // Last, because the index is not restored on failure.
    let commit = &release.commit;
    fs::create_dir_all(repo.root.join(SUBMODULE))?;
    cmd!(repo.sh, "git update-index --add --cacheinfo 160000,{commit},{SUBMODULE}").run()?;
    Ok(())
}

/// Cargo tells a crate's features only once it has resolved it, so that is first done with none.
fn fit_features(repo: &Repo, release: &Release, manifests: &[PathBuf]) -> Result<()> {
    let lock_file = repo.sh.read_binary_file(LOCK_FILE)?;
    features::keep_only(repo, manifests, &[])?;
    update_lock_file(repo, release)?;
    let available = features::of_locked_client(repo)?;
    // Otherwise what only a feature depends on would lose its locked version.
    write_if_changed(&repo.root.join(LOCK_FILE), &lock_file)?;
    for feature in features::keep_only(repo, manifests, &available)? {
        eprintln!(
            "note: this `tracy-client` has no feature `{feature}`, so our crates leave it out"
        );
    }
    Ok(())
}

fn update_lock_file(repo: &Repo, release: &Release) -> Result<()> {
    repo.cargo().args(["update", "--quiet", "--workspace"]).run()?;
    // `tracy-client` accepts several `tracy-client-sys`, so Cargo may keep the old one beside ours.
    for (name, version) in release.client_crates()? {
        let version = version.to_string();
        for other in repo.locked_versions(name)?.into_iter().filter(|locked| *locked != version) {
            let other = format!("{name}@{other}");
            repo.cargo().args(["update", "--quiet", &other, "--precise", &version]).run()?;
        }
    }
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
    Ok(write_if_changed(&repo.root.join(file), lines.concat().as_bytes())?)
}

/// Where the version is, without its quotes, if `line` sets `key`.
fn version_range(line: &str, key: &str) -> Option<Range<usize>> {
    let (_, value) = line.split_once('=').filter(|(name, _)| name.trim() == key)?;
    let from = if value.trim_start().starts_with('{') { line.find("version")? } else { 0 };
    let start = from + line[from..].find(['"', '\''])? + 1;
    let end = start + line[start..].find(['"', '\''])?;
    Some(start..end)
}
