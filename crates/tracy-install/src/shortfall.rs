//! All that keeps tools from being built, and what to do about it.

use std::path::PathBuf;

use tracy_versions::Version;

use crate::{Probe, Tool};

/// The advice when the mirror has a pack.
pub const UNVOUCHED_PACK: &str = "the mirror has a pack, but cannot vouch for it; \
    give `install` the digest that `--pack` printed, with `--sha256`";

/// What this machine lacks and cannot download, for some tools of one version.
#[derive(Clone, Debug)]
pub struct Shortfall {
    version: Version,
    tools: Vec<Tool>,
    probe: Probe,
    downloads: Vec<(MissingDownload, Vec<Tool>)>,
    /// The tools whose project could not say what it downloads.
    unchecked: Vec<Tool>,
}

/// A download that cannot be made.
#[derive(Clone, Debug)]
pub(crate) struct MissingDownload {
    pub(crate) title: String,
    /// Without any password.
    pub(crate) url: String,
    pub(crate) reason: String,
    pub(crate) substitute: Substitute,
}

/// What the user can give in place of a download, apart from a pack.
#[derive(Clone, Debug)]
pub(crate) enum Substitute {
    /// A copy of the package with this name.
    Copy(String),
    /// A file at this place.
    File(PathBuf),
    /// Tracy's own source, from a mirror or a folder.
    Source,
    /// The digest of the pack that the mirror has.
    Digest,
    None,
}

impl Shortfall {
    pub(crate) fn new(version: Version, probe: Probe, tools: &[Tool]) -> Self {
        Self { version, tools: tools.to_vec(), probe, downloads: Vec::new(), unchecked: Vec::new() }
    }

    pub(crate) fn mark_unchecked(&mut self, tool: Tool) {
        self.unchecked.push(tool);
    }

    pub(crate) fn add_downloads(&mut self, tool: Tool, downloads: Vec<MissingDownload>) {
        for download in downloads {
            match self.downloads.iter_mut().find(|(known, _)| known.title == download.title) {
                Some((_, tools)) if tools.contains(&tool) => {}
                Some((_, tools)) => tools.push(tool),
                None => self.downloads.push((download, vec![tool])),
            }
        }
    }

    /// The tools that lack something.
    pub fn blocked(&self) -> Vec<Tool> {
        self.tools.iter().copied().filter(|&tool| !self.missing_for(tool).is_empty()).collect()
    }

    /// The names of what `tool` lacks.
    pub fn missing_for(&self, tool: Tool) -> Vec<&str> {
        let downloads = self.downloads.iter().filter(|(_, tools)| tools.contains(&tool));
        let required = self.probe.blockers(tool).map(|status| status.name);
        required.chain(downloads.map(|(download, _)| download.title.as_str())).collect()
    }

    /// The part of this that is about one tool.
    #[must_use]
    pub fn only(&self, tool: Tool) -> Self {
        let downloads = self.downloads.iter().filter(|(_, tools)| tools.contains(&tool));
        let downloads = downloads.map(|(download, _)| (download.clone(), vec![tool])).collect();
        Self { downloads, ..Self::new(self.version, self.probe.clone(), &[tool]) }
    }

    /// Why the downloads failed. It names only the first for each reason.
    pub fn reasons(&self) -> Vec<String> {
        let mut downloads: Vec<_> = self.downloads.iter().map(|(download, _)| download).collect();
        downloads.sort_by_key(|download| &download.reason);
        downloads.dedup_by_key(|download| download.reason.clone());
        downloads
            .iter()
            .map(|download| format!("`{}`: {}", download.url, download.reason))
            .collect()
    }

    /// One sentence for each problem.
    pub fn problems(&self) -> Vec<String> {
        let mut groups: Vec<(Vec<&str>, Vec<Tool>)> = Vec::new();
        for &tool in &self.tools {
            let names: Vec<_> = self.probe.blockers(tool).map(|status| status.name).collect();
            match groups.iter_mut().find(|(known, _)| *known == names) {
                Some((_, tools)) => tools.push(tool),
                None if names.is_empty() => {}
                None => groups.push((names, vec![tool])),
            }
        }
        let required = groups.iter().map(|(names, tools)| {
            format!("{} cannot be built without {}", Tool::quoted(tools), names.join(", "))
        });
        let blocked = self.blocked();
        let downloads = self.downloads.iter().map(|(download, tools)| {
            let MissingDownload { title, url, reason, .. } = download;
            let for_some = if *tools == blocked {
                String::new()
            } else {
                format!(", for {}", Tool::quoted(tools))
            };
            format!("cannot get {title} from `{url}`{for_some}: {reason}")
        });
        let unchecked = (!self.unchecked.is_empty()).then(|| {
            let tools = Tool::quoted(&self.unchecked);
            format!(
                "the downloads for {tools} can be checked only once CMake and the compiler work"
            )
        });
        required.chain(downloads).chain(unchecked).collect()
    }

    /// What to do, in order. Each starts in lower case. `command` is the one that builds.
    pub fn advice(&self, command: &str) -> Vec<String> {
        let blocked = self.blocked();
        let mut advice = self.probe.only(&blocked).advice();
        if self.downloads.is_empty() {
            return advice;
        }
        let tools: Vec<_> = self.tools.iter().map(|tool| tool.short_name()).collect();
        advice.push(format!(
            "{}on a machine with a network, run `cargo tracy install {} --tools {} --pack FILE`, \
             and here `{command} --from FILE`",
            if advice.is_empty() { "" } else { "for any download that is still missing: " },
            self.version,
            tools.join(","),
        ));
        let mut copies = Vec::new();
        for (download, _) in &self.downloads {
            match &download.substitute {
                Substitute::Copy(name) => copies.push(format!("--cmake-arg -DCPM_{name}_SOURCE=DIR")),
                Substitute::File(path) => advice.push(format!(
                    "or save `{}` as `{}`",
                    download.url,
                    path.display()
                )),
                Substitute::Source => advice.push(
                    "or set `TRACY_TOOLS_MIRROR` to a place that has the archive, or pass `--source DIR`".into(),
                ),
                Substitute::Digest => advice.insert(0, UNVOUCHED_PACK.into()),
                Substitute::None => {}
            }
        }
        if !copies.is_empty() {
            advice.push(format!("or name your own copies: `{}`", copies.join(" ")));
        }
        advice
    }
}
