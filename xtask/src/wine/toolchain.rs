//! MinGW, and a Rust compiler that has the standard library for Windows.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tracy_install::HOST_TARGET;
use xshell::cmd;

use crate::repo::Repo;

pub const TARGET: &str = "x86_64-pc-windows-gnu";
/// Below a sysroot.
const SOURCES: &str = "lib/rustlib/src/rust/library";

pub struct Toolchain {
    pub gcc: PathBuf,
    pub gxx: PathBuf,
    /// What Tracy's client needs to compile with this MinGW and to run under Wine.
    pub client_flags: Vec<&'static str>,
    rustc: PathBuf,
}

impl Toolchain {
    pub fn set_up(repo: &Repo, work: &Path) -> Result<Self> {
        let gxx = mingw("g++")?;
        // Wine 8 has neither `RtlWalkFrameChain` nor event tracing.
        let mut client_flags = vec!["-DTRACY_NO_CALLSTACK", "-DTRACY_NO_SYSTEM_TRACING"];
        let probe = cmd!(repo.sh, "{gxx} -fsyntax-only -x c++ -include windows.h -").quiet();
        if probe.stdin("int die = RelationProcessorDie;").ignore_stderr().run().is_err() {
            client_flags.push("-DRelationProcessorDie=LOGICAL_PROCESSOR_RELATIONSHIP(5)");
        }
        Ok(Self { gcc: mingw("gcc")?, gxx, client_flags, rustc: rustc_for_windows(repo, work)? })
    }

    /// Compiles for Windows.
    pub fn rustc(&self) -> Command {
        let mut command = Command::new(&self.rustc);
        command.args(["--target", TARGET, "-C"]).arg(format!("linker={}", self.gcc.display()));
        command
    }

    /// With these, Cargo builds for Windows.
    pub fn cargo_variables(&self) -> [(&'static str, OsString); 6] {
        [
            ("RUSTC", self.rustc.clone().into()),
            ("CARGO_BUILD_TARGET", TARGET.into()),
            ("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_LINKER", self.gcc.clone().into()),
            ("CC_x86_64_pc_windows_gnu", self.gcc.clone().into()),
            ("CXX_x86_64_pc_windows_gnu", self.gxx.clone().into()),
            ("CXXFLAGS_x86_64_pc_windows_gnu", self.client_flags.join(" ").into()),
        ]
    }
}

/// Debian has two variants, and only the one with POSIX threads has `std::thread`.
pub fn mingw(tool: &str) -> Result<PathBuf> {
    let name = format!("x86_64-w64-mingw32-{tool}");
    let found = which::which(format!("{name}-posix")).or_else(|_| which::which(&name));
    found.with_context(|| format!("`{name}` is not on PATH"))
}

/// The compiler itself if it has the target. Otherwise a script that gives it a sysroot built from source.
fn rustc_for_windows(repo: &Repo, work: &Path) -> Result<PathBuf> {
    let installed = PathBuf::from(cmd!(repo.sh, "rustc --print=sysroot").read()?);
    let rustc = installed.join("bin/rustc");
    if installed.join("lib/rustlib").join(TARGET).exists() {
        return Ok(rustc);
    }
    let description = cmd!(repo.sh, "{rustc} --version").read()?;
    let version = description.split(' ').nth(1).context("`rustc --version` gives no version")?;
    // A standard library fits only the very compiler that built it.
    let sysroot = work.join(description.trim_end_matches(')').replace(" (", "-").replace(' ', "-"));
    let script = sysroot.join("rustc");
    if !script.exists() {
        let sources = sources(repo, &installed, version, &sysroot)?;
        eprintln!("Building Rust's standard library for {TARGET}");
        build_library(repo, &rustc, &sources, &sysroot)?;
        // Build scripts and macros are compiled for this machine.
        let own_library = installed.join("lib/rustlib").join(HOST_TARGET);
        cmd!(repo.sh, "ln -sf {own_library} {sysroot}/lib/rustlib/").quiet().run()?;
        cmd!(repo.sh, "ln -sf {rustc} {script}.real").quiet().run()?;
        // Debian's `sh` would drop Cargo's variables that have a dash in their name.
        let text = "#!/usr/bin/env bash\nexec \"$0.real\" --sysroot \"${0%/*}\" \"$@\"\n";
        test_support::write_executable(&script, text);
    }
    Ok(script)
}

/// rustup's `rust-src`, or else conda-forge's.
fn sources(repo: &Repo, installed: &Path, version: &str, sysroot: &Path) -> Result<PathBuf> {
    if installed.join(SOURCES).exists() {
        return Ok(installed.join(SOURCES));
    }
    ensure!(
        which::which("micromamba").is_ok(),
        "Rust has no standard library for {TARGET}\n  \
         hint: run `rustup target add {TARGET}` or `rustup component add rust-src`, \
         or put `micromamba` on PATH"
    );
    let folder = sysroot.join("rust-src");
    repo.sh.remove_path(&folder)?;
    let create = cmd!(repo.sh, "micromamba create --quiet --yes --no-deps --prefix {folder}");
    let create = create.args(["--override-channels", "--channel", "conda-forge"]);
    create.arg(format!("rust-src={version}")).quiet().run().with_context(|| {
        format!("cannot get the sources of Rust {version}; run `rustup target add {TARGET}`")
    })?;
    Ok(folder.join(SOURCES))
}

fn build_library(repo: &Repo, rustc: &Path, sources: &Path, sysroot: &Path) -> Result<()> {
    let libraries = repo.sh.create_dir(sysroot.join("lib/rustlib").join(TARGET).join("lib"))?;
    // The standard library is written in unstable Rust.
    let _unstable = repo.sh.push_env("RUSTC_BOOTSTRAP", "1");
    for object in ["rsbegin", "rsend"] {
        let compile = cmd!(repo.sh, "{rustc} --target {TARGET} --emit=obj -Cpanic=abort");
        let compile = compile.arg(sources.join(format!("rtstartup/{object}.rs")));
        compile.arg("-o").arg(libraries.join(format!("{object}.o"))).quiet().run()?;
    }

    let build_folder = sysroot.join("build");
    let build = repo.cargo().env("CARGO_ENCODED_RUSTFLAGS", "-Zforce-unstable-if-unmarked");
    let build = build.args(["build", "--quiet", "--locked", "--release", "--features=backtrace"]);
    let build = build.args(["--config=profile.release.opt-level=1", "--target", TARGET]);
    let build = build.arg("--manifest-path").arg(sources.join("sysroot/Cargo.toml"));
    build.arg("--target-dir").arg(&build_folder).run()?;
    for file in repo.sh.read_dir(build_folder.join(TARGET).join("release/deps"))? {
        if file.extension().is_some_and(|extension| extension == "rlib") {
            repo.sh.copy_file(file, &libraries)?;
        }
    }
    Ok(fs::remove_dir_all(build_folder)?)
}
