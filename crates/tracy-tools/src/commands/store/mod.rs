//! The commands that manage Tracy's own executables.

mod install;
mod link;
mod list;
mod uninstall;

use crate::diagnostic::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Download or build Tracy's own tools
    Install(install::Args),
    /// Adopt Tracy executables that you already have
    Link(link::Args),
    /// Show which of Tracy's tools are installed
    List(list::Args),
    /// Remove one version of Tracy's tools
    Uninstall(uninstall::Args),
}

impl Command {
    pub fn execute(self) -> Result<u8> {
        match self {
            Self::Install(args) => install::install(args).map(|()| 0),
            Self::Link(args) => link::link(args),
            Self::List(args) => list::list(&args).map(|()| 0),
            Self::Uninstall(args) => uninstall::uninstall(&args).map(|()| 0),
        }
    }
}
