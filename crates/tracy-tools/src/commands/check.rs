//! `check`: is the project in lockstep?

use std::path::PathBuf;

use serde_json::{Value, json};
use tracy_report::Escaped;
use tracy_versions::Version;

use crate::cargo::{self, CargoArgs, Inspection};
use crate::error::Result;
use crate::lockstep::{Finding, Step};
use crate::terminal::{self, Format};

const SCHEMA: u32 = 1;

#[derive(clap::Args)]
pub struct Args {
    /// Change Cargo.lock and `.tracy-version` as needed
    #[arg(long)]
    fix: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Check the project against this Tracy
    #[arg(long = "tracy", value_name = "VERSION")]
    explicit: Option<Version>,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// Package to check [default: the whole workspace]
    #[arg(short, long, value_name = "SPEC")]
    package: Vec<String>,
    /// Check every package of the workspace
    #[arg(long)]
    workspace: bool,
    /// Leave a package out of `--workspace`
    #[arg(long, value_name = "SPEC", requires = "workspace")]
    exclude: Vec<String>,
    /// Features to turn on besides `tracy`, separated by spaces or commas
    #[arg(short = 'F', long)]
    features: Vec<String>,
    /// Turn on every feature
    #[arg(long)]
    all_features: bool,
    /// Leave the `default` feature off
    #[arg(long)]
    no_default_features: bool,
    /// Check for this platform
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Override a value of Cargo's configuration
    #[arg(long, value_name = "KEY=VALUE|PATH")]
    config: Vec<String>,
    /// Fail if Cargo.lock would change
    #[arg(long)]
    locked: bool,
    /// Do not use the network
    #[arg(long)]
    offline: bool,
    /// Both `--locked` and `--offline`
    #[arg(long)]
    frozen: bool,
}

pub fn check(args: Args) -> Result<u8> {
    let cargo = CargoArgs {
        explicit: args.explicit,
        manifest_path: args.manifest_path,
        workspace: args.workspace || args.package.is_empty(),
        package: args.package,
        exclude: args.exclude,
        features: args.features,
        all_features: args.all_features,
        no_default_features: args.no_default_features,
        target: args.target,
        config: args.config,
        locked: args.locked,
        offline: args.offline,
        frozen: args.frozen,
        ..CargoArgs::default()
    };
    let outcome =
        if args.fix { cargo::fix(&cargo) } else { cargo::check(&cargo).map(|c| (c, Vec::new())) };
    let (inspection, fixed) = match outcome {
        // A script gets a document whatever went wrong.
        Err(error) if args.format == Format::Json && error.exit_status() == 1 => {
            let findings = vec![Finding::from_error("check-failed", &error)];
            (Inspection { clients: <_>::default(), findings }, Vec::new())
        }
        outcome => outcome?,
    };
    match args.format {
        Format::Json => {
            terminal::to_stdout(|out| writeln!(out, "{:#}", json(&inspection, &fixed)))?
        }
        Format::Text => print(&inspection, &fixed)?,
    }
    Ok(u8::from(!inspection.is_in_lockstep()))
}

fn print(inspection: &Inspection, fixed: &[Step]) -> Result<()> {
    fixed.iter().for_each(|step| terminal::status("Fixed", step));
    terminal::to_stdout(|out| {
        inspection.clients.values().try_for_each(|client| {
            writeln!(out, "{} from {}", client.tracy.name(), Escaped(&client.tracy.reason))
        })
    })?;
    inspection.findings.iter().for_each(terminal::finding);
    if inspection.is_in_lockstep() && !inspection.clients.is_empty() {
        terminal::status("Checked", "the project is in lockstep");
    }
    Ok(())
}

fn json(inspection: &Inspection, fixed: &[Step]) -> Value {
    let texts = |steps: &[Step]| Vec::from_iter(steps.iter().map(Step::to_string));
    let findings = |is_error: bool| -> Vec<Value> {
        (inspection.findings.iter().filter(|finding| finding.is_error == is_error))
            .map(|Finding { code, message, notes, hints, fix, .. }| {
                json!({"code": code, "message": message, "notes": notes, "hints": hints, "fix": texts(fix)})
            })
            .collect()
    };
    let clients = Vec::from_iter(inspection.clients.values());
    let only = clients.first().filter(|_| clients.len() == 1).map(|client| &client.tracy);
    let clients = clients.iter().map(|client| {
        json!({
            "client_sys_version": client.crate_version,
            "tracy_version": client.tracy.version.to_string(),
            "protocol": client.tracy.protocol,
            "chain": client.chain,
        })
    });
    json!({
        "schema": SCHEMA,
        "in_lockstep": inspection.is_in_lockstep(),
        "tracy_version": only.map(|tracy| tracy.version.to_string()),
        "protocol": only.and_then(|tracy| tracy.protocol),
        "clients": Vec::from_iter(clients),
        "errors": findings(true),
        "warnings": findings(false),
        "fixed": texts(fixed),
    })
}
