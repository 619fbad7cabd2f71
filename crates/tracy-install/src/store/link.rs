//! Adopting executables that stay where they are, beside the libraries that they need.

use std::fs;
use std::path::{Path, PathBuf};

use tracy_versions::Version;

use super::{Origin, Store};
use crate::error::{Error, failed_to};
use crate::verify::{confirm, identify};
use crate::{Event, Identity, Tool};

/// How [`Store::link`] files what it finds.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LinkOptions {
    /// The version to file under. It also admits a capture program whose protocol is in no release.
    pub version: Option<Version>,
    /// What a single file is, when its name does not tell. In a folder, the only tool to take.
    pub tool: Option<Tool>,
    /// Replaces a tool that was installed. Links are always replaced.
    pub force: bool,
}

/// An executable that was adopted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Linked {
    /// The tool.
    pub tool: Tool,
    /// The version that it is filed under.
    pub version: Version,
    /// The protocol of a capture program.
    pub protocol: Option<u32>,
    /// The executable, with symbolic links resolved.
    pub executable: PathBuf,
}

impl Store {
    /// Adopts the executable at `path`, or those in that folder, and says how each one fared.
    pub fn link(
        &self,
        path: &Path,
        options: &LinkOptions,
        events: &mut dyn FnMut(Event<'_>),
    ) -> Result<Vec<Result<Linked, Error>>, Error> {
        let found = if fs::metadata(path).map_err(failed_to("open", path))?.is_dir() {
            let wanted = |tool: &&Tool| options.tool.is_none_or(|only| only == **tool);
            let tools = Tool::ALL.iter().filter(wanted);
            tools.filter_map(|&tool| Some((tool, find_in(path, tool)?))).collect()
        } else {
            vec![(options.tool.or_else(|| tool_named(path)).unwrap_or(Tool::Capture), path.into())]
        };
        if found.is_empty() {
            return Err(Error::NoTools { path: path.to_owned() });
        }
        // The capture program comes first, and vouches for neighbours that print no version.
        let mut neighbour = None;
        let link = |(tool, path): (Tool, PathBuf)| {
            let linked = self.link_one(tool, &path, neighbour, options, events)?;
            neighbour.get_or_insert(linked.version);
            Ok(linked)
        };
        Ok(found.into_iter().map(link).collect())
    }

    fn link_one(
        &self,
        tool: Tool,
        path: &Path,
        neighbour: Option<Version>,
        options: &LinkOptions,
        events: &mut dyn FnMut(Event<'_>),
    ) -> Result<Linked, Error> {
        // An upgrade repoints a package manager's link at another version.
        let executable = fs::canonicalize(path).map_err(failed_to("open", path))?;
        let ours = fs::canonicalize(self.root.join(super::LAYOUT));
        if ours.is_ok_and(|ours| executable.starts_with(ours)) {
            return Err(Error::InStore { path: executable });
        }
        let identity = identify(tool, &executable)?;
        let version = version_for(&executable, identity, options.version, neighbour)?;
        let is_unreleased = identity.protocol.is_some_and(|protocol| !is_released(protocol));
        if !is_unreleased {
            let protocol = tracy_versions::release(version).map(|release| release.protocol);
            confirm(tool, &executable, identity, version, protocol)?;
        }

        let locked = self.lock(version, events)?;
        let old = self.entry(version, tool).filter(|old| old.executable.is_ok());
        let is_installed =
            old.and_then(|old| old.receipt).is_some_and(|old| old.executable.is_relative());
        if is_installed && !options.force {
            return Err(Error::AlreadyInstalled { tool, version });
        }
        let origin = Origin::Link { path: executable.display().to_string() };
        locked.commit(tool, &executable, identity.protocol, origin, Vec::new())?;
        Ok(Linked { tool, version, protocol: identity.protocol, executable })
    }
}

fn is_released(protocol: u32) -> bool {
    tracy_versions::versions_with_protocol(protocol).next().is_some()
}

fn version_for(
    path: &Path,
    identity: Identity,
    named: Option<Version>,
    neighbour: Option<Version>,
) -> Result<Version, Error> {
    let found = match (named, identity.protocol) {
        (Some(named), _) => Some(named),
        (None, None) => identity.version.or(neighbour),
        (None, Some(protocol)) => {
            // A build between two releases prints the older one's number, with another protocol.
            let fits = |&printed: &Version| {
                tracy_versions::release(printed).is_none_or(|release| release.protocol == protocol)
            };
            let earliest = || tracy_versions::versions_with_protocol(protocol).next();
            identity.version.filter(fits).or_else(earliest)
        }
    };
    found.ok_or_else(|| Error::UnknownVersion { path: path.into(), protocol: identity.protocol })
}

/// Knows upstream's names, with a packager's prefix or suffix.
fn tool_named(path: &Path) -> Option<Tool> {
    let name = path.file_name()?.to_str()?.to_ascii_lowercase();
    let name = name.strip_suffix(".exe").unwrap_or(&name);
    let matching = Tool::ALL.iter().copied().filter(|tool| name.contains(tool.short_name()));
    matching.max_by_key(|tool| tool.name().len()).or((name == "tracy").then_some(Tool::Profiler))
}

/// Looks for `tool` in an archive's folder, a package's prefix or an app bundle.
pub(crate) fn find_in(folder: &Path, tool: Tool) -> Option<PathBuf> {
    let mut names = vec![tool.file_name()];
    if tool == Tool::Profiler {
        let others =
            ["tracy-profiler-x86_64.AppImage", "tracy-profiler.app/Contents/MacOS/tracy-profiler"];
        names.extend(others.into_iter().chain(["tracy"]).map(String::from));
    }
    let places = [folder.to_owned(), folder.join("bin"), folder.join("Contents/MacOS")];
    let exact = places.iter().flat_map(|place| names.iter().map(move |name| place.join(name)));
    let suffix = format!("-{}", tool.file_name());
    let prefixed = (places.iter().flat_map(fs::read_dir).flatten().flatten())
        .filter(|item| item.file_name().to_string_lossy().ends_with(&suffix))
        .map(|item| item.path());
    exact.chain(prefixed).find(|path| path.is_file())
}
