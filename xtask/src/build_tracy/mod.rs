//! `cargo xtask build-tracy`: the pinned client and its tools, checked against each other.
//!
//! The task finds Tracy's `source`, compiles the `client`, and builds the `tools` with
//! `tracy-install`. Then it links a `trial` program with the client and records it with each
//! recorder. The `summary` lists the results. Without Tracy's source, the client comes from
//! `tracy-client-sys` and only the tools are skipped, so the task also works offline.

mod client;
mod compiler;
mod defines;
mod install;
mod options;
mod progress;
mod source;
mod summary;
mod tools;
mod trial;

use std::fs::{self, File};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail};
use cargo_metadata::Metadata;
use tracy_install::{SourceTree, Tool};
use tracy_versions::Release;

use crate::repo::{self, Repo, SUBMODULE};
use client::Client;
pub use options::Options;
use source::Fetch;
use summary::{Outcome, Summary};
use tools::{Plan, ToolResult, Verified};
use trial::Trial;

pub fn run(repo: &Repo, options: &Options) -> Result<()> {
    let release = tracy_versions::pinned();
    let to_build = options.tools_to_build();
    let needs_source = !to_build.is_empty();

    // Bad arguments are rejected before anything slow starts.
    let capture =
        options.capture.as_deref().map(|path| tools::given_capture(path, release)).transpose()?;
    let given_tree =
        options.source.as_deref().map(|dir| source::given(dir, release)).transpose()?;
    let may_fetch = needs_source && given_tree.is_none() && !options.is_offline();
    let submodule =
        source::submodule(repo, release, if may_fetch { Fetch::IfMissing } else { Fetch::Never });
    let tree = given_tree.as_ref().map_or(submodule.as_ref(), Ok);
    if needs_source
        && options.require_upstream
        && let Err(reason) = tree
    {
        bail!("Tracy's source is not available: {reason}\n  hint: {}", source::HINT);
    }

    let metadata = repo.metadata()?;
    let default_out = || metadata.target_directory.join("tracy").into();
    let out = path::absolute(options.out_dir.clone().unwrap_or_else(default_out))?;
    let _lock = lock(&out)?;
    let plan = match tree {
        Ok(tree) if needs_source => Some(Plan::new(tree, &out, options)?),
        _ => None,
    };

    let (client_dir, client_origin) = client_source(submodule.as_ref().ok(), &metadata)?;
    let defines = defines::resolve(&options.defines, &options.undefines);
    let client = Client::build(&client_dir, release, &out, defines)?;
    let tools = build_tools(capture, &to_build, plan.as_ref())?;
    tools::warn_of_stale_tools(&out, release);

    eprintln!("Checking the parts against each other");
    let trial = Trial::link(&client, &out)?;
    let mut summary = Summary::default();
    check_client(&mut summary, &trial, &client, &client_origin, release);
    check_tools(&mut summary, &trial, &tools);
    summary.print()?;
    eprintln!("\nThe client is in {0}; pkg-config finds it in {0}/lib/pkgconfig.", out.display());
    if needs_source {
        report_tools(tree.err(), &tools, &out)?;
    }
    summary.into_result()?;
    if options.install { install::add_to_store(&tools, release) } else { Ok(()) }
}

/// The client's folder, and its origin for the summary.
fn client_source(submodule: Option<&SourceTree>, metadata: &Metadata) -> Result<(PathBuf, String)> {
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

fn build_tools(
    given_capture: Option<Verified>,
    to_build: &[Tool],
    plan: Option<&Plan>,
) -> Result<Vec<(Tool, ToolResult)>> {
    let mut tools = Vec::from_iter(given_capture.map(|capture| (Tool::Capture, Ok(capture))));
    for &tool in to_build {
        let result = match plan {
            Some(plan) => plan.build(tool)?,
            None => Err("no source".to_owned()),
        };
        tools.push((tool, result));
    }
    Ok(tools)
}

/// Records the trial program with the built-in recorder, once for each way to link the client.
fn check_client(
    summary: &mut Summary,
    trial: &Trial,
    client: &Client,
    origin: &str,
    release: &Release,
) {
    let version = format!("{} (protocol {})", release.version, release.protocol);
    let origin = format!("{origin}{}", if client.unchanged { ", up to date" } else { "" });
    for (linkage, program) in &trial.programs {
        let outcome = trial.record_built_in(program);
        summary.add(&format!("client, {linkage}"), &version, &origin, outcome.into());
    }
    let outcome = if summary.has_failure() {
        Outcome::Skipped("see the client".into())
    } else {
        Outcome::Passed("made the recordings above".into())
    };
    summary.add("built-in recorder", env!("CARGO_PKG_VERSION"), "this repository", outcome);
}

/// Lists every tool, and has the capture program record the trial program.
fn check_tools(summary: &mut Summary, trial: &Trial, tools: &[(Tool, ToolResult)]) {
    for (tool, result) in tools {
        let Verified { path, identity, origin, .. } = match result {
            Ok(verified) => verified,
            Err(reason) => {
                summary.add(tool.name(), "-", "-", Outcome::Skipped(reason.clone()));
                continue;
            }
        };
        let version = identity.version.map_or("not printed".into(), |version| version.to_string());
        match identity.protocol {
            Some(protocol) => {
                let version = format!("{version} (protocol {protocol})");
                summary.add(tool.name(), &version, origin, trial.record_upstream(path).into());
            }
            None => summary.add(tool.name(), &version, origin, Outcome::Passed("starts".into())),
        }
    }
}

/// Says where the tools are, or why there are none.
fn report_tools(
    why_no_source: Option<&String>,
    tools: &[(Tool, ToolResult)],
    out: &Path,
) -> Result<()> {
    match why_no_source {
        Some(reason) => eprintln!(
            "note: Tracy's own tools were not built, because {reason}.\n  \
             `cargo tracy run` does not need them: it records with the built-in recorder.\n  \
             hint: {}",
            source::HINT
        ),
        None if tools.iter().all(|(_, result)| result.is_err()) => bail!("no tool could be built"),
        None => eprintln!("Tracy's tools are in {}.", out.join("bin").display()),
    }
    Ok(())
}
