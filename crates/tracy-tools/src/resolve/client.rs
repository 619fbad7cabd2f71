//! Which Tracy is inside one `tracy-client-sys`.

use std::path::{Path, PathBuf};

use tracy_install::ClientHeaders;

use super::resolved::{Reason, Resolved};
use crate::cargo::{self, CLIENT_CRATE, Cargo, CargoOptions, Origin};
use crate::diagnostic::{Code, Diagnostic, Result};

/// Looks in the catalog, or else in the crate's headers. `find_folder` asks Cargo where the crate is,
/// which is slow, so it is the last resort.
pub fn identify(
    crate_version: &str,
    origin: Origin,
    description: String,
    find_folder: impl FnOnce() -> Option<PathBuf>,
) -> Result<Resolved> {
    let reason = Reason::Client(description);
    let release = tracy_versions::release_of_client_sys(crate_version);
    if let (Some(release), Origin::Registry) = (release, origin) {
        return Ok(Resolved::new(release.version, reason));
    }
    let cached = if origin == Origin::Registry { cached_headers(crate_version) } else { None };
    if let Some(headers) = cached.or_else(|| headers_in(&find_folder()?)) {
        return Ok(Resolved::from_headers(headers, reason));
    }
    let Some(release) = release else {
        return Err(Diagnostic::error(format!("cannot tell which Tracy is in {reason}"))
            .with_code(Code::UnknownClient)
            .note("it is not in the catalog, and its headers cannot be read")
            .hint("run `cargo fetch` to download it, or `cargo install tracy-tools` to update"));
    };
    let version = release.version;
    let message = format!("cannot read the headers of {reason}, so Tracy {version} is assumed");
    let warnings = vec![Diagnostic::warning(message).with_code(Code::AssumedClient)];
    Ok(Resolved { warnings, ..Resolved::new(version, reason) })
}

fn headers_in(crate_folder: &Path) -> Option<ClientHeaders> {
    ClientHeaders::read(&crate_folder.join("tracy")).ok()
}

fn cached_headers(crate_version: &str) -> Option<ClientHeaders> {
    let cargo = Cargo::new(CargoOptions::default()).ok()?;
    let folders = cargo::unpacked_crate_folders(&cargo, CLIENT_CRATE, crate_version);
    folders.iter().find_map(|folder| headers_in(folder))
}
