//! What Cargo last said of a package's client, kept in the store until one of its inputs changes.
//!
//! It is only a cache. A file that cannot be read or written, or has another schema, means that Cargo is asked.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::{Value, json};
use tracy_install::Store;

use super::resolved::{Reason, Resolved};
use crate::fs::write_atomically;

const SCHEMA: u32 = 1;

/// The outer `None` means that there is no answer, or none that still holds.
pub fn read(folder: &Path) -> Option<Option<Resolved>> {
    let entry: Value = serde_json::from_slice(&std::fs::read(path_for(folder)?).ok()?).ok()?;
    let is_unchanged = |(path, then): (&String, &Value)| stamp(path.as_ref()) == *then;
    if entry["schema"] != SCHEMA || !entry["inputs"].as_object()?.iter().all(is_unchanged) {
        return None;
    }
    let client = &entry["client"];
    if client.is_null() {
        return Some(None);
    }
    let reason = Reason::Client(client["reason"].as_str()?.into());
    let protocol = client["protocol"].as_u64().and_then(|protocol| protocol.try_into().ok());
    Some(Some(Resolved {
        protocol,
        ..Resolved::new(client["version"].as_str()?.parse().ok()?, reason)
    }))
}

pub fn write(folder: &Path, inputs: &[PathBuf], client: Option<&Resolved>) {
    let Some(path) = path_for(folder) else { return };
    let inputs = inputs.iter().map(|input| (input.to_string_lossy().into_owned(), stamp(input)));
    let client = client.map(|client| {
        json!({"version": client.version.to_string(), "protocol": client.protocol, "reason": client.reason.to_string()})
    });
    let entry =
        json!({"schema": SCHEMA, "inputs": Value::Object(inputs.collect()), "client": client});
    let _ = std::fs::create_dir_all(path.with_file_name(""));
    let _ = write_atomically(&path, |out| writeln!(out, "{entry}"));
}

pub fn forget(folder: &Path) {
    let _ = path_for(folder).map(std::fs::remove_file);
}

fn path_for(folder: &Path) -> Option<PathBuf> {
    let mut hasher = DefaultHasher::new();
    (folder, env!("CARGO_PKG_VERSION")).hash(&mut hasher);
    Some(Store::from_env().ok()?.root().join(format!("projects/{:016x}.json", hasher.finish())))
}

/// Changes when the file does.
fn stamp(path: &Path) -> Value {
    let Ok(file) = path.metadata() else { return Value::Null };
    let modified =
        file.modified().ok().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
    format!("{} {}", file.len(), modified.unwrap_or_default().as_nanos()).into()
}
