//! Starting an executable of the store.

use std::path::Path;
use std::process::Command;

use tracy_install::environment::TRACY_TOOLS_DISPATCHED;

use crate::diagnostic::{Diagnostic, Result};

/// Fails if this executable has already led back to a shim, as a wrapper script can.
pub fn command(path: &Path) -> Result<Command> {
    if std::env::var_os(TRACY_TOOLS_DISPATCHED).is_some_and(|dispatched| dispatched == path) {
        let path = path.display();
        let message = format!("`{path}` starts the tracy-tools shim, which would start it again");
        return Err(Diagnostic::error(message)
            .hint("link Tracy's own executable, not a wrapper that looks it up on `PATH`"));
    }
    let mut command = Command::new(path);
    command.env(TRACY_TOOLS_DISPATCHED, path);
    Ok(command)
}
