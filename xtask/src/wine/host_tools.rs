//! Cargo, the compilers and two more tools for programs under Wine, which has none and cannot wait for a Linux program.
//!
//! Each is a copy of `relay.rs`, which leaves its command line in a file. We run the tool for Linux in its place,
//! with the paths converted both ways, and leave the output and the status beside that file.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::paths::Drives;
use super::prefix::Prefix;
use super::toolchain::Toolchain;

const TOOLS: [&str; 5] = ["cargo", "rustc", "c++", "openssl", "tar"];
/// How the names begin of the variables that a tool gets from its caller. For the rest it has ours.
const PASSED_ON: [&str; 4] = ["CARGO_", "RUST", "TRACY_", "CPLUS_"];
const POLL_INTERVAL: Duration = Duration::from_millis(10);

pub struct HostTools<'a> {
    folder: PathBuf,
    drives: &'a Drives,
    toolchain: &'a Toolchain,
}

impl<'a> HostTools<'a> {
    pub fn install(prefix: &'a Prefix, toolchain: &'a Toolchain) -> Result<Self> {
        let folder = prefix.drives.c.join("tools");
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(folder.join("requests"))?;
        let relay = folder.join("relay.exe");
        let mut compile = toolchain.rustc();
        compile.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/src/wine/relay.rs"));
        let status = compile.args(["--edition=2024", "-Dwarnings", "-o"]).arg(&relay).status()?;
        ensure!(status.success(), "cannot build `relay.exe`");
        for tool in TOOLS {
            fs::hard_link(&relay, folder.join(format!("{tool}.exe")))?;
        }
        Ok(Self { folder, drives: &prefix.drives, toolchain })
    }

    /// Lets a Windows program find the tools, and the crates that Cargo unpacks.
    pub fn announce(&self, command: &mut Command) -> Result<()> {
        let cargo_home = match env::var_os("CARGO_HOME") {
            Some(folder) => std::path::absolute(folder)?,
            None => env::home_dir().context("there is no home folder")?.join(".cargo"),
        };
        command.env("WINEPATH", self.drives.to_windows(&self.folder));
        command.env("CARGO", self.drives.to_windows(&self.folder.join("cargo.exe")));
        command.env("CARGO_HOME", self.drives.to_windows(&cargo_home));
        Ok(())
    }

    /// Answers requests, several at a time, for as long as `work` runs.
    pub fn serve_during<T>(&self, work: impl FnOnce() -> T) -> T {
        thread::scope(|scope| {
            // Nothing is sent. The sender is dropped when `work` ends.
            let (_working, work_ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                while work_ended.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    for (path, request) in self.take_requests() {
                        scope.spawn(move || {
                            if let Err(error) = self.answer(&path, &request) {
                                eprintln!("error: cannot answer `{}`: {error:#}", path.display());
                            }
                        });
                    }
                }
            });
            work()
        })
    }

    fn take_requests(&self) -> Vec<(PathBuf, String)> {
        let entries = fs::read_dir(self.folder.join("requests")).into_iter().flatten().flatten();
        let take = |path: PathBuf| {
            path.extension().filter(|extension| *extension == "request")?;
            let request = fs::read_to_string(&path).ok()?;
            fs::remove_file(&path).ok()?;
            Some((path, request))
        };
        entries.filter_map(|entry| take(entry.path())).collect()
    }

    fn answer(&self, path: &Path, request: &str) -> Result<()> {
        let (status, stdout, stderr) = match self.run(request) {
            Ok(Output { status, stdout, stderr }) => (status.code().unwrap_or(1), stdout, stderr),
            Err(error) => (1, Vec::new(), format!("error: {error:#}\n").into_bytes()),
        };
        let stdout = String::from_utf8_lossy(&stdout);
        let stdout =
            String::from_iter(stdout.lines().map(|line| self.line_to_windows(line) + "\n"));
        fs::write(path.with_extension("stdout"), stdout)?;
        fs::write(path.with_extension("stderr"), stderr)?;
        fs::write(path.with_extension("draft"), status.to_string())?;
        Ok(fs::rename(path.with_extension("draft"), path.with_extension("status"))?)
    }

    /// A request has the tool, its folder, the number of arguments, those, and the variables.
    fn run(&self, request: &str) -> Result<Output> {
        let fields =
            Vec::from_iter(request.split('\0').map(|field| self.drives.text_to_linux(field)));
        let [tool, folder, count, rest @ ..] = &fields[..] else { bail!("the request is damaged") };
        let (arguments, variables) =
            rest.split_at_checked(count.parse()?).context("the request is damaged")?;
        let mut command = self.command_for(tool)?;
        command.args(arguments).current_dir(folder).stdin(Stdio::null());
        let variables = variables.iter().filter_map(|variable| variable.split_once('='));
        command
            .envs(variables.filter(|(name, _)| PASSED_ON.iter().any(|own| name.starts_with(own))));
        command.output().with_context(|| format!("cannot start `{tool}` in `{folder}`"))
    }

    fn command_for(&self, tool: &str) -> Result<Command> {
        let mut command;
        match tool {
            "cargo" => {
                command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
                command.envs(self.toolchain.cargo_variables());
            }
            "rustc" => command = self.toolchain.rustc(),
            "c++" => {
                command = Command::new(&self.toolchain.gxx);
                command.args(&self.toolchain.client_flags);
            }
            _ if TOOLS.contains(&tool) => command = Command::new(tool),
            _ => bail!("`{tool}` is none of {TOOLS:?}"),
        }
        Ok(command)
    }

    fn line_to_windows(&self, line: &str) -> String {
        match serde_json::from_str(line) {
            Ok(mut document @ Value::Object(_)) => {
                self.json_to_windows(&mut document);
                document.to_string()
            }
            _ => self.drives.text_to_windows(line),
        }
    }

    fn json_to_windows(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.drives.text_to_windows(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json_to_windows(item)),
            Value::Object(fields) => {
                fields.values_mut().for_each(|item| self.json_to_windows(item))
            }
            _ => {}
        }
    }
}
