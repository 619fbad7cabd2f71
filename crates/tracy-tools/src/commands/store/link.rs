//! `link`: add executables that the user already has to the store.

use std::path::PathBuf;

use tracy_install::{LinkOptions, Linked, Store, Tool};
use tracy_versions::{Version, describe_protocol};

use crate::diagnostic::Result;
use crate::toolchain::store_error;
use crate::ui;

#[derive(clap::Args)]
#[group(id = "link")]
pub struct Args {
    /// An executable, a folder of them, or a package's prefix. They stay where they are
    path: PathBuf,
    /// Their version, if they do not report one or belong to no release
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
    options.version = args.version;
    options.tool = args.tool;
    options.force = args.force;
    let outcomes = Store::from_env()?.link(&args.path, &options, &mut |_| {
        ui::status("Waiting", "for another installation");
    });
    let mut status = 0;
    for outcome in outcomes.map_err(store_error)? {
        match outcome {
            Ok(linked) => print_linked(&linked),
            Err(error) => {
                ui::diagnostic(&store_error(error));
                status = 1;
            }
        }
    }
    Ok(status)
}

fn print_linked(Linked { tool, version, protocol, executable, .. }: &Linked) {
    ui::status("Linked", format!("{tool} {version} to {}", executable.display()));
    if let Some(actual) = *protocol
        && let Some(release) = tracy_versions::release(*version)
        && actual != release.protocol
    {
        ui::warning(format!(
            "it is {}, so it cannot record a client of Tracy {version} (protocol {})",
            describe_protocol(actual),
            release.protocol
        ));
    }
}
