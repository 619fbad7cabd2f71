//! `bundle`: a program and its recorder, for someone who has neither Rust nor Tracy.

mod archive;

use std::path::{Path, PathBuf};

use tracy_install::HOST_TARGET;

use self::archive::Bundle;
use super::build::{Built, build, output_folder};
use super::cargo_args::CargoArgs;
use crate::cargo::{ClientNeed, Executable, Purpose};
use crate::diagnostic::{Context, Diagnostic, Result};
use crate::fs::{short_path, write_atomically};
use crate::ui;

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

pub fn bundle(args: Args) -> Result<u8> {
    if let Some(missing) = args.include.iter().chain(&args.recorder).find(|path| !path.exists()) {
        return Err(Diagnostic::usage(format!("`{}` does not exist", missing.display()))
            .hint("give `--include` and `--recorder` paths from the current folder"));
    }
    let can_do_without = is_sampled(args.cargo.target.as_deref().unwrap_or(HOST_TARGET));
    let need = if can_do_without { ClientNeed::Optional } else { ClientNeed::Required(Vec::new()) };
    let Built { build, version, .. } = build(args.cargo, Purpose::Run, &need)?;
    let program = build.program();
    // The target may also come from Cargo's configuration.
    if program.client_sys.is_none() && !is_sampled(&program.platform) {
        return Err(Diagnostic::error(format!(
            "on {} a program needs a Tracy client to be recorded",
            program.platform
        ))
        .hint("add `tracy-instrument` to its dependencies, and a zone to its `main`"));
    }
    let recorder = args.recorder.map_or_else(|| own_recorder(program), Ok)?;
    require_supported_protocol(program)?;
    let folder = output_folder(&build, args.output.as_deref())?;
    require_outside(&folder, &args.include)?;

    let Executable { target_name, package_version, platform, .. } = program;
    let name = format!("{target_name}-instrumented-{package_version}-{platform}");
    let path = folder.join(format!("{name}.tar.gz"));
    let sampled_version = program.client_sys.is_none().then(|| version.file_version());
    let bundle = Bundle { program, name, recorder, sampled_version, included: &args.include };
    // Listed before the archive exists, so that no link can lead to it as it grows.
    let entries = bundle.entries().with_context(|| format!("cannot write `{}`", path.display()))?;
    write_atomically(&path, |out| bundle.write(&entries, out))?;
    ui::status("Bundled", short_path(&path));
    Ok(0)
}

/// Whether a recorder for this platform has our sampler.
fn is_sampled(platform: &str) -> bool {
    platform.contains("-unknown-linux-")
        && (platform.starts_with("x86_64-") || platform.starts_with("aarch64-"))
}

/// This executable, if it runs where `program` does.
fn own_recorder(program: &Executable) -> Result<PathBuf> {
    let platform = &program.platform;
    if platform != HOST_TARGET {
        let message =
            format!("this recorder is for {HOST_TARGET}, and the program is for {platform}");
        return Err(Diagnostic::error(message)
            .hint("give a `tracy-tools` that was built for that platform with `--recorder PATH`"));
    }
    std::env::current_exe().context("cannot find this executable")
}

fn require_supported_protocol(program: &Executable) -> Result<()> {
    match program.protocol {
        Some(protocol) if !tracy_record::PROTOCOLS.contains(&protocol) => {
            let client = tracy_versions::describe_protocol(protocol);
            Err(Diagnostic::error(format!("the recorder cannot record {client}"))
                .hint("update tracy-tools, or move the project to a Tracy that it knows"))
        }
        _ => Ok(()),
    }
}

/// Otherwise each bundle would contain the one before it.
fn require_outside(folder: &Path, included: &[PathBuf]) -> Result<()> {
    let folder = folder.canonicalize()?;
    let contains_folder =
        |path: &&PathBuf| path.canonicalize().is_ok_and(|path| folder.starts_with(path));
    let Some(outer) = included.iter().find(contains_folder) else { return Ok(()) };
    Err(Diagnostic::usage(format!(
        "`{}` holds the folder that the bundle goes in",
        outer.display()
    ))
    .hint("include only what the program needs, or choose another folder with `-o`"))
}
