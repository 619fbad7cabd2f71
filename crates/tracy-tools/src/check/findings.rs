//! Each thing that can be wrong with a project, and its message. `severity` decides which are errors.

use std::fmt::Display;

use tracy_versions::{LockedClient, Version, describe_protocol};

use super::repair::catalog_version;
use crate::cargo::{CLIENT_CRATE, Cargo, Client, WRAPPER_CRATE};
use crate::diagnostic::{Code, Diagnostic, Fix, quoted_list};
use crate::fs::relative_path;
use crate::resolve::{self, Copies, LockFile, Resolved, VersionFile};

fn finding(code: Code, message: impl Display) -> Diagnostic {
    Diagnostic::error(message).with_code(code)
}

pub fn no_client() -> Diagnostic {
    finding(Code::NoClient, "this project has no Tracy client")
        .hint("to add one, depend on `tracy-instrument`")
}

pub fn no_copy(copies: &Copies, requested: Option<&Resolved>) -> Diagnostic {
    let mut found = finding(
        Code::NoClient,
        "found no Cargo.toml and no copy of Tracy, so there is no client to check",
    );
    if copies.is_cut_short {
        found = found.note(format!("the search ends after {} folders", resolve::MAX_FOLDERS));
    }
    match requested {
        Some(requested) => found.note(requested.origin()),
        None => found.note(resolve::default_version().origin()).hint(
            "check out the submodules, run this in the build folder, or name the client's version in `.tracy-version`",
        ),
    }
}

pub fn several_clients(package: &str, clients: &[Client]) -> Diagnostic {
    let names = quoted_list(clients.iter().map(|c| format!("{CLIENT_CRATE} {}", c.version)));
    finding(Code::SeveralClients, format!("`{package}` has more than one Tracy client: {names}"))
        .notes(clients.iter().map(|client| client.chain.join(" -> ")))
        .note("a program can hold only one: two end in duplicate symbols, or one silently wins")
}

pub fn several_clients_locked(lock: &LockFile, clients: &[LockedClient]) -> Diagnostic {
    let message = format!("the lock file holds {} Tracy clients", clients.len());
    finding(Code::SeveralClientsLocked, message)
        .notes(clients.iter().map(|client| lock.describe(client)))
        .note("no selected program has two, but `tracy-capture` cannot tell which one is meant")
}

/// Where a dependency's feature brings one of them.
pub fn several_clients_unlocked<'a>(clients: impl Iterator<Item = &'a Resolved>) -> Diagnostic {
    finding(Code::SeveralClientsLocked, "the workspace's programs get different Tracy clients")
        .notes(clients.map(Resolved::origin))
        .note("no program has two, but `tracy-capture` can tell which one is meant only in a member's folder")
}

pub fn incompatible_bindings(client: &Client, tracy: Option<&Resolved>) -> Option<Diagnostic> {
    // A fork may contain another Tracy than its number says.
    let crates = tracy.and_then(|tracy| tracy_versions::release(tracy.version)?.crates);
    let bindings =
        crates.map(|crates| crates.client_sys.first).or(catalog_version(&client.version))?;
    let fails = |wrapper: Version| !tracy_versions::client_compiles_with(wrapper, bindings);
    let wrapper =
        client.wrappers.iter().find(|wrapper| catalog_version(wrapper).is_some_and(fails))?;
    let message = format!(
        "`{WRAPPER_CRATE} {wrapper}` cannot compile with `{CLIENT_CRATE} {}`",
        client.version
    );
    let note = "Cargo allows the pair, but the functions that it calls are not there";
    Some(finding(Code::IncompatibleBindings, message).note(note))
}

/// `way_back` is the hint for a client that is not newer than the catalog.
pub fn uncatalogued_client(tracy: &Resolved, way_back: &str) -> Option<Diagnostic> {
    let protocol = tracy.protocol?;
    if tracy.is_catalogued() {
        return None;
    }
    let is_newer = tracy_versions::releases().iter().all(|release| release.version < tracy.version);
    let relation = if is_newer { "newer than" } else { "not in" };
    let message = format!("{} is {relation} the catalog of this tracy-tools", tracy.name());
    let found = match tracy_versions::earliest_with_protocol(protocol) {
        Some(compatible) => finding(Code::UncataloguedVersion, message)
            .note(tracy.origin())
            .note(format!("recording still works: it talks as {}", describe_protocol(protocol)))
            .hint(format!("`--tracy {}` selects tools that can talk to it", compatible.version)),
        None => finding(Code::UncataloguedProtocol, message)
            .note(tracy.origin())
            .note("the program still builds, and works with tools built from the same Tracy")
            .note("the built-in recorder and the catalogued tools do not support its protocol"),
    };
    Some(found.hint(if is_newer {
        "run `cargo install tracy-tools` for a newer catalog, or go back to an older client"
    } else {
        way_back
    }))
}

pub fn network_exposed(cargo: &Cargo, client: &Client) -> Option<Diagnostic> {
    let flags =
        cargo.var(crate::cargo::CLIENT_FLAGS_VARIABLE).unwrap_or_default().to_string_lossy();
    let listens =
        !client.has_feature("only-localhost") && !flags.contains("-DTRACY_ONLY_LOCALHOST");
    let broadcasts = client.has_feature("broadcast") && !flags.contains("-DTRACY_NO_BROADCAST");
    let (exposure, hint) = match (listens, broadcasts) {
        (true, true) => (
            "listens on every network interface and broadcasts",
            "turn its `only-localhost` feature on, and `broadcast` off with `default-features = false`",
        ),
        (true, false) => {
            ("listens on every network interface", "turn its `only-localhost` feature on")
        }
        (false, true) => {
            ("broadcasts", "turn its `broadcast` feature off with `default-features = false`")
        }
        (false, false) => return None,
    };
    let message = format!("with a plain `cargo build`, the Tracy client {exposure}");
    let found = finding(Code::NetworkExposed, message).note(client.chain.join(" -> "));
    Some(found.hint(hint).hint("`cargo tracy run` builds a private client whatever the features"))
}

pub fn version_file_mismatch(file: &VersionFile, client: &Resolved) -> Option<Diagnostic> {
    let requested = file.resolved();
    if requested.is_compatible_with(client) {
        return None;
    }
    let mut found = requested.mismatch(client).with_code(Code::VersionFileMismatch);
    // No version number selects the protocol of a build between two releases.
    let release = tracy_versions::release(client.version);
    if release.is_none_or(|release| Some(release.protocol) == client.protocol) {
        let file = relative_path(&file.path).to_owned();
        found.fixes.push(Fix::WriteVersion { file, to: client.version });
    }
    Some(found.hint("without `.tracy-version`, the project's client decides"))
}

pub fn override_mismatch(requested: &Resolved, client: &Resolved) -> Option<Diagnostic> {
    if requested.is_compatible_with(client) {
        return None;
    }
    let hint = format!("leave {} out, or set it to {}", requested.reason, client.version);
    Some(requested.mismatch(client).with_code(Code::OverrideMismatch).hint(hint))
}
