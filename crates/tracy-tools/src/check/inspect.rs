//! Goes through a project's clients, its lock file and its `.tracy-version`, and collects findings.

use std::collections::BTreeSet;
use std::path::PathBuf;

use tracy_versions::Version;

use super::inspection::{IdentifiedClient, Inspection};
use super::severity::CheckMode;
use super::{findings, native, repair};
use crate::cargo::{self, Cargo, Client, Origin, Project, Purpose};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::resolve::{self, Copies, Effort, LockFile, Resolved, VersionFile};

const TO_CATALOGUED_CRATE: &str =
    "move to a published `tracy-client-sys` that the catalog has, with `cargo update`";

/// Checks the project around the current folder. `flag` is the value of `--tracy`.
pub fn check(cargo: &Cargo, flag: Option<Version>) -> Result<Inspection> {
    let start = cargo.start_folder();
    if cargo.options.manifest_path.is_some() {
        return check_with_cargo(cargo, flag);
    }
    let manifest_folder = cargo.manifest_folder();
    let nearer = Copies::find(&start, manifest_folder.as_deref(), Effort::Thorough);
    if manifest_folder.is_none() || !nearer.found.is_empty() {
        return native::check(&start, &nearer, flag);
    }
    let inspection = check_with_cargo(cargo, flag)?;
    if inspection.clients.is_empty() && !inspection.has_errors() {
        let copies = Copies::find(&start, None, Effort::Thorough);
        if !copies.found.is_empty() {
            return native::check(&start, &copies, flag);
        }
    }
    Ok(inspection)
}

/// Checks the selected packages, with their tests.
fn check_with_cargo(cargo: &Cargo, flag: Option<Version>) -> Result<Inspection> {
    let metadata = cargo.metadata()?;
    // First, since Cargo would report a merge conflict only as bad TOML.
    LockFile::of(cargo, metadata.workspace_root.as_std_path())?;
    let mut project = Project::load(cargo, &metadata, Purpose::Test)?;
    // Most projects keep the client behind a feature, whatever its name.
    if !project.has_client()
        && !cargo.options.all_features
        && LockFile::of(project.cargo, project.root())?
            .is_some_and(|lock| !lock.clients().is_empty())
        && let Ok(graph) = project.graph_with(["--all-features".into()])
    {
        project.graph = graph;
    }
    inspect(&project, flag, CheckMode::Check)
}

/// Fails on what would break the build. The findings that are left are warnings.
pub fn check_for_build(project: &Project, flag: Option<Version>) -> Result<Inspection> {
    let inspection = inspect(project, flag, CheckMode::Build)?;
    let errors = inspection.findings.iter().filter(|finding| finding.is_error());
    // Of several conflicts, only one carries the fix.
    match errors.min_by_key(|error| error.fixes.is_empty() && error.hints.is_empty()) {
        Some(error) => Err(error.clone()),
        None => Ok(inspection),
    }
}

fn inspect(project: &Project, flag: Option<Version>, mode: CheckMode) -> Result<Inspection> {
    resolve::forget_if_outdated(project);
    let lock = LockFile::of(project.cargo, project.root())?;
    let version_override = resolve::version_override(flag)?;
    let mut inspector = Inspector {
        project,
        lock: lock.as_ref(),
        mode: if version_override.is_some() { mode.with_override() } else { mode },
        features: project.selection.tracy_features(),
        result: Inspection::default(),
        conflicts: Vec::new(),
    };
    inspector.report(project.notes.iter().filter(|note| note.code.is_some()).cloned());
    inspector.check_packages();
    inspector.check_privacy();
    inspector.check_lock_file();
    inspector.report_conflicts();
    inspector.check_requested_versions(version_override.as_ref());
    inspector.result.findings.sort_by_key(|finding| finding.severity);
    Ok(inspector.result)
}

struct Inspector<'a> {
    project: &'a Project<'a>,
    lock: Option<&'a LockFile>,
    mode: CheckMode,
    /// The `tracy` features that are turned on.
    features: Vec<String>,
    result: Inspection,
    /// The findings that a change of the lock file may resolve.
    conflicts: Vec<Diagnostic>,
}

impl Inspector<'_> {
    fn report(&mut self, findings: impl IntoIterator<Item = Diagnostic>) {
        let classified = findings.into_iter().filter_map(|finding| self.mode.classify(finding));
        self.result.findings.extend(classified);
    }

    fn check_packages(&mut self) {
        let project = self.project;
        for package in &project.selection.packages {
            let clients = project.graph.enabled_clients(package);
            if clients.len() > 1 {
                self.conflicts.push(findings::several_clients(&package.name, &clients));
            }
            for client in clients {
                if !self.result.clients.contains_key(client.id) {
                    self.check_client(client);
                }
            }
        }
    }

    /// A plain `cargo build` leaves the features of dependencies off.
    fn check_privacy(&mut self) {
        let project = self.project;
        let graph = project.plain_graph.as_ref().unwrap_or(&project.graph);
        let mut seen = BTreeSet::new();
        let clients = project.selection.packages.iter().flat_map(|one| graph.enabled_clients(one));
        let clients = clients.filter(|client| seen.insert(client.id));
        self.report(clients.filter_map(|client| findings::network_exposed(project.cargo, &client)));
    }

    fn check_client(&mut self, client: Client) {
        let version = client.version.to_string();
        let find_folder = || client.path().or_else(|| self.client_folder(&version));
        let tracy = resolve::identify(&version, client.origin(), client.describe(), find_folder);
        self.conflicts.extend(findings::incompatible_bindings(&client, tracy.as_ref().ok()));
        self.add_client(client.id, version, client.chain, tracy);
    }

    fn check_lock_file(&mut self) {
        let clients = self.lock.map(LockFile::clients).unwrap_or_default();
        let Some(lock) = self.lock.filter(|_| !clients.is_empty()) else {
            // A dependency's feature brings a client that is not locked.
            return self.report(self.result.clients.is_empty().then(findings::no_client));
        };
        let is_reported = self.conflicts.iter().any(|c| c.code == Some(Code::SeveralClients));
        if clients.len() > 1 && !is_reported {
            self.conflicts.push(findings::several_clients_locked(lock, &clients));
        } else if self.result.clients.len() > 1 && !is_reported {
            let clients = self.result.clients.values().map(|client| &client.tracy);
            self.conflicts.push(findings::several_clients_unlocked(clients));
        }
        // No selected package uses them, but the shims go by the lock file.
        if self.result.clients.is_empty() {
            for client in &clients {
                let version = client.version;
                let origin = Origin::of_source(client.source);
                let find_folder = || self.client_folder(version);
                let tracy = resolve::identify(version, origin, lock.describe(client), find_folder);
                self.add_client(version, version.to_owned(), Vec::new(), tracy);
            }
        }
    }

    fn client_folder(&self, version: &str) -> Option<PathBuf> {
        cargo::client_folder(self.project.cargo, &self.features, version)
    }

    fn add_client(
        &mut self,
        id: &str,
        crate_version: String,
        chain: Vec<String>,
        tracy: Result<Resolved>,
    ) {
        let tracy = match tracy {
            Ok(tracy) => tracy,
            Err(error) => return self.report([error]),
        };
        self.report(tracy.warnings.iter().cloned());
        self.report(findings::uncatalogued_client(&tracy, TO_CATALOGUED_CRATE));
        let crate_version = Some(crate_version);
        self.result.clients.insert(id.to_owned(), IdentifiedClient { crate_version, chain, tracy });
    }

    /// The fix covers the whole lock file, so it is given once, with the last conflict.
    fn report_conflicts(&mut self) {
        let conflicts = std::mem::take(&mut self.conflicts);
        if conflicts.is_empty() {
            return;
        }
        self.report(conflicts);
        // Finding the fix starts Cargo several times, which a build that goes on should not wait for.
        if let Some(last) = self.result.findings.last_mut()
            && (last.is_error() || !self.mode.is_build())
        {
            repair::suggest_fix(self.project.cargo, &self.features, last);
        }
    }

    /// Compares the client with `.tracy-version` and with the override.
    fn check_requested_versions(&mut self, version_override: Option<&Resolved>) {
        let file = VersionFile::nearest(&self.project.cargo.start_folder(), self.project.root());
        let file = file.unwrap_or_else(|error| {
            self.report([error.with_code(Code::InvalidVersionFile)]);
            None
        });
        // With several clients, it is not yet known which one stays.
        let Some(client) = self.result.only_client().cloned() else { return };
        self.report(file.and_then(|file| findings::version_file_mismatch(&file, &client)));
        self.report(version_override.and_then(|asked| findings::override_mismatch(asked, &client)));
    }
}
