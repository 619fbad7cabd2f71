//! What each Tracy version's build needs, and whether this machine has it.
//!
//! The probe runs before CMake, so that one message can list everything that is missing, with the
//! command that installs it. `requirements` decides what each version and tool needs, `table` lists
//! those programs and libraries, `dependency` looks for them, and `offer` asks whether a package would help.

mod compiler;
mod dependency;
mod offer;
mod packages;
mod requirements;
mod status;
#[rustfmt::skip]
mod table;

use tracy_versions::Version;

use crate::{Environment, Tool};
pub use compiler::try_client_compiler;
use dependency::major_and_minor;
use offer::Offer;
use packages::Wanted;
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
        InstallCommand::new(manager, &self.wanted(&self.offers(Some(manager))), &self.environment)
    }

    /// How to get all that is missing. Each starts in lower case.
    pub fn advice(&self) -> Vec<String> {
        let manager = PackageManager::detect(&self.environment);
        let offers = self.offers(manager);
        let wanted = self.wanted(&offers);
        let command =
            manager.and_then(|manager| InstallCommand::new(manager, &wanted, &self.environment));
        let mut advice = Vec::from_iter(command.map(|command| format!("run `{command}`")));
        for (status, offer) in self.missing().zip(offers) {
            if let (Need::Required, Offer::None(why)) = (status.need, offer) {
                advice.push(format!(
                    "for {} ({why}), {}",
                    status.name,
                    status.dependency.other_way()
                ));
            }
        }
        advice
    }

    /// What the package manager has for each of [`Probe::missing`].
    fn offers(&self, manager: Option<PackageManager>) -> Vec<Offer> {
        self.missing()
            .map(|status| Offer::of(&status.dependency, manager, &self.environment))
            .collect()
    }

    fn wanted(&self, offers: &[Offer]) -> Wanted {
        let helpful =
            self.missing().zip(offers).filter(|(_, offer)| !matches!(offer, Offer::None(_)));
        Wanted {
            packages: helpful.map(|(status, _)| status.dependency.packages).collect(),
            needs_lists: offers.contains(&Offer::Unlisted),
        }
    }

    /// The part of this that is about `tools`.
    pub(crate) fn only(&self, tools: &[Tool]) -> Self {
        let mut part = self.clone();
        part.requirements
            .dependencies
            .retain(|status| status.tools.iter().any(|tool| tools.contains(tool)));
        part
    }

    pub(crate) fn has_cmake(&self, minimum: (u32, u32)) -> bool {
        let mut cmakes =
            self.dependencies().iter().filter(|status| status.name.starts_with("CMake "));
        cmakes.any(|status| status.found.as_deref().and_then(major_and_minor) >= Some(minimum))
    }

    /// False only for 0.11 with all of its libraries installed.
    pub(crate) fn may_download(&self, version: Version, tool: Tool) -> bool {
        let is_download = |status: &DependencyStatus| {
            status.need == Need::SavesDownload && status.tools.contains(&tool)
        };
        version >= Version::new(0, 12, 0) || self.missing().any(is_download)
    }

    /// The arguments that make `tool`'s project use what was found.
    pub(crate) fn cmake_arguments(&self, tool: Tool) -> impl Iterator<Item = &'static str> {
        let arguments = self.requirements.cmake_arguments.iter();
        arguments.filter(move |(owner, _)| *owner == tool).map(|&(_, argument)| argument)
    }
}
