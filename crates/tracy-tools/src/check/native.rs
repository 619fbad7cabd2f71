//! The check of a C or C++ project, whose client is its own copy of Tracy.

use std::path::Path;

use tracy_versions::Version;

use super::findings;
use super::inspection::{IdentifiedClient, Inspection};
use super::severity::CheckMode;
use crate::diagnostic::{Code, Diagnostic, Result, Severity};
use crate::fs::short_path;
use crate::resolve::{self, Copies, VersionFile};

/// `flag` is the value of `--tracy`.
pub fn check(start: &Path, copies: &Copies, flag: Option<Version>) -> Result<Inspection> {
    let version_override = resolve::version_override(flag)?;
    let mode =
        if version_override.is_some() { CheckMode::CheckWithOverride } else { CheckMode::Check };
    let mut inspection = Inspection::default();
    let mut found = Vec::new();

    let file = copies.version_file(start, None).unwrap_or_else(|error| {
        found.push(error.with_code(Code::InvalidVersionFile));
        None
    });
    let requested = file.as_ref().map(VersionFile::resolved);
    if copies.root.is_none() && file.is_none() && found.is_empty() {
        return Err(Diagnostic::error(
            "there is no project here: no Cargo.toml, no C or C++ build, and no `.tracy-version`",
        )
        .hint("run the command in the project's folder, or pass `--manifest-path`"));
    }
    let mut left_aside = None;
    match copies.choose(requested.as_ref().or(version_override.as_ref())) {
        Ok(Some(copy)) => {
            let tracy = &copy.tracy;
            found.extend(findings::uncatalogued_client(
                tracy,
                "move the copy to a release that the catalog has",
            ));
            found.extend(file.and_then(|file| findings::version_file_mismatch(&file, tracy)));
            found.extend(
                version_override.and_then(|asked| findings::override_mismatch(&asked, tracy)),
            );
            left_aside =
                copies.conflict().map(|conflict| conflict.with_severity(Severity::Warning));
            let folder = short_path(&copy.folder).to_string();
            let client = IdentifiedClient {
                crate_version: None,
                chain: vec![folder.clone()],
                tracy: tracy.clone(),
            };
            inspection.clients.insert(folder, client);
        }
        Ok(None) => found.push(findings::no_copy(copies, version_override.or(requested).as_ref())),
        Err(conflict) => found.push(conflict),
    }
    inspection.findings.extend(found.into_iter().filter_map(|finding| mode.classify(finding)));
    inspection.findings.extend(left_aside);
    inspection.findings.sort_by_key(|finding| finding.severity);
    Ok(inspection)
}
