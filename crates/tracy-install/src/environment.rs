use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::Command;

/// The target triple of this program, which is also the one that tools are built for.
pub const HOST_TARGET: &str = env!("TRACY_INSTALL_TARGET");

/// The variables that probes and builds see: this process's own, with overrides.
///
/// `CMAKE`, `CXX` and `PKG_CONFIG` choose those programs.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    overrides: BTreeMap<OsString, OsString>,
}

impl Environment {
    /// Overrides one variable.
    pub fn set(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> &mut Self {
        self.overrides.insert(name.into(), value.into());
        self
    }

    /// The variable's value, unless it is unset or empty.
    pub(crate) fn var(&self, name: &str) -> Option<OsString> {
        let value = self.overrides.get(OsStr::new(name)).cloned().or_else(|| env::var_os(name));
        value.filter(|value| !value.is_empty())
    }

    pub(crate) fn is_overridden(&self, name: &str) -> bool {
        self.overrides.contains_key(OsStr::new(name))
    }

    pub(crate) fn apply(&self, mut command: Command) -> Command {
        command.envs(&self.overrides);
        command
    }

    /// A command for the program that `variable` names, or else for `default`.
    pub(crate) fn command(&self, variable: &str, default: &str) -> Command {
        self.apply(Command::new(self.var(variable).unwrap_or_else(|| default.into())))
    }

    pub(crate) fn find_program(&self, name: &str) -> Option<PathBuf> {
        let file_name = format!("{name}{}", env::consts::EXE_SUFFIX);
        env::split_paths(&self.var("PATH")?).map(|dir| dir.join(&file_name)).find(|p| p.is_file())
    }
}
