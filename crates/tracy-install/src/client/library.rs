//! Building the client into a prefix.
//!
//! It is compiled again only when its fingerprint changes: a hash of the source, the compiler and
//! the flags. Unchanged headers keep their times, so users' builds stay up to date as well.

use std::collections::BTreeMap;
use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use tracy_versions::Version;

use super::cmake;
use super::compiler::{cc_build, command_line, no_compiler, run_compiler};
use super::layout::{self, MSVC, NAME, SYSTEM_LIBRARIES, shared_name, static_name};
use crate::error::{Action, Error, failed_to};
use crate::files::{self, write_if_changed};
use crate::{ClientHeaders, Digest};

const STAMP: &str = "lib/.fingerprint";
const SMALLEST_PROGRAM: &str = "#include <tracy/Tracy.hpp>\nint main() { ZoneScoped; }\n";

/// The contents of files, by their relative paths.
type Files = BTreeMap<PathBuf, Vec<u8>>;

/// The client's libraries, headers, pkg-config files and CMake package under one prefix.
#[derive(Debug)]
pub struct ClientLibrary {
    prefix: PathBuf,
    defines: Vec<String>,
    /// Whether an earlier build was still up to date.
    pub unchanged: bool,
    /// Changes whenever programs must be linked again.
    pub fingerprint: String,
    /// The `TRACY_` defines that this client's source never mentions.
    pub unknown_defines: Vec<String>,
}

impl ClientLibrary {
    /// Builds the client of `version` in `source`, which is upstream's `public/` or a crate's `tracy/`.
    ///
    /// The compiler's output goes to `log`. `on_compile` is called unless all is up to date.
    pub fn build(
        source: &Path,
        version: Version,
        prefix: &Path,
        defines: &[String],
        log: &Path,
        on_compile: &mut dyn FnMut(),
    ) -> Result<Self, Error> {
        ClientHeaders::read(source)?.check(source, version)?;
        let prefix = files::create_dir(prefix)?;
        let defines = defines.to_vec();
        let sources = read_tree(source)?;
        let unknown_defines = super::defines::unknown(&defines, sources.values());
        let mut client =
            Self { prefix, defines, unchanged: false, fingerprint: String::new(), unknown_defines };
        client.fingerprint = client.compute_fingerprint(&sources)?;

        let stamp = client.prefix.join(STAMP);
        client.unchanged = fs::read_to_string(&stamp).is_ok_and(|old| old == client.stamp());
        if !client.unchanged {
            on_compile();
            let staging = client.prefix.join(".staging");
            files::remove(&staging)?;
            let result =
                client.compile(source, &files::create_dir(&staging)?, log).and_then(|()| {
                    // Cleared first, so that an interrupted run cannot pair it with another build's library.
                    write_if_changed(&stamp, b"")?;
                    client.install_libraries(&staging)
                });
            files::remove(&staging)?;
            result?;
        }
        client.write_headers(&sources)?;
        client.write_packages(version)?;
        write_if_changed(&stamp, client.stamp().as_bytes())?;
        Ok(client)
    }

    /// A C++ compiler command with the client's defines and headers.
    pub fn compiler(&self) -> Result<Command, Error> {
        self.compiler_with(&self.prefix.join("include/tracy"))
    }

    /// Each way to link the client, by name, with the linker's arguments.
    pub fn linkages(&self) -> Vec<(&'static str, Vec<String>)> {
        let prefix = self.prefix.to_string_lossy();
        let mut linkages = vec![("static", layout::static_link_flags(&prefix))];
        linkages.extend(layout::shared_link_flags(&prefix).map(|flags| ("shared", flags)));
        linkages
    }

    /// Makes the next build into `prefix` compile, whatever is there.
    pub(crate) fn invalidate(prefix: &Path) -> Result<(), Error> {
        files::remove(&prefix.join(STAMP))
    }

    /// False once `prefix` has been moved, since its pkg-config files name their place.
    pub(crate) fn was_built_in(prefix: &Path) -> bool {
        let text = fs::read_to_string(prefix.join("lib/pkgconfig/tracy.pc")).unwrap_or_default();
        let prefix = files::absolute(prefix).map(|path| files::with_slashes(&path));
        prefix.is_ok_and(|prefix| text.starts_with(&layout::prefix_line(&prefix)))
    }

    /// With the sizes, a library that is gone or cut short is built again.
    fn stamp(&self) -> String {
        let size = |library| fs::metadata(library).map(|file| file.len()).ok();
        let sizes: Vec<_> = self.libraries().map(size).collect();
        format!("{} {sizes:?}", self.fingerprint)
    }

    pub(crate) fn static_library(&self) -> PathBuf {
        self.prefix.join("lib").join(static_name())
    }

    /// A folder name that is the same for the same defines.
    pub(crate) fn variant_name(defines: &[String]) -> String {
        format!("{:.8}", Digest::of(defines.join("\n").as_bytes()))
    }

    fn compiler_with(&self, headers: &Path) -> Result<Command, Error> {
        let mut command = cc_build().try_get_compiler().map_err(no_compiler)?.to_command();
        command
            .arg("-I")
            .arg(headers)
            .args(self.defines.iter().map(|define| format!("-D{define}")));
        Ok(command)
    }

    fn compute_fingerprint(&self, sources: &Files) -> Result<String, Error> {
        let compiler = self.compiler()?;
        let version = Command::new(compiler.get_program()).arg("--version").output();
        let mut hasher = DefaultHasher::new();
        command_line(&compiler).hash(&mut hasher);
        version.ok().map(|output| output.stdout).hash(&mut hasher);
        sources.hash(&mut hasher);
        Ok(format!("{:016x}", hasher.finish()))
    }

    fn libraries(&self) -> impl Iterator<Item = PathBuf> {
        let names = [static_name()].into_iter().chain(shared_name());
        names.map(|name| self.prefix.join("lib").join(name))
    }

    fn install_libraries(&self, staging: &Path) -> Result<(), Error> {
        self.libraries().try_for_each(|library| {
            fs::rename(staging.join(library.file_name().unwrap_or_default()), &library)
                .map_err(failed_to(Action::Write, &library))
        })
    }

    fn compile(&self, source: &Path, staging: &Path, log: &Path) -> Result<(), Error> {
        let object = staging.join("TracyClient.o");
        let mut compile = self.compiler_with(source)?;
        compile.arg("-c").arg(source.join("TracyClient.cpp"));
        compile.arg(format!("{}{}", if MSVC { "-Fo" } else { "-o" }, object.display()));
        run_compiler(&mut compile, log)?;
        cc_build().out_dir(staging).object(&object).try_compile(NAME).map_err(no_compiler)?;
        if let Some(name) = shared_name() {
            let mut link = self.compiler_with(source)?;
            link.arg("-shared").arg(&object).arg("-o").arg(staging.join(&name));
            if cfg!(target_vendor = "apple") {
                link.arg("-install_name").arg(self.prefix.join("lib").join(name));
            } else {
                link.arg(format!("-Wl,-soname,{name}"));
            }
            run_compiler(link.args(SYSTEM_LIBRARIES), log)?;
        }
        Ok(())
    }

    /// Links a program in `scratch`, since some defines call for a library that we do not name.
    pub(crate) fn try_linking(&self, scratch: &Path, log: &Path) -> Result<(), Error> {
        write_if_changed(&scratch.join("main.cpp"), SMALLEST_PROGRAM.as_bytes())?;
        let mut link = self.compiler()?;
        link.current_dir(scratch).args(["main.cpp", "-o", &format!("main{EXE_SUFFIX}")]);
        run_compiler(link.args(layout::static_link_flags(&self.prefix.to_string_lossy())), log)
    }

    fn write_headers(&self, sources: &Files) -> Result<(), Error> {
        let include = self.prefix.join("include/tracy");
        let is_public = |path: &Path| {
            let is_header = path.extension().is_some_and(|e| e == "h" || e == "hpp" || e == "hmm");
            (is_header && !path.starts_with("libbacktrace")) || path == Path::new("LICENSE")
        };
        for (path, contents) in sources.iter().filter(|(path, _)| is_public(path)) {
            write_if_changed(&include.join(path), contents)?;
        }
        let installed = files::list_sources(&include)?;
        let mut stale = installed.iter().filter(|path| !sources.contains_key(*path));
        stale.try_for_each(|path| files::remove(&include.join(path)))
    }

    fn write_packages(&self, version: Version) -> Result<(), Error> {
        let prefix = files::with_slashes(&self.prefix);
        let pkg_config = layout::pkg_config_files(&prefix, version, &self.defines);
        let mut all = pkg_config.into_iter().chain(cmake::package_files(version, &self.defines));
        all.try_for_each(|(path, text)| write_if_changed(&self.prefix.join(path), text.as_bytes()))
    }
}

fn read_tree(root: &Path) -> Result<Files, Error> {
    let with_contents = |path: PathBuf| Ok((path.clone(), files::read(&root.join(path))?));
    files::list_sources(root)?.into_iter().map(with_contents).collect()
}
