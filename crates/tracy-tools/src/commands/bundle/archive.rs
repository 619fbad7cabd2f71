//! What a bundle contains: the program, a recorder, a script that runs both, a manifest and a README.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;
use tracy_install::environment::TRACY_TOOLS_VERSION;
use tracy_trace::FileVersion;

use crate::cargo::Executable;

const EXECUTABLE_MODE: u32 = 0o755;
const FILE_MODE: u32 = 0o644;

pub struct Bundle<'a> {
    pub program: &'a Executable,
    /// The archive's name, and that of the one folder in it.
    pub name: String,
    pub recorder: PathBuf,
    /// Of the trace of a program that has no client. The receiver has no project to take it from.
    pub sampled_version: Option<FileVersion>,
    pub included: &'a [PathBuf],
}

/// A file or folder that is copied into the archive.
pub struct Entry {
    source: PathBuf,
    name: PathBuf,
}

impl Bundle<'_> {
    /// The program and all that goes beside it.
    pub fn entries(&self) -> io::Result<Vec<Entry>> {
        let mut entries = Vec::new();
        let program = [self.program.path.clone()].into_iter().chain(self.debug_files());
        let program = program.chain(self.program.shared_client.clone());
        for source in program.chain(self.included.iter().cloned()) {
            let real_path = fs::canonicalize(&source)?;
            let file_name = source.file_name().or(real_path.file_name()).unwrap_or_default();
            let name = Path::new(&self.name).join("program").join(file_name);
            add_recursively(Entry { source, name }, &mut entries)?;
        }
        Ok(entries)
    }

    pub fn write(&self, entries: &[Entry], out: &mut dyn Write) -> io::Result<()> {
        let mut archive = tar::Builder::new(GzEncoder::new(out, Compression::default()));
        // Dates stay, since reports use the program's to tell whether a source file has changed.
        for entry in entries {
            archive.append_path_with_name(&entry.source, &entry.name)?;
        }
        let mut append = |name: &str, mode: u32, size: u64, content: &mut dyn Read| {
            let mut header = tar::Header::new_gnu();
            header.set_mode(mode);
            header.set_size(size);
            header.set_mtime(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs());
            archive.append_data(&mut header, Path::new(&self.name).join(name), content)
        };
        let recorder_name =
            if self.is_for_windows() { "recorder/tracy-tools.exe" } else { "recorder/tracy-tools" };
        let mut recorder = File::open(&self.recorder)?;
        append(recorder_name, EXECUTABLE_MODE, recorder.metadata()?.len(), &mut recorder)?;
        let (script_name, script) = self.script();
        for (name, mode, text) in [
            (script_name, EXECUTABLE_MODE, script),
            ("manifest.json", FILE_MODE, self.manifest()),
            ("README.txt", FILE_MODE, self.readme()),
        ] {
            append(name, mode, text.len() as u64, &mut text.as_bytes())?;
        }
        archive.into_inner()?.finish().map(drop)
    }

    fn is_for_windows(&self) -> bool {
        self.program.platform.contains("-windows-")
    }

    /// What macOS, Windows and split debug information keep outside the executable.
    fn debug_files(&self) -> impl Iterator<Item = PathBuf> {
        let path = &self.program.path;
        let pdb =
            path.with_file_name(format!("{}.pdb", self.program.target_name.replace('-', "_")));
        [path.with_added_extension("dSYM"), path.with_added_extension("dwp"), pdb]
            .into_iter()
            .filter(|file| file.exists())
    }

    /// The script's name and text. It uses nothing but the shell's own commands, so that it needs no `PATH`.
    fn script(&self) -> (&'static str, String) {
        let name = &self.program.target_name;
        if self.is_for_windows() {
            let name = name.replace('%', "%%");
            let command = format!(
                r#""%~dp0recorder\tracy-tools.exe" record --no-summary -o "{name}.tracy" -- "%~dp0program\{name}.exe" %*"#
            );
            return ("record.cmd", format!("@echo off\r\n{command}\r\n"));
        }
        let name = format!("'{}'", name.replace('\'', r"'\''"));
        let version =
            self.sampled_version.map(|version| format!("\nexport {TRACY_TOOLS_VERSION}={version}"));
        let script = [
            &format!("#!/bin/sh{}", version.unwrap_or_default()),
            r#"case $0 in */*) here=${0%/*} ;; *) here=. ;; esac"#,
            r#"export LD_LIBRARY_PATH="$here/program${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}""#,
            &format!(
                r#"exec "$here/recorder/tracy-tools" record --no-summary -o ./{name}.tracy -- "$here/program/"{name} "$@""#
            ),
        ];
        ("record.sh", script.join("\n") + "\n")
    }

    fn manifest(&self) -> String {
        let program = self.program;
        let client = program.client_sys.as_ref().map(ToString::to_string);
        let release = client.as_deref().and_then(tracy_versions::release_of_client_sys);
        let manifest = json!({
            "schema": 1,
            "program": program.target_name,
            "program_version": program.package_version,
            "target": program.platform,
            "tracy_version": (release.map(|release| release.version.to_string()))
                .or(self.sampled_version.map(|version| version.to_string())),
            "protocol": program.protocol,
            "client_sys_version": client,
            "tracy_tools_version": env!("CARGO_PKG_VERSION"),
        });
        format!("{manifest:#}\n")
    }

    fn readme(&self) -> String {
        let name = &self.program.target_name;
        let (script, _) = self.script();
        format!(
            "This is {name}, built to record where its time goes.\n\n\
             1. Run {script} with the arguments that you would give {name}.\n\
             2. Use the program, and end it as usual or with Ctrl-C.\n\
             3. Send back {name}.tracy, which is saved in the folder that you ran it from.\n   That folder must be writable.\n\n\
             Nothing is installed, and the recorder sends nothing over the network. The trace holds times, the names\n\
             and texts that the program logs, paths and code of its libraries, and your user name, host name, system and CPU.\n"
        )
    }
}

/// Adds a file, or a folder and all in it.
fn add_recursively(entry: Entry, entries: &mut Vec<Entry>) -> io::Result<()> {
    let with_path = |error| io::Error::other(format!("`{}`: {error}", entry.source.display()));
    let mut children = Vec::new();
    if fs::metadata(&entry.source).map_err(with_path)?.is_dir() {
        for child in fs::read_dir(&entry.source).map_err(with_path)? {
            let child = child?;
            children.push(Entry { source: child.path(), name: entry.name.join(child.file_name()) });
        }
    }
    entries.push(entry);
    children.into_iter().try_for_each(|child| add_recursively(child, entries))
}
