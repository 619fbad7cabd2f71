//! `--install`: filing the checked tools in the store.

use anyhow::{Result, ensure};
use tracy_install::{Event, LinkOptions, Store, Tool};
use tracy_versions::Release;

use super::Verified;

pub fn file_in_store(tools: &[(Tool, Result<Verified, String>)], release: &Release) -> Result<()> {
    ensure!(tools.iter().any(|(_, tool)| tool.is_ok()), "`--install` has no tool to install");
    let (store, version) = (Store::from_env()?, release.version);
    let mut waiting = |_: Event<'_>| eprintln!("Waiting for another installation of {version}");
    for (tool, verified) in tools {
        let Ok(Verified { path, build, .. }) = verified else { continue };
        if let Some((origin, options)) = build.clone() {
            store.lock(version, &mut waiting)?.add(*tool, path, origin, options)?;
        } else {
            // A program from elsewhere may need the libraries beside it.
            let mut options = LinkOptions::default();
            (options.version, options.tool, options.force) = (Some(version), Some(*tool), true);
            store
                .link(path, &options, &mut waiting)?
                .into_iter()
                .try_for_each(|one| one.map(drop))?;
        }
        eprintln!("Installed {tool} {version} in {}", store.root().display());
    }
    Ok(())
}
