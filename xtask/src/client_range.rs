//! Our requirements on the client crates: from the oldest version that will do, up to the pin's.

use tracy_versions::Version;

/// `requirement` with its upper bound at `pin`. Its lower bound stays, even if that is above the pin.
pub fn ending_at(requirement: &str, pin: Version) -> String {
    let first = requirement.split(',').next().unwrap_or_default().trim();
    match first.strip_prefix(">=").and_then(|oldest| oldest.parse::<Version>().ok()) {
        Some(oldest) => format!(">={oldest}, <={}", pin.max(oldest)),
        None => format!("={pin}"),
    }
}
