//! `cargo xtask build-tracy`: the pinned client and its tools, checked against each other.

mod client;
mod install;
mod source;
mod table;
mod tools;
mod trial;

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail};
use tracy_install::{Environment, Identity, Origin, SourceTree, Tool};
use tracy_versions::Release;

use crate::repo::{self, Repo, SUBMODULE};
use client::Client;
use table::{Outcome, Table};
use trial::Trial;

#[derive(clap::Args)]
pub struct Options {
    /// Download neither Tracy's source nor its dependencies (Cargo may still fetch crates)
    #[arg(long)]
    offline: bool,
    /// Build the tools from this copy of Tracy's source in place of the submodule
    #[arg(long, value_name = "DIR")]
    source: Option<PathBuf>,
    /// The tools to build
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        default_value = "capture,csvexport,profiler"
    )]
    tools: Vec<Tool>,
    /// Pass an argument to CMake, such as -DLEGACY=ON (repeatable)
    #[arg(long = "cmake-arg", value_name = "ARG", allow_hyphen_values = true)]
    cmake_args: Vec<OsString>,
    /// Compile the client with an option, such as TRACY_FIBERS (repeatable)
    #[arg(long = "define", value_name = "NAME[=VALUE]", value_parser = client::parse_define)]
    defines: Vec<String>,
    /// Drop one of the client's default options, such as TRACY_ONLY_LOCALHOST (repeatable)
    #[arg(long = "undefine", value_name = "NAME", value_parser = client::OPTIONAL_DEFINES)]
    undefines: Vec<String>,
    /// Check this capture program in place of building one
    #[arg(long, value_name = "PATH")]
    capture: Option<PathBuf>,
    /// Fail when Tracy's source cannot be had
    #[arg(long)]
    require_upstream: bool,
    /// Run the command that installs missing system packages
    #[arg(long)]
    install_deps: bool,
    /// File the tools in the store once they have passed, so that the shims run them
    #[arg(long)]
    install: bool,
    /// Where everything goes [default: target/tracy]
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
}

impl Options {
    fn offline(&self) -> bool {
        self.offline || Environment::default().is_offline()
    }

    /// The tools asked for that do not exist yet, the GUI last.
    fn tools_to_build(&self) -> Vec<Tool> {
        let given = |tool| tool == Tool::Capture && self.capture.is_some();
        Tool::ALL
            .iter()
            .copied()
            .filter(|&tool| self.tools.contains(&tool) && !given(tool))
            .collect()
    }
}

/// One of upstream's tools that passed [`tracy_install::verify`].
struct Verified {
    path: PathBuf,
    identity: Identity,
    origin: String,
    /// For the receipt: its source and CMake's arguments, if it was built here.
    build: Option<(Origin, Vec<String>)>,
}

pub fn run(repo: &Repo, options: &Options) -> Result<()> {
    let release = tracy_versions::pinned();
    let to_build = options.tools_to_build();

    // What can be refused at once comes before anything slow.
    let given = options.capture.as_deref().map(|path| given_capture(path, release)).transpose()?;
    let chosen = options.source.as_deref().map(|dir| source::chosen(dir, release)).transpose()?;
    let may_fetch = chosen.is_none() && !to_build.is_empty() && !options.offline();
    let submodule = source::submodule(repo, release, may_fetch);
    let tree = chosen.as_ref().map_or(submodule.as_ref(), Ok);
    if let (Err(reason), false, true) = (tree, to_build.is_empty(), options.require_upstream) {
        bail!("Tracy's source is not available: {reason}\n  hint: {}", source::HINT);
    }

    let metadata = repo.metadata()?;
    let default_out = || metadata.target_directory.join("tracy").into();
    let out = path::absolute(options.out_dir.clone().unwrap_or_else(default_out))?;
    let _lock = lock(&out)?;
    let plan = match tree {
        Ok(tree) if !to_build.is_empty() => Some(tools::Plan::new(tree, &out, options)?),
        _ => None,
    };

    let (client_dir, client_origin) = client_source(submodule.as_ref().ok(), &metadata)?;
    let client = Client::build(&client_dir, release, &out, options)?;
    let mut tools: Vec<_> = given.map(|capture| (Tool::Capture, Ok(capture))).into_iter().collect();
    for &tool in &to_build {
        let built = plan.as_ref().map_or(Ok(Err("no source".to_owned())), |plan| plan.build(tool));
        tools.push((tool, built?));
    }

    tools::warn_of_leftovers(&out, release);

    eprintln!("Checking the parts against each other");
    let table = check(&client, &client_origin, &tools, release, &out)?;
    table.print()?;
    eprintln!("\nThe client is in {0}; pkg-config finds it in {0}/lib/pkgconfig.", out.display());
    match tree {
        _ if to_build.is_empty() => {}
        Ok(_) if tools.iter().all(|(_, tool)| tool.is_err()) => bail!("no tool could be built"),
        Ok(_) => eprintln!("Tracy's tools are in {}.", out.join("bin").display()),
        Err(reason) => eprintln!(
            "note: Tracy's own tools were not built, because {reason}.\n  \
             `cargo tracy run` does not need them: it records with the built-in recorder.\n  \
             hint: {}",
            source::HINT
        ),
    }
    table.into_result()?;
    if options.install { install::file_in_store(&tools, release) } else { Ok(()) }
}

fn given_capture(path: &Path, release: &Release) -> Result<Verified> {
    let identity = tracy_install::verify(Tool::Capture, path, release)?;
    Ok(Verified { path: path::absolute(path)?, identity, origin: "--capture".into(), build: None })
}

/// The client's folder, and its origin for the table.
fn client_source(
    submodule: Option<&SourceTree>,
    metadata: &cargo_metadata::Metadata,
) -> Result<(PathBuf, String)> {
    if let Some(tree) = submodule {
        return Ok((tree.client_dir(), SUBMODULE.into()));
    }
    let (version, folder) = repo::client_crate(metadata)?;
    Ok((folder, format!("tracy-client-sys {version}")))
}

fn lock(out: &Path) -> Result<File> {
    let file = (fs::create_dir_all(out).and_then(|()| File::create(out.join(".lock"))))
        .with_context(|| format!("cannot write to `{}`", out.display()))?;
    if file.try_lock().is_err() {
        eprintln!("Waiting for another build-tracy to finish in {}", out.display());
        file.lock().with_context(|| format!("cannot lock `{}`", out.display()))?;
    }
    Ok(file)
}

/// Records a program with every recorder at hand, and lists what each part turned out to be.
fn check(
    client: &Client,
    client_origin: &str,
    tools: &[(Tool, Result<Verified, String>)],
    release: &Release,
    out: &Path,
) -> Result<Table> {
    let trial = Trial::link(client, out)?;
    let mut table = Table::default();
    let pin = format!("{} (protocol {})", release.version, release.protocol);
    let origin = format!("{client_origin}{}", if client.unchanged { ", up to date" } else { "" });
    for (linkage, program) in &trial.programs {
        let outcome = trial.record_built_in(program);
        table.add(&format!("client, {linkage}"), &pin, &origin, outcome.into());
    }
    let outcome = if table.has_failure() {
        Outcome::Skipped("see the client".into())
    } else {
        Outcome::Passed("made the recordings above".into())
    };
    table.add("built-in recorder", env!("CARGO_PKG_VERSION"), "this repository", outcome);

    for (tool, verified) in tools {
        let Verified { path, identity, origin, .. } = match verified {
            Ok(verified) => verified,
            Err(reason) => {
                table.add(tool.name(), "-", "-", Outcome::Skipped(reason.clone()));
                continue;
            }
        };
        let version = identity.version.map_or("not printed".into(), |version| version.to_string());
        match identity.protocol {
            Some(protocol) => {
                let version = format!("{version} (protocol {protocol})");
                table.add(tool.name(), &version, origin, trial.record_upstream(path).into());
            }
            None => table.add(tool.name(), &version, origin, Outcome::Passed("starts".into())),
        }
    }
    Ok(table)
}
