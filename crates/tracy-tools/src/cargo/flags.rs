//! What makes a build fit for profiling. Each flag is added to the user's own, never in their place.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::process::Command;

use toml::Value;

use super::config::Config;
use super::invoke::Cargo;

/// Read by the build script of every `tracy-client-sys` from 0.22, which runs again on a change.
pub const CLIENT_FLAGS_VARIABLE: &str = "TRACY_CLIENT_SYS_CXXFLAGS";
/// Each of these overrides what Cargo features asked for.
const CLIENT_FLAGS: &str = "-DTRACY_ONLY_LOCALHOST -DTRACY_NO_BROADCAST \
                            -DTRACY_NO_CONTEXT_SWITCH -DTRACY_TIMER_FALLBACK";
/// A client's own sampler needs them, and ours uses them where unwind tables are missing.
const FRAME_POINTERS: &str = "-Cforce-frame-pointers=yes";

/// `has_more` says that the profile asks for more than line tables, which it then keeps.
pub fn add_line_tables(command: &mut Command, profile: &str, has_more: bool) {
    let mut set = |key: &str, value: &str| {
        set_config(command, &format!("profile.{}.{key}", quoted(profile)), &quoted(value));
    };
    if !has_more {
        // With `line-tables-only`, inlined functions have no paths, and a file's closures share a few names.
        set("debug", "limited");
    }
    set("strip", "none");
    // The client reads neither `.dwo` files nor loose object files.
    set(
        "split-debuginfo",
        if cfg!(any(target_vendor = "apple", windows)) { "packed" } else { "off" },
    );
}

/// `more` are further flags, each after a space.
pub fn make_client_private(command: &mut Command, cargo: &Cargo, config: &Config, more: &str) {
    // Older versions of `cc` read only the most specific spelling, such as `HOST_NAME` or
    // `NAME_TRIPLE`, so each spelling in use gets the flags.
    let inherited =
        cargo.env.iter().filter_map(|(name, value)| Some((name.to_str()?, value.clone())));
    let mut variables = BTreeMap::from([(CLIENT_FLAGS_VARIABLE, OsString::new())]);
    variables.extend(
        inherited
            .chain(config.env_overrides(cargo))
            .filter(|(name, _)| name.contains(CLIENT_FLAGS_VARIABLE)),
    );
    for (name, existing) in variables {
        let flags = appended(&existing, " ", &format!("{CLIENT_FLAGS}{more}"));
        if config.forces(name) {
            let key = format!("env.{}.value", quoted(name));
            set_config(command, &key, &quoted(&flags.to_string_lossy()));
        }
        command.env(name, flags);
    }
}

/// Cargo takes `rustflags` from the first of four sources that has any. So ours go into each
/// source that the user has and into the last, which leaves Cargo's choice as it was.
pub fn add_frame_pointers(command: &mut Command, cargo: &Cargo, config: &Config) {
    const LAST_SOURCE: &str = "CARGO_BUILD_RUSTFLAGS";
    command.env(LAST_SOURCE, FRAME_POINTERS);
    for (name, existing) in &cargo.env {
        let Some(name) = name.to_str() else { continue };
        let for_target = name.starts_with("CARGO_TARGET_") && name.ends_with("_RUSTFLAGS");
        let separator = match name {
            "CARGO_ENCODED_RUSTFLAGS" => "\x1f",
            "RUSTFLAGS" | LAST_SOURCE => " ",
            _ if for_target && !existing.is_empty() => " ",
            _ => continue,
        };
        command.env(name, appended(existing, separator, FRAME_POINTERS));
    }
    for (target, existing) in &config.target_rustflags {
        // Cargo joins arrays and replaces strings.
        let flags = match existing {
            Value::Array(flags) if !flags.is_empty() => format!("[{}]", quoted(FRAME_POINTERS)),
            Value::String(flags) if !flags.is_empty() => {
                quoted(&format!("{flags} {FRAME_POINTERS}"))
            }
            _ => continue,
        };
        set_config(command, &format!("target.{}.rustflags", quoted(target)), &flags);
    }
}

fn appended(existing: &OsStr, separator: &str, added: &str) -> OsString {
    let separator = if existing.is_empty() { "" } else { separator };
    [existing, added.as_ref()].join(OsStr::new(separator))
}

pub fn set_config(command: &mut Command, key: &str, value: &str) {
    command.arg(format!("--config={key}={value}"));
}

/// A TOML string. JSON's escapes are all valid in TOML.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
