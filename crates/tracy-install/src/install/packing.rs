//! Writing a pack, and trying it.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use tracy_trace::PendingFile;

use super::job::Job;
use super::request::Installer;
use super::sources::Sources;
use crate::error::{Action, Error, failed_to};
use crate::pack::Contents;
use crate::{Builder, Configured, Digest, Event, Pack, Progress, Store, Tool, files};

/// A pack that was written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Packed {
    /// The file's digest.
    pub sha256: Digest,
    /// The libraries in it.
    pub packages: Vec<String>,
    /// Each library that this machine has installed and could not download, with the reason.
    pub left_out: Vec<(String, String)>,
    /// The files that were left out, because they are links to a place outside their folder.
    pub outside: Vec<PathBuf>,
}

impl Installer {
    /// Writes Tracy's source and all that the tools download to the file `to`. It installs nothing.
    pub fn write_pack(
        &self,
        to: &Path,
        store: &Store,
        events: &mut dyn FnMut(Event<'_>),
    ) -> Result<Packed, Error> {
        self.check_tools()?;
        self.check_buildable(self.requested())?;
        // So that a wrong path costs no download.
        PendingFile::create(to).map_err(failed_to(Action::Write, to))?;
        let mut job = Job::start(self, store, events)?;
        match write(&mut job, to).map_err(Error::naming_what_remains)? {
            Some(packed) => Ok(packed),
            None => Err(job.into_error("pack")),
        }
    }
}

/// `None` if something is missing. The job then has the reasons.
fn write(job: &mut Job<'_>, to: &Path) -> Result<Option<Packed>, Error> {
    let Some(sources) = Sources::obtain(job)? else {
        job.add_shortfall_without_source();
        return Ok(None);
    };
    let work = job.locked.create_work_dir()?;
    let mut builder = sources.builder(job)?;
    builder.work_dir = work.path().join("make");
    let Some(ready) = configure(job, &builder)? else { return Ok(None) };

    let mut contents = Contents::new(&sources.tree, &job.remaining, to)?;
    for configured in &ready {
        for (package, folder) in &configured.packages {
            contents.add_package(package, folder)?;
        }
        let files = configured.files.iter().filter(|file| file.is_there());
        for path in files.filter_map(|file| file.kept_as.as_ref()) {
            contents.add_download(&builder.cache_dir()?, path)?;
        }
    }
    let left_out = add_for_other_machines(job, &builder, &mut contents)?;

    let name = to.display().to_string();
    (job.events)(Event::Packing { archive: &name });
    let draft = work.path().join("pack.tar.gz");
    contents.write(&draft)?;
    let sha256 = try_pack(job, builder, &draft, &work.path().join("try"))?;
    let copy = || {
        let mut file = PendingFile::create(to)?;
        io::copy(&mut File::open(&draft)?, &mut file)?;
        file.commit()
    };
    copy().map_err(failed_to(Action::Write, to))?;
    Ok(Some(Packed {
        sha256,
        packages: contents.package_names(),
        left_out,
        outside: contents.outside,
    }))
}

fn configure(job: &mut Job<'_>, builder: &Builder) -> Result<Option<Vec<Configured>>, Error> {
    let tools = job.executables();
    let mut on_step = |tool, step: Progress<'_>| (job.events)(Event::Building(tool, step));
    let prepared = builder.prepare(&tools, &builder.probe(&tools), &mut on_step)?;
    if !prepared.shortfall.blocked().is_empty() {
        job.shortfall = Some(Box::new(prepared.shortfall));
        return Ok(None);
    }
    prepared.failed.into_iter().next().map_or(Ok(Some(prepared.ready)), |(_, error)| Err(error))
}

/// Adds the libraries that this machine does without. Returns those that could not be had.
fn add_for_other_machines(
    job: &mut Job<'_>,
    builder: &Builder,
    contents: &mut Contents,
) -> Result<Vec<(String, String)>, Error> {
    let tools = job.executables();
    let probe = builder.probe(&tools);
    let mut supply = builder.supply()?;
    let mut left_out = Vec::new();
    for tool in tools {
        let packages = builder.packages_for_any_machine(tool, &probe)?;
        supply.provide(&packages, &mut |step| (job.events)(Event::Building(tool, step)))?;
        for package in &packages {
            let reason = supply.failures.get(&package.id);
            left_out.extend(reason.map(|reason| (package.title(), reason.clone())));
        }
        for (package, folder) in supply.with_folders(packages) {
            contents.add_package(&package, &folder)?;
        }
    }
    left_out.sort();
    left_out.dedup();
    Ok(left_out)
}

/// Configures every tool from the pack alone, in a new folder. Returns the pack's digest.
fn try_pack(
    job: &mut Job<'_>,
    mut builder: Builder,
    file: &Path,
    dir: &Path,
) -> Result<Digest, Error> {
    (job.events)(Event::TryingPack);
    let pack = Pack::open(file, "the pack", dir)?;
    builder.source = pack.tree(job.request.version)?;
    builder.pack = Some(pack);
    builder.work_dir = dir.to_owned();
    // The other machine will have neither the user's copies nor their cache.
    let unset = ["-UCPM_*_SOURCE", "-UFETCHCONTENT_SOURCE_DIR_*"].map(OsString::from);
    let mut cache = OsString::from("-DCPM_SOURCE_CACHE=");
    cache.push(dir.join("downloads"));
    builder.cmake_args.extend(unset.into_iter().chain([cache]));
    let tools: Vec<Tool> = job.executables();
    let prepared = builder.prepare(&tools, &builder.probe(&tools), &mut |_, _| {})?;
    let failures = prepared.failed.iter().map(|(_, error)| error.to_string());
    match prepared.shortfall.problems().into_iter().chain(failures).next() {
        Some(reason) => Err(Error::IncompletePack { reason }),
        None => files::digest(file),
    }
}
