//! `check`: is the project in lockstep?

use std::path::PathBuf;

use serde_json::{Value, json};
use tracy_report::Escaped;
use tracy_versions::Version;

use super::format::Format;
use crate::cargo::{Cargo, CargoOptions, Reporting};
use crate::check::{self, Inspection};
use crate::diagnostic::{Code, Diagnostic, Fix, Result, Severity};
use crate::ui;

/// The version of the JSON output.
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
    /// Leave the Tracy features of Bevy and `profiling` off
    #[arg(long)]
    no_dependency_features: bool,
    /// Check for this platform
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Override a value of Cargo's configuration
    #[arg(long, value_name = "KEY=VALUE|PATH")]
    config: Vec<String>,
    /// Print no progress of Cargo
    #[arg(short, long)]
    quiet: bool,
    /// Fail if Cargo.lock would change
    #[arg(long)]
    locked: bool,
    /// Do not use the network
    #[arg(long)]
    offline: bool,
    /// Both `--locked` and `--offline`
    #[arg(long)]
    frozen: bool,
    /// An unstable flag of Cargo
    #[arg(short = 'Z', value_name = "FLAG")]
    unstable: Vec<String>,
}

impl Args {
    fn cargo_options(&self) -> CargoOptions {
        CargoOptions {
            manifest_path: self.manifest_path.clone(),
            workspace: self.workspace || self.package.is_empty(),
            packages: self.package.clone(),
            exclude: self.exclude.clone(),
            features: self.features.clone(),
            all_features: self.all_features,
            no_default_features: self.no_default_features,
            platform: self.target.clone(),
            config: self.config.clone(),
            locked: self.locked,
            offline: self.offline,
            frozen: self.frozen,
            reporting: Reporting { quiet: self.quiet, ..Reporting::default() },
            unstable: self.unstable.clone(),
            no_dependency_features: self.no_dependency_features,
            ..CargoOptions::default()
        }
    }
}

pub fn check(args: Args) -> Result<u8> {
    let (inspection, fixed) = match check_or_fix(&args) {
        // A script gets a document whatever went wrong.
        Err(error) if args.format == Format::Json && !error.is_usage() => {
            let findings = vec![error.with_code(Code::CheckFailed)];
            (Inspection { findings, ..Inspection::default() }, Vec::new())
        }
        result => result?,
    };
    match args.format {
        Format::Json => ui::print_line(format_args!("{:#}", json(&inspection, &fixed)))?,
        Format::Text => print(&inspection, &fixed)?,
    }
    Ok(if inspection.has_errors() { 1 } else { 0 })
}

fn check_or_fix(args: &Args) -> Result<(Inspection, Vec<Fix>)> {
    let cargo = Cargo::new(args.cargo_options())?;
    if args.fix {
        check::fix(&cargo, args.explicit)
    } else {
        Ok((check::check(&cargo, args.explicit)?, Vec::new()))
    }
}

fn print(inspection: &Inspection, fixed: &[Fix]) -> Result<()> {
    fixed.iter().for_each(|fix| ui::status("Fixed", fix));
    for client in inspection.clients.values() {
        let reason = client.tracy.reason.to_string();
        ui::print_line(format_args!("{} from {}", client.tracy.name(), Escaped(&reason)))?;
    }
    inspection.findings.iter().for_each(ui::diagnostic);
    if inspection.is_in_lockstep() {
        ui::status("Checked", "the project is in lockstep");
    }
    Ok(())
}

fn json(inspection: &Inspection, fixed: &[Fix]) -> Value {
    let findings = |severity: Severity| -> Vec<Value> {
        let matching = inspection.findings.iter().filter(|finding| finding.severity == severity);
        matching.map(finding_json).collect()
    };
    let only = inspection.only_client();
    let clients = inspection.clients.values().map(|client| {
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
        "errors": findings(Severity::Error),
        "warnings": findings(Severity::Warning),
        "fixed": descriptions(fixed),
    })
}

fn finding_json(finding: &Diagnostic) -> Value {
    json!({
        "code": finding.code.map(Code::name),
        "message": finding.message,
        "notes": finding.notes,
        "hints": finding.hints,
        "fix": descriptions(&finding.fixes),
    })
}

fn descriptions(fixes: &[Fix]) -> Vec<String> {
    fixes.iter().map(Fix::to_string).collect()
}
