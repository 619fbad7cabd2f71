//! A copy of Tracy's source, and the version and protocol that its headers state.

use std::fs;
use std::path::{self, Path, PathBuf};
use std::str::FromStr;

use tracy_versions::{Release, Version};

use crate::error::{Action, Error, failed_to};

/// A copy of upstream's repository, known to be of one release.
#[derive(Clone, Debug)]
pub struct SourceTree {
    root: PathBuf,
    headers: ClientHeaders,
}

impl SourceTree {
    /// Opens the tree at `root`, and refuses it unless its headers state `release`.
    pub fn open(root: &Path, release: &Release) -> Result<Self, Error> {
        Self::open_version(root, release.version)
    }

    /// As [`SourceTree::open`], for a version that the catalog may lack.
    pub(crate) fn open_version(root: &Path, expected: Version) -> Result<Self, Error> {
        let path = path::absolute(root).map_err(failed_to(Action::Open, root))?;
        fs::read_dir(&path).map_err(failed_to(Action::Open, &path))?;
        let headers = ClientHeaders::read(&path.join("public"))?;
        headers.check(&path, expected)?;
        Ok(Self { root: path, headers })
    }

    /// The tree's top folder, as an absolute path.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The version that the tree holds.
    pub fn version(&self) -> Version {
        self.headers.version
    }

    /// The protocol that its client and tools speak.
    pub fn protocol(&self) -> u32 {
        self.headers.protocol
    }

    /// The folder with the client's source.
    pub fn client_dir(&self) -> PathBuf {
        self.root.join("public")
    }
}

/// What a client's own headers say about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClientHeaders {
    /// Tracy's version.
    pub version: Version,
    /// The protocol that it speaks.
    pub protocol: u32,
}

impl ClientHeaders {
    /// The header that states the version, relative to the client's folder.
    pub const VERSION_FILE: &str = "common/TracyVersion.hpp";
    /// The header that states the protocol, relative to the client's folder.
    pub const PROTOCOL_FILE: &str = "common/TracyProtocol.hpp";

    /// Reads upstream's `public/` folder, or the `tracy/` folder of a `tracy-client-sys` crate.
    pub fn read(client_dir: &Path) -> Result<Self, Error> {
        let part = |name| constant(client_dir, Self::VERSION_FILE, name);
        Ok(Self {
            version: Version::new(part("Major")?, part("Minor")?, part("Patch")?),
            protocol: constant(client_dir, Self::PROTOCOL_FILE, "ProtocolVersion")?,
        })
    }

    /// Refuses the source at `path` unless it is the release `expected`.
    pub(crate) fn check(self, path: &Path, expected: Version) -> Result<(), Error> {
        let path = path.to_owned();
        if self.version != expected {
            return Err(Error::WrongVersion { path, found: self.version, expected });
        }
        // Commits between two releases keep the older version number.
        match tracy_versions::release(expected).map(|release| release.protocol) {
            Some(expected_protocol) if self.protocol != expected_protocol => {
                Err(Error::WrongProtocol {
                    path,
                    found: self.protocol,
                    expected,
                    expected_protocol,
                })
            }
            _ => Ok(()),
        }
    }
}

/// Finds `name = NUMBER`, whether it is an enumerator (up to 0.13) or a `constexpr` (from 0.14).
fn constant<T: FromStr>(client_dir: &Path, file: &str, name: &str) -> Result<T, Error> {
    let not_source = |reason| Error::NotTracySource { path: client_dir.to_owned(), reason };
    let bytes = fs::read(client_dir.join(file))
        .map_err(|error| not_source(format!("cannot read `{file}` in it: {error}")))?;
    String::from_utf8_lossy(&bytes)
        .lines()
        .filter_map(|line| line.split("//").next()?.split_once('='))
        .filter(|(left, _)| left.split_whitespace().next_back() == Some(name))
        .find_map(|(_, right)| {
            right.trim().split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
        })
        .ok_or_else(|| not_source(format!("`{file}` gives no number for `{name}`")))
}
