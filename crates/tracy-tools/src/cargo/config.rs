//! The few values of Cargo's configuration that we need: stable Cargo cannot print it.
//!
//! `cargo-config2` is not used: it does not take the `--config` values that users pass through us.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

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
    pub all_rustflags: Vec<Vec<String>>,
    /// `build.target`, if it names one platform.
    pub target: Option<String>,
    /// `build.rustc`.
    pub rustc: Option<PathBuf>,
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
        let folders: Vec<PathBuf> = cargo
            .cwd
            .ancestors()
            .map(|folder| folder.join(".cargo"))
            .chain(cargo_home(cargo))
            .collect();

        // Later layers win.
        let mut config = Self::default();
        for folder in folders.iter().rev() {
            let files = ["config", "config.toml"].map(|name| folder.join(name));
            if let Some(file) = files.iter().find(|file| file.is_file()) {
                config.add_file(file)?;
            }
        }
        if let Some(target) = cargo.var("CARGO_BUILD_TARGET") {
            config.target = Some(target.to_string_lossy().into_owned());
        }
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
        Ok(config)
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
            let listed = flags.as_array().into_iter().flatten().filter_map(Value::as_str);
            let words = flags.as_str().unwrap_or_default().split_whitespace();
            self.all_rustflags.push(listed.chain(words).map(String::from).collect());
        }
        for (key, target) in entries("target") {
            if let Some(flags) = target.get("rustflags") {
                self.target_rustflags.insert(key.clone(), flags.clone());
            }
        }
        for (key, value) in entries("build") {
            match (key.as_str(), value.as_str()) {
                ("build-dir", _) => self.has_build_dir = true,
                ("target", Some(target)) => self.target = Some(target.to_owned()),
                ("rustc", Some(path)) if path.contains('/') => self.rustc = Some(base.join(path)),
                ("rustc", Some(name)) => self.rustc = Some(name.into()),
                _ => {}
            }
        }
    }
}
