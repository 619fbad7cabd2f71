//! The digests that GitHub's releases API gives for upstream's archives.
//!
//! They show that a file is the one that was uploaded, not who made it. Only GitHub itself is asked:
//! a mirror could give any digest for its own files.

use std::collections::BTreeMap;

use serde::Deserialize;
use tracy_versions::Version;

use super::error::FetchError;
use super::http;
use crate::Digest;
use crate::environment::{Environment, TRACY_TOOLS_GITHUB_TOKEN};

const RELEASES: &str = "https://api.github.com/repos/wolfpld/tracy/releases/tags";

#[derive(Deserialize)]
struct Release {
    assets: Vec<Asset>,
}

#[derive(Deserialize)]
struct Asset {
    name: String,
    /// Null for a file that was uploaded before June 2025.
    digest: Option<String>,
}

/// The SHA-256 digest of each of a release's files that has one, by name. The error is the reason.
pub fn published_digests(
    version: Version,
    environment: &Environment,
) -> Result<BTreeMap<String, Digest>, String> {
    let mut headers = vec![("Accept", "application/vnd.github+json".to_owned())];
    if let Some(token) = environment.var(TRACY_TOOLS_GITHUB_TOKEN) {
        headers.push(("Authorization", format!("Bearer {}", token.to_string_lossy().trim())));
    }
    let mut answer =
        http::ask(&format!("{RELEASES}/v{version}"), &headers, environment).map_err(|error| {
            format!("GitHub's API cannot be reached: {}", FetchError::into_reason(error))
        })?;
    match answer.status().as_u16() {
        200 => {}
        404 => return Ok(BTreeMap::new()),
        403 | 429 => {
            return Err(format!(
                "GitHub's API answered {}, as it does at its rate limit; \
                 a token in `{TRACY_TOOLS_GITHUB_TOKEN}` raises that",
                answer.status()
            ));
        }
        _ => return Err(format!("GitHub's API answered {}", answer.status())),
    }
    let unreadable = |cause: String| format!("the answer of GitHub's API cannot be read: {cause}");
    let body = answer.body_mut().read_to_vec().map_err(|error| unreadable(error.to_string()))?;
    let release: Release =
        serde_json::from_slice(&body).map_err(|error| unreadable(error.to_string()))?;
    let with_digest = |asset: Asset| {
        let digest = asset.digest?.strip_prefix("sha256:")?.parse().ok()?;
        Some((asset.name, digest))
    };
    Ok(release.assets.into_iter().filter_map(with_digest).collect())
}
