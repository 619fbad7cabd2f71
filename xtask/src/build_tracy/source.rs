//! Finding upstream's source.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use tracy_install::{Digest, Origin, Pack, SourceTree};
use tracy_versions::Release;
use xshell::cmd;

use crate::repo::{Repo, SUBMODULE};

pub const HINT: &str = "run this without `--offline` where Git can reach Tracy's repository, or \
                        pass `--source DIR` or `--from FILE`";

/// Whether Git may check out the submodule.
#[derive(Clone, Copy, PartialEq)]
pub enum Fetch {
    IfMissing,
    Never,
}

/// A tree to build the tools from.
#[derive(Clone)]
pub struct Source {
    pub tree: SourceTree,
    pub pack: Option<Pack>,
    /// For the summary.
    pub label: &'static str,
    /// For the receipt.
    pub origin: Origin,
}

impl Source {
    fn of_tree(tree: SourceTree, label: &'static str) -> Self {
        let origin = Origin::SourceTree { path: tree.root().display().to_string() };
        Self { tree, pack: None, label, origin }
    }
}

/// Refuses what is not a pack of the pinned release, without unpacking it.
pub fn check_pack(file: &Path, release: &Release) -> Result<()> {
    let (found, _) = Pack::describe(file)?;
    let pin = release.version;
    ensure!(
        found == pin,
        "`{}` is a pack of Tracy {found}, but the pin is {pin}\n  \
         hint: make one with `cargo tracy install {pin} --tools all --pack FILE`",
        file.display()
    );
    Ok(())
}

/// The pack given with `--from`, unpacked under `out`.
pub fn packed(file: &Path, release: &Release, out: &Path) -> Result<Source> {
    let sha256 =
        Digest::of_file(file).with_context(|| format!("cannot read `{}`", file.display()))?;
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let pack = Pack::open(file, &name, &out.join(format!("build/pack-{sha256:.16}")))?;
    let origin = Origin::Pack { archive: name.into(), sha256 };
    Ok(Source { tree: pack.tree(release.version)?, pack: Some(pack), label: "--from", origin })
}

/// The tree given with `--source`.
pub fn given(dir: &Path, release: &'static Release) -> Result<Source> {
    SourceTree::open(dir, release).map(|tree| Source::of_tree(tree, "--source")).map_err(|error| {
        let error = anyhow!(error);
        let pin = release.version;
        anyhow!(
            "{error:#}\n  hint: `--source` takes the top folder of Tracy {pin}, the pinned release"
        )
    })
}

/// The submodule at the pinned commit, or the reason why it is not available.
pub fn submodule(repo: &Repo, release: &'static Release, fetch: Fetch) -> Result<Source, String> {
    let root = repo.root.join(SUBMODULE);
    let find_problem = || match repo.checked_out_commit() {
        Some(commit) if commit != release.commit => {
            Some(format!("{SUBMODULE} is at commit {commit:.7}, not at the pin"))
        }
        // Files without Git, as in a source archive, are judged by their headers alone.
        _ => (!root.join("public").exists()).then(|| format!("{SUBMODULE} is not checked out")),
    };
    if let Some(reason) = find_problem() {
        if fetch == Fetch::Never {
            return Err(format!("{reason} and the build is offline"));
        }
        check_out(repo)
            .map_err(|error| format!("{reason} and Git could not fetch it ({error})"))?;
        if let Some(reason) = find_problem() {
            return Err(reason);
        }
    }
    let tree = SourceTree::open(&root, release).map_err(|error| error.to_string())?;
    Ok(Source::of_tree(tree, SUBMODULE))
}

fn check_out(repo: &Repo) -> Result<(), String> {
    eprintln!("Checking out {SUBMODULE}");
    // Gives up on a connection that stalls for half a minute.
    let limits = ["-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=30"];
    let output = cmd!(repo.sh, "git {limits...} submodule update --init --checkout {SUBMODULE}")
        .env("GIT_TERMINAL_PROMPT", "0")
        .env("LANGUAGE", "en")
        .ignore_status()
        .output()
        .map_err(|error| error.to_string())?;
    if output.status.success() {
        return Ok(());
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    let cause =
        stderr.lines().find_map(|l| l.strip_prefix("fatal: ").or(l.strip_prefix("error: ")));
    Err(cause.unwrap_or(stderr.trim()).to_owned())
}
