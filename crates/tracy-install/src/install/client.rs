//! Installing the client library, from Tracy's source or from a `tracy-client-sys` crate.

use std::path::Path;

use super::job::Job;
use super::request::CrateSearch;
use super::sources::Sources;
use crate::{ClientHeaders, ClientLibrary, Error, Event, Origin, Tool, files};

pub(super) fn install_from_sources(job: &mut Job<'_>, sources: &Sources) -> Result<(), Error> {
    install(job, &sources.tree.client_dir(), sources.origin.clone())
}

/// If the search finds no crate, the job gets the reason.
pub(super) fn install_from_crate(job: &mut Job<'_>, search: CrateSearch) -> Result<(), Error> {
    let version = job.request.version;
    let crates = tracy_versions::release(version).and_then(|release| release.crates);
    let found = match crates.zip(job.request.find_crate) {
        Some((crates, find)) => find(crates.client_sys, search),
        None => Err(format!("no `tracy-client-sys` holds Tracy {version}")),
    };
    match found {
        Ok((version, folder)) => {
            let origin =
                Origin::Crate { name: "tracy-client-sys".into(), version: version.to_string() };
            return install(job, &folder.join("tracy"), origin);
        }
        Err(_) if search == CrateSearch::Unpacked => {}
        Err(reason) => job.failures.push(format!("crate: {reason}")),
    }
    Ok(())
}

fn install(job: &mut Job<'_>, source: &Path, origin: Origin) -> Result<(), Error> {
    let request = job.request;
    let prefix = job.locked.client_prefix(&ClientLibrary::variant_name(&request.defines));
    let is_new = !prefix.exists();
    if request.force {
        ClientLibrary::invalidate(&prefix)?;
    }
    let result = build_and_check(job, source, &prefix);
    if result.is_err() && is_new {
        files::remove(&prefix)?;
    }
    let library = result?.static_library();
    let protocol = ClientHeaders::read(source)?.protocol;
    job.locked.add_client(&library, protocol, origin, request.defines.clone())?;
    job.mark_installed(Tool::Client, &prefix);
    Ok(())
}

fn build_and_check(
    job: &mut Job<'_>,
    source: &Path,
    prefix: &Path,
) -> Result<ClientLibrary, Error> {
    let request = job.request;
    let defines = &request.defines;
    let log = job.locked.cache()?.join(format!("{}.log", Tool::Client));
    let mut on_compile = || (job.events)(Event::CompilingClient { defines });
    let client =
        ClientLibrary::build(source, request.version, prefix, defines, &log, &mut on_compile)?;
    client.unknown_defines.iter().for_each(|name| (job.events)(Event::UnknownDefine { name }));
    (job.events)(Event::Checking(Tool::Client));
    client.try_linking(job.locked.create_work_dir()?.path(), &log)?;
    Ok(client)
}
