//! The client as a library for C, C++ and CUDA programs.
//!
//! It is compiled again only when its fingerprint changes: a hash of the source, the compiler and
//! the flags. Unchanged headers keep their times, so users' builds stay up to date as well.

use std::collections::BTreeMap;
use std::env::consts::DLL_EXTENSION;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tracy_install::ClientHeaders;
use tracy_versions::Release;

use super::compiler::{cc_build, command_line, run_compiler};
use crate::repo::write_if_changed;

const NAME: &str = "TracyClient";
const MSVC: bool = cfg!(target_env = "msvc");
const SYSTEM_LIBRARIES: &[&str] = if MSVC {
    &[]
} else if cfg!(windows) {
    &["-lstdc++", "-lws2_32", "-ldbghelp", "-lsecur32"]
} else if cfg!(target_os = "linux") {
    &["-lstdc++", "-lm", "-lpthread", "-ldl"]
} else {
    &["-lc++", "-lm", "-lpthread"]
};

/// The contents of files, by their relative paths.
type Files = BTreeMap<PathBuf, Vec<u8>>;

/// The client's libraries, headers and pkg-config files under one prefix.
pub struct Client {
    prefix: PathBuf,
    defines: Vec<String>,
    /// Whether an earlier build was still up to date.
    pub unchanged: bool,
    /// Changes whenever programs must be linked again.
    pub fingerprint: String,
}

impl Client {
    pub fn build(
        source: &Path,
        release: &Release,
        prefix: &Path,
        defines: Vec<String>,
    ) -> Result<Self> {
        let headers = ClientHeaders::read(source)?;
        ensure!(
            (headers.version, headers.protocol) == (release.version, release.protocol),
            "`{}` holds Tracy {}, but the pin is {}\n  hint: run `cargo xtask check-versions`",
            source.display(),
            headers.version,
            release.version
        );
        let mut client = Self {
            prefix: prefix.to_owned(),
            defines,
            unchanged: false,
            fingerprint: String::new(),
        };

        let files = read_tree(source, Path::new(""))
            .with_context(|| format!("cannot read `{}`", source.display()))?;
        client.fingerprint = client.compute_fingerprint(&files)?;

        let stamp = prefix.join("lib/.fingerprint");
        client.unchanged = fs::read_to_string(&stamp).is_ok_and(|old| old == client.fingerprint)
            && client.libraries().all(|library| library.is_file());
        if !client.unchanged {
            eprintln!("Building the client with {}", client.defines.join(" "));
            let staging = tempfile::tempdir_in(prefix)?;
            client.compile(source, staging.path())?;
            // Cleared first, so that an interrupted run cannot pair it with another build's library.
            write_if_changed(&stamp, b"")?;
            client.install_libraries(staging.path())?;
        }
        client.write_headers(&files)?;
        client.write_pkg_config_files(release)?;
        write_if_changed(&stamp, client.fingerprint.as_bytes())?;
        Ok(client)
    }

    fn compute_fingerprint(&self, files: &Files) -> Result<String> {
        let compiler = self.compiler()?;
        let version = Command::new(compiler.get_program()).arg("--version").output();
        let mut hasher = DefaultHasher::new();
        command_line(&compiler).hash(&mut hasher);
        version.ok().map(|output| output.stdout).hash(&mut hasher);
        files.hash(&mut hasher);
        Ok(format!("{:016x}", hasher.finish()))
    }

    fn install_libraries(&self, staging: &Path) -> Result<()> {
        for library in self.libraries() {
            fs::rename(staging.join(library.file_name().unwrap_or_default()), &library)
                .with_context(|| format!("cannot write `{}`", library.display()))?;
        }
        Ok(())
    }

    /// A C++ compiler command with the client's defines and headers.
    pub fn compiler(&self) -> Result<Command> {
        let mut command = cc_build().try_get_compiler()?.to_command();
        command.args(self.compile_flags(&self.prefix.to_string_lossy()));
        Ok(command)
    }

    /// Each way to link the client, by name, with the linker's arguments.
    pub fn linkages(&self) -> Vec<(&'static str, Vec<String>)> {
        let prefix = self.prefix.to_string_lossy();
        let mut linkages = vec![("static", static_link_flags(&prefix))];
        linkages.extend(cfg!(unix).then(|| ("shared", shared_link_flags(&prefix))));
        linkages
    }

    fn compile_flags(&self, prefix: &str) -> Vec<String> {
        let defines = self.defines.iter().map(|define| format!("-D{define}"));
        [format!("-I{prefix}/include/tracy")].into_iter().chain(defines).collect()
    }

    fn libraries(&self) -> impl Iterator<Item = PathBuf> {
        let names = [Some(static_name()), cfg!(unix).then(shared_name)];
        names.into_iter().flatten().map(|name| self.prefix.join("lib").join(name))
    }

    fn compile(&self, source: &Path, staging: &Path) -> Result<()> {
        let object = staging.join("TracyClient.o");
        let mut compile = self.compiler()?;
        compile.arg("-c").arg(source.join("TracyClient.cpp"));
        compile.arg(format!("{}{}", if MSVC { "-Fo" } else { "-o" }, object.display()));
        run_compiler(&mut compile, &self.prefix.join("build/client.log"))?;
        cc_build().out_dir(staging).object(&object).try_compile(NAME)?;
        if cfg!(unix) {
            let mut link = self.compiler()?;
            link.arg("-shared").arg(&object).arg("-o").arg(staging.join(shared_name()));
            if cfg!(target_vendor = "apple") {
                link.arg("-install_name").arg(self.prefix.join("lib").join(shared_name()));
            } else {
                link.arg(format!("-Wl,-soname,{}", shared_name()));
            }
            run_compiler(link.args(SYSTEM_LIBRARIES), &self.prefix.join("build/client.log"))?;
        }
        Ok(())
    }

    fn write_headers(&self, files: &Files) -> Result<()> {
        let include = self.prefix.join("include/tracy");
        let is_public = |path: &Path| {
            let is_header = path.extension().is_some_and(|e| e == "h" || e == "hpp" || e == "hmm");
            (is_header && !path.starts_with("libbacktrace")) || path == Path::new("LICENSE")
        };
        for (path, contents) in files.iter().filter(|(path, _)| is_public(path)) {
            write_if_changed(&include.join(path), contents)?;
        }
        let installed = read_tree(&include, Path::new(""))?;
        for stale in installed.keys().filter(|path| !files.contains_key(*path)) {
            fs::remove_file(include.join(stale))?;
        }
        Ok(())
    }

    fn write_pkg_config_files(&self, release: &Release) -> Result<()> {
        let prefix = self.prefix.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let words =
            |flags: Vec<String>| flags.iter().map(|f| escape(f)).collect::<Vec<_>>().join(" ");
        let static_flags = || static_link_flags("${prefix}");
        let default_flags =
            if cfg!(unix) { shared_link_flags("${prefix}") } else { static_flags() };
        for (name, link_flags) in [("tracy", default_flags), ("tracy-static", static_flags())] {
            let text = format!(
                "prefix={}\n\nName: {name}\nDescription: The Tracy profiler's client\n\
                 Version: {}\nCflags: {}\nLibs: {}\nLibs.private: {}\n",
                escape(&prefix),
                release.version,
                words(self.compile_flags("${prefix}")),
                words(link_flags),
                SYSTEM_LIBRARIES.join(" "),
            );
            write_if_changed(
                &self.prefix.join(format!("lib/pkgconfig/{name}.pc")),
                text.as_bytes(),
            )?;
        }
        Ok(())
    }
}

fn static_name() -> String {
    if MSVC { format!("{NAME}.lib") } else { format!("lib{NAME}.a") }
}

fn shared_name() -> String {
    format!("lib{NAME}.{DLL_EXTENSION}")
}

fn static_link_flags(prefix: &str) -> Vec<String> {
    let system = SYSTEM_LIBRARIES.iter().map(|flag| flag.to_string());
    [format!("{prefix}/lib/{}", static_name())].into_iter().chain(system).collect()
}

fn shared_link_flags(prefix: &str) -> Vec<String> {
    let mut flags = vec![format!("-L{prefix}/lib"), format!("-l{NAME}")];
    if !cfg!(target_vendor = "apple") {
        // `nvcc` understands `-Xlinker` but not `-Wl,`.
        flags.extend(["-Xlinker".into(), format!("-rpath={prefix}/lib")]);
    }
    flags
}

/// Escapes what would split a word in a pkg-config file.
fn escape(word: &str) -> String {
    let backslash = |c| matches!(c, ' ' | '"' | '\'' | '\\' | '#').then_some('\\');
    word.chars().flat_map(|c| backslash(c).into_iter().chain([c])).collect()
}

/// Every file under `root.join(folder)`, by its path from `root`.
fn read_tree(root: &Path, folder: &Path) -> Result<Files> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(root.join(folder))? {
        let path = folder.join(entry?.file_name());
        if root.join(&path).is_dir() {
            files.append(&mut read_tree(root, &path)?);
        } else {
            files.insert(path.clone(), fs::read(root.join(path))?);
        }
    }
    Ok(files)
}
