//! Starting Cargo.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use cargo_metadata::{Metadata, MetadataCommand};

use super::options::CargoOptions;
use crate::diagnostic::{Diagnostic, Result};
use crate::fs::current_dir;
use crate::platform;

/// The user's flags, folder and environment. They are kept here so that tests need no globals.
#[derive(Clone)]
pub struct Cargo {
    pub options: CargoOptions,
    pub cwd: PathBuf,
    pub env: BTreeMap<OsString, OsString>,
}

impl Cargo {
    /// With this process's folder and environment.
    pub fn new(options: CargoOptions) -> Result<Self> {
        // Windows ignores the case of these names.
        let normalise =
            |name: OsString| if cfg!(windows) { name.to_ascii_uppercase() } else { name };
        let env = std::env::vars_os().map(|(name, value)| (normalise(name), value)).collect();
        Ok(Self { options, cwd: current_dir()?, env })
    }

    pub fn var(&self, name: impl AsRef<OsStr>) -> Option<&OsStr> {
        self.env.get(name.as_ref()).map(OsString::as_os_str)
    }

    /// The folder of `--manifest-path`, or else the current one.
    pub fn start_folder(&self) -> PathBuf {
        match &self.options.manifest_path {
            Some(manifest) => self.cwd.join(manifest).with_file_name(""),
            None => self.cwd.clone(),
        }
    }

    /// The nearest folder with a `Cargo.toml`, from there upwards.
    pub fn manifest_folder(&self) -> Option<PathBuf> {
        let start = self.start_folder();
        start.ancestors().find(|folder| folder.join("Cargo.toml").exists()).map(Into::into)
    }

    /// The manifest that Cargo starts from, spelt as in its metadata.
    pub fn root_manifest(&self) -> Result<PathBuf> {
        let printed = stdout_of(self.command("locate-project").arg("--message-format=plain"))?;
        Ok(printed.trim_end_matches(['\r', '\n']).into())
    }

    /// `cargo tree`, which tells what it downloads unless asked to be quiet.
    pub fn tree(&self) -> Command {
        let mut command = self.command("tree");
        command.args(self.options.reporting.quiet.then_some("--quiet"));
        command.args(self.options.resolution_flags());
        command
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
        command.arg(subcommand).args(self.options.common_flags());
        if let Some(manifest) = &self.options.manifest_path {
            command.arg("--manifest-path").arg(manifest);
        }
        command
    }

    /// The workspace's own packages. This resolves and downloads nothing.
    pub fn metadata(&self) -> Result<Metadata> {
        let mut command = self.command("metadata");
        command.args(["--format-version=1", "--no-deps", "--color=never"]);
        MetadataCommand::parse(stdout_of(&mut command)?).map_err(|cause| {
            Diagnostic::error(format!("cannot read the output of `cargo metadata`: {cause}"))
        })
    }
}

/// Runs a command that must succeed. Its stderr, unless inherited, becomes a note of the error.
pub fn stdout_of(command: &mut Command) -> Result<String> {
    let output = output_of(command)?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    Err(failure(command, &output))
}

pub fn failure(command: &Command, output: &Output) -> Diagnostic {
    let name = Path::new(command.get_program()).file_stem().unwrap_or_default().display();
    let subcommand = command.get_args().next().unwrap_or_default().display();
    let error = Diagnostic::error(format!("`{name} {subcommand}` failed ({})", output.status));
    let reason = error_text(output);
    if reason.is_empty() { error } else { error.note(reason) }
}

pub fn output_of(command: &mut Command) -> Result<Output> {
    platform::forward_interrupts(|| command.output()).map_err(|cause| {
        Diagnostic::error(format!("cannot start `{}`: {cause}", command.get_program().display()))
            .hint("install Rust, or use `cargo tracy record` on a program that is already built")
    })
}

/// What Cargo printed on stderr, without its own label.
pub fn error_text(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).trim().trim_start_matches("error: ").to_owned()
}
