//! `--install`: adding the checked tools to the store.

use anyhow::{Result, ensure};
use tracy_install::{Event, LinkOptions, Store, Tool};
use tracy_versions::Release;

use super::tools::{ToolResult, Verified};

pub fn add_to_store(tools: &[(Tool, ToolResult)], release: &Release) -> Result<()> {
    ensure!(tools.iter().any(|(_, tool)| tool.is_ok()), "`--install` has no tool to install");
    let store = Store::from_env()?;
    let version = release.version;
    let mut on_wait = |_: Event<'_>| eprintln!("Waiting for another installation of {version}");
    for (tool, result) in tools {
        let Ok(Verified { path, build, .. }) = result else { continue };
        if let Some((origin, options)) = build.clone() {
            store.lock(version, &mut on_wait)?.add(*tool, path, origin, options)?;
        } else {
            // A program from elsewhere may need the libraries beside it.
            let mut options = LinkOptions::default();
            options.version = Some(version);
            options.tool = Some(*tool);
            options.force = true;
            for linked in store.link(path, &options, &mut on_wait)? {
                linked?;
            }
        }
        eprintln!("Installed {tool} {version} in {}", store.root().display());
    }
    Ok(())
}
