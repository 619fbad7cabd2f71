//! `target.*.runner`: the program through which Cargo starts an executable.

use std::ffi::OsString;
use std::path::Path;

use cargo_metadata::cargo_platform::{Cfg, Platform};

use super::config::Config;
use super::invoke::{Cargo, stdout_of};
use crate::diagnostic::{Diagnostic, Result, quoted_list};

/// The program and its first arguments, or nothing. Our own `record` is left out, as a program has one recorder.
pub fn find(cargo: &Cargo, config: &Config, triple: &str) -> Result<Vec<OsString>> {
    let runner = configured(cargo, config, triple)?;
    let is_ours = |word: &OsString| {
        Path::new(word).file_stem().is_some_and(|name| {
            ["tracy-tools", "cargo-tracy", "tracy"].iter().any(|own| name == *own)
        })
    };
    let is_recorder = runner.windows(2).any(|words| is_ours(&words[0]) && words[1] == "record");
    Ok(if is_recorder { Vec::new() } else { runner })
}

/// One for the triple wins over one for a `cfg`.
fn configured(cargo: &Cargo, config: &Config, triple: &str) -> Result<Vec<OsString>> {
    if let Some(runner) = config.runners.get(triple) {
        return Ok(runner.clone());
    }
    let mut conditional =
        Vec::from_iter(config.runners.iter().filter(|(key, _)| key.starts_with("cfg(")));
    if conditional.is_empty() {
        return Ok(Vec::new());
    }
    let printed = stdout_of(config.rustc(cargo).arg("--print=cfg"))?;
    let cfgs: Vec<Cfg> = printed.lines().filter_map(|line| line.parse().ok()).collect();
    conditional
        .retain(|(key, _)| key.parse().is_ok_and(|key: Platform| key.matches(triple, &cfgs)));
    if conditional.len() > 1 {
        let keys = quoted_list(conditional.iter().map(|(key, _)| key));
        return Err(Diagnostic::error(format!("several runners match {triple}: {keys}"))
            .hint(format!("keep one in Cargo's configuration, or set `target.{triple}.runner`")));
    }
    Ok(conditional.pop().map(|(_, runner)| runner.clone()).unwrap_or_default())
}
