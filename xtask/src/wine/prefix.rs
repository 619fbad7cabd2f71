//! A Wine prefix of our own. Its processes have no network but a private loopback, and no desktop.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use test_support::NetworkNamespace;

use super::paths::Drives;
use super::toolchain::Toolchain;

/// What a C++ program from MinGW loads.
const RUNTIME: [&str; 3] = ["libstdc++-6.dll", "libgcc_s_seh-1.dll", "libwinpthread-1.dll"];
/// Rust's standard library takes its random numbers from this, which Wine 8 lacks.
const RANDOM_LIBRARY: &str = "bcryptprimitives.dll";
/// Wine would offer to download the first two, add to the user's menus, and hold a crashed program.
const TURNED_OFF: &str = "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=";
const INHERITED: [&str; 4] = ["PATH", "RUST_BACKTRACE", "RUST_TEST_THREADS", "RUST_TEST_NOCAPTURE"];

/// Dropping it ends its processes, and no others.
pub struct Prefix {
    pub drives: Drives,
    folder: PathBuf,
    network: NetworkNamespace,
    watchdog: Option<Child>,
}

impl Prefix {
    pub fn set_up(folder: &Path, toolchain: &Toolchain) -> Result<Self> {
        let network = NetworkNamespace::new().map_err(|cause| {
            anyhow!(
                "cannot give Wine a network of its own: {}\n  hint: allow user and network \
                 namespaces, and install `unshare`, `nsenter` and `ip` (util-linux and iproute2)",
                cause.trim()
            )
        })?;
        let drives = Drives::new(folder.join("drive_c"));
        let mut prefix = Self { drives, folder: folder.into(), network, watchdog: None };
        fs::create_dir_all(folder.join("home"))?;
        prefix.watchdog = Some(prefix.start_watchdog()?);
        let booted = prefix.run(&prefix.command("wineboot".as_ref()))?;
        ensure!(booted.success(), "Wine does not start; `WINEDEBUG=err+all` may show why");
        prefix.add_libraries(toolchain)?;
        Ok(prefix)
    }

    /// Starts a Windows program, when it is given to [`Self::run`].
    pub fn command(&self, program: &Path) -> Command {
        let mut command = self.unix_command("wine");
        command.arg(program);
        command
    }

    pub fn run(&self, command: &Command) -> Result<ExitStatus> {
        self.network.enter(command).stdin(Stdio::null()).status().context("cannot start Wine")
    }

    fn unix_command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        // One by one, since a command in a namespace keeps only such changes.
        for (name, _) in env::vars_os().filter(|(name, _)| !INHERITED.iter().any(|own| name == own))
        {
            command.env_remove(name);
        }
        command.env("WINEPREFIX", &self.folder).env("WINEDLLOVERRIDES", TURNED_OFF);
        command.env("WINEDEBUG", env::var_os("WINEDEBUG").unwrap_or("-all".into()));
        // Wine links the home folder into the prefix, and spells file names as the locale does.
        command.env("HOME", self.folder.join("home")).env("LC_ALL", "C.UTF-8");
        command
    }

    fn add_libraries(&self, toolchain: &Toolchain) -> Result<()> {
        let system = self.drives.c.join("windows/system32");
        for name in RUNTIME {
            let found =
                Command::new(&toolchain.gxx).arg(format!("-print-file-name={name}")).output()?;
            let path = String::from_utf8(found.stdout)?;
            fs::copy(path.trim_end(), system.join(name))
                .with_context(|| format!("cannot copy MinGW's `{name}`"))?;
        }
        if !system.join(RANDOM_LIBRARY).exists() {
            let mut compile = Command::new(&toolchain.gcc);
            compile.args(["-shared", concat!(env!("CARGO_MANIFEST_DIR"), "/src/wine/random.c")]);
            let status = compile.arg("-o").arg(system.join(RANDOM_LIBRARY)).status()?;
            ensure!(status.success(), "cannot build `{RANDOM_LIBRARY}`");
        }
        Ok(())
    }

    /// Starts a shell that ends the prefix's server, and so its processes, when this process lets go or dies.
    fn start_watchdog(&self) -> Result<Child> {
        let mut shell = self.unix_command("sh");
        shell.args(["-c", "trap '' INT TERM HUP; cat; wineserver --kill; wineserver --wait"]);
        Ok(self.network.enter(&shell).stdin(Stdio::piped()).spawn()?)
    }
}

impl Drop for Prefix {
    fn drop(&mut self) {
        // Waiting closes its input.
        let _ = self.watchdog.as_mut().map(Child::wait);
    }
}
