//! What each Tracy version's build needs, and whether this machine has it.
//!
//! The probe runs before CMake, so that one message can list everything that is missing, with the
//! command that installs it. `requirements` decides what each version and tool needs, `table` lists
//! those programs and libraries, and `dependency` looks for them.

mod compiler;
mod dependency;
mod packages;
mod requirements;
mod status;
#[rustfmt::skip]
mod table;

use tracy_versions::Version;

use crate::{Environment, Tool};
pub use compiler::try_client_compiler;
pub use packages::{InstallCommand, PackageManager};
pub(crate) use requirements::BuildSettings;
use requirements::Requirements;
pub use status::{DependencyStatus, Need};

/// The state of this machine for a build, from [`crate::Builder::probe`].
#[derive(Clone, Debug)]
pub struct Probe {
    requirements: Requirements,
    environment: Environment,
}

impl Probe {
    /// Looks for what `install` needs to build `tools` of `version` for the desktop in use.
    pub fn for_version(version: Version, tools: &[Tool], environment: &Environment) -> Self {
        let desktop = environment.window_system().map(|system| system.cmake_argument().into());
        let settings = BuildSettings {
            version,
            cmake_args: desktop.as_slice(),
            offline: environment.is_offline(),
            environment,
        };
        Self::run(&settings, tools)
    }

    pub(crate) fn run(settings: &BuildSettings<'_>, tools: &[Tool]) -> Self {
        Self {
            requirements: requirements::check(settings, tools),
            environment: settings.environment.clone(),
        }
    }

    /// Everything that was looked for.
    pub fn dependencies(&self) -> &[DependencyStatus] {
        &self.requirements.dependencies
    }

    /// Everything that was not found.
    pub fn missing(&self) -> impl Iterator<Item = &DependencyStatus> {
        self.dependencies().iter().filter(|status| status.found.is_none())
    }

    /// What `tool` requires and this machine lacks.
    pub fn blockers(&self, tool: Tool) -> impl Iterator<Item = &DependencyStatus> {
        self.missing()
            .filter(move |status| status.need == Need::Required && status.tools.contains(&tool))
    }

    /// The one command that installs all that is missing, as far as `manager` has it.
    pub fn install_command(&self, manager: PackageManager) -> Option<InstallCommand> {
        let wanted = self.missing().map(|status| status.packages);
        InstallCommand::new(manager, wanted, &self.environment)
    }

    /// The arguments that make `tool`'s project use what was found.
    pub(crate) fn cmake_arguments(&self, tool: Tool) -> impl Iterator<Item = &'static str> {
        let arguments = self.requirements.cmake_arguments.iter();
        arguments.filter(move |(owner, _)| *owner == tool).map(|&(_, argument)| argument)
    }
}
