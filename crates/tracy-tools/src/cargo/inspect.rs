//! Whether a project is in lockstep: the work of `check`, and the first step of a build.

use std::collections::BTreeMap;
use std::path::Path;

use cargo_metadata::Metadata;
use tracy_versions::{Version, describe_protocol};

use super::clients::{self, Client, Graph};
use super::invoke::Cargo;
use super::repair::{self, WRAPPER_CRATE, plain};
use super::select::Selection;
use super::{CargoArgs, Purpose, locate, quoted_list};
use crate::error::Result;
use crate::lockstep::{self, CLIENT_CRATE, Finding, LockFile, Origin, Resolved, Step, VersionFile};

pub struct Inspection {
    /// By the text that Cargo prints for the crate.
    pub clients: BTreeMap<String, Identified>,
    pub findings: Vec<Finding>,
}

pub struct Identified {
    pub crate_version: String,
    /// From a package of the workspace down to the client. Empty if it is only in the lock file.
    pub chain: Vec<String>,
    pub tracy: Resolved,
}

/// Who is asking. A build is stopped only by what breaks that build.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Asker {
    Check,
    Build,
}

/// Checks the packages that `args` select, with their tests.
pub fn check(args: &CargoArgs) -> Result<Inspection> {
    let cargo = Cargo::from_process(args)?;
    let metadata = cargo.metadata()?;
    let selection = Selection::new(&cargo, &metadata, Purpose::Test)?;
    let mut graph = Graph::of(&cargo, &selection)?;
    if selection.packages.iter().all(|package| graph.enabled_clients(package).is_empty()) {
        // Most projects keep the client behind a feature, whatever its name.
        let lock = LockFile::read_in(metadata.workspace_root.as_std_path())?;
        if lock.is_some_and(|lock| !lock.clients().is_empty()) && !args.all_features {
            graph = Graph::read(clients::tree(&cargo, &selection).arg("--all-features"))
                .unwrap_or(graph);
        }
    }
    inspect(&cargo, &metadata, &selection, &graph, Asker::Check)
}

pub(super) fn inspect(
    cargo: &Cargo,
    metadata: &Metadata,
    selection: &Selection,
    graph: &Graph,
    asker: Asker,
) -> Result<Inspection> {
    let root = metadata.workspace_root.as_std_path();
    let features = selection.tracy_features();
    let lock = LockFile::read_in(root)?;
    let locked = lock.as_ref().map(LockFile::clients).unwrap_or_default();
    let overridden = lockstep::overridden(cargo.args.explicit)?;
    let mut inspection = Inspection { clients: BTreeMap::new(), findings: Vec::new() };
    let find_folder = |version: &str| locate::client_folder(cargo, &features, version);

    // What a change of the lock file may cure.
    let mut conflicts = Vec::new();
    for package in &selection.packages {
        let clients = graph.enabled_clients(package);
        if clients.len() > 1 {
            conflicts.push(several(&package.name, &clients));
        }
        for client in clients {
            if inspection.clients.contains_key(client.printed) {
                continue;
            }
            let version = client.version.to_string();
            let folder = || client.path().or_else(|| find_folder(&version));
            let tracy = lockstep::identify(&version, client.origin(), client.describe(), folder);
            conflicts.extend(incompatible(&client, tracy.as_ref().ok()));
            if asker == Asker::Check {
                inspection.findings.extend(exposed(cargo, &client));
            }
            inspection.add(client.printed, version, client.chain, tracy, asker);
        }
    }
    if let Some(lock) = &lock {
        if locked.len() > 1 && conflicts.iter().all(|found| found.code != "several-clients") {
            let is_error = asker == Asker::Check && overridden.is_none();
            let message = format!("the lock file holds {} Tracy clients", locked.len());
            let mut finding = Finding::new("several-clients-locked", is_error, message);
            finding.notes.extend(locked.iter().map(|client| lock.describe(client)));
            conflicts.push(finding.note(
                "no selected program has two, but `tracy-capture` cannot tell which one is meant",
            ));
        }
        if inspection.clients.is_empty() {
            for client in &locked {
                let (version, reason) = (client.version, lock.describe(client));
                let tracy = lockstep::identify(version, Origin::of(client), reason, || {
                    find_folder(version)
                });
                inspection.add(version, version.to_owned(), Vec::new(), tracy, asker);
            }
        }
    }
    if locked.is_empty() && asker == Asker::Check {
        let finding = Finding::new("no-client", false, "this project has no Tracy client".into());
        inspection.findings.push(finding.hint("to add one, depend on `tracy-instrument`"));
    }
    // The remedy covers the whole lock file, so it is given once, with the last conflict.
    if let Some(last) = conflicts.last_mut().filter(|last| last.is_error || asker == Asker::Check) {
        repair::advise(cargo, &features, last);
    }
    inspection.findings.extend(conflicts);

    let start = match &cargo.args.manifest_path {
        Some(manifest) => cargo.cwd.join(manifest).with_file_name(""),
        None => cargo.cwd.clone(),
    };
    inspection.compare(&start, root, overridden, asker);
    inspection.findings.sort_by_key(|finding| finding.is_error);
    Ok(inspection)
}

impl Inspection {
    pub fn is_in_lockstep(&self) -> bool {
        self.findings.iter().all(|finding| !finding.is_error)
    }

    fn add(
        &mut self,
        key: &str,
        crate_version: String,
        chain: Vec<String>,
        tracy: Result<Resolved>,
        asker: Asker,
    ) {
        match tracy {
            Ok(tracy) => {
                let guesses = tracy.warnings.iter().cloned();
                self.findings
                    .extend(guesses.map(|text| Finding::new("unknown-client", false, text)));
                self.findings.extend(uncatalogued(&tracy, asker));
                self.clients.insert(key.to_owned(), Identified { crate_version, chain, tracy });
            }
            Err(error) => self.findings.push(Finding {
                is_error: asker == Asker::Check,
                ..Finding::from_error("unknown-client", &error)
            }),
        }
    }

    /// Holds the client against `.tracy-version` and the override.
    fn compare(&mut self, start: &Path, root: &Path, overridden: Option<Resolved>, asker: Asker) {
        let is_error = asker == Asker::Check || overridden.is_none();
        let file = VersionFile::nearest(start, root).unwrap_or_else(|error| {
            let finding = Finding::from_error("invalid-version-file", &error);
            self.findings.push(Finding { is_error, ..finding });
            None
        });
        // With several clients, which one stays is not settled yet.
        let [Identified { tracy, .. }] = Vec::from_iter(self.clients.values())[..] else { return };
        if let Some(file) = file.filter(|file| !file.resolved().agrees_with(tracy)) {
            let message = file.resolved().mismatch(tracy);
            let mut finding =
                Finding::new("version-file-mismatch", is_error, message).note(tracy.origin());
            // No number names a build between two releases.
            if tracy_versions::release(tracy.version)
                .is_none_or(|r| Some(r.protocol) == tracy.protocol)
            {
                finding.fix.push(Step::Rewrite { file, to: tracy.version });
            }
            self.findings.push(finding.hint("without `.tracy-version`, the lock file decides"));
        }
        if let Some(asked) = overridden.filter(|asked| !asked.agrees_with(tracy)) {
            let finding =
                Finding::new("override-mismatch", asker == Asker::Check, asked.mismatch(tracy));
            let hint = format!("leave {} out, or set it to {}", asked.reason, tracy.version);
            self.findings.push(finding.note(tracy.origin()).hint(hint));
        }
    }
}

fn several(package: &str, clients: &[Client]) -> Finding {
    let names = quoted_list(clients.iter().map(|c| format!("{CLIENT_CRATE} {}", c.version)));
    let message = format!("`{package}` has more than one Tracy client: {names}");
    let mut finding = Finding::new("several-clients", true, message);
    finding.notes.extend(clients.iter().map(|client| client.chain.join(" -> ")));
    finding.note("a program can hold only one: two end in duplicate symbols, or one silently wins")
}

fn incompatible(client: &Client, tracy: Option<&Resolved>) -> Option<Finding> {
    // A fork may hold another Tracy than its number says.
    let crates = tracy.and_then(|tracy| tracy_versions::release(tracy.version)?.crates);
    let bindings = crates.map(|crates| crates.client_sys.first).or(plain(client.version))?;
    let fails = |wrapper: Version| !tracy_versions::client_compiles_with(wrapper, bindings);
    let wrapper = client.wrappers.iter().find(|wrapper| plain(wrapper).is_some_and(fails))?;
    let message = format!(
        "`{WRAPPER_CRATE} {wrapper}` cannot compile with `{CLIENT_CRATE} {}`",
        client.version
    );
    let finding = Finding::new("incompatible-bindings", true, message);
    Some(finding.note("Cargo allows the pair, but the functions that it calls are not there"))
}

fn uncatalogued(tracy: &Resolved, asker: Asker) -> Option<Finding> {
    let (version, protocol) = (tracy.version, tracy.protocol?);
    let release = tracy_versions::release(version);
    if release.is_some_and(|release| release.protocol == protocol) {
        return None;
    }
    let is_newer = tracy_versions::releases().iter().all(|release| release.version < version);
    let place = if is_newer { "newer than" } else { "not in" };
    let message = format!("{} is {place} the catalog of this tracy-tools", tracy.name());
    let peer = tracy_versions::earliest_with_protocol(protocol);
    let is_error = peer.is_none() && asker == Asker::Check;
    let mut finding = Finding::new("uncatalogued-client", is_error, message).note(tracy.origin());
    finding = match peer {
        Some(peer) => finding
            .note(format!("recording still works: it talks as {}", describe_protocol(protocol)))
            .hint(format!("`--tracy {}` selects tools that can talk to it", peer.version)),
        None => finding
            .note("the program still builds, and works with tools built from the same Tracy")
            .note("the built-in recorder and the catalogued tools do not speak its protocol"),
    };
    Some(finding.hint(if is_newer {
        "run `cargo install tracy-tools` for a newer catalog, or go back to an older client"
    } else {
        "move to a published `tracy-client-sys` that the catalog has, with `cargo update`"
    }))
}

fn exposed(cargo: &Cargo, client: &Client) -> Option<Finding> {
    let flags = cargo.var("TRACY_CLIENT_SYS_CXXFLAGS").unwrap_or_default().to_string_lossy();
    let listens =
        !client.has_feature("only-localhost") && !flags.contains("-DTRACY_ONLY_LOCALHOST");
    let broadcasts = client.has_feature("broadcast") && !flags.contains("-DTRACY_NO_BROADCAST");
    let (what, cure) = match (listens, broadcasts) {
        (true, true) => (
            "listens on every network interface and broadcasts",
            "turn its `only-localhost` feature on, and `broadcast` off with `default-features = false`",
        ),
        (true, false) => {
            ("listens on every network interface", "turn its `only-localhost` feature on")
        }
        (false, true) => {
            ("broadcasts", "turn its `broadcast` feature off with `default-features = false`")
        }
        (false, false) => return None,
    };
    let message = format!("with a plain `cargo build`, the Tracy client {what}");
    let finding = Finding::new("network-exposed", false, message).note(client.chain.join(" -> "));
    Some(finding.hint(cure).hint("`cargo tracy run` builds a private client whatever the features"))
}
