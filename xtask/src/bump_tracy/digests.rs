//! Filling in the catalog's missing digests of prebuilt archives, from GitHub's releases API.

use anyhow::{Context, Result};
use tracy_install::{Digest, Environment, published_digests, write_if_changed};
use tracy_versions::{Platform, Version};

use crate::catalog::{self, Catalog};
use crate::repo::Repo;

/// A digest that the catalog has is never replaced. Without an answer, this only leaves a note.
pub fn fill_in(repo: &Repo, catalog: &Catalog) -> Result<()> {
    let environment = Environment::default();
    for release in catalog.releases().iter().rev() {
        let version = release.version();
        let platforms =
            || Platform::ALL.into_iter().filter(|platform| platform.has_archive(version));
        if platforms().all(|platform| release.asset_digest(platform).is_some()) {
            continue;
        }
        let answer = if environment.is_offline() {
            Err("offline mode is on".into())
        } else {
            published_digests(version, &environment)
        };
        let published = match answer {
            Ok(published) => published,
            Err(reason) => {
                eprintln!(
                    "note: the catalog still lacks digests of {version}'s archives: {reason}"
                );
                return Ok(());
            }
        };
        for platform in platforms() {
            let name = platform.archive_name(version);
            match (release.asset_digest(platform), published.get(&name)) {
                (None, Some(digest)) => {
                    add(repo, version, platform, digest)?;
                    eprintln!("Added the digest of {name}, from GitHub's releases API");
                }
                (Some(ours), Some(theirs)) if ours != theirs.to_string() => {
                    eprintln!(
                        "warning: GitHub gives {theirs} for {name}; the catalog's digest stays"
                    );
                }
                _ => {}
            }
        }
    }
    Ok(())
}

/// Adds a line after the last key of the release's table, so comments and layout stay.
fn add(repo: &Repo, version: Version, platform: Platform, digest: &Digest) -> Result<()> {
    let text = repo.sh.read_file(catalog::FILE)?;
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut lines: Vec<&str> = text.lines().collect();
    let names_release = |line: &&str| {
        let value = line.split_once('=').filter(|(key, _)| key.trim() == "version");
        let quoted = value.and_then(|(_, value)| value.split(['"', '\'']).nth(1));
        quoted.is_some_and(|text| text.parse() == Ok(version))
    };
    let start = lines.iter().position(names_release);
    let start = start.with_context(|| format!("`{}` has no line for {version}", catalog::FILE))?;
    let table =
        lines[start..].iter().map(|line| line.trim()).take_while(|line| !line.starts_with('['));
    let keys = table.enumerate().filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let last = start + keys.last().map_or(0, |(index, _)| index);

    let new = format!("asset-sha256.{} = \"{digest}\" # from GitHub's API", platform.name());
    lines.insert(last + 1, &new);
    Ok(write_if_changed(&repo.root.join(catalog::FILE), (lines.join(ending) + ending).as_bytes())?)
}
