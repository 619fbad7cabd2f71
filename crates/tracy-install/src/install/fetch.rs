//! Getting an archive with the right digest: from the cache, a mirror or upstream.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use tracy_versions::Version;

use super::{Event, Installer, http};
use crate::Digest;
use crate::environment::TRACY_TOOLS_MIRROR;
use crate::error::{Error, failed_to};

const UPSTREAM: &str = "https://github.com/wolfpld/tracy";

/// One of a release's archives.
pub(super) struct Archive {
    pub(super) name: String,
    /// What a browser calls the file, if that differs. A mirror may use either name.
    saved_as: Option<String>,
    upstream: String,
    pub(super) sha256: Digest,
}

pub(super) enum Failure {
    /// There is no such file.
    Absent(String),
    /// It cannot be had now.
    Unavailable(String),
    /// No other way may be tried.
    Fatal(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

impl Archive {
    pub(super) fn prebuilt(version: Version, name: String, sha256: Digest) -> Self {
        let upstream = format!("{UPSTREAM}/releases/download/v{version}/{name}");
        Self { name, saved_as: None, upstream, sha256 }
    }

    pub(super) fn source(version: Version, sha256: Digest) -> Self {
        let name = format!("v{version}.tar.gz");
        let upstream = format!("{UPSTREAM}/archive/refs/tags/{name}");
        Self { name, saved_as: Some(format!("tracy-{version}.tar.gz")), upstream, sha256 }
    }

    /// Returns the archive's place in `cache`, once it has the digest.
    pub(super) fn fetch(
        &self,
        installer: &Installer,
        cache: &Path,
        events: &mut dyn FnMut(Event<'_>),
    ) -> Result<PathBuf, Failure> {
        // With the digest in the name, a download never resumes another file's bytes.
        let name = format!("{:.16}-{}", self.sha256, self.name);
        let (whole, part) = (cache.join(&name), cache.join(name + ".part"));
        if self.check(&whole, "").is_ok() {
            return Ok(whole);
        }
        if self.check(&part, "").is_err() {
            let mut reasons = Vec::new();
            let urls = self.urls(installer)?;
            for (index, url) in urls.iter().enumerate() {
                let failure = match self.transfer(url, &part, installer, events) {
                    Ok(()) => break,
                    Err(failure) => failure,
                };
                let is_absent = matches!(failure, Failure::Absent(_));
                let (Failure::Absent(reason) | Failure::Unavailable(reason)) = failure else {
                    // Its bytes are wrong, or the disk needs the room.
                    let _ = fs::remove_file(&part);
                    return Err(failure);
                };
                reasons.push(format!("cannot get `{}`: {reason}", without_password(url)));
                if !is_absent || index + 1 == urls.len() {
                    return Err(Failure::Unavailable(reasons.join("; ")));
                }
            }
        }
        fs::rename(&part, &whole).map_err(failed_to("write", &whole))?;
        Ok(whole)
    }

    fn urls(&self, installer: &Installer) -> Result<Vec<String>, Error> {
        let Some(mirror) = installer.environment.var(TRACY_TOOLS_MIRROR) else {
            return Ok(vec![self.upstream.clone()]);
        };
        let mirror = mirror.to_string_lossy();
        let mirror = mirror.trim();
        if !["https://", "http://", "file://"].iter().any(|scheme| mirror.starts_with(scheme)) {
            return Err(Error::BadMirror { mirror: without_password(mirror) });
        }
        let base = mirror.strip_suffix('/').unwrap_or(mirror);
        let names = [&self.name].into_iter().chain(&self.saved_as);
        Ok(names.map(|name| format!("{base}/{name}")).collect())
    }

    fn transfer(
        &self,
        url: &str,
        part: &Path,
        installer: &Installer,
        events: &mut dyn FnMut(Event<'_>),
    ) -> Result<(), Failure> {
        let shown = without_password(url);
        if let Some(path) = local_path(url) {
            match fs::metadata(&path) {
                Ok(file) if file.is_file() => {}
                Ok(_) => return Err(Failure::Absent("it is not a file".into())),
                Err(error) => return Err(Failure::Absent(error.to_string())),
            }
            // Not `fs::copy`, which would bring a read-only mirror's permissions along.
            let mut from = fs::File::open(&path).map_err(failed_to("read", &path))?;
            let copied = fs::File::create(part).and_then(|mut to| io::copy(&mut from, &mut to));
            copied.map_err(failed_to("write", part))?;
            return Ok(self.check(part, &shown)?);
        }
        if installer.is_offline() {
            return Err(Failure::Unavailable("offline mode is on".into()));
        }
        events(Event::Downloading { url: &shown });
        let has_old_bytes = part.exists();
        http::download(url, part, &installer.environment, events)?;
        match self.check(part, &shown) {
            Err(Error::WrongDigest { .. }) if has_old_bytes => {
                events(Event::Retrying { reason: "the start from an earlier run does not fit" });
                fs::remove_file(part).map_err(failed_to("remove", part))?;
                self.transfer(url, part, installer, events)
            }
            outcome => Ok(outcome?),
        }
    }

    fn check(&self, file: &Path, url: &str) -> Result<(), Error> {
        let found = Digest::of_file(file).map_err(failed_to("read", file))?;
        if found != self.sha256 {
            return Err(Error::WrongDigest {
                url: url.into(),
                expected: self.sha256.clone(),
                found,
            });
        }
        Ok(())
    }
}

fn without_password(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    match rest.split('/').next().and_then(|host| host.rfind('@')) {
        Some(at) => format!("{scheme}://***{}", &rest[at..]),
        None => url.to_owned(),
    }
}

/// The path in a `file://` URL, which users write with and without escapes.
fn local_path(url: &str) -> Option<PathBuf> {
    let path = url.strip_prefix("file://")?;
    let path = path.strip_prefix("localhost").filter(|rest| rest.starts_with('/')).unwrap_or(path);
    let path = path.strip_prefix('/').filter(|_| cfg!(windows)).unwrap_or(path);
    if Path::new(path).exists() {
        return Some(path.into());
    }
    let mut pieces = path.split('%');
    let mut bytes = Vec::from(pieces.next()?);
    for piece in pieces {
        match piece.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(piece[2..].bytes())),
            None => bytes.extend([b'%'].into_iter().chain(piece.bytes())),
        }
    }
    Some(String::from_utf8_lossy(&bytes).into_owned().into())
}
