//! The environment that `cargo run` and `cargo test` give a program.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cargo_metadata::camino::Utf8PathBuf;
use cargo_metadata::{Artifact, Package};

use super::compile::Output;
use super::config::Config;
use super::invoke::{Cargo, stdout_of};
use super::select::folder_of;
use crate::diagnostic::{Context, Result};

pub const LIBRARY_PATH: &str = if cfg!(windows) {
    "PATH"
} else if cfg!(target_os = "macos") {
    "DYLD_FALLBACK_LIBRARY_PATH"
} else {
    "LD_LIBRARY_PATH"
};

pub struct RunEnv<'a> {
    cargo: &'a Cargo,
    config: &'a Config,
    output: &'a Output,
    /// Where build scripts put libraries.
    native_dirs: BTreeSet<PathBuf>,
    standard_library_dir: PathBuf,
}

impl<'a> RunEnv<'a> {
    pub fn new(
        cargo: &'a Cargo,
        config: &'a Config,
        output: &'a Output,
        build_dir: &Path,
    ) -> Result<Self> {
        let native_dirs = (output.scripts.iter())
            .flat_map(|script| &script.linked_paths)
            .map(|path| PathBuf::from(without_kind(path.as_str())))
            .filter(|path| path.starts_with(build_dir))
            .collect();

        let mut rustc = config.rustc(cargo);
        rustc.arg("--print=target-libdir");
        let standard_library_dir = stdout_of(&mut rustc)?.trim_end().into();
        Ok(Self { cargo, config, output, native_dirs, standard_library_dir })
    }

    pub fn of(
        &self,
        package: &Package,
        artifact: &Artifact,
        profile_dir: &Path,
    ) -> Result<Vec<(OsString, OsString)>> {
        let mut env: BTreeMap<OsString, OsString> = BTreeMap::new();
        let mut set = |name: &str, value: OsString| env.insert(name.into(), value);

        for (name, value) in self.config.env_overrides(self.cargo) {
            set(name, value);
        }
        for script in self.output.scripts.iter().filter(|script| script.package_id == package.id) {
            set("OUT_DIR", script.out_dir.clone().into());
            for (name, value) in &script.env {
                set(name, value.into());
            }
        }
        set("CARGO", self.cargo.program().into());
        set("CARGO_MANIFEST_DIR", folder_of(package).into());
        set("CARGO_MANIFEST_PATH", package.manifest_path.clone().into());
        for (name, value) in package_fields(package) {
            set(&format!("CARGO_PKG_{name}"), value.into());
        }
        if artifact.target.is_test() || artifact.target.is_bench() {
            for binary in self.output.artifacts.iter().filter(|other| {
                other.package_id == package.id && other.target.is_bin() && !other.profile.test
            }) {
                let path = binary.executable.clone().unwrap_or_default();
                set(&format!("CARGO_BIN_EXE_{}", binary.target.name), path.into());
            }
        }
        set(LIBRARY_PATH, self.library_path(profile_dir)?);
        if self.output.has_external_client() {
            set("TRACY_ONLY_LOCALHOST", "1".into());
            set("TRACY_NO_CONTEXT_SWITCH", "1".into());
        }
        Ok(env.into_iter().collect())
    }

    fn library_path(&self, profile_dir: &Path) -> Result<OsString> {
        let mut folders = Vec::from_iter(self.native_dirs.iter().cloned());
        folders.push(profile_dir.into());
        // Newer versions of Cargo give each library a folder of its own.
        folders.extend(Some(profile_dir.join("deps")).filter(|deps| deps.is_dir()));
        for folder in self.output.rust_dylibs().filter_map(Path::parent) {
            if !folders.iter().any(|known| known == folder) {
                folders.push(folder.into());
            }
        }
        folders.push(self.standard_library_dir.clone());
        match self.cargo.var(LIBRARY_PATH).filter(|inherited| !inherited.is_empty()) {
            Some(inherited) => folders.extend(std::env::split_paths(inherited)),
            // Setting the variable would otherwise switch the loader's defaults off.
            None if cfg!(target_os = "macos") => {
                folders.extend(std::env::home_dir().map(|home| home.join("lib")));
                folders.extend(["/usr/local/lib".into(), "/usr/lib".into()]);
            }
            None => {}
        }
        std::env::join_paths(folders)
            .with_context(|| format!("cannot put `{}` in `{LIBRARY_PATH}`", profile_dir.display()))
    }
}

fn without_kind(search_path: &str) -> &str {
    match search_path.split_once('=') {
        Some(("native" | "crate" | "dependency" | "framework" | "all", path)) => path,
        _ => search_path,
    }
}

fn package_fields(package: &Package) -> [(&'static str, String); 14] {
    let text = |field: &Option<String>| field.clone().unwrap_or_default();
    let path = |field: &Option<Utf8PathBuf>| field.clone().unwrap_or_default().into_string();
    let version = &package.version;
    // The metadata turns `1.85` into `1.85.0`; the short form is what manifests usually have.
    let rust_version = package.rust_version.as_ref().map(|version| match version.patch {
        0 => format!("{}.{}", version.major, version.minor),
        _ => version.to_string(),
    });
    [
        ("NAME", package.name.to_string()),
        ("VERSION", version.to_string()),
        ("VERSION_MAJOR", version.major.to_string()),
        ("VERSION_MINOR", version.minor.to_string()),
        ("VERSION_PATCH", version.patch.to_string()),
        ("VERSION_PRE", version.pre.to_string()),
        ("AUTHORS", package.authors.join(":")),
        ("DESCRIPTION", text(&package.description)),
        ("HOMEPAGE", text(&package.homepage)),
        ("REPOSITORY", text(&package.repository)),
        ("LICENSE", text(&package.license)),
        ("LICENSE_FILE", path(&package.license_file)),
        ("README", path(&package.readme)),
        ("RUST_VERSION", text(&rust_version)),
    ]
}
