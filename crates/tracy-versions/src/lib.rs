//! The catalog of Tracy releases: their protocols, commits, archives and client crates.
//!
//! It is internal to `tracy-tools`: its interface can change in any release.
//!
//! The catalog is a static table that `cargo xtask bump-tracy` generates from `versions.toml`, so
//! looking something up does no I/O.
//!
//! ```
//! let release = tracy_versions::release("v0.13.1".parse()?).unwrap();
//! assert_eq!(release.protocol, 76);
//! assert_eq!(tracy_versions::describe_protocol(76), "Tracy 0.13.0 or 0.13.1 (protocol 76)");
//! # Ok::<(), tracy_versions::ParseVersionError>(())
//! ```

mod bindings;
#[rustfmt::skip]
mod catalog;
mod lock;
mod parse;
mod readers;
mod release;
mod version;

pub use bindings::client_compiles_with;
pub use lock::{
    LIBRARY_CRATE, LockedClient, conflict_marker_line, is_direct_dependency, is_library_crate,
    locked_clients,
};
pub use parse::ParseVersionError;
pub use readers::{last_reader_of, oldest_file_read_by};
pub use release::{Asset, ClientCrates, Platform, Release, has_installable_tools};
pub use version::{Version, VersionRange};

/// Every catalogued release, oldest first.
pub fn releases() -> &'static [Release] {
    catalog::RELEASES
}

/// The release that this version of tracy-tools is built against.
pub fn pinned() -> &'static Release {
    release(catalog::PIN).expect("the pin is a catalogued release")
}

/// The catalogued release with exactly this version.
pub fn release(version: Version) -> Option<&'static Release> {
    releases().iter().find(|release| release.version == version)
}

/// The oldest catalogued release that speaks `protocol`.
pub fn earliest_with_protocol(protocol: u32) -> Option<&'static Release> {
    releases().iter().find(|release| release.protocol == protocol)
}

/// The release inside a version of the `tracy-client-sys` crate, such as `"0.31.0"`.
///
/// The crate starts a new minor version for each Tracy release, so any patch version matches.
pub fn release_of_client_sys(crate_version: &str) -> Option<&'static Release> {
    let without_suffix = crate_version.split(['-', '+']).next()?;
    let version: Version = without_suffix.parse().ok()?;
    let series = |version: Version| (version.major, version.minor);
    releases().iter().find(|release| {
        release.crates.is_some_and(|ClientCrates { client_sys, .. }| {
            (series(client_sys.first)..=series(client_sys.last)).contains(&series(version))
        })
    })
}

/// The versions that speak `protocol`, oldest first, including those older than the catalog.
pub fn versions_with_protocol(protocol: u32) -> impl Iterator<Item = Version> {
    known_protocols().filter(move |&(known, _)| known == protocol).map(|(_, version)| version)
}

/// The protocol that `version` speaks, even if it is older than the catalog.
pub fn protocol_of(version: Version) -> Option<u32> {
    known_protocols().find(|&(_, known)| known == version).map(|(protocol, _)| protocol)
}

/// Names a protocol for a message: `Tracy 0.14.0 or 0.14.1 (protocol 82)`.
///
/// A protocol of no known release is placed between its neighbours.
pub fn describe_protocol(protocol: u32) -> String {
    let versions: Vec<String> = versions_with_protocol(protocol).map(|v| v.to_string()).collect();
    let name = match versions.as_slice() {
        [only] => format!("Tracy {only}"),
        [earlier @ .., last] => format!("Tracy {} or {last}", earlier.join(", ")),
        [] => {
            let before = known_protocols().filter(|&(known, _)| known < protocol).last();
            let after = known_protocols().find(|&(known, _)| known > protocol);
            match (before, after) {
                (Some((_, before)), Some((_, after))) => {
                    format!("a Tracy build between {before} and {after}")
                }
                (Some((_, before)), None) => format!("a Tracy newer than {before}"),
                (None, Some((_, after))) => format!("a Tracy older than {after}"),
                (None, None) => "an unknown Tracy".to_owned(),
            }
        }
    };
    format!("{name} (protocol {protocol})")
}

fn known_protocols() -> impl Iterator<Item = (u32, Version)> {
    let catalogued = releases().iter().map(|release| (release.protocol, release.version));
    catalog::OLDER.iter().copied().chain(catalogued)
}
