//! versions.toml, and the Rust table that is generated from it.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use tracy_versions::{ParseVersionError, Platform, Version, has_installable_tools};

use crate::repo::Repo;

pub const FILE: &str = "versions.toml";
pub const GENERATED_FILE: &str = "crates/tracy-versions/src/catalog.rs";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Catalog {
    schema: u32,
    pin: VersionField,
    release: Vec<Release>,
    older: Vec<OlderProtocol>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Release {
    version: VersionField,
    pub protocol: u32,
    pub commit: String,
    source_sha256: Option<String>,
    client_sys: Option<[VersionField; 2]>,
    client: Option<[VersionField; 2]>,
    #[serde(default)]
    asset_sha256: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OlderProtocol {
    protocol: u32,
    releases: Vec<VersionField>,
}

/// A version in the file. It displays as a Rust expression.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
struct VersionField(Version);

impl Catalog {
    pub fn read(repo: &Repo) -> Result<Self> {
        let catalog: Self = repo.read_toml(FILE)?;
        catalog.validate().context(FILE)?;
        Ok(catalog)
    }

    pub fn release(&self, version: Version) -> Result<&Release> {
        self.release.iter().find(|release| release.version() == version).with_context(|| {
            let known: Vec<_> = self.release.iter().map(|r| r.version().to_string()).collect();
            format!(
                "Tracy {version} is not in the catalog, which has {}\n  \
                 hint: see docs/adding-a-release.md",
                known.join(", ")
            )
        })
    }

    pub fn releases(&self) -> &[Release] {
        &self.release
    }

    pub fn pinned(&self) -> Result<&Release> {
        self.release(self.pin.0).context(FILE)
    }

    fn validate(&self) -> Result<()> {
        ensure!(self.schema == 1, "schema {} is unknown", self.schema);
        for pair in self.release.windows(2) {
            let older = pair[0].version();
            let newer = pair[1].version();
            ensure!(older < newer, "{newer} follows {older}: list each release once, oldest first");
            ensure!(
                pair[0].protocol <= pair[1].protocol,
                "{newer} has a lower protocol than {older}"
            );
        }
        self.release.iter().try_for_each(Release::validate)
    }

    /// The contents of [`GENERATED_FILE`].
    pub fn to_rust(&self) -> Result<String> {
        let mut out = String::new();
        writeln!(out, "// Generated from {FILE} by `cargo xtask bump-tracy`. Do not edit.\n")?;
        writeln!(
            out,
            "use crate::{{Asset, ClientCrates, Platform, Release, Version, VersionRange}};\n"
        )?;
        writeln!(out, "pub(crate) const PIN: Version = {};\n", self.pin)?;
        writeln!(out, "pub(crate) static RELEASES: &[Release] = &[")?;
        for release in &self.release {
            release.write_rust(&mut out)?;
        }
        writeln!(out, "];\n\npub(crate) static OLDER: &[(u32, Version)] = &[")?;
        for OlderProtocol { protocol, releases } in &self.older {
            for version in releases {
                writeln!(out, "    ({protocol}, {version}),")?;
            }
        }
        writeln!(out, "];")?;
        Ok(out)
    }
}

impl Release {
    pub fn version(&self) -> Version {
        self.version.0
    }

    pub fn asset_digest(&self, platform: Platform) -> Option<&str> {
        self.asset_sha256.get(platform.name()).map(String::as_str)
    }

    /// The crates to require, and their exact versions, when this release is the pin.
    pub fn client_crates(&self) -> Result<[(&'static str, Version); 2]> {
        ensure!(
            has_installable_tools(self.version()),
            "Tracy {} cannot be the pin: its tools do not build with CMake",
            self.version()
        );
        let ([_, client], [_, sys]) = self.client.zip(self.client_sys).with_context(|| {
            format!("Tracy {} cannot be the pin: no `tracy-client-sys` holds it", self.version())
        })?;
        Ok([("tracy-client", client.0), ("tracy-client-sys", sys.0)])
    }

    fn validate(&self) -> Result<()> {
        let version = self.version();
        ensure!(is_hex(&self.commit, 40), "{version}: a commit is 40 lower-case hex digits");
        for name in self.asset_sha256.keys() {
            let is_known = Platform::ALL.iter().any(|platform| platform.name() == name);
            ensure!(is_known, "{version}: `{name}` is not one of `linux`, `macos` and `windows`");
        }
        ensure!(
            self.source_sha256.is_some() || !has_installable_tools(version),
            "{version}: `source-sha256` is missing"
        );
        let mut digests = self.asset_sha256.values().chain(&self.source_sha256);
        ensure!(
            digests.all(|digest| is_hex(digest, 64)),
            "{version}: a digest is 64 lower-case hex digits"
        );
        ensure!(
            self.client.is_some() == self.client_sys.is_some(),
            "{version}: give both `client` and `client-sys`, or neither"
        );
        let mut ranges = self.client.iter().chain(&self.client_sys);
        ensure!(ranges.all(|[first, last]| first.0 <= last.0), "{version}: a range is reversed");
        Ok(())
    }

    fn write_rust(&self, out: &mut String) -> fmt::Result {
        writeln!(out, "    Release {{")?;
        writeln!(out, "        version: {},", self.version)?;
        writeln!(out, "        protocol: {},", self.protocol)?;
        writeln!(out, "        commit: {:?},", self.commit)?;
        writeln!(out, "        source_sha256: {:?},", self.source_sha256)?;
        writeln!(out, "        assets: &[")?;
        for platform in Platform::ALL {
            let Some(digest) = self.asset_digest(platform) else { continue };
            let name = platform.archive_name(self.version());
            let fields =
                format!("platform: Platform::{platform:?}, name: {name:?}, sha256: {digest:?}");
            writeln!(out, "            Asset {{ {fields} }},")?;
        }
        writeln!(out, "        ],")?;
        if let Some((sys, client)) = self.client_sys.zip(self.client) {
            writeln!(out, "        crates: Some(ClientCrates {{")?;
            for (name, [first, last]) in [("client_sys", sys), ("client", client)] {
                writeln!(
                    out,
                    "            {name}: VersionRange {{ first: {first}, last: {last} }},"
                )?;
            }
            writeln!(out, "        }}),")?;
        } else {
            writeln!(out, "        crates: None,")?;
        }
        writeln!(out, "    }},")
    }
}

fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

impl TryFrom<String> for VersionField {
    type Error = ParseVersionError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self)
    }
}

impl fmt::Display for VersionField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Version { major, minor, patch } = self.0;
        write!(f, "Version::new({major}, {minor}, {patch})")
    }
}
