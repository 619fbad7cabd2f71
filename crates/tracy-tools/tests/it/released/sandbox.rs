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
        // On Windows that would give a `\\?\` path, which no user types.
        let root = if cfg!(windows) {
            folder.path().into()
        } else {
            folder.path().canonicalize().unwrap()
        };
        test_support::copy_folder(&Path::new(FIXTURES).join("store"), &root.join("store"));
        for name in fs::read_dir(FIXTURES).unwrap().map(|entry| entry.unwrap().file_name()) {
            let kinds = [".tracy", ".partial", ".json", ".tracy-version"];
            if kinds.iter().any(|kind| name.to_str().unwrap().ends_with(kind)) {
                fs::copy(Path::new(FIXTURES).join(&name), root.join(&name)).unwrap();
            }
        }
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
        if cfg!(windows) {
            command.env("USERPROFILE", self.path("home")).env("LOCALAPPDATA", self.path("home"));
            command.env("CARGO_HOME", self.path("home/.cargo"));
            // Sockets and temporary files need these.
            command.envs(["SystemRoot", "TMP"].map(|name| (name, env::var_os(name).unwrap())));
        }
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
        // The second is how Windows words a status.
        text.replace(self.root.to_str().unwrap(), ROOT).replace("(exit code: ", "(exit status: ")
    }
}

pub fn executable(name: &str) -> PathBuf {
    let path = match name {
        "cargo" => return test_support::cargo(),
        "cargo-tracy" => env!("CARGO_BIN_EXE_cargo-tracy"),
        "tracy-capture" => env!("CARGO_BIN_EXE_tracy-capture"),
        "tracy-csvexport" => env!("CARGO_BIN_EXE_tracy-csvexport"),
        "tracy-profiler" => env!("CARGO_BIN_EXE_tracy-profiler"),
        "tracy-tools" => env!("CARGO_BIN_EXE_tracy-tools"),
        _ => panic!("`{name}` is not a program that these tests run"),
    };
    path.into()
}

/// The toolchain comes first, because rustup's proxies need the real home folder.
fn search_path() -> std::ffi::OsString {
    let toolchain = test_support::cargo().parent().unwrap().to_owned();
    let inherited = env::var_os("PATH").unwrap_or_default();
    env::join_paths([toolchain].into_iter().chain(env::split_paths(&inherited))).unwrap()
}
