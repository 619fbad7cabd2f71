//! Finds and applies the change of a lock file that leaves one client, which compiles.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use cargo_metadata::semver::{Version, VersionReq};
use cargo_metadata::{Metadata, Package};
use tracy_versions::{ClientCrates, VersionRange, client_compiles_with};

use super::inspect::{Inspection, check};
use super::invoke::{Cargo, stdout_of};
use super::{CargoArgs, locate};
use crate::error::{Context, Error, Result};
use crate::lockstep::{CLIENT_CRATE, Finding, Step};
use crate::terminal;

pub const WRAPPER_CRATE: &str = "tracy-client";

/// A locked `tracy-client` or `tracy-client-sys`, and who needs it.
struct Locked<'a> {
    package: &'a Package,
    needs: Vec<(&'a Package, &'a VersionReq)>,
}

/// Gives `finding` its fix or, where there is none, the reasons and the ways out.
pub(super) fn advise(cargo: &Cargo, features: &[String], finding: &mut Finding) {
    let Some(metadata) = locate::resolutions(cargo, features, true).next() else {
        finding.hints.push("run `cargo fetch`, then `cargo tracy check` to see the fix".into());
        return;
    };
    let (clients, wrappers) = (locked(&metadata, CLIENT_CRATE), locked(&metadata, WRAPPER_CRATE));
    let mut refusal = None;
    for plan in plans(&clients, &wrappers) {
        // Cargo also knows about features, yanked versions and other platforms. A later step
        // cannot be tried without making the first, so `fix` is ready to undo.
        let Some(Step::Update { name, from, to }) = plan.first() else { continue };
        let args = CargoArgs {
            locked: false,
            frozen: false,
            offline: cargo.args.offline || cargo.args.frozen,
            ..cargo.args.clone()
        };
        let unlocked = Cargo { args: &args, cwd: cargo.cwd.clone(), env: cargo.env.clone() };
        match stdout_of(update(&unlocked, name, from, to).arg("--dry-run")) {
            Ok(_) => return finding.fix = plan,
            Err(error) => {
                refusal.get_or_insert((plan[0].clone(), error.parts().1.concat()));
            }
        }
    }
    if let Some((step, cause)) = refusal {
        match cause.lines().find(|line| line.contains("does not have that feature")) {
            Some(line) => {
                finding.notes.push(format!("Cargo refuses `{step}`:\n{}", line.trim()));
                finding.hints.push(
                    "turn that feature off in Cargo.toml, with `default-features = false` if it is \
                     a default,\nthen run `cargo tracy check --fix`"
                        .into(),
                );
            }
            None => finding.notes.push(format!("Cargo refuses `{step}`:\n{cause}")),
        }
    }
    explain(&clients, &wrappers, finding);
}

fn locked<'a>(metadata: &'a Metadata, name: &str) -> Vec<Locked<'a>> {
    let nodes = metadata.resolve.iter().flat_map(|resolve| &resolve.nodes);
    let needs_of = |wanted: &Package| {
        (nodes.clone().filter(|node| node.dependencies.contains(&wanted.id)))
            .map(|node| &metadata[&node.id])
            .flat_map(|user| user.dependencies.iter().map(move |dependency| (user, dependency)))
            .filter(|(_, need)| need.name == name && need.req.matches(&wanted.version))
            .map(|(user, need)| (user, &need.req))
            .collect()
    };
    let packages = metadata.packages.iter().filter(|package| package.name == name);
    packages.map(|package| Locked { package, needs: needs_of(package) }).collect()
}

impl Locked<'_> {
    fn is_published(&self) -> bool {
        self.package.source.as_ref().is_some_and(|source| !source.repr.starts_with("git+"))
    }

    fn step(&self, name: &'static str, to: &Version) -> Option<Step> {
        let from = &self.package.version;
        (from != to).then(|| Step::Update { name, from: from.to_string(), to: to.to_string() })
    }
}

/// Every way to one client that the requirements allow: fewest wrappers moved, then newest, first.
fn plans(clients: &[Locked], wrappers: &[Locked]) -> Vec<Vec<Step>> {
    if !clients.iter().all(Locked::is_published) {
        return Vec::new();
    }
    let mut targets: BTreeSet<Version> =
        catalog().flat_map(|crates| ends(crates.client_sys)).collect();
    targets.extend(clients.iter().map(|client| client.package.version.clone()));
    let is_wrapper = |user: &Package| wrappers.iter().any(|wrapper| wrapper.package.id == user.id);
    let mut plans = Vec::new();
    for target in targets {
        let mut needs = clients.iter().flat_map(|client| &client.needs);
        if !needs.all(|(user, need)| is_wrapper(user) || need.matches(&target)) {
            continue;
        }
        let moves = wrappers
            .iter()
            .map(|wrapper| Some(wrapper.step(WRAPPER_CRATE, &wrapper_for(wrapper, &target)?)));
        let Some(moves) = moves.collect::<Option<Vec<_>>>() else { continue };
        let (mut ups, mut downs) = (Vec::new(), Vec::new());
        for (wrapper, step) in wrappers.iter().zip(moves) {
            let rises =
                wrapper_for(wrapper, &target).is_some_and(|to| to > wrapper.package.version);
            if rises { &mut ups } else { &mut downs }.extend(step);
        }
        let rank = (downs.len(), ups.len(), Reverse(target.clone()));
        // A newer wrapper allows more clients, so it comes before them; an older one after.
        let client_steps = clients.iter().filter_map(|client| client.step(CLIENT_CRATE, &target));
        plans.push((rank, ups.into_iter().chain(client_steps).chain(downs).collect()));
    }
    plans.sort_by(|a, b| a.0.cmp(&b.0));
    plans.into_iter().map(|(_, steps)| steps).collect()
}

/// The version of this wrapper to use with the client `target`: the locked one if it will do.
fn wrapper_for(wrapper: &Locked, target: &Version) -> Option<Version> {
    let (current, bindings) = (&wrapper.package.version, plain(target)?);
    let compiles = |version| plain(version).is_some_and(|v| client_compiles_with(v, bindings));
    let mut own_needs = wrapper.package.dependencies.iter().filter(|d| d.name == CLIENT_CRATE);
    if own_needs.all(|need| need.req.matches(target)) && compiles(current) {
        return Some(current.clone());
    }
    // Each wrapper allows the client of its own release and older ones.
    let candidates = catalog().filter(|crates| crates.client_sys.last >= bindings);
    let candidates: Vec<Version> = candidates.flat_map(|crates| ends(crates.client)).collect();
    let allowed = |version| wrapper.needs.iter().all(|(_, need)| need.matches(version));
    let newest = candidates.iter().rfind(|&version| compiles(version) && allowed(version));
    newest.filter(|_| wrapper.is_published()).cloned()
}

fn catalog() -> impl Iterator<Item = ClientCrates> {
    tracy_versions::releases().iter().filter_map(|release| release.crates)
}

fn ends(range: VersionRange) -> [Version; 2] {
    [range.first, range.last].map(|v| Version::new(v.major.into(), v.minor.into(), v.patch.into()))
}

/// A crate's version as the catalog writes it.
pub fn plain(version: &Version) -> Option<tracy_versions::Version> {
    format!("{}.{}.{}", version.major, version.minor, version.patch).parse().ok()
}

fn explain(clients: &[Locked], wrappers: &[Locked], finding: &mut Finding) {
    let mut needs = BTreeSet::new();
    let mut users = BTreeSet::new();
    for locked in wrappers.iter().chain(clients) {
        let name = &locked.package.name;
        let fixed = if locked.is_published() { "" } else { ", from a path or git" };
        for (user, need) in &locked.needs {
            let (user, version) = (user.name.as_str(), &user.version);
            needs.insert(format!("\n  `{user} {version}` needs `{name} {need}`{fixed}"));
            users.insert(user);
        }
    }
    let needs: String = needs.into_iter().collect();
    finding.notes.push(format!("no change of the lock file was found that meets these:{needs}"));
    if users.contains("profiling") {
        finding.hints.push(
            "give `profiling` its `profile-with-tracing` feature in place of `profile-with-tracy`,\n\
             and send the spans to Tracy with a `tracing-tracy` that uses the other client"
                .into(),
        );
    }
    finding.hints.push(format!(
        "in Cargo.toml, move these dependencies to versions that use the same `{WRAPPER_CRATE}`,\n\
         or turn off the Tracy feature of all but one"
    ));
}

fn update(cargo: &Cargo, name: &str, from: &str, to: &str) -> Command {
    let mut command = cargo.command("update");
    command.args([
        "--color=never",
        &format!("--package={name}@{from}"),
        &format!("--precise={to}"),
    ]);
    command
}

/// Applies every known fix. Returns the check after them, and what was done.
pub fn fix(args: &CargoArgs) -> Result<(Inspection, Vec<Step>)> {
    let mut inspection = check(args)?;
    let mut done = Vec::new();
    let steps = |inspection: &Inspection| -> Vec<Step> {
        inspection.findings.iter().flat_map(|finding| finding.fix.clone()).collect()
    };
    let mut updates = steps(&inspection);
    updates.retain(|step| matches!(step, Step::Update { .. }));
    if !updates.is_empty() {
        inspection = update_lock_file(args, &updates)?;
        done = updates;
    }
    // Only now is it settled which client `.tracy-version` has to name.
    for step in steps(&inspection) {
        if let Step::Rewrite { file, to } = &step {
            file.rewrite(*to)?;
            inspection = check(args)?;
            done.push(step);
        }
    }
    Ok((inspection, done))
}

/// Makes all of the updates or none.
fn update_lock_file(args: &CargoArgs, steps: &[Step]) -> Result<Inspection> {
    if args.locked || args.frozen {
        return Err(Error::usage(
            "the fix changes Cargo.lock, which `--locked` and `--frozen` forbid",
        )
        .hint("leave that flag out"));
    }
    let cargo = Cargo::from_process(args)?;
    let path = cargo.metadata()?.workspace_root.join("Cargo.lock").canonicalize()?;
    let before = fs::read(&path).context("cannot read Cargo.lock")?;
    let attempt = || {
        for step in steps {
            let Step::Update { name, from, to } = step else { continue };
            // An earlier step can take a client along.
            let lock = fs::read_to_string(&path)?;
            let is_locked = tracy_versions::locked_clients(&lock).iter().any(|c| c.version == from);
            if *name != CLIENT_CRATE || is_locked {
                stdout_of(&mut update(&cargo, name, from, to))?;
            }
        }
        let after = check(args)?;
        let conflicts = ["several-clients", "several-clients-locked", "incompatible-bindings"];
        match after.findings.iter().find(|finding| conflicts.contains(&finding.code)) {
            Some(left) => Err(Finding { fix: Vec::new(), ..left.clone() }.to_error()),
            None => Ok(after),
        }
    };
    attempt().or_else(|error| {
        terminal::to_output(Some(&path), |out| out.write_all(&before))?;
        Err(error).context("the fix did not work, so Cargo.lock is as it was")
    })
}
