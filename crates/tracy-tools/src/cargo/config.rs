//! The few values of Cargo's configuration that we need: stable Cargo cannot print it.
//!
//! `cargo-config2` is not used: it does not take the `--config` values that users pass through us.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use toml::{Table, Value};

use super::home::cargo_home;
use super::invoke::Cargo;
use crate::diagnostic::{Context, Result};
use crate::fs::read_text;

/// Cargo has already accepted the same files, so anything of an unexpected type is skipped.
#[derive(Default)]
pub struct Config {
    /// The `[env]` table.
    env: BTreeMap<String, EnvEntry>,
    /// The `rustflags` of each `[target.KEY]` table, from the file with the highest precedence.
    pub target_rustflags: BTreeMap<String, Value>,
    /// Every list of `rustflags` in any file, whether or not Cargo takes it.
    all_rustflags: Vec<Vec<String>>,
    /// `build.target`, if it names one platform.
    target: Option<String>,
    /// `build.rustc`.
    rustc: Option<PathBuf>,
    /// `build.rustc-wrapper`.
    pub rustc_wrapper: Option<PathBuf>,
    /// The `runner` of each `[target.KEY]` table: a program and its arguments.
    pub runners: BTreeMap<String, Vec<OsString>>,
    /// `resolver.lockfile-path`.
    pub lock_file: Option<PathBuf>,
    /// Whether `build.build-dir` moves intermediate files out of the target folder.
    pub has_build_dir: bool,
    /// The `[profile]` tables that variables override. Later ones win.
    pub profiles_in_files: Vec<Value>,
    /// Those of `--config`, which override variables.
    pub profiles_in_flags: Vec<Value>,
}

#[derive(Default)]
struct EnvEntry {
    value: String,
    force: bool,
    relative: bool,
    base: PathBuf,
}

impl Config {
    pub fn load(cargo: &Cargo) -> Result<Self> {
        // Later layers win.
        let mut config = Self::default();
        for files in config_candidates(cargo).iter().rev() {
            if let Some(file) = files.iter().find(|file| file.is_file()) {
                config.add_file(file)?;
            }
        }
        config.add_variables(cargo);
        let files = config.profiles_in_files.len();
        for argument in &cargo.options.config {
            let file = cargo.cwd.join(argument);
            if file.is_file() {
                config.add_file(&file)?;
            } else {
                let table = argument
                    .parse()
                    .with_context(|| format!("cannot read `--config {argument}`"))?;
                config.add_table(&table, &cargo.cwd);
            }
        }
        config.profiles_in_flags = config.profiles_in_files.split_off(files);
        if let Some(wrapper) = cargo.var("RUSTC_WRAPPER") {
            config.rustc_wrapper = Some(wrapper.into());
        }
        Ok(config)
    }

    fn add_variables(&mut self, cargo: &Cargo) {
        let text = |name: &str| Some(cargo.var(name)?.to_string_lossy().into_owned());
        self.target = text("CARGO_BUILD_TARGET").or(self.target.take());
        if let Some(wrapper) = text("CARGO_BUILD_RUSTC_WRAPPER") {
            self.rustc_wrapper = Some(program_path(&wrapper, &cargo.cwd));
        }
        if let Some(path) = text("CARGO_RESOLVER_LOCKFILE_PATH") {
            self.lock_file = Some(cargo.cwd.join(path));
        }
        let triple = self.platform(cargo).to_owned();
        let name = format!("CARGO_TARGET_{triple}_RUNNER").to_uppercase().replace(['-', '.'], "_");
        if let Some(runner) = text(&name) {
            self.runners.insert(triple, command_line(&Value::String(runner), &cargo.cwd));
        }
    }

    /// The platform that was chosen, if one was.
    fn chosen_platform<'a>(&'a self, cargo: &'a Cargo) -> Option<&'a str> {
        let chosen = cargo.options.platform.as_ref().or(self.target.as_ref());
        chosen.map(String::as_str).filter(|&name| name != "host-tuple")
    }

    /// The triple that is built for.
    pub fn platform<'a>(&'a self, cargo: &'a Cargo) -> &'a str {
        self.chosen_platform(cargo).unwrap_or(tracy_install::HOST_TARGET)
    }

    /// The compiler that Cargo uses, set to that platform.
    pub fn rustc(&self, cargo: &Cargo) -> Command {
        let program = (cargo.var("RUSTC").or(cargo.var("CARGO_BUILD_RUSTC")))
            .or(self.rustc.as_deref().map(Path::as_os_str));
        let mut rustc = cargo.tool(program.unwrap_or("rustc".as_ref()));
        rustc.args(self.chosen_platform(cargo).map(|name| format!("--target={name}")));
        rustc
    }

    /// The variables that `[env]` sets, given those that are set already.
    pub fn env_overrides(&self, cargo: &Cargo) -> impl Iterator<Item = (&str, OsString)> {
        let applies =
            |(name, entry): &(&String, &EnvEntry)| entry.force || cargo.var(name).is_none();
        self.env.iter().filter(applies).map(|(name, entry)| {
            let value = if entry.relative {
                entry.base.join(&entry.value).into()
            } else {
                OsString::from(&entry.value)
            };
            (name.as_str(), value)
        })
    }

    /// Every list of flags for `rustc` in a variable or a file, whether or not Cargo takes it.
    pub fn rustflag_lists(&self, cargo: &Cargo) -> Vec<Vec<String>> {
        let variables =
            cargo.env.iter().filter(|(name, _)| name.to_string_lossy().ends_with("RUSTFLAGS"));
        let split = |(name, flags): (&OsString, &OsString)| {
            let flags = flags.to_string_lossy();
            match name.to_str() {
                Some("CARGO_ENCODED_RUSTFLAGS") => flags.split('\x1f').map(String::from).collect(),
                _ => flags.split_whitespace().map(String::from).collect(),
            }
        };
        variables.map(split).chain(self.all_rustflags.clone()).collect()
    }

    pub fn forces(&self, name: &str) -> bool {
        self.env.get(name).is_some_and(|entry| entry.force)
    }

    fn add_file(&mut self, file: &Path) -> Result<()> {
        let Some(text) = read_text(file)? else { return Ok(()) };
        let table: Table =
            text.parse().with_context(|| format!("cannot read `{}`", file.display()))?;
        let folder = file.parent().unwrap_or(file);
        for include in table.get("include").and_then(Value::as_array).into_iter().flatten() {
            let path =
                include.get("path").unwrap_or(include).as_str().map(|path| folder.join(path));
            if let Some(path) = path.filter(|path| path.is_file()) {
                self.add_file(&path)?;
            }
        }
        self.add_table(&table, folder.parent().unwrap_or(folder));
        Ok(())
    }

    fn add_table(&mut self, table: &Table, base: &Path) {
        let entries = |name| table.get(name).and_then(Value::as_table).into_iter().flatten();
        self.profiles_in_files.extend(table.get("profile").cloned());
        for (name, given) in entries("env") {
            let entry = self.env.entry(name.clone()).or_default();
            if let Some(value) = given.get("value").unwrap_or(given).as_str() {
                entry.value = value.to_owned();
                entry.base = base.to_owned();
            }
            let switch = |name| given.get(name).and_then(Value::as_bool);
            entry.force = switch("force").unwrap_or(entry.force);
            entry.relative = switch("relative").unwrap_or(entry.relative);
        }
        let with_flags = entries("target").map(|(_, target)| target).chain(table.get("build"));
        for flags in with_flags.filter_map(|table| table.get("rustflags")) {
            self.all_rustflags.push(words(flags).map(String::from).collect());
        }
        for (key, target) in entries("target") {
            if let Some(flags) = target.get("rustflags") {
                self.target_rustflags.insert(key.clone(), flags.clone());
            }
            if let Some(runner) = target.get("runner") {
                self.runners.insert(key.clone(), command_line(runner, base));
            }
        }
        if let Some(path) = table.get("resolver").and_then(|all| all.get("lockfile-path")?.as_str())
        {
            self.lock_file = Some(base.join(path));
        }
        for (key, value) in entries("build") {
            match (key.as_str(), value.as_str()) {
                ("build-dir", _) => self.has_build_dir = true,
                ("target", Some(target)) => self.target = Some(target.to_owned()),
                ("rustc", Some(name)) => self.rustc = Some(program_path(name, base)),
                ("rustc-wrapper", Some(name)) => {
                    self.rustc_wrapper = Some(program_path(name, base))
                }
                _ => {}
            }
        }
    }
}

/// For each folder from Cargo's own upwards, the files of which it reads the first that exists.
pub fn config_candidates(cargo: &Cargo) -> Vec<[PathBuf; 2]> {
    let folders =
        cargo.cwd.ancestors().map(|folder| folder.join(".cargo")).chain(cargo_home(cargo));
    folders.map(|folder| ["config", "config.toml"].map(|name| folder.join(name))).collect()
}

/// Cargo takes a list as an array, or as a string that it splits at spaces.
fn words(list: &Value) -> impl Iterator<Item = &str> {
    let listed = list.as_array().into_iter().flatten().filter_map(Value::as_str);
    listed.chain(list.as_str().unwrap_or_default().split_whitespace())
}

/// A bare name is looked up on `PATH`.
fn program_path(name: &str, base: &Path) -> PathBuf {
    if name.contains(std::path::is_separator) { base.join(name) } else { name.into() }
}

fn command_line(list: &Value, base: &Path) -> Vec<OsString> {
    let mut words = words(list);
    let program = words.next().map(|name| program_path(name, base).into());
    program.into_iter().chain(words.map(OsString::from)).collect()
}
