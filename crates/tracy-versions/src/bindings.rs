//! Which `tracy-client` compiles with which `tracy-client-sys`. Its declared range is too wide.

use crate::Version;

/// Each breaking change in the bindings: the first `tracy-client` and the first `tracy-client-sys` after it.
const BREAKING_CHANGES: &[(Version, Version)] = &[
    (Version::new(0, 17, 1), Version::new(0, 23, 0)),
    (Version::new(0, 18, 5), Version::new(0, 29, 0)),
];

/// Whether a version of `tracy-client` finds the functions it calls in one of `tracy-client-sys`.
///
/// This does not say whether Cargo allows the pair.
///
/// ```
/// use tracy_versions::{Version, client_compiles_with};
/// assert!(client_compiles_with(Version::new(0, 19, 1), Version::new(0, 29, 0)));
/// assert!(!client_compiles_with(Version::new(0, 19, 1), Version::new(0, 28, 0)));
/// ```
pub fn client_compiles_with(client: Version, client_sys: Version) -> bool {
    BREAKING_CHANGES
        .iter()
        .all(|&(first, first_sys)| (client >= first) == (client_sys >= first_sys))
}
