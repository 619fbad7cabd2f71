//! The client as a library for C, C++ and CUDA programs.

use std::collections::BTreeMap;
use std::env::consts::DLL_EXTENSION;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use tracy_install::{ClientHeaders, HOST_TARGET};
use tracy_versions::Release;

use super::Options;
use crate::repo::write_whole;

/// On unless `--undefine` drops them: a private client that also starts without an invariant TSC.
pub const OPTIONAL_DEFINES: [&str; 4] = [
    "TRACY_ONLY_LOCALHOST",
    "TRACY_NO_BROADCAST",
    "TRACY_NO_CONTEXT_SWITCH",
    "TRACY_TIMER_FALLBACK",
];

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

pub fn parse_define(text: &str) -> Result<String, &'static str> {
    let name = define_name(text);
    let is_identifier = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_identifier || text.contains(char::is_control) || text.contains("${") {
        return Err("expected NAME or NAME=VALUE, such as TRACY_FIBERS");
    }
    Ok(text.to_owned())
}

fn define_name(define: &str) -> &str {
    define.split_once('=').map_or(define, |(name, _)| name)
}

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
        options: &Options,
    ) -> Result<Self> {
        let headers = ClientHeaders::read(source)?;
        ensure!(
            (headers.version, headers.protocol) == (release.version, release.protocol),
            "`{}` holds Tracy {}, but the pin is {}\n  hint: run `cargo xtask check-versions`",
            source.display(),
            headers.version,
            release.version
        );
        let defaults =
            OPTIONAL_DEFINES.into_iter().filter(|d| !options.undefines.iter().any(|u| u == d));
        let all =
            defaults.chain(["TRACY_ENABLE"]).chain(options.defines.iter().map(String::as_str));
        let by_name: BTreeMap<_, _> = all.map(|define| (define_name(define), define)).collect();
        let defines = by_name.into_values().map(String::from).collect();
        let mut client = Self {
            prefix: prefix.to_owned(),
            defines,
            unchanged: false,
            fingerprint: String::new(),
        };

        let files = read_tree(source, Path::new(""))
            .with_context(|| format!("cannot read `{}`", source.display()))?;
        let compiler = client.compiler()?;
        let compiler_version = Command::new(compiler.get_program()).arg("--version").output();
        let mut hasher = DefaultHasher::new();
        (command_line(&compiler), compiler_version.ok().map(|o| o.stdout), &files)
            .hash(&mut hasher);
        client.fingerprint = format!("{:016x}", hasher.finish());

        let stamp = prefix.join("lib/.fingerprint");
        client.unchanged = fs::read_to_string(&stamp).is_ok_and(|old| old == client.fingerprint)
            && client.libraries().all(|library| library.is_file());
        if !client.unchanged {
            eprintln!("Building the client with {}", client.defines.join(" "));
            let staging = tempfile::tempdir_in(prefix)?;
            client.compile(source, staging.path())?;
            // Cleared first, so that a run cut short cannot pair it with another build's library.
            write_whole(&stamp, b"")?;
            for library in client.libraries() {
                fs::rename(staging.path().join(library.file_name().unwrap_or_default()), &library)
                    .with_context(|| format!("cannot write `{}`", library.display()))?;
            }
        }
        client.write_headers(&files)?;
        client.write_pkg_config_files(release)?;
        write_whole(&stamp, client.fingerprint.as_bytes())?;
        Ok(client)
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

    fn write_headers(&self, files: &BTreeMap<PathBuf, Vec<u8>>) -> Result<()> {
        let include = self.prefix.join("include/tracy");
        let is_public = |path: &Path| {
            let is_header = path.extension().is_some_and(|e| e == "h" || e == "hpp" || e == "hmm");
            (is_header && !path.starts_with("libbacktrace")) || path == Path::new("LICENSE")
        };
        for (path, contents) in files.iter().filter(|(path, _)| is_public(path)) {
            write_whole(&include.join(path), contents)?;
        }
        for stale in read_tree(&include, Path::new(""))?.keys().filter(|p| !files.contains_key(*p))
        {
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
            write_whole(&self.prefix.join(format!("lib/pkgconfig/{name}.pc")), text.as_bytes())?;
        }
        Ok(())
    }
}

/// The program and its arguments, without the copy of the whole environment that `cc` adds.
pub fn command_line(command: &Command) -> String {
    format!("{:?} {:?}", command.get_program(), command.get_args().collect::<Vec<_>>())
}

/// Runs a compiler with its output in `log`, and quotes its first error.
pub fn run_compiler(command: &mut Command, log: &Path) -> Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.output().map_err(|error| {
        anyhow::anyhow!(
            "cannot run `{program}`: {error}\n  hint: install a C++ compiler, or set `CXX`"
        )
    })?;
    let printed = [output.stdout, output.stderr].concat();
    write_whole(log, &printed)?;
    if !output.status.success() {
        let printed = String::from_utf8_lossy(&printed);
        let is_error = |line: &&str| line.contains("error") || line.contains("undefined");
        let first = printed.lines().find(is_error).or(printed.lines().next()).unwrap_or_default();
        bail!(
            "`{program}` failed:\n  | {first}\n  note: the full output is in `{}`",
            log.display()
        );
    }
    Ok(())
}

fn cc_build() -> cc::Build {
    let mut build = cc::Build::new();
    build.cpp(true).std("c++17").opt_level(2).debug(false).pic(true).warnings(false);
    build.target(HOST_TARGET).host(HOST_TARGET).cargo_metadata(false).cargo_warnings(false);
    build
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

/// Keeps a word whole in a pkg-config file.
fn escape(word: &str) -> String {
    let backslash = |c| matches!(c, ' ' | '"' | '\'' | '\\' | '#').then_some('\\');
    word.chars().flat_map(|c| backslash(c).into_iter().chain([c])).collect()
}

/// Every file under `root.join(folder)`, by its path from `root`.
fn read_tree(root: &Path, folder: &Path) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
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
