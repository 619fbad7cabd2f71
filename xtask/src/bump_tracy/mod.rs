//! `cargo xtask bump-tracy`: moves the pin and updates every file derived from it.
//!
//! If a step fails, the files are restored.

mod digests;

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tracy_install::write_if_changed;
use tracy_versions::Version;
use xshell::cmd;

use crate::catalog::{self, Catalog, Release};
use crate::repo::{Repo, SUBMODULE};
use crate::{check_versions, client_range};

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
    for (name, version) in release.client_crates()? {
        for manifest in manifests.iter().chain([&repo.root.join("Cargo.toml")]) {
            edit_version(repo, manifest, name, |old| client_range::ending_at(old, version))?;
        }
    }
    update_lock_file(repo, release)?;

    digests::fill_in(repo, catalog)?;
    edit_version(repo, &repo.root.join(catalog::FILE), "pin", |_| release.version().to_string())?;
    let table = Catalog::read(repo)?.to_rust()?;
    write_if_changed(&repo.root.join(catalog::GENERATED_FILE), table.as_bytes())?;

    // Last, because the index is not restored on failure.
    let commit = &release.commit;
    fs::create_dir_all(repo.root.join(SUBMODULE))?;
    cmd!(repo.sh, "git update-index --add --cacheinfo 160000,{commit},{SUBMODULE}").run()?;
    Ok(())
}

fn update_lock_file(repo: &Repo, release: &Release) -> Result<()> {
    repo.cargo().args(["update", "--quiet", "--workspace"]).run()?;
    // The requirements also allow older clients, and Cargo would keep one of those.
    for (name, version) in release.client_crates()? {
        for older in repo.locked_versions(name)? {
            if older.parse().is_ok_and(|older: Version| older < version) {
                let older = format!("{name}@{older}");
                let version = version.to_string();
                repo.cargo().args(["update", "--quiet", &older, "--precise", &version]).run()?;
            }
        }
    }
    Ok(())
}

/// Edits `key = "…"` or `key = { version = "…" }` in place, if `file` has it, so comments and layout stay.
fn edit_version(repo: &Repo, file: &Path, key: &str, edit: impl Fn(&str) -> String) -> Result<()> {
    let text = repo.sh.read_file(file)?;
    let mut lines: Vec<String> = text.split_inclusive('\n').map(String::from).collect();
    for line in &mut lines {
        if let Some(range) = version_range(line, key) {
            let version = edit(&line[range.clone()]);
            line.replace_range(range, &version);
        }
    }
    Ok(write_if_changed(file, lines.concat().as_bytes())?)
}

/// Where the version is, without its quotes, if `line` sets `key`.
fn version_range(line: &str, key: &str) -> Option<Range<usize>> {
    let (_, value) = line.split_once('=').filter(|(name, _)| name.trim() == key)?;
    let from = if value.trim_start().starts_with('{') { line.find("version")? } else { 0 };
    let start = from + line[from..].find(['"', '\''])? + 1;
    let end = start + line[start..].find(['"', '\''])?;
    Some(start..end)
}
