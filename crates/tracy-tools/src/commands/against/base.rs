//! Builds another revision beside the working tree. Its files and its build stay in the target folder for next time.

use std::fs::{self, File, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Component, Path, PathBuf};

use tracy_versions::Version;

use crate::cargo::{self, Build, Cargo, ClientNeed, Purpose};
use crate::commands::build::{Built, build_with};
use crate::diagnostic::{Context, Diagnostic, Result};
use crate::fs::{create_folder, short_path};
use crate::git::{INHERITED_VARIABLES, Repository};
use crate::{platform, ui};

const FOLDER: &str = "tracy-against";
/// Cargo looks for a package's workspace in every folder above it, and would find the user's. It stops at this one.
const SOURCES: &str = "target/package";
/// Cargo and rustup find these from the current folder, so both sides get the working tree's.
const SHARED_SETTINGS: [&str; 4] =
    [".cargo/config.toml", ".cargo/config", "rust-toolchain.toml", "rust-toolchain"];
const SHORT_ID: usize = 8;

pub struct Base {
    /// For messages.
    pub name: String,
    repository: Repository,
    commit: String,
    /// The manifest that Cargo starts from in the working tree.
    manifest: PathBuf,
}

pub struct BaseBuild {
    pub built: Built,
    /// Another command would replace the executables while they are being compared.
    _lock: File,
}

impl Base {
    /// Quick, so that a wrong revision is refused before anything is built.
    pub fn find(cargo: &Cargo, revision: &str) -> Result<Self> {
        let root = PathBuf::from(cargo.metadata()?.workspace_root);
        let repository = Repository::around(&root)?;
        let commit = repository.resolve(revision)?;
        let short_id = &commit[..SHORT_ID.min(commit.len())];
        let name = if commit.starts_with(revision) {
            short_id.into()
        } else {
            format!("{revision} at {short_id}")
        };
        let manifest = cargo.root_manifest()?;
        Ok(Self { name, repository, commit, manifest })
    }

    /// `new` is the working tree's build. The executables run in its folders, so relative paths lead to the same files.
    pub fn build(
        &self,
        cargo: &Cargo,
        new: &Build,
        purpose: Purpose,
        flag: Option<Version>,
        need: &ClientNeed,
    ) -> Result<BaseBuild> {
        let top = &self.repository.top;
        // Several projects can share a target folder.
        let mut hasher = DefaultHasher::new();
        new.workspace_root.hash(&mut hasher);
        let home = new.target_dir.join(FOLDER).join(format!("{:08x}", hasher.finish() as u32));
        let lock = lock(&home)?;
        let mirror = Mirror(home.join(SOURCES));
        if !cargo.options.reporting.quiet {
            ui::status("Building", format!("{} in {}", self.name, short_path(&home)));
        }
        let empty = self
            .repository
            .check_out(&self.commit, &mirror.of(top))
            .with_context(|| format!("cannot check out {}", self.name))?;
        if !mirror.of(&self.manifest).is_file() {
            return Err(Diagnostic::error(format!(
                "{} has no `{}`",
                self.name,
                short_path(&self.manifest)
            ))
            .hint("commit the project, or choose a later revision"));
        }
        new.local_folders.iter().for_each(|folder| mirror.link_if_outside(folder, top));
        self.warn_of_settings(cargo, &mirror);

        let mut base_cargo = cargo.clone();
        base_cargo.env.retain(|name, _| !INHERITED_VARIABLES.iter().any(|own| name == own));
        base_cargo.options.manifest_path = Some(mirror.of(&self.manifest));
        base_cargo.options.target_dir = Some(home.clone());
        self.give_lock_file(&mut base_cargo, cargo, &new.workspace_root, &mirror)?;
        let mut built = build_with(&base_cargo, purpose, flag, need).map_err(|error| {
            let fetch = |folder: &PathBuf| format!("the submodule `{}` is empty; `git submodule update --init --recursive` fetches it", short_path(folder));
            Diagnostic { message: format!("cannot build {}: {}", self.name, error.message), ..error.notes(empty.iter().map(fetch)) }
        })?;
        let is_users = |folder: &&PathBuf| folder.starts_with(top) && !folder.starts_with(&home);
        if let Some(shared) = built.build.local_folders.iter().find(is_users) {
            let message = format!(
                "{} takes `{}` from the working tree, so changes there are not compared",
                self.name,
                shared.display()
            );
            ui::diagnostic(
                &Diagnostic::warning(message)
                    .hint("depend on it by a relative path, in a manifest"),
            );
        }
        for executable in &mut built.build.executables {
            let is_same =
                |own: &&cargo::Executable| mirror.of(&own.working_dir) == executable.working_dir;
            if let Some(own) = new.executables.iter().find(is_same) {
                executable.working_dir = own.working_dir.clone();
            }
        }
        Ok(BaseBuild { built, _lock: lock })
    }

    /// A revision without one gets the working tree's, so that both sides have the same dependencies.
    fn give_lock_file(
        &self,
        base_cargo: &mut Cargo,
        cargo: &Cargo,
        root: &Path,
        mirror: &Mirror,
    ) -> Result<()> {
        let own = cargo::lock_file_of(cargo, root);
        let is_moved = own != root.join("Cargo.lock");
        let is_tracked = self.repository.has_file(&self.commit, &own);
        let copy = mirror.of(&if is_tracked { own.clone() } else { root.join("Cargo.lock") });
        if !is_tracked && own.is_file() && mirror.of(root).is_dir() {
            fs::copy(&own, &copy).with_context(|| format!("cannot write `{}`", copy.display()))?;
        }
        if is_moved {
            base_cargo.options.config.push(format!(
                "resolver.lockfile-path={}",
                serde_json::json!(copy.to_string_lossy())
            ));
        }
        Ok(())
    }

    fn warn_of_settings(&self, cargo: &Cargo, mirror: &Mirror) {
        let folders =
            cargo.cwd.ancestors().take_while(|folder| folder.starts_with(&self.repository.top));
        for file in folders.flat_map(|folder| SHARED_SETTINGS.map(|name| folder.join(name))) {
            let theirs = fs::read(mirror.of(&file)).ok();
            if theirs != fs::read(&file).ok()
                && (theirs.is_some() || self.repository.has_file("HEAD", &file))
            {
                let message = format!(
                    "`{}` differs in {}, but both sides are built with the working tree's",
                    short_path(&file),
                    self.name
                );
                ui::diagnostic(&Diagnostic::warning(message).hint(
                    "to compare that change, record each side with `--repeat`, and use `diff`",
                ));
            }
        }
    }
}

/// A folder that stands for the file system's root, so that a relative path can lead out of the repository.
struct Mirror(PathBuf);

impl Mirror {
    fn of(&self, path: &Path) -> PathBuf {
        let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
        names.fold(self.0.clone(), |mirrored, name| mirrored.join(name))
    }

    /// Links the outermost folder around a dependency that does not hold the repository too.
    fn link_if_outside(&self, dependency: &Path, top: &Path) {
        let beside = dependency.ancestors().take_while(|folder| !top.starts_with(folder)).last();
        if let Some(folder) = beside.filter(|_| !dependency.starts_with(top)) {
            // It is there from last time, or its path is absolute, or else Cargo names what is missing.
            let _ = platform::link_folder(folder, &self.of(folder));
        }
    }
}

fn lock(home: &Path) -> Result<File> {
    create_folder(home)?;
    let path = home.join("lock");
    let file = File::create(&path).with_context(|| format!("cannot write `{}`", path.display()))?;
    // A file system without locks is no reason not to compare.
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        ui::status("Waiting", "for another `--against` in this project to end");
        file.lock()?;
    }
    Ok(file)
}
