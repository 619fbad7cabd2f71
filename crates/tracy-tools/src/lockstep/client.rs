//! Which Tracy is inside one `tracy-client-sys`.

use std::fs;
use std::path::{Path, PathBuf};

use tracy_install::ClientHeaders;
use tracy_versions::LockedClient;

use super::Resolved;
use crate::error::{Error, Result};

pub const CLIENT_CRATE: &str = "tracy-client-sys";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// The crate's version tells which Tracy it holds.
    Registry,
    /// A git repository or a path, which may hold any Tracy.
    Custom,
}

impl Origin {
    pub fn of(client: &LockedClient) -> Self {
        match client.source {
            Some(source) if !source.starts_with("git+") => Self::Registry,
            _ => Self::Custom,
        }
    }
}

/// Looks in the catalog, or else in the crate's headers. `ask_cargo` finds the crate's folder.
pub fn identify(
    crate_version: &str,
    origin: Origin,
    reason: String,
    ask_cargo: impl FnOnce() -> Option<PathBuf>,
) -> Result<Resolved> {
    let release = tracy_versions::release_of_client_sys(crate_version);
    if let (Some(release), Origin::Registry) = (release, origin) {
        return Ok(Resolved::new(release.version, reason));
    }
    let unpacked = if origin == Origin::Registry { unpacked(crate_version) } else { None };
    let headers = unpacked.or_else(|| headers_in(&ask_cargo()?));
    match (headers, release) {
        (Some(ClientHeaders { version, protocol }), _) => {
            Ok(Resolved { protocol: Some(protocol), ..Resolved::new(version, reason) })
        }
        (None, Some(release)) => {
            let warning = format!(
                "cannot read the headers of {reason}, so it is taken for Tracy {}",
                release.version
            );
            Ok(Resolved { warnings: vec![warning], ..Resolved::new(release.version, reason) })
        }
        (None, None) => Err(Error::new(format!("cannot tell which Tracy is in {reason}"))
            .note("it is not in the catalog, and its headers cannot be read")
            .hint("run `cargo fetch` to download it, or `cargo install tracy-tools` to update")),
    }
}

fn headers_in(crate_folder: &Path) -> Option<ClientHeaders> {
    ClientHeaders::read(&crate_folder.join("tracy")).ok()
}

/// The headers in Cargo's cache, which are found without starting Cargo.
fn unpacked(crate_version: &str) -> Option<ClientHeaders> {
    let cargo_home = std::env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".cargo")))?;
    let name = format!("{CLIENT_CRATE}-{crate_version}");
    let registries = fs::read_dir(cargo_home.join("registry/src")).ok()?;
    registries.flatten().find_map(|registry| headers_in(&registry.path().join(&name)))
}
