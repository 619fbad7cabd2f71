//! Where each package comes from: the user's copy, a pack, the cache, or else a download.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{self, Path, PathBuf};
use std::{fs, thread};

use super::package::Package;
use super::{fetch, patch};
use crate::download::{FetchError, OFFLINE, PROBE_TIMEOUT};
use crate::error::{Action, Error, failed_to};
use crate::event::Progress;
use crate::{Environment, files};

/// The folder of each package, patched, by the package's id.
pub(crate) type Folders = BTreeMap<String, PathBuf>;

/// Provides the packages for one source tree, and tries each only once.
pub(crate) struct Supply<'a> {
    /// CPM's source cache. A package is in `NAME/KEY` there.
    pub(crate) cache: PathBuf,
    /// Holds the patched copies of the user's folders.
    pub(crate) copies: PathBuf,
    /// The name of the pack that is being built. With one, nothing is downloaded.
    pub(crate) pack_name: Option<&'a str>,
    /// The folder of each package in it, by name.
    pub(crate) packed: BTreeMap<String, PathBuf>,
    pub(crate) offline: bool,
    pub(crate) environment: &'a Environment,
    pub(crate) folders: Folders,
    /// Why a package cannot be had, by its id.
    pub(crate) failures: BTreeMap<String, String>,
}

/// Where a package is on this machine.
enum Local {
    Ready(PathBuf),
    /// The user's folder, which must be copied and patched.
    UserCopy {
        from: PathBuf,
        to: PathBuf,
    },
    /// A clone that CPM made.
    Clone(PathBuf),
}

impl Supply<'_> {
    fn has_tried(&self, package: &Package) -> bool {
        self.folders.contains_key(&package.id) || self.failures.contains_key(&package.id)
    }

    /// Those of `packages` that were provided, each with its folder.
    pub(crate) fn with_folders(&self, packages: Vec<Package>) -> Vec<(Package, PathBuf)> {
        let with_folder = |package: Package| {
            let folder = self.folders.get(&package.id)?.clone();
            Some((package, folder))
        };
        packages.into_iter().filter_map(with_folder).collect()
    }

    /// Adds each package to `folders` or to `failures`.
    pub(crate) fn provide(
        &mut self,
        packages: &[Package],
        progress: &mut dyn FnMut(Progress<'_>),
    ) -> Result<(), Error> {
        let mut remote = Vec::new();
        for package in packages {
            let is_listed = remote.iter().any(|other: &&Package| other.id == package.id);
            if is_listed || self.has_tried(package) || self.provide_locally(package)? {
                continue;
            }
            if let Some(reason) = self.why_no_download() {
                self.failures.insert(package.id.clone(), reason);
            } else {
                progress(Progress::Fetching { package: &package.title() });
                remote.push(package);
            }
        }
        for (package, result) in in_parallel(&remote, |package| self.download(package)) {
            match result {
                Ok(folder) => drop(self.folders.insert(package.id.clone(), folder)),
                Err(FetchError::NotFound(reason) | FetchError::Unavailable(reason)) => {
                    self.failures.insert(package.id.clone(), reason);
                }
                Err(FetchError::Abort(error)) => return Err(error),
            }
        }
        Ok(())
    }

    /// Adds the package to `folders` if that needs no download, and returns whether it did.
    pub(crate) fn provide_locally(&mut self, package: &Package) -> Result<bool, Error> {
        if self.folders.contains_key(&package.id) {
            return Ok(true);
        }
        let folder = match self.find_local(package)? {
            Some(Local::Ready(folder)) => folder,
            Some(Local::UserCopy { from, to }) => {
                let fill =
                    |draft: &Path| patch::copy_and_apply(package, &from, draft, self.environment);
                files::create_whole(&to, fill)?;
                to
            }
            Some(Local::Clone(clone)) => {
                let export = |draft: &Path| fetch::export(package, &clone, draft, self.environment);
                // If that fails, a download will do.
                let Ok(folder) = self.fill_cache(package, export) else { return Ok(false) };
                folder
            }
            None => return Ok(false),
        };
        self.folders.insert(package.id.clone(), folder);
        Ok(true)
    }

    /// Adds to `failures` those that could not be had. It downloads and writes nothing.
    pub(crate) fn check(&mut self, packages: &[Package]) -> Result<(), Error> {
        let mut remote = Vec::new();
        for package in packages {
            if !self.has_tried(package) && self.find_local(package)?.is_none() {
                remote.push(package);
            }
        }
        let try_to_reach = |package: &Package| match (self.why_no_download(), package.repository())
        {
            (Some(reason), _) => Err(reason),
            (None, Some(url)) => fetch::reach_repository(url, PROBE_TIMEOUT, self.environment),
            (None, None) => Ok(()),
        };
        for (package, result) in in_parallel(&remote, try_to_reach) {
            self.failures.extend(result.err().map(|reason| (package.id.clone(), reason)));
        }
        Ok(())
    }

    /// Why nothing may be downloaded, if so.
    pub(crate) fn why_no_download(&self) -> Option<String> {
        let lacks = self.pack_name.map(|name| format!("`{name}` does not hold it"));
        lacks.or_else(|| self.offline.then(|| OFFLINE.into()))
    }

    fn find_local(&self, package: &Package) -> Result<Option<Local>, Error> {
        if let Some(copy) = &package.user_copy {
            return self.user_copy(package, copy).map(Some);
        }
        if let Some(folder) = self.packed.get(&package.name).cloned() {
            return Ok(Some(Local::Ready(folder)));
        }
        let to = self.cached(package)?;
        if to.is_dir() {
            return Ok(Some(Local::Ready(to)));
        }
        Ok(fetch::find_clone(package, &to.with_file_name(""), self.environment).map(Local::Clone))
    }

    fn user_copy(&self, package: &Package, copy: &Path) -> Result<Local, Error> {
        let from = path::absolute(copy).map_err(failed_to(Action::Open, copy))?;
        if !fs::read_dir(&from).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Error::NoCopy { name: package.name.clone(), path: from });
        }
        if package.patches.is_empty() {
            return Ok(Local::Ready(from));
        }
        // An edit to the user's files gives a new copy.
        let mut contents = String::new();
        for file in files::list_sources(&from)? {
            let path = from.join(&file);
            let digest = files::digest(&path)?;
            let _ = writeln!(contents, "{digest} {}", file.display());
        }
        let to = self.copies.join(format!("{}-{}", package.name, package.key(&contents)?));
        Ok(Local::UserCopy { from, to })
    }

    fn cached(&self, package: &Package) -> Result<PathBuf, Error> {
        let key = package.key(&package.origin.join("\n"))?;
        Ok(self.cache.join(package.name.to_lowercase()).join(key))
    }

    fn download(&self, package: &Package) -> Result<PathBuf, FetchError> {
        self.fill_cache(package, |draft| fetch::download(package, draft, self.environment))
    }

    /// `get` creates a folder with the package's files, unpatched.
    fn fill_cache(
        &self,
        package: &Package,
        get: impl FnOnce(&Path) -> Result<(), String>,
    ) -> Result<PathBuf, FetchError> {
        let folder = self.cached(package)?;
        files::create_whole(&folder, |draft| {
            get(draft).map_err(FetchError::Unavailable)?;
            patch::apply(package, draft, package.url(), self.environment).map_err(FetchError::Abort)
        })?;
        Ok(folder)
    }
}

/// So that a network that does not answer costs one wait, and not one for each package.
fn in_parallel<'a, T: Send>(
    packages: &[&'a Package],
    work: impl Fn(&Package) -> T + Sync,
) -> Vec<(&'a Package, T)> {
    let work = &work;
    thread::scope(|scope| {
        let start = |&package: &&'a Package| scope.spawn(move || (package, work(package)));
        let threads: Vec<_> = packages.iter().map(start).collect();
        let finish = |thread: thread::ScopedJoinHandle<'_, _>| {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        threads.into_iter().map(finish).collect()
    })
}
