//! A crate outside the workspace that depends on ours.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub struct Downstream {
    name: String,
    folder: PathBuf,
    tracy: Tracy,
}

impl Downstream {
    /// Each test needs a name of its own, as they share a target folder.
    pub fn new(name: &str, source: &str, tracy: Tracy) -> Self {
        let name = format!("{name}-{}", if tracy == Tracy::On { "on" } else { "off" });
        let folder = test_support::tools_dir().join("downstream").join(&name);
        fs::create_dir_all(folder.join("src")).unwrap();
        let manifest = format!(
            "[workspace]\n[package]\nname = '{name}'\nedition = '2024'\n\
             [features]\ntracy = ['tracy-instrument/tracy']\n\
             [dependencies]\ntracy-instrument.path = {:?}\n",
            env!("CARGO_MANIFEST_DIR"),
        );
        fs::write(folder.join("Cargo.toml"), manifest).unwrap();
        fs::write(folder.join("src/main.rs"), source).unwrap();
        fs::copy(test_support::workspace_root().join("Cargo.lock"), folder.join("Cargo.lock"))
            .unwrap();
        Self { name, folder, tracy }
    }

    /// Adds lines to the manifest, whose last table is `[dependencies]`.
    #[cfg(target_os = "linux")]
    pub fn with_manifest(self, lines: &str) -> Self {
        let path = self.folder.join("Cargo.toml");
        fs::write(&path, fs::read_to_string(&path).unwrap() + lines).unwrap();
        self
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn try_cargo(&self, subcommand: &str, args: &[&str]) -> Output {
        self.command(subcommand, args).output().unwrap()
    }

    pub fn command(&self, subcommand: &str, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO"));
        command
            .args([subcommand, "--quiet", "--color=never"])
            .args((self.tracy == Tracy::On).then_some("--features=tracy"))
            .args(args)
            .current_dir(&self.folder)
            .env("CARGO_TARGET_DIR", target_dir());
        command
    }

    /// Returns the standard output of a command that must succeed without a warning.
    pub fn cargo(&self, subcommand: &str, args: &[&str]) -> String {
        let output = self.try_cargo(subcommand, args);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && stderr.is_empty(), "{}: {stderr}", self.name);
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn build(&self) -> PathBuf {
        self.cargo("build", &[]);
        target_dir().join("debug").join(format!("{}{EXE_SUFFIX}", self.name))
    }
}

fn target_dir() -> PathBuf {
    test_support::tools_dir().join("nested-target")
}

/// Whether the project is built with its `tracy` feature.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tracy {
    Off,
    On,
}
