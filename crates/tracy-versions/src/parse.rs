//! Parsing a [`Version`]. It is apart from the type because its error quotes the catalog.

use std::fmt;
use std::str::FromStr;

use crate::catalog;
use crate::version::Version;

impl FromStr for Version {
    type Err = ParseVersionError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let trimmed = text.trim();
        let mut numbers =
            trimmed.strip_prefix(['v', 'V']).unwrap_or(trimmed).split('.').map(parse_number);
        match [numbers.next(), numbers.next(), numbers.next(), numbers.next()] {
            [Some(Some(major)), Some(Some(minor)), Some(Some(patch)), None] => {
                Ok(Self { major, minor, patch })
            }
            _ => Err(ParseVersionError { text: text.to_owned() }),
        }
    }
}

fn parse_number(digits: &str) -> Option<u8> {
    // `u8::from_str` alone would accept a sign.
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}

/// Text that is not a [`Version`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseVersionError {
    text: String,
}

impl fmt::Display for ParseVersionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.text.escape_debug();
        let example = catalog::PIN;
        write!(f, "`{text}` is not a version: expected three numbers, such as `{example}`")
    }
}

impl std::error::Error for ParseVersionError {}
