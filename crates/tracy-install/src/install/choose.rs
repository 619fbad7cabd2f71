//! Which prebuilt archive fits this machine, and who vouches for its digest.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::PathBuf;

use tracy_versions::{Platform, Version};

use super::job::Job;
use super::request::Installer;
use crate::download::{Archive, OFFLINE, published_digests};
use crate::{Digest, Error, Tool, Voucher, WindowSystem, files};

pub(super) const NO_X11: &str = "its GUI needs Wayland, not X11";

impl Installer {
    /// Whether upstream publishes `tool` for this machine. It may still fail to download or to run.
    pub fn has_prebuilt(&self, tool: Tool) -> bool {
        let fits = host().is_ok_and(|platform| check_published(platform, self.version).is_ok());
        fits && !self.needs_x11(tool)
    }

    pub(super) fn needs_x11(&self, tool: Tool) -> bool {
        let window_system = self.window_system.or_else(|| self.environment.window_system());
        cfg!(target_os = "linux")
            && tool == Tool::Profiler
            && window_system == Some(WindowSystem::X11)
    }
}

fn host() -> Result<Platform, String> {
    let host = Platform::ALL.into_iter().find(|platform| platform.name() == OS);
    host.ok_or("upstream publishes none for this system".into())
}

fn check_published(platform: Platform, version: Version) -> Result<(), String> {
    if !platform.has_archive(version) {
        return Err(format!("upstream publishes none of {version} for this system"));
    }
    other_processor(platform, ARCH, has_avx2()).map_or(Ok(()), |needed| {
        let name = platform.archive_name(version);
        Err(format!("`{name}` is built for {needed}, which this processor is not"))
    })
}

/// The archive for this machine, or why none can be used.
///
/// The user's digest comes first, then the catalog's. GitHub is asked only when there is neither.
pub(super) fn choose_archive(job: &Job<'_>) -> Result<(Archive, Voucher), String> {
    let version = job.request.version;
    let platform = host()?;
    let name = platform.archive_name(version);
    let archive = |sha256| Archive::prebuilt(version, name.clone(), sha256);
    if let Some(sha256) = &job.user_digest {
        return Ok((archive(sha256.clone()), Voucher::User));
    }
    check_published(platform, version)?;
    let assets = tracy_versions::release(version).map_or(&[][..], |release| release.assets);
    if let Some(asset) = assets.iter().find(|asset| asset.platform == platform) {
        return Ok((
            archive(asset.sha256.parse().expect("the catalog holds digests")),
            Voucher::Catalog,
        ));
    }
    // So that an earlier download serves offline, and costs nothing of the rate limit.
    let cache = job.locked.cache().map_err(|error| error.to_string())?;
    let remembered = fs::read_to_string(cache.join(memo_name(&name))).ok();
    let remembered = remembered.and_then(|text| text.parse().ok()).map(archive);
    let archive =
        match remembered.filter(|archive| archive.path_in(&cache).is_file()) {
            Some(archive) => archive,
            None => archive(ask_github(job, &name).map_err(|reason| {
                format!("the catalog has no digest for `{name}`, and {reason}")
            })?),
        };
    Ok((archive, Voucher::GitHub))
}

/// Keeps GitHub's digest, once the archive has matched it.
pub(super) fn remember(job: &Job<'_>, archive: &Archive) -> Result<(), Error> {
    let memo = job.locked.cache()?.join(memo_name(&archive.name));
    files::write_if_changed(&memo, archive.sha256.to_string().as_bytes())
}

fn memo_name(archive: &str) -> PathBuf {
    format!("{archive}.github-sha256").into()
}

fn ask_github(job: &Job<'_>, name: &str) -> Result<Digest, String> {
    if job.request.is_offline() {
        return Err(OFFLINE.into());
    }
    let mut digests = published_digests(job.request.version, &job.request.environment)?;
    digests.remove(name).ok_or("GitHub's API gives none".into())
}

/// What upstream's archive is built for, unless a processor of `architecture` runs it.
fn other_processor(platform: Platform, architecture: &str, has_avx2: bool) -> Option<&'static str> {
    match platform {
        Platform::MacOs => (architecture != "aarch64").then_some("Apple silicon"),
        Platform::Windows => (architecture != "x86_64" || !has_avx2).then_some("x86-64 with AVX2"),
        _ => (architecture != "x86_64").then_some("x86-64"),
    }
}

#[cfg(target_arch = "x86_64")]
fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2")
}

#[cfg(not(target_arch = "x86_64"))]
fn has_avx2() -> bool {
    false
}

#[test]
fn an_archive_fits_only_the_processor_that_it_is_built_for() {
    use Platform::{Linux, MacOs, Windows};
    for (platform, architecture, has_avx2, expected) in [
        (Linux, "x86_64", false, None),
        (Linux, "aarch64", false, Some("x86-64")),
        (MacOs, "aarch64", false, None),
        (MacOs, "x86_64", true, Some("Apple silicon")),
        (Windows, "x86_64", true, None),
        (Windows, "x86_64", false, Some("x86-64 with AVX2")),
        (Windows, "aarch64", false, Some("x86-64 with AVX2")),
    ] {
        assert_eq!(other_processor(platform, architecture, has_avx2), expected);
    }
}
