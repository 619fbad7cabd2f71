//! Registering executables that stay where they are, beside the libraries that they need.

use std::fs;
use std::path::{Path, PathBuf};

use tracy_versions::Version;

use super::receipt::Origin;
use super::{LAYOUT, Store};
use crate::discover::{find_tool, tool_from_file_name};
use crate::error::{Action, Error, failed_to};
use crate::verify::{check_identity, identify};
use crate::{Event, Identity, Tool};

/// How [`Store::link`] registers what it finds.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LinkOptions {
    /// The version to register. It also allows a capture program whose protocol is in no release.
    pub version: Option<Version>,
    /// What a single file is, when its name does not show it. In a folder, the only tool to take.
    pub tool: Option<Tool>,
    /// Replaces a tool that was installed. Links are always replaced.
    pub force: bool,
}

/// An executable that was linked.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Linked {
    /// The tool.
    pub tool: Tool,
    /// The version that it is registered under.
    pub version: Version,
    /// The protocol of a capture program.
    pub protocol: Option<u32>,
    /// The executable, with symbolic links resolved.
    pub executable: PathBuf,
}

impl Store {
    /// Links the executable at `path`, or those in that folder, and returns a result for each.
    pub fn link(
        &self,
        path: &Path,
        options: &LinkOptions,
        events: &mut dyn FnMut(Event<'_>),
    ) -> Result<Vec<Result<Linked, Error>>, Error> {
        let found = if fs::metadata(path).map_err(failed_to(Action::Open, path))?.is_dir() {
            let wanted = |tool: &&Tool| options.tool.is_none_or(|only| only == **tool);
            let tools = Tool::ALL.iter().filter(wanted);
            tools.filter_map(|&tool| Some((tool, find_tool(path, tool)?))).collect()
        } else {
            let tool = options.tool.or_else(|| tool_from_file_name(path)).unwrap_or(Tool::Capture);
            vec![(tool, path.into())]
        };
        if found.is_empty() {
            return Err(Error::NoTools { path: path.to_owned() });
        }
        // The capture program comes first, and gives its version to the tools that print none.
        let mut sibling_version = None;
        let link = |(tool, path): (Tool, PathBuf)| {
            let linked = self.link_one(tool, &path, sibling_version, options, events)?;
            sibling_version.get_or_insert(linked.version);
            Ok(linked)
        };
        Ok(found.into_iter().map(link).collect())
    }

    fn link_one(
        &self,
        tool: Tool,
        path: &Path,
        sibling_version: Option<Version>,
        options: &LinkOptions,
        events: &mut dyn FnMut(Event<'_>),
    ) -> Result<Linked, Error> {
        // An upgrade repoints a package manager's link at another version.
        let executable = dunce::canonicalize(path).map_err(failed_to(Action::Open, path))?;
        let store_dir = dunce::canonicalize(self.root.join(LAYOUT));
        if store_dir.is_ok_and(|dir| executable.starts_with(dir)) {
            return Err(Error::InStore { path: executable });
        }
        let identity = identify(tool, &executable)?;
        let version = version_for(&executable, identity, options.version, sibling_version)?;
        let is_unreleased = identity.protocol.is_some_and(|protocol| !is_released(protocol));
        if !is_unreleased {
            let protocol = tracy_versions::release(version).map(|release| release.protocol);
            check_identity(tool, &executable, identity, version, protocol)?;
        }

        let locked = self.lock(version, events)?;
        if self.has_installed_copy(version, tool) && !options.force {
            return Err(Error::AlreadyInstalled { tool, version });
        }
        let origin = Origin::Link { path: executable.display().to_string() };
        locked.commit(tool, &executable, identity.protocol, origin, Vec::new())?;
        Ok(Linked { tool, version, protocol: identity.protocol, executable })
    }

    /// Whether the entry is usable, and is the store's own file and not a link.
    fn has_installed_copy(&self, version: Version, tool: Tool) -> bool {
        let entry = self.entry(version, tool).filter(|entry| entry.executable.is_ok());
        entry.and_then(|entry| entry.receipt).is_some_and(|receipt| !receipt.is_link())
    }
}

fn is_released(protocol: u32) -> bool {
    tracy_versions::versions_with_protocol(protocol).next().is_some()
}

fn version_for(
    path: &Path,
    identity: Identity,
    requested: Option<Version>,
    sibling_version: Option<Version>,
) -> Result<Version, Error> {
    let found = match (requested, identity.protocol) {
        (Some(requested), _) => Some(requested),
        (None, None) => identity.version.or(sibling_version),
        (None, Some(protocol)) => {
            // A build between two releases prints the older one's number, with another protocol.
            let is_consistent = |&printed: &Version| {
                tracy_versions::release(printed).is_none_or(|release| release.protocol == protocol)
            };
            let earliest = || tracy_versions::versions_with_protocol(protocol).next();
            identity.version.filter(is_consistent).or_else(earliest)
        }
    };
    found.ok_or_else(|| Error::UnknownVersion { path: path.into(), protocol: identity.protocol })
}
