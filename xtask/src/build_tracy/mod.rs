//! `cargo xtask build-tracy`: the pinned client and its tools, checked against each other.
//!
//! The task finds Tracy's `source`, and builds the client and the `tools` with
//! `tracy-install`. Then it links a `trial` program with the client and records it with each
//! recorder. The `summary` lists the results. Without Tracy's source, the client comes from
//! `tracy-client-sys` and only the tools are skipped, so the task also works offline.

mod install;
mod options;
mod progress;
mod source;
mod summary;
mod tools;
mod trial;

use std::fs::{self, File};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use tracy_install::{ClientLibrary, Error, Tool, defines};
use tracy_versions::Release;

use crate::repo::{self, Repo};
pub use options::Options;
use source::{Fetch, Source};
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
    options.from.iter().try_for_each(|file| source::check_pack(file, release))?;
    let is_given = given_tree.is_some() || options.from.is_some();
    let may_fetch = needs_source && !is_given && !options.is_offline();
    let submodule =
        source::submodule(repo, release, if may_fetch { Fetch::IfMissing } else { Fetch::Never });
    if needs_source
        && !is_given
        && options.require_upstream
        && let Err(reason) = &submodule
    {
        bail!("Tracy's source is not available: {reason}\n  hint: {}", source::HINT);
    }

    let out = match &options.out_dir {
        Some(out) => path::absolute(out)?,
        None => repo.members()?.target_directory.join("tracy").into(),
    };
    let _lock = lock(&out)?;
    let packed =
        options.from.as_deref().map(|file| source::packed(file, release, &out)).transpose()?;
    let tree = given_tree.as_ref().or(packed.as_ref()).map_or(submodule.as_ref(), Ok);
    let plan = match tree {
        Ok(tree) if needs_source => Some(Plan::new(tree.clone(), &out, options)?),
        _ => None,
    };

    let (client_dir, client_origin) =
        client_source(packed.as_ref().or(submodule.as_ref().ok()), repo)?;
    let client = build_client(&client_dir, release, &out, options)?;
    for name in &client.unknown_defines {
        eprintln!("warning: Tracy {} has no option `{name}`", release.version);
    }
    let tools = build_tools(capture, &to_build, plan.as_ref())?;
    tools::warn_of_stale_tools(&out, release);

    eprintln!("Checking the parts against each other");
    let trial = Trial::link(&client, &out)?;
    let mut summary = Summary::default();
    check_client(&mut summary, &trial, &client, &client_origin, release);
    check_tools(&mut summary, &trial, &tools);
    summary.print()?;
    eprintln!(
        "\nThe client is in {}, for CMAKE_PREFIX_PATH; pkg-config finds it in lib/pkgconfig there.",
        out.display()
    );
    if needs_source {
        report_tools(tree.err(), &tools, &out)?;
    }
    summary.into_result()?;
    if options.install { install::add_to_store(&tools, release) } else { Ok(()) }
}

/// The client's folder, and its origin for the summary.
fn client_source(source: Option<&Source>, repo: &Repo) -> Result<(PathBuf, String)> {
    if let Some(source) = source {
        return Ok((source.tree.client_dir(), source.label.into()));
    }
    let (version, folder) = repo::client_crate(&repo.metadata()?)?;
    Ok((folder, format!("tracy-client-sys {version}")))
}

fn build_client(
    source: &Path,
    release: &Release,
    out: &Path,
    options: &Options,
) -> Result<ClientLibrary> {
    let defines = defines::resolve(&options.defines, &options.undefines);
    let mut announce = || eprintln!("Building the client with {}", defines.join(" "));
    let log = out.join("build/client.log");
    ClientLibrary::build(source, release.version, out, &defines, &log, &mut announce).map_err(
        |error| {
            let hint = match error {
                Error::NoCompiler { .. } => "install a C++ compiler, or set `CXX`",
                Error::WrongVersion { .. } | Error::WrongProtocol { .. } => {
                    "run `cargo xtask check-versions`"
                }
                _ => return error.into(),
            };
            anyhow!("{error}\n  hint: {hint}")
        },
    )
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
    client: &ClientLibrary,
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
