//! `list`: what the store contains.

use serde_json::{Value, json};
use tracy_install::{Entry, Origin, Store, Tool, defines};
use tracy_report::Escaped;

use crate::commands::format::Format;
use crate::diagnostic::Result;
use crate::{toolchain, ui};

/// The version of the JSON output.
const SCHEMA: u32 = 1;

#[derive(clap::Args)]
#[group(id = "list")]
pub struct Args {
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

pub fn list(args: &Args) -> Result<()> {
    let store = Store::from_env()?;
    let entries = store.entries();
    if args.format == Format::Json {
        let tools: Vec<_> = entries.iter().map(as_json).collect();
        let all =
            json!({"schema": SCHEMA, "store": store.root().to_string_lossy(), "tools": tools});
        return ui::print_line(format_args!("{all:#}"));
    }
    if entries.is_empty() {
        let root = store.root().display();
        let way = match toolchain::project_version_if_too_old() {
            Some(version) => {
                &format!("`cargo tracy link PATH --as {version}` adopts this project's")
            }
            None => "`cargo tracy install` gets them",
        };
        ui::note(format!("`{root}` holds no tools; {way}"));
    }
    ui::to_stdout(|out| {
        entries.iter().try_for_each(|entry| {
            writeln!(out, "{:8} {:20} {}", entry.version, entry.tool, Escaped(&describe(entry)))
        })
    })
}

fn describe(entry: &Entry) -> String {
    let receipt = match (&entry.executable, &entry.receipt) {
        (Err(problem), _) => return format!("unusable: {problem}; install or link it again"),
        (Ok(_), None) => return String::new(),
        (Ok(_), Some(receipt)) => receipt,
    };
    let origin = match &receipt.origin {
        Origin::Prebuilt { archive, vouched_by: Some(voucher), .. } => {
            format!("from {archive}, with the digest from {voucher}")
        }
        Origin::Prebuilt { archive, .. } => format!("from {archive}"),
        Origin::Crate { name, version } => format!("built from {name} {version}"),
        Origin::SourceArchive { archive: source, .. }
        | Origin::Pack { archive: source, .. }
        | Origin::SourceTree { path: source } => {
            format!("built from {source}")
        }
        Origin::Link { path } => format!("linked to {path}"),
        _ => "installed".to_owned(),
    };
    let mut text = receipt
        .protocol
        .map_or(origin.clone(), |protocol| format!("{origin} (protocol {protocol})"));
    if entry.tool == Tool::Client {
        text.extend(
            defines::as_flags(&receipt.build_options)
                .iter()
                .map(|(flag, value)| format!(" {flag} {value}")),
        );
    }
    text
}

fn as_json(entry: &Entry) -> Value {
    let receipt = entry.receipt.as_ref();
    json!({
        "tracy_version": entry.version.to_string(),
        "tool": entry.tool.name(),
        "path": entry.executable.as_ref().ok().map(|path| path.to_string_lossy()),
        "problem": entry.executable.as_ref().err(),
        "protocol": receipt.and_then(|receipt| receipt.protocol),
        "origin": receipt.map(|receipt| &receipt.origin),
        "sha256": receipt.map(|receipt| &receipt.sha256),
        "build_options": receipt.map(|receipt| &receipt.build_options),
    })
}
