//! `uninstall`: remove tools from the store.

use tracy_install::{Store, Tool};
use tracy_versions::Version;

use crate::diagnostic::{Diagnostic, Result};
use crate::ui::{self, InstallReporter};

#[derive(clap::Args)]
#[group(id = "uninstall")]
pub struct Args {
    /// The Tracy version. Linked executables are forgotten, never deleted
    version: Version,
    /// Remove only these tools, and keep the version's downloads
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = Tool::parse_with_client)]
    tools: Vec<Tool>,
}

pub fn uninstall(Args { version, tools }: &Args) -> Result<()> {
    let store = Store::from_env()?;
    let version = *version;
    let not_installed = |what: String| {
        Diagnostic::error(format!("{what} {version} is not installed"))
            .hint("see `cargo tracy list`")
    };
    if !store.versions().contains(&version) {
        return Err(not_installed("Tracy".into()));
    }
    if let Some(tool) = tools.iter().find(|&&tool| store.entry(version, tool).is_none()) {
        return Err(not_installed(format!("`{tool}`")));
    }
    let locked = store.lock(version, &mut |event| InstallReporter::new(version).show(event))?;
    for tool in Tool::with_client().filter(|tool| tools.is_empty() || tools.contains(tool)) {
        if locked.remove(tool)? {
            ui::status("Removed", format!("{tool} {version}"));
        }
    }
    if tools.is_empty() {
        locked.remove_cache()?;
    }
    Ok(())
}
