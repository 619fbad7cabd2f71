//! Starting Cargo.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use cargo_metadata::{Metadata, MetadataCommand};

use super::args::{CargoArgs, valued};
use crate::error::{Context, Error, Result};

/// The user's flags and surroundings. They are held here so that tests need no globals.
pub struct Cargo<'a> {
    pub args: &'a CargoArgs,
    pub cwd: PathBuf,
    pub env: BTreeMap<OsString, OsString>,
}

impl<'a> Cargo<'a> {
    pub fn from_process(args: &'a CargoArgs) -> Result<Self> {
        let cwd = std::env::current_dir().context("cannot find the current folder")?;
        // Windows ignores the case of these names.
        let normal = |name: OsString| if cfg!(windows) { name.to_ascii_uppercase() } else { name };
        let env = std::env::vars_os().map(|(name, value)| (normal(name), value)).collect();
        Ok(Self { args, cwd, env })
    }

    pub fn var(&self, name: impl AsRef<OsStr>) -> Option<&OsStr> {
        self.env.get(name.as_ref()).map(OsString::as_os_str)
    }

    pub fn program(&self) -> &OsStr {
        self.var("CARGO").unwrap_or("cargo".as_ref())
    }

    /// Any program, in the user's folder and environment.
    pub fn tool(&self, program: &OsStr) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.cwd).env_clear().envs(&self.env).stdin(Stdio::null());
        command
    }

    /// `cargo SUBCOMMAND` with the user's flags that every subcommand takes.
    pub fn command(&self, subcommand: &str) -> Command {
        let mut command = self.tool(self.program());
        command.arg(subcommand).args(self.args.network_flags());
        command.args(valued("config", &self.args.config));
        if let Some(manifest) = &self.args.manifest_path {
            command.arg("--manifest-path").arg(manifest);
        }
        command
    }

    /// The workspace's own packages. This resolves and downloads nothing.
    pub fn metadata(&self) -> Result<Metadata> {
        let json = stdout_of(self.command("metadata").args([
            "--format-version=1",
            "--no-deps",
            "--color=never",
        ]))?;
        MetadataCommand::parse(json).context("cannot read the output of `cargo metadata`")
    }
}

/// Runs a command that must succeed. Its stderr, unless inherited, becomes a note of the error.
pub fn stdout_of(command: &mut Command) -> Result<String> {
    let program = PathBuf::from(command.get_program());
    let output = command.output().map_err(|cause| {
        Error::new(format!("cannot start `{}`: {cause}", program.display()))
            .hint("install Rust, or use `cargo tracy record` on a program that is already built")
    })?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let name = program.file_stem().unwrap_or_default().display();
    let subcommand = command.get_args().next().unwrap_or_default().display();
    let error = Error::new(format!("`{name} {subcommand}` failed ({})", output.status));
    let stderr = String::from_utf8_lossy(&output.stderr);
    let reason = stderr.trim().trim_start_matches("error: ");
    Err(if reason.is_empty() { error } else { error.note(reason) })
}
