//! `cargo update --precise`.

use std::process::Command;

use super::invoke::{Cargo, error_text, output_of, stdout_of};
use crate::diagnostic::Result;

/// Why Cargo rejects an update, in its own words.
pub enum UpdateError {
    /// A dependent needs a feature that the new version lacks.
    MissingFeature(String),
    Other(String),
}

/// Moves one package of the lock file.
pub fn update(cargo: &Cargo, name: &str, from: &str, to: &str) -> Result<()> {
    stdout_of(&mut command(cargo, name, from, to)).map(drop)
}

/// Asks whether [`update`] would work. It changes nothing, so `--locked` is no obstacle.
pub fn try_update(cargo: &Cargo, name: &str, from: &str, to: &str) -> Result<(), UpdateError> {
    let mut unlocked = cargo.clone();
    unlocked.options.offline |= cargo.options.frozen;
    unlocked.options.locked = false;
    unlocked.options.frozen = false;
    match output_of(command(&unlocked, name, from, to).arg("--dry-run")) {
        Ok(output) if output.status.success() => Ok(()),
        Ok(output) => Err(UpdateError::parse(error_text(&output))),
        Err(error) => Err(UpdateError::Other(error.message)),
    }
}

impl UpdateError {
    /// Cargo reports the resolver's errors only as text.
    fn parse(stderr: String) -> Self {
        match stderr.lines().find(|line| line.contains("does not have that feature")) {
            Some(line) => Self::MissingFeature(line.trim().to_owned()),
            None => Self::Other(stderr),
        }
    }
}

fn command(cargo: &Cargo, name: &str, from: &str, to: &str) -> Command {
    let mut command = cargo.command("update");
    command.arg("--color=never");
    command.arg(format!("--package={name}@{from}")).arg(format!("--precise={to}"));
    command
}
