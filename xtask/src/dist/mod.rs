//! `cargo xtask dist`: reproducible archives that work wherever they are unpacked.

mod archive;
mod licences;

use std::env::{self, consts::EXE_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use tracy_install::{HOST_TARGET, Tool};
use xshell::cmd;

use crate::repo::{self, Repo};
use archive::{Files, Mode};

const EXECUTABLES: [&str; 5] =
    ["cargo-tracy", "tracy-tools", "tracy-capture", "tracy-csvexport", "tracy-profiler"];

#[derive(clap::Args)]
pub struct Options {
    /// What `build-tracy` made [default: target/tracy]
    #[arg(long, value_name = "DIR")]
    tracy_dir: Option<PathBuf>,
    /// Where the archives go [default: target/dist]
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    /// Pack the executables in this folder instead of building them
    #[arg(long, value_name = "DIR")]
    executables: Option<PathBuf>,
}

pub fn run(repo: &Repo, options: &Options) -> Result<()> {
    let metadata = repo.metadata()?;
    let target: &Path = metadata.target_directory.as_ref();
    let tracy = options.tracy_dir.clone().unwrap_or_else(|| target.join("tracy"));
    let out = options.out_dir.clone().unwrap_or_else(|| target.join("dist"));
    let tracy_licence = repo::client_crate(&metadata)?.1.join("LICENSE");

    let mut files = client(&tracy)?;
    let executables = match &options.executables {
        Some(folder) => folder.clone(),
        None => build(repo, &target.join("dist-build"))?,
    };
    add_our_files(repo, &executables, &mut files)?;
    files.add_file("licenses/tracy/LICENSE", &tracy_licence, Mode::Regular)?;
    licences::add(repo, &metadata, &mut files)?;
    add_upstream_tools(&tracy, "upstream/", &mut files)?;
    let name = format!("tracy-tools-{HOST_TARGET}-v{}", env!("CARGO_PKG_VERSION"));
    let mut archives = vec![(format!("{name}.tar.gz"), files.to_tar_gz(&name, date(repo)?)?)];

    // Named and laid out as upstream's own release archive, which `install` asks a mirror for.
    let mut upstream = Files::default();
    add_upstream_tools(&tracy, "", &mut upstream)?;
    if !upstream.is_empty() {
        upstream.add_file("LICENSE", &tracy_licence, Mode::Regular)?;
        let name = format!("{}-{}.zip", env::consts::OS, tracy_versions::pinned().version);
        archives.push((name, upstream.to_zip()?));
    }

    for (name, bytes) in archives {
        write_with_checksum(&out, &name, &bytes)?;
    }
    eprintln!("The archives are in {}.", out.display());
    Ok(())
}

fn add_our_files(repo: &Repo, executables: &Path, files: &mut Files) -> Result<()> {
    for name in EXECUTABLES.map(|name| format!("{name}{EXE_SUFFIX}")) {
        files.add_file(&format!("bin/{name}"), &executables.join(name), Mode::Executable)?;
    }
    for name in ["README.md", "LICENSE-APACHE", "LICENSE-MIT"] {
        files.add_file(name, &repo.root.join(name), Mode::Regular)?;
    }
    files.add_folder("docs", &repo.root.join("docs"))
}

/// Adds those of Tracy's tools that `build-tracy` made, with `prefix` before their names.
fn add_upstream_tools(tracy: &Path, prefix: &str, files: &mut Files) -> Result<()> {
    for name in Tool::ALL.iter().map(|tool| tool.file_name()) {
        let path = tracy.join("bin").join(&name);
        if path.is_file() {
            files.add_file(&format!("{prefix}{name}"), &path, Mode::Executable)?;
        }
    }
    Ok(())
}

fn write_with_checksum(folder: &Path, name: &str, bytes: &[u8]) -> Result<()> {
    let checksum = format!("{:x}  {name}\n", Sha256::digest(bytes));
    tracy_install::write_if_changed(&folder.join(name), bytes)?;
    tracy_install::write_if_changed(&folder.join(format!("{name}.sha256")), checksum.as_bytes())?;
    print!("{checksum}");
    Ok(())
}

/// The client's libraries and headers, with pkg-config files that find them from their own place.
fn client(tracy: &Path) -> Result<Files> {
    ensure!(
        tracy.join("lib/pkgconfig").is_dir(),
        "`{}` holds no client\n  hint: run `cargo xtask build-tracy` first",
        tracy.display()
    );
    let mut files = Files::default();
    files.add_folder("include", &tracy.join("include"))?;
    files.add_folder("lib", &tracy.join("lib"))?;
    for entry in fs::read_dir(tracy.join("lib/pkgconfig"))? {
        let entry = entry?;
        let text = fs::read_to_string(entry.path())?;
        let lines = text.lines().map(|line| {
            if line.starts_with("prefix=") { "prefix=${pcfiledir}/../.." } else { line }
        });
        let text: String = lines.flat_map(|line| [line, "\n"]).collect();
        files.add(
            &format!("lib/pkgconfig/{}", entry.file_name().display()),
            text.into(),
            Mode::Regular,
        );
    }
    Ok(files)
}

/// Builds without this machine's paths, which would otherwise end up in panic messages.
fn build(repo: &Repo, folder: &Path) -> Result<PathBuf> {
    let cargo_home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")));
    let remapped = [
        (cargo_home.context("cannot find Cargo's home folder")?, "/cargo"),
        (repo.root.clone(), ""),
    ];
    let flags = remapped
        .map(|(from, to)| format!("--remap-path-prefix={}={to}", from.display()))
        .join("\x1f");
    let cargo = repo
        .cargo()
        .args(["build", "--locked", "--release", "--package", "tracy-tools", "--target-dir"])
        .arg(folder);
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags).env("CARGO_PROFILE_RELEASE_STRIP", "true").run()?;
    Ok(folder.join("release"))
}

/// The date of every file: `SOURCE_DATE_EPOCH`, or else the last commit's.
fn date(repo: &Repo) -> Result<u64> {
    let seconds =
        env::var("SOURCE_DATE_EPOCH").or_else(|_| cmd!(repo.sh, "git log -1 --format=%ct").read());
    seconds
        .ok()
        .and_then(|text| text.trim().parse().ok())
        .context("there is no commit to take the date from: set SOURCE_DATE_EPOCH")
}
