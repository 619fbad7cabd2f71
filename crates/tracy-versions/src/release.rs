use crate::{Version, VersionRange};

/// One release of Tracy.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Release {
    /// Tracy's own version.
    pub version: Version,
    /// A client and a tool can talk only when this number is equal.
    pub protocol: u32,
    /// The commit of the release's tag.
    pub commit: &'static str,
    /// SHA-256 of the tag's `.tar.gz` archive, in lower-case hex. Only a release without
    /// [installable tools](has_installable_tools) may lack it.
    pub source_sha256: Option<&'static str>,
    /// Upstream's prebuilt archives, as far as their digests are known.
    pub assets: &'static [Asset],
    /// The Rust crates that hold this release's client, if any were published.
    pub crates: Option<ClientCrates>,
}

/// Whether `version` builds its tools with CMake and publishes them as zip archives. Older ones use
/// make and 7-Zip.
pub fn has_installable_tools(version: Version) -> bool {
    version >= Version::new(0, 11, 0)
}

/// An archive of executables that upstream publishes with a release.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Asset {
    /// The system that the executables run on.
    pub platform: Platform,
    /// The archive's file name.
    pub name: &'static str,
    /// SHA-256 of the archive, in lower-case hex.
    pub sha256: &'static str,
}

/// A system that upstream publishes executables for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Platform {
    /// Linux on x86-64.
    Linux,
    /// macOS on Apple silicon.
    MacOs,
    /// Windows on x86-64 with AVX2.
    Windows,
}

impl Platform {
    /// Every platform.
    pub const ALL: [Self; 3] = [Self::Linux, Self::MacOs, Self::Windows];

    /// Its name in the catalog and in the names of archives.
    pub fn name(self) -> &'static str {
        match self {
            Self::Linux => "linux",
            Self::MacOs => "macos",
            Self::Windows => "windows",
        }
    }

    /// The file name of its archive of `version`.
    pub fn archive_name(self, version: Version) -> String {
        format!("{}-{version}.zip", self.name())
    }

    /// Whether upstream publishes that archive.
    pub fn has_archive(self, version: Version) -> bool {
        (self == Self::Windows && has_installable_tools(version))
            || version >= Version::new(0, 14, 0)
    }
}

/// The versions of the Rust client crates that belong to one release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClientCrates {
    /// Versions of `tracy-client-sys`.
    pub client_sys: VersionRange,
    /// Versions of `tracy-client`.
    pub client: VersionRange,
}
