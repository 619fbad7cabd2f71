//! `cargo xtask check-versions`: everything that states a version agrees with versions.toml.

use std::path::Path;

use anyhow::{Context, Result, bail};
use cargo_metadata::Package;
use tracy_install::ClientHeaders;
use tracy_versions::Version;
use xshell::cmd;

use crate::catalog::{self, Catalog, Release};
use crate::client_range;
use crate::repo::{self, Repo, SUBMODULE};

pub fn run(repo: &Repo) -> Result<()> {
    let catalog = Catalog::read(repo)?;
    let pin = catalog.pinned()?;
    let mut check = Check { repo, pin, problems: Vec::new() };
    if repo.read(catalog::GENERATED_FILE)? != catalog.to_rust()? {
        check.add_problem(catalog::GENERATED_FILE, "is not what versions.toml generates");
    }
    check.submodule()?;
    check.manifests()?;
    check.lock_file()?;
    // Cargo cannot fetch the client while the manifests and the lock file disagree.
    match repo.metadata().and_then(|metadata| repo::client_crate(&metadata)) {
        Ok((_, client)) => check.headers(&client)?,
        Err(error) => {
            check.add_problem("Cargo.lock", format!("Cargo cannot use it as it is: {error:#}"))
        }
    }

    if !check.problems.is_empty() {
        bail!(
            "these disagree with versions.toml, which pins Tracy {}, or with each other:\n{}\n  \
             hint: `cargo xtask bump-tracy` rewrites what follows from the pin",
            pin.version(),
            check.problems.join("\n")
        );
    }
    eprintln!("Everything agrees on Tracy {} (protocol {}).", pin.version(), pin.protocol);
    Ok(())
}

struct Check<'a> {
    repo: &'a Repo,
    pin: &'a Release,
    problems: Vec<String>,
}

impl Check<'_> {
    fn add_problem(&mut self, file: impl AsRef<Path>, what: impl AsRef<str>) {
        let file = file.as_ref().strip_prefix(&self.repo.root).unwrap_or(file.as_ref());
        self.problems.push(format!("  {}: {}", file.display(), what.as_ref()));
    }

    fn expect_equal(&mut self, file: impl AsRef<Path>, what: &str, found: &str, expected: &str) {
        if found != expected {
            self.add_problem(file, format!("{what} is `{found}`, expected `{expected}`"));
        }
    }

    fn submodule(&mut self) -> Result<()> {
        let repo = self.repo;
        let commit = &self.pin.commit;
        let key = format!("submodule.{SUBMODULE}.update");
        let update = cmd!(repo.sh, "git config --file .gitmodules {key}").ignore_status().read()?;
        self.expect_equal(".gitmodules", "`update`", &update, "none");
        if repo.root.join(".git").exists() {
            let recorded = repo.submodule_commit()?.unwrap_or_else(|| "absent".into());
            self.expect_equal(SUBMODULE, "the submodule's commit", &recorded, commit);
        } else {
            eprintln!(
                "note: this is not a Git checkout, so the commit of {SUBMODULE} is not checked"
            );
        }
        if let Some(checked_out) = repo.checked_out_commit().filter(|found| found != commit) {
            let fix = format!("git submodule update --checkout {SUBMODULE}");
            self.add_problem(SUBMODULE, format!("`{checked_out}` is checked out; run `{fix}`"));
        }
        let client = repo.root.join(SUBMODULE).join("public");
        if client.exists() { self.headers(&client) } else { Ok(()) }
    }

    fn headers(&mut self, client: &Path) -> Result<()> {
        let ClientHeaders { version, protocol } = ClientHeaders::read(client)?;
        let version_file = client.join(ClientHeaders::VERSION_FILE);
        self.expect_equal(
            version_file,
            "the version",
            &version.to_string(),
            &self.pin.version().to_string(),
        );
        let protocol_file = client.join(ClientHeaders::PROTOCOL_FILE);
        self.expect_equal(
            protocol_file,
            "the protocol",
            &protocol.to_string(),
            &self.pin.protocol.to_string(),
        );
        Ok(())
    }

    fn manifests(&mut self) -> Result<()> {
        let root = RootManifest(self.repo.read_toml("Cargo.toml")?);
        let version = root.version().context("Cargo.toml has no `workspace.package.version`")?;
        let members = self.repo.members()?;

        let client_crates = self.pin.client_crates()?;
        let is_published = |name: &str| {
            members.packages.iter().any(|package| package.name == name && package.publish.is_none())
        };
        let expected = |name: &str, found: &str| match client_crates
            .iter()
            .find(|(client, _)| *client == name)
        {
            Some(&(_, pin)) => Some(client_range::ending_at(found, pin)),
            None => is_published(name).then(|| format!("={version}")),
        };

        let members_names = members.packages.iter().map(|package| package.name.as_str());
        for name in client_crates.iter().map(|(name, _)| *name).chain(members_names) {
            if let Some(found) = root.requirement(name)
                && let Some(expected) = expected(name, found)
            {
                let what = format!("the requirement on `{name}`");
                self.expect_equal("Cargo.toml", &what, found, &expected);
            }
        }
        for package in &members.packages {
            self.expect_equal(
                &package.manifest_path,
                "the version",
                &package.version.to_string(),
                version,
            );
            self.member_requirements(package, &root, expected);
        }
        Ok(())
    }

    fn member_requirements(
        &mut self,
        package: &Package,
        root: &RootManifest,
        expected: impl Fn(&str, &str) -> Option<String>,
    ) {
        for dependency in &package.dependencies {
            let name = &dependency.name;
            let found = dependency.req.to_string();
            let is_inherited = (root.requirement(name))
                .is_some_and(|text| text.parse().is_ok_and(|req| dependency.req == req));
            // A path alone is never published, and an inherited requirement is checked in the root.
            if is_inherited || (dependency.path.is_some() && found == "*") {
                continue;
            }
            if let Some(expected) = expected(name, &found) {
                let what = format!("the requirement on `{name}`");
                self.expect_equal(&package.manifest_path, &what, &found, &expected);
            }
        }
    }

    fn lock_file(&mut self) -> Result<()> {
        for (name, version) in self.pin.client_crates()? {
            let mut found = self.repo.locked_versions(name)?;
            // A newer copy is one that `tracy-instrument` names for a feature, and it stays turned off.
            if found.contains(&version.to_string()) {
                found.retain(|found| found.parse().is_ok_and(|found: Version| found <= version));
            }
            let found = if found.is_empty() { "absent".into() } else { found.join(" and ") };
            self.expect_equal("Cargo.lock", &format!("`{name}`"), &found, &version.to_string());
        }
        Ok(())
    }
}

/// The workspace's Cargo.toml.
struct RootManifest(toml::Value);

impl RootManifest {
    fn version(&self) -> Option<&str> {
        self.0.get("workspace")?.get("package")?.get("version")?.as_str()
    }

    fn requirement(&self, dependency: &str) -> Option<&str> {
        let entry = self.0.get("workspace")?.get("dependencies")?.get(dependency)?;
        Some(entry.get("version").unwrap_or(entry).as_str().unwrap_or("*"))
    }
}
