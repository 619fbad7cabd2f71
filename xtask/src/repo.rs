//! The checkout: its files, its submodule and what Cargo knows about it.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_metadata::Metadata;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tracy_install::HOST_TARGET;
use xshell::{Cmd, Shell, cmd};

pub const SUBMODULE: &str = "vendor/tracy";

pub struct Repo {
    pub root: PathBuf,
    /// Runs commands in `root`.
    pub sh: Shell,
}

impl Repo {
    pub fn open(root: Option<PathBuf>) -> Result<Self> {
        let built_from = || Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("");
        let root = std::path::absolute(root.unwrap_or_else(built_from))?;
        let sh = Shell::new()?;
        sh.change_dir(&root);
        Ok(Self { root, sh })
    }

    /// The Cargo that started us. Not echoed, since xshell's echo panics on a closed pipe.
    pub fn cargo(&self) -> Cmd<'_> {
        self.sh.cmd(env::var_os("CARGO").unwrap_or_else(|| "cargo".into())).quiet()
    }

    /// Reads a file that people edit, with any byte-order mark and either kind of line ending.
    pub fn read(&self, file: impl AsRef<Path>) -> Result<String> {
        let bytes = self.sh.read_binary_file(&file)?;
        let (text, _, has_errors) = encoding_rs::UTF_8.decode(&bytes);
        let name = file.as_ref().display();
        anyhow::ensure!(
            !has_errors && !text.contains('\0'),
            "`{name}` is not UTF-8; save it as that"
        );
        Ok(text.replace("\r\n", "\n"))
    }

    pub fn read_toml<T: DeserializeOwned>(&self, file: impl AsRef<Path>) -> Result<T> {
        let file = file.as_ref();
        toml::from_str(&self.read(file)?)
            .with_context(|| format!("cannot parse `{}`", file.display()))
    }

    /// Every package with all features on. Cargo downloads what it lacks.
    pub fn metadata(&self) -> Result<Metadata> {
        let arguments = ["metadata", "--format-version=1", "--all-features", "--locked"];
        let json = self.cargo().args(arguments).args(["--filter-platform", HOST_TARGET]).read()?;
        serde_json::from_str(&json).context("cannot parse the output of `cargo metadata`")
    }

    /// The workspace's own packages. This needs no lock file and downloads nothing.
    pub fn members(&self) -> Result<Metadata> {
        let json = self.cargo().args(["metadata", "--format-version=1", "--no-deps"]).read()?;
        serde_json::from_str(&json).context("cannot parse the output of `cargo metadata`")
    }

    /// Every version of the package `name` in Cargo.lock.
    pub fn locked_versions(&self, name: &str) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct LockFile {
            package: Vec<Locked>,
        }
        #[derive(Deserialize)]
        struct Locked {
            name: String,
            version: String,
        }

        let LockFile { package } = self.read_toml("Cargo.lock")?;
        Ok(package.into_iter().filter(|p| p.name == name).map(|p| p.version).collect())
    }

    /// The commit that Git's index records for the submodule.
    pub fn submodule_commit(&self) -> Result<Option<String>> {
        let entry = cmd!(self.sh, "git ls-files --stage -- {SUBMODULE}").read()?;
        Ok(entry.strip_prefix("160000 ").and_then(|rest| rest.split(' ').next()).map(String::from))
    }

    /// The commit that the submodule's folder holds, if it is checked out.
    pub fn checked_out_commit(&self) -> Option<String> {
        // In an empty folder, Git would answer for the repository around it.
        self.root.join(SUBMODULE).join(".git").exists().then_some(())?;
        cmd!(self.sh, "git -C {SUBMODULE} rev-parse HEAD").ignore_stderr().read().ok()
    }
}

/// The version of `tracy-client-sys` that the workspace uses, and the folder with its client.
pub fn client_crate(metadata: &Metadata) -> Result<(String, PathBuf)> {
    let clients = metadata.packages.iter().filter(|package| package.name == "tracy-client-sys");
    // At an old pin, newer copies stay turned off.
    let package = (clients.min_by_key(|package| &package.version))
        .context("no crate of this workspace depends on `tracy-client-sys`")?;
    Ok((package.version.to_string(), package.manifest_path.with_file_name("tracy").into()))
}
