//! What long operations report while they run, for the caller to display.

use std::path::Path;

use crate::{Shortfall, Tool, Voucher};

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
    /// The prebuilt archive has the right digest.
    Vouched {
        /// Its file name.
        archive: &'a str,
        /// Who gave the digest.
        voucher: Voucher,
    },
    /// Some tools cannot be built, and the installation goes on with the others.
    Lacking(&'a Shortfall),
    /// A tool could not be configured, and the installation goes on with the others.
    NotConfigured {
        /// The tool.
        tool: Tool,
        /// Why.
        reason: &'a str,
    },
    /// The client is being compiled.
    CompilingClient {
        /// All that it is compiled with.
        defines: &'a [String],
    },
    /// A define has no effect on this client.
    UnknownDefine {
        /// Its name.
        name: &'a str,
    },
    /// A pack is being written.
    Packing {
        /// Its path.
        archive: &'a str,
    },
    /// The tools are being configured from the new pack.
    TryingPack,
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
    /// A dependency is being downloaded.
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
