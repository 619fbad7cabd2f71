//! How much debug information a Cargo profile asks for.

use std::path::Path;

use toml::{Table, Value};

use super::config::Config;
use super::invoke::Cargo;
use crate::diagnostic::{Context, Result};
use crate::fs::read_text;

/// Cargo rejects profiles that inherit in a circle, but only after we have looked.
const MAX_ANCESTORS: usize = 100;

/// Whether `profile` has more than line tables, by its own setting or by one that it inherits.
pub fn has_more_than_line_tables(
    cargo: &Cargo,
    config: &Config,
    workspace_root: &Path,
    profile: &str,
) -> Result<bool> {
    let path = workspace_root.join("Cargo.toml");
    let manifest: Table = (read_text(&path)?.unwrap_or_default().parse())
        .with_context(|| format!("cannot read `{}`", path.display()))?;
    let setting = |profile: &str, key: &str| {
        let in_table = |profiles: &Value| Some(as_text(profiles.get(profile)?.get(key)?));
        let variable = format!("CARGO_PROFILE_{profile}_{key}").to_uppercase().replace('-', "_");
        (config.profiles_in_flags.iter().rev().find_map(in_table))
            .or_else(|| Some(cargo.var(&variable)?.to_string_lossy().into_owned()))
            .or_else(|| config.profiles_in_files.iter().rev().find_map(in_table))
            .or_else(|| in_table(manifest.get("profile")?))
    };
    let mut profile = profile.to_owned();
    for _ in 0..MAX_ANCESTORS {
        if let Some(debug) = setting(&profile, "debug") {
            return Ok(matches!(&*debug, "true" | "1" | "2" | "limited" | "full"));
        }
        profile = match (&*profile, setting(&profile, "inherits")) {
            ("dev", _) => return Ok(true),
            (_, Some(parent)) => parent,
            ("test", None) => "dev".into(),
            ("bench", None) => "release".into(),
            (_, None) => break,
        };
    }
    Ok(false)
}

/// As a variable would spell it.
fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Boolean(switch) => switch.to_string(),
        Value::Integer(number) => number.to_string(),
        _ => String::new(),
    }
}
