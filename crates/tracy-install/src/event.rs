//! What long operations report while they run, for the caller to display.

use std::path::Path;

use crate::tool::Tool;

/// A step of a change to the store.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Another process is changing this version.
    Waiting,
    /// The tool is in the store already.
    Present(Tool),
    /// A download starts.
    Downloading {
        /// From where, without any password.
        url: &'a str,
    },
    /// The download advanced.
    Received {
        /// How much of the file is here.
        bytes: u64,
        /// The file's size, if the server sent it.
        total: Option<u64>,
    },
    /// The download is retried.
    Retrying {
        /// What went wrong.
        reason: &'a str,
    },
    /// The prebuilt archive cannot be used, so the source archive is next.
    NoPrebuilt {
        /// Why.
        reason: &'a str,
    },
    /// An archive is being unpacked.
    Unpacking {
        /// Its file name.
        archive: &'a str,
    },
    /// The build of a tool advanced.
    Building(Tool, Progress<'a>),
    /// A tool is being verified.
    Checking(Tool),
    /// A tool is now in the store, at this path.
    Installed(Tool, &'a Path),
}

/// A step of a build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// CMake is configuring the project, and its whole output goes to `log`.
    Configuring {
        /// The log file.
        log: &'a Path,
    },
    /// CMake is fetching a dependency, from the cache or the network.
    Fetching {
        /// The dependency's name and version.
        package: &'a str,
    },
    /// The compiler is running.
    Compiling {
        /// How much is done, from 0 to 100.
        percent: u8,
    },
}
