//! Getting an archive with the right digest: from the cache, a mirror or upstream.
//!
//! Bytes go to a `.part` file in the cache, which a later attempt or run resumes. It gets its final
//! name only when its SHA-256 digest is right, so the source of the bytes need not be trusted.

mod error;
mod github;
mod http;
mod proxy;
mod url;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tracy_versions::Version;

use crate::digest::Digest;
use crate::environment::{Environment, TRACY_TOOLS_MIRROR};
use crate::error::{Action, Error, failed_to};
use crate::event::Event;
use crate::files;
pub(crate) use error::{FetchError, OFFLINE};
pub use github::published_digests;
pub(crate) use http::PROBE_TIMEOUT;
use url::local_path;
pub(crate) use url::redact;

pub(crate) const UPSTREAM: &str = "https://github.com/wolfpld/tracy";

/// One of a release's archives.
pub(crate) struct Archive {
    pub(crate) name: String,
    /// What a browser calls the file, if that differs. A mirror may use either name.
    other_name: Option<String>,
    /// A pack has none.
    upstream_url: Option<String>,
    pub(crate) sha256: Digest,
}

impl Archive {
    pub(crate) fn prebuilt(version: Version, name: String, sha256: Digest) -> Self {
        let upstream_url = Some(format!("{UPSTREAM}/releases/download/v{version}/{name}"));
        Self { name, other_name: None, upstream_url, sha256 }
    }

    pub(crate) fn source(version: Version, sha256: Digest) -> Self {
        let name = format!("v{version}.tar.gz");
        let upstream_url = Some(format!("{UPSTREAM}/archive/refs/tags/{name}"));
        Self { name, other_name: Some(format!("tracy-{version}.tar.gz")), upstream_url, sha256 }
    }

    /// The catalog's digest of the source archive.
    pub(crate) fn source_digest(version: Version) -> Option<Digest> {
        let release = tracy_versions::release(version)?;
        Some(release.source_sha256?.parse().expect("the catalog holds digests"))
    }

    pub(crate) fn pack(version: Version, sha256: Digest) -> Self {
        Self { name: mirror_name_of_pack(version), other_name: None, upstream_url: None, sha256 }
    }

    /// Its place in `cache`. With the digest in the name, a download never resumes another file's bytes.
    pub(crate) fn path_in(&self, cache: &Path) -> PathBuf {
        cache.join(format!("{}-{}", self.sha256.short(), self.name))
    }

    /// Whether a download would start. Returns the file, if it is on this machine.
    ///
    /// The error is the first URL that was tried, and the reason.
    pub(crate) fn reach(
        &self,
        offline: bool,
        environment: &Environment,
    ) -> Result<Option<PathBuf>, (String, String)> {
        let mut reasons = Vec::new();
        for url in self.urls(environment).map_err(|error| (self.name.clone(), error.to_string()))? {
            let reason = match local_path(&url) {
                Some(path) if path.is_file() => return Ok(Some(path)),
                Some(_) => "there is no such file".into(),
                None if offline => OFFLINE.into(),
                None => match http::ask(&url, &[], environment) {
                    Ok(answer) if answer.status().is_success() => return Ok(None),
                    Ok(answer) => format!("the server answered {}", answer.status()),
                    Err(error) => error.into_reason(),
                },
            };
            reasons.push((redact(&url), reason));
        }
        Err(reasons.into_iter().next().unwrap_or_default())
    }

    fn urls(&self, environment: &Environment) -> Result<Vec<String>, Error> {
        let Some(mirror) = environment.var(TRACY_TOOLS_MIRROR) else {
            return Ok(Vec::from_iter(self.upstream_url.clone()));
        };
        let mirror = mirror.to_string_lossy();
        let mirror = mirror.trim();
        if !["https://", "http://", "file://"].iter().any(|scheme| mirror.starts_with(scheme)) {
            return Err(Error::BadMirror { mirror: redact(mirror) });
        }
        let base = mirror.strip_suffix('/').unwrap_or(mirror);
        let names = [&self.name].into_iter().chain(&self.other_name);
        Ok(names.map(|name| format!("{base}/{name}")).collect())
    }

    pub(crate) fn matches(&self, file: &Path) -> bool {
        Digest::of_file(file).is_ok_and(|found| found == self.sha256)
    }

    /// Checks the digest of `file`, which came from `url`.
    pub(crate) fn check(&self, file: &Path, url: &str) -> Result<(), Error> {
        let found = files::digest(file)?;
        if found != self.sha256 {
            return Err(Error::WrongDigest {
                url: redact(url),
                expected: self.sha256.clone(),
                found,
            });
        }
        Ok(())
    }
}

/// The name under which a mirror serves a pack.
pub fn mirror_name_of_pack(version: Version) -> String {
    format!("tracy-{version}-pack.tar.gz")
}

pub(crate) struct Fetcher<'a> {
    pub(crate) cache: PathBuf,
    pub(crate) offline: bool,
    pub(crate) environment: &'a Environment,
    pub(crate) events: &'a mut dyn FnMut(Event<'_>),
}

impl Fetcher<'_> {
    /// Returns the archive's path in the cache, once it has the right digest.
    pub(crate) fn fetch(&mut self, archive: &Archive) -> Result<PathBuf, FetchError> {
        let complete = archive.path_in(&self.cache);
        if archive.matches(&complete) {
            return Ok(complete);
        }
        let part = complete.with_added_extension("part");
        if !archive.matches(&part) {
            self.fetch_from_any_url(archive, &part)?;
        }
        fs::rename(&part, &complete).map_err(failed_to(Action::Write, &complete))?;
        Ok(complete)
    }

    fn fetch_from_any_url(&mut self, archive: &Archive, part: &Path) -> Result<(), FetchError> {
        let mut reasons = Vec::new();
        for url in archive.urls(self.environment)? {
            let describe = |reason| format!("cannot get `{}`: {reason}", redact(&url));
            match self.fetch_from(&url, archive, part) {
                Ok(()) => return Ok(()),
                Err(FetchError::NotFound(reason)) => reasons.push(describe(reason)),
                Err(FetchError::Unavailable(reason)) => {
                    reasons.push(describe(reason));
                    break;
                }
                Err(error @ FetchError::Abort(_)) => {
                    // Its bytes are wrong, or the disk needs the room.
                    let _ = fs::remove_file(part);
                    return Err(error);
                }
            }
        }
        Err(FetchError::Unavailable(reasons.join("; ")))
    }

    fn fetch_from(&mut self, url: &str, archive: &Archive, part: &Path) -> Result<(), FetchError> {
        if let Some(path) = local_path(url) {
            copy_local_file(&path, part)?;
            return Ok(archive.check(part, url)?);
        }
        if self.offline {
            return Err(FetchError::Unavailable(OFFLINE.into()));
        }
        (self.events)(Event::Downloading { url: &redact(url) });
        let is_resumed = part.exists();
        http::download(url, part, self.environment, self.events)?;
        match archive.check(part, url) {
            Err(Error::WrongDigest { .. }) if is_resumed => {
                (self.events)(Event::Retrying {
                    reason: "the resumed download has the wrong digest",
                });
                fs::remove_file(part).map_err(failed_to(Action::Remove, part))?;
                self.fetch_from(url, archive, part)
            }
            result => Ok(result?),
        }
    }
}

fn copy_local_file(path: &Path, part: &Path) -> Result<(), FetchError> {
    match fs::metadata(path) {
        Ok(file) if file.is_file() => {}
        Ok(_) => return Err(FetchError::NotFound("it is not a file".into())),
        Err(error) => return Err(FetchError::NotFound(error.to_string())),
    }
    // Not `fs::copy`, which would also copy a read-only mirror's permissions.
    let mut from = File::open(path).map_err(failed_to(Action::Read, path))?;
    let mut to = File::create(part).map_err(failed_to(Action::Write, part))?;
    io::copy(&mut from, &mut to).map_err(failed_to(Action::Write, part))?;
    Ok(())
}
