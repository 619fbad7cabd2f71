//! A folder with the fixtures, in which commands print the same on every machine.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

use crate::support::{Ran, run};

pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

/// Stands for the sandbox's path, in command lines and in transcripts.
const ROOT: &str = "$ROOT";

pub struct Sandbox {
    root: PathBuf,
    _folder: TempDir,
}

impl Sandbox {
    /// The fixtures' sources stay out, since their dates decide whether a trace takes them in.
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let copy = r#"cp -R *.tracy *.partial *.json .tracy-version store "$0""#;
        run(Command::new("sh").args(["-c", copy]).arg(&root).current_dir(FIXTURES)).exits(0);
        Self { root, _folder: folder }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn write_script(&self, name: &str, body: &str) {
        test_support::write_executable(&self.path(name), &format!("#!/bin/sh\n{body}\n"));
    }

    /// Takes `[cd FOLDER;] [NAME=VALUE]... PROGRAM [ARGUMENT]...`, split at spaces.
    ///
    /// The store is empty, unless the line says `TRACY_TOOLS_HOME=store`.
    pub fn command(&self, line: &str) -> Command {
        let (folder, line) = match line.strip_prefix("cd ") {
            Some(rest) => rest.split_once("; ").unwrap(),
            None => ("", line),
        };
        let root = self.root.to_str().unwrap();
        let words: Vec<_> = line.split(' ').map(|word| word.replace(ROOT, root)).collect();
        let variables: Vec<_> = words.iter().map_while(|word| word.split_once('=')).collect();
        let (program, arguments) = words[variables.len()..].split_first().unwrap();

        let mut command = Command::new(executable(program));
        command.args(arguments).current_dir(self.path(folder)).env_clear();
        command.env("PATH", search_path()).env("HOME", self.path("home"));
        command.env("TRACY_TOOLS_OFFLINE", "1").envs(variables);
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        run(&mut self.command(line))
    }

    /// Runs each line. It shows stdout as it is, stderr after `2>`, and any status but 0.
    pub fn transcript(&self, lines: &[&str]) -> String {
        lines.iter().map(|line| self.show(line, &self.run(line))).collect()
    }

    pub fn show(&self, line: &str, ran: &Ran) -> String {
        let mut text = format!("$ {line}\n{}", ran.stdout);
        for message in ran.stderr.lines() {
            writeln!(text, "{}", format!("2> {message}").trim_end()).unwrap();
        }
        match ran.status.expect("no signal ends the command") {
            0 => text.push('\n'),
            status => writeln!(text, "[exit {status}]\n").unwrap(),
        }
        text.replace(self.root.to_str().unwrap(), ROOT)
    }
}

pub fn executable(name: &str) -> &'static str {
    match name {
        "cargo" => env!("CARGO"),
        "cargo-tracy" => env!("CARGO_BIN_EXE_cargo-tracy"),
        "tracy-capture" => env!("CARGO_BIN_EXE_tracy-capture"),
        "tracy-csvexport" => env!("CARGO_BIN_EXE_tracy-csvexport"),
        "tracy-profiler" => env!("CARGO_BIN_EXE_tracy-profiler"),
        "tracy-tools" => env!("CARGO_BIN_EXE_tracy-tools"),
        _ => panic!("`{name}` is not a program that these tests run"),
    }
}

/// The toolchain comes first, because rustup's proxies need the real home folder.
fn search_path() -> std::ffi::OsString {
    let toolchain = Path::new(env!("CARGO")).parent().unwrap().to_owned();
    let inherited = env::var_os("PATH").unwrap_or_default();
    env::join_paths([toolchain].into_iter().chain(env::split_paths(&inherited))).unwrap()
}
