//! The files through which we talk to `hook.cmake`.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::package::Package;
use super::supply::Folders;
use crate::error::{Action, Error, failed_to};
use crate::files;

/// A configure that only lists packages. The hook knows the variants by these names.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Survey {
    /// Those that this machine's libraries do not replace.
    ThisMachine,
    /// Those of a machine with no libraries.
    BareMachine,
}

/// The hook of one build folder.
pub(crate) struct Hook {
    dir: PathBuf,
}

impl Hook {
    /// The target that only configures.
    pub(crate) const TARGET: &str = "tracy-tools-configure";

    pub(crate) fn create(dir: &Path) -> Result<Self, Error> {
        files::write_if_changed(&dir.join("hook.cmake"), include_bytes!("hook.cmake"))?;
        Ok(Self { dir: dir.to_owned() })
    }

    /// The arguments that load it. `user_include` is the user's own `CMAKE_PROJECT_INCLUDE`.
    pub(crate) fn arguments(&self, user_include: Option<&str>) -> Vec<OsString> {
        let ours = files::with_slashes(&self.dir.join("hook.cmake"));
        let theirs = user_include.map(|file| format!("-DTRACY_TOOLS_USER_INCLUDE:PATH={file}"));
        let all = [format!("-DCMAKE_PROJECT_INCLUDE:PATH={ours}")].into_iter().chain(theirs);
        all.map(OsString::from).collect()
    }

    /// Makes the next configure add these packages, and no others.
    pub(crate) fn offer(&self, folders: &Folders) -> Result<(), Error> {
        let dir = self.dir.join("folders");
        files::remove(&dir)?;
        files::create_dir(&dir)?;
        folders.iter().try_for_each(|(id, folder)| {
            let file = dir.join(id);
            fs::write(&file, files::with_slashes(folder)).map_err(failed_to(Action::Write, &file))
        })
    }

    pub(crate) fn has_run(&self) -> bool {
        self.dir.join("packages.txt").exists()
    }

    /// What the last configure asked for.
    pub(crate) fn packages(&self) -> Vec<Package> {
        let text = fs::read(self.dir.join("packages.txt")).unwrap_or_default();
        let mut packages: Vec<Package> = Vec::new();
        for (key, value) in String::from_utf8_lossy(&text).lines().filter_map(|l| l.split_once(' '))
        {
            match (key, packages.last_mut()) {
                ("id", _) => packages.push(Package { id: value.into(), ..Package::default() }),
                ("name", Some(package)) => package.name = value.into(),
                ("origin", Some(package)) => package.origin.push(value.into()),
                ("patch", Some(package)) => package.patches.push(value.into()),
                ("copy", Some(package)) => package.user_copy = Some(value.into()),
                _ => {}
            }
        }
        packages
    }
}
