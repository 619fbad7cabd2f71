//! `bundle`: an instrumented program and its recorder, for someone who has neither Rust nor Tracy.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use flate2::write::GzEncoder;
use serde_json::json;
use tracy_install::HOST_TARGET;
use tracy_trace::PendingFile;

use crate::cargo::{CargoArgs, Executable, Purpose};
use crate::error::{Context, Error, Result};
use crate::terminal::{self, short_path};

#[derive(clap::Args)]
pub struct Args {
    /// The folder for the archive [default: target/tracy]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// A file or folder that the program needs beside it, such as assets or a shared library
    #[arg(long, value_name = "PATH")]
    include: Vec<PathBuf>,
    /// A `tracy-tools` executable for the receiver's platform [default: this one]
    #[arg(long, value_name = "PATH")]
    recorder: Option<PathBuf>,
    #[command(flatten)]
    cargo: CargoArgs,
}

struct Bundle<'a> {
    program: &'a Executable,
    /// The archive's name, and that of the one folder in it.
    name: String,
    recorder: PathBuf,
    included: &'a [PathBuf],
}

pub fn bundle(args: Args) -> Result<u8> {
    if let Some(missing) = args.include.iter().chain(&args.recorder).find(|path| !path.exists()) {
        return Err(Error::usage(format!("`{}` does not exist", missing.display()))
            .hint("give `--include` and `--recorder` paths from the current folder"));
    }
    let build = super::run::build(&args.cargo, Purpose::Run)?;
    let program = build.program();
    let recorder = match args.recorder {
        Some(recorder) => recorder,
        None if program.platform == HOST_TARGET => {
            std::env::current_exe().context("cannot find this executable")?
        }
        None => {
            let error = Error::new(format!(
                "this recorder is for {HOST_TARGET}, and the program is for {}",
                program.platform
            ));
            return Err(error.hint(
                "give a `tracy-tools` that was built for that platform with `--recorder PATH`",
            ));
        }
    };
    if let Some(protocol) =
        program.protocol.filter(|protocol| !tracy_record::PROTOCOLS.contains(protocol))
    {
        let error = Error::new(format!(
            "the recorder cannot record {}",
            tracy_versions::describe_protocol(protocol)
        ));
        return Err(error.hint("update tracy-tools, or move the project to a Tracy that it knows"));
    }
    let name = format!(
        "{}-instrumented-{}-{}",
        program.target_name, program.package_version, program.platform
    );
    let folder = super::run::trace_folder(&build, args.output.as_deref())?;
    let real_folder = fs::canonicalize(&folder)?;
    let holds_it =
        |path: &&PathBuf| path.canonicalize().is_ok_and(|path| real_folder.starts_with(path));
    if let Some(outer) = args.include.iter().find(holds_it) {
        return Err(Error::usage(format!(
            "`{}` holds the folder that the bundle goes in",
            outer.display()
        ))
        .hint("include only what the program needs, or choose another folder with `-o`"));
    }
    let path = folder.join(format!("{name}.tar.gz"));
    let bundle = Bundle { program, name, recorder, included: &args.include };
    bundle.write(&path).with_context(|| format!("cannot write `{}`", path.display()))?;
    terminal::status("Bundled", short_path(&path));
    Ok(0)
}

/// Adds a file, or a folder and all in it, each with its name in the archive.
fn list(item: PathBuf, inside: PathBuf, all: &mut Vec<(PathBuf, PathBuf)>) -> io::Result<()> {
    all.push((item.clone(), inside.clone()));
    let named = |error: io::Error| io::Error::other(format!("`{}`: {error}", item.display()));
    if fs::metadata(&item).map_err(named)?.is_dir() {
        for entry in fs::read_dir(&item).map_err(named)? {
            let name = entry?.file_name();
            list(item.join(&name), inside.join(name), all)?;
        }
    }
    Ok(())
}

impl Bundle<'_> {
    fn write(&self, path: &Path) -> io::Result<()> {
        // Listed first, so that no link can lead to the archive as it grows.
        let mut contents = Vec::new();
        let program = [self.program.path.clone()].into_iter().chain(self.debug_files());
        for item in program.chain(self.included.iter().cloned()) {
            let name = fs::canonicalize(&item)?;
            let name = item.file_name().or(name.file_name()).unwrap_or_default();
            list(item.clone(), Path::new("program").join(name), &mut contents)?;
        }
        let mut archive = tar::Builder::new(GzEncoder::new(
            PendingFile::create(path)?,
            flate2::Compression::default(),
        ));
        let top = Path::new(&self.name);
        // Dates stay, since reports use the program's to tell whether a source file has changed.
        for (item, inside) in contents {
            archive.append_path_with_name(item, top.join(inside))?;
        }
        let suffix = if self.is_for_windows() { ".exe" } else { "" };
        let mut add = |name: &str, mode: u32, size: u64, content: &mut dyn Read| {
            let mut header = tar::Header::new_gnu();
            header.set_mode(mode);
            header.set_size(size);
            header.set_mtime(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs());
            archive.append_data(&mut header, top.join(name), content)
        };
        let recorder_size = fs::metadata(&self.recorder)?.len();
        add(
            &format!("recorder/tracy-tools{suffix}"),
            0o755,
            recorder_size,
            &mut File::open(&self.recorder)?,
        )?;
        let (script_name, script) = self.script();
        for (name, mode, text) in [
            (script_name, 0o755, script),
            ("manifest.json", 0o644, self.manifest()),
            ("README.txt", 0o644, self.readme()),
        ] {
            add(name, mode, text.len() as u64, &mut text.as_bytes())?;
        }
        archive.into_inner()?.finish()?.commit()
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

    /// Uses nothing but the shell's own commands, so that it needs no `PATH`.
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
        let script = [
            "#!/bin/sh",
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
            "schema": 1, "program": program.target_name, "program_version": program.package_version, "target": program.platform,
            "tracy_version": release.map(|release| release.version.to_string()), "protocol": program.protocol,
            "client_sys_version": client, "tracy_tools_version": env!("CARGO_PKG_VERSION"),
        });
        format!("{manifest:#}\n")
    }

    fn readme(&self) -> String {
        let (name, script) = (&self.program.target_name, self.script().0);
        format!(
            "This is {name}, built to record where its time goes.\n\n\
             1. Run {script} with the arguments that you would give {name}.\n\
             2. Use the program, and end it as usual or with Ctrl-C.\n\
             3. Send back {name}.tracy, which is saved in the folder that you ran it from.\n   That folder must be writable.\n\n\
             Nothing is installed, and the recorder sends nothing over the network. The trace holds times, the names\n\
             and texts that the program logs, paths of its libraries, and your user name, host name, system and CPU.\n"
        )
    }
}
