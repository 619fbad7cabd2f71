//! The kinds of digest that can admit a prebuilt archive.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Who gave the digest that an archive was checked against. It displays as a few words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Voucher {
    /// The catalog of releases.
    Catalog,
    /// GitHub's releases API.
    GitHub,
    /// The user, with `--sha256`.
    User,
}

impl fmt::Display for Voucher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Catalog => "the catalog",
            Self::GitHub => "GitHub's releases API",
            Self::User => "`--sha256`",
        })
    }
}
