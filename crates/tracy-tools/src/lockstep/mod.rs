//! Which Tracy a project uses.
//!
//! This runs each time a shim starts. With a catalogued client it only reads two files.

mod client;
mod finding;
#[cfg(test)]
mod tests;
mod version_file;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use tracy_versions::{LockedClient, Version};

pub use self::client::{CLIENT_CRATE, Origin, identify};
pub use self::finding::{Finding, Step};
pub use self::version_file::VersionFile;
use crate::error::{Context, Error, Result};
use crate::terminal::short_path;

const VERSION_VARIABLE: &str = "TRACY_TOOLS_VERSION";

/// The Tracy whose tools are to be used.
#[derive(Clone, Debug)]
pub struct Resolved {
    pub version: Version,
    /// Unknown for a version that was asked for by number and is not in the catalog.
    pub protocol: Option<u32>,
    /// Completes "VERSION comes from ...".
    pub reason: String,
    /// Whether it comes from `--tracy` or the variable.
    pub is_explicit: bool,
    /// For the command to print.
    pub warnings: Vec<String>,
}

impl Resolved {
    fn new(version: Version, reason: String) -> Self {
        let protocol = tracy_versions::release(version).map(|release| release.protocol);
        Self { version, protocol, reason, is_explicit: false, warnings: Vec::new() }
    }

    /// Whether the tools of one can talk to a client of the other.
    pub fn agrees_with(&self, other: &Self) -> bool {
        match (self.protocol, other.protocol) {
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => self.version == other.version,
        }
    }

    /// `Tracy 0.15.0 (protocol 83)`.
    pub fn name(&self) -> String {
        match self.protocol {
            Some(protocol) => format!("Tracy {} (protocol {protocol})", self.version),
            None => format!("Tracy {} (not in the catalog)", self.version),
        }
    }

    /// Says that these tools do not fit `client`.
    pub fn mismatch(&self, client: &Self) -> String {
        format!(
            "{} asks for {}, which cannot talk to a program built with {}",
            self.reason,
            self.name(),
            client.name()
        )
    }

    /// `0.15.0 comes from ...`.
    pub fn origin(&self) -> String {
        format!("{} comes from {}", self.version, self.reason)
    }
}

/// Resolves from the current folder. `explicit` is the value of `--tracy`.
pub fn resolve(explicit: Option<Version>) -> Result<Resolved> {
    resolve_in(&std::env::current_dir().context("cannot find the current folder")?, explicit)
}

/// The first of: `explicit`, the variable, the nearest `.tracy-version` or lock file, the pin.
pub fn resolve_in(folder: &Path, explicit: Option<Version>) -> Result<Resolved> {
    let folder = std::path::absolute(folder).context("cannot find the current folder")?;
    let Some(mut chosen) = overridden(explicit)? else {
        let (asked, locked) = project(&folder)?;
        return match (asked, locked) {
            (Some(asked), Some(locked)) if !asked.agrees_with(&locked) => {
                Err(Error::new(asked.mismatch(&locked))
                    .note(locked.origin())
                    .hint("run `cargo tracy check --fix`, or remove `.tracy-version`"))
            }
            (Some(asked), Some(Resolved { warnings, .. })) => Ok(Resolved { warnings, ..asked }),
            (asked, locked) => Ok(asked.or(locked).unwrap_or_else(pin)),
        };
    };
    match project(&folder) {
        Ok((_, Some(locked))) if !chosen.agrees_with(&locked) => {
            chosen.warnings.push(format!("{}\n{}", chosen.mismatch(&locked), locked.origin()));
        }
        Ok((Some(asked), Some(locked))) if !asked.agrees_with(&locked) => {
            chosen.warnings.push(asked.mismatch(&locked));
        }
        Ok(_) => {}
        Err(error) => {
            chosen.warnings.push(error.to_string().trim_start_matches("error: ").to_owned());
        }
    }
    Ok(chosen)
}

/// What `--tracy` or else the variable asks for.
pub fn overridden(explicit: Option<Version>) -> Result<Option<Resolved>> {
    let variable = std::env::var_os(VERSION_VARIABLE).unwrap_or_default();
    let (version, reason) = match (explicit, variable.to_string_lossy().trim()) {
        (Some(version), _) => (version, "`--tracy`".to_owned()),
        (None, "") => return Ok(None),
        (None, text) => {
            let version = text.parse().context(format_args!("cannot use `{VERSION_VARIABLE}`"))?;
            (version, format!("`{VERSION_VARIABLE}`"))
        }
    };
    Ok(Some(Resolved { is_explicit: true, ..Resolved::new(version, reason) }))
}

pub fn pin() -> Resolved {
    let reason = format!("the default of tracy-tools {}", env!("CARGO_PKG_VERSION"));
    Resolved::new(tracy_versions::pinned().version, reason)
}

/// What `.tracy-version` asks for, and what is locked. The search ends at a lock file's client.
fn project(start: &Path) -> Result<(Option<Resolved>, Option<Resolved>)> {
    let mut asked = None;
    for folder in start.ancestors() {
        if asked.is_none() {
            asked = VersionFile::read_in(folder)?.map(|file| file.resolved());
        }
        let Some(lock) = LockFile::read_in(folder)? else { continue };
        match &lock.clients()[..] {
            [] => {}
            [only] => return Ok((asked, Some(lock.identify(only)?))),
            several => return Err(lock.several(several)),
        }
    }
    Ok((asked, None))
}

pub struct LockFile {
    pub path: PathBuf,
    text: String,
}

impl LockFile {
    pub fn read_in(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join("Cargo.lock");
        Ok(read_text(&path)?.map(|text| Self { path, text }))
    }

    pub fn clients(&self) -> Vec<LockedClient<'_>> {
        tracy_versions::locked_clients(&self.text)
    }

    /// `` `tracy-client-sys 0.31.0` in Cargo.lock, through `tracing-tracy` ``.
    pub fn describe(&self, client: &LockedClient) -> String {
        let through = client.through.map(|name| format!(", through `{name}`")).unwrap_or_default();
        format!("`{CLIENT_CRATE} {}` in {}{through}", client.version, short_path(&self.path))
    }

    fn identify(&self, client: &LockedClient) -> Result<Resolved> {
        let ask_cargo = || crate::cargo::locked_client_folder(&self.path, client.version);
        identify(client.version, Origin::of(client), self.describe(client), ask_cargo)
    }

    fn several(&self, clients: &[LockedClient]) -> Error {
        let path = short_path(&self.path);
        let mut error = Error::new(format!("{path} holds {} Tracy clients", clients.len()));
        for client in clients {
            let reason = self.describe(client);
            error = error.note(match tracy_versions::release_of_client_sys(client.version) {
                Some(release) => {
                    format!(
                        "{} comes from {reason}",
                        Resolved::new(release.version, <_>::default()).name()
                    )
                }
                None => format!("one is {reason}"),
            });
        }
        error
            .hint("run `cargo tracy check --fix`")
            .hint(format!("or choose one with `{VERSION_VARIABLE}`"))
    }
}

/// A file's text as any editor may have saved it, or `None` if there is no such file.
fn read_text(path: &Path) -> Result<Option<String>> {
    // Opening a pipe would wait forever.
    let bytes = match path.is_file().then(|| fs::read(path)) {
        None => return Ok(None),
        Some(Err(error)) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Some(bytes) => bytes.with_context(|| format!("cannot read `{}`", short_path(path)))?,
    };
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.chunks_exact(2).map(|pair| unit([pair[0], pair[1]])).collect();
        String::from_utf16_lossy(&units)
    };
    let mut text = match bytes[..] {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => utf16(u16::from_be_bytes),
        _ => String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
    };
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(Some(text))
}
