use std::path::PathBuf;

use tracy_install::{LinkOptions, Linked, Store, Tool};
use tracy_versions::{Version, describe_protocol};

use super::explain;
use crate::error::Result;
use crate::terminal;

#[derive(clap::Args)]
#[group(id = "link")]
pub struct Args {
    /// An executable, a folder of them, or a package's prefix. They stay where they are
    path: PathBuf,
    /// File them under this version, when they do not tell theirs or belong to no release
    #[arg(long = "as", value_name = "VERSION")]
    version: Option<Version>,
    /// Which tool it is, when its name does not tell. In a folder, take only this one
    #[arg(long)]
    tool: Option<Tool>,
    /// Replace tools that `install` put in the store
    #[arg(long)]
    force: bool,
}

/// Fails when any executable is refused. The others are linked all the same.
pub fn link(args: Args) -> Result<u8> {
    let mut options = LinkOptions::default();
    (options.version, options.tool, options.force) = (args.version, args.tool, args.force);
    let outcomes = Store::from_env()?.link(&args.path, &options, &mut |_| {
        terminal::status("Waiting", "for another installation");
    });
    let mut status = 0;
    for outcome in outcomes.map_err(explain)? {
        match outcome {
            Ok(linked) => announce(&linked),
            Err(error) => {
                terminal::error(&explain(error));
                status = 1;
            }
        }
    }
    Ok(status)
}

fn announce(Linked { tool, version, protocol, executable, .. }: &Linked) {
    terminal::status("Linked", format!("{tool} {version} to {}", executable.display()));
    if let (Some(spoken), Some(release)) = (*protocol, tracy_versions::release(*version))
        && spoken != release.protocol
    {
        terminal::warning(format!(
            "it is {}, so it cannot record a client of Tracy {version} (protocol {})",
            describe_protocol(spoken),
            release.protocol
        ));
    }
}
