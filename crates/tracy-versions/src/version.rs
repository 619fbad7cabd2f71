use std::fmt;
use std::str::FromStr;

/// A version such as `0.13.1`. Parsing also accepts a leading `v`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// The first number.
    pub major: u8,
    /// The second number.
    pub minor: u8,
    /// The third number.
    pub patch: u8,
}

impl Version {
    /// The version `major.minor.patch`.
    pub const fn new(major: u8, minor: u8, patch: u8) -> Self {
        Self { major, minor, patch }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}.{}.{}", self.major, self.minor, self.patch))
    }
}

impl FromStr for Version {
    type Err = ParseVersionError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let trimmed = text.trim();
        let mut numbers =
            trimmed.strip_prefix(['v', 'V']).unwrap_or(trimmed).split('.').map(number);
        match [numbers.next(), numbers.next(), numbers.next(), numbers.next()] {
            [Some(Some(major)), Some(Some(minor)), Some(Some(patch)), None] => {
                Ok(Self { major, minor, patch })
            }
            _ => Err(ParseVersionError { text: text.to_owned() }),
        }
    }
}

fn number(digits: &str) -> Option<u8> {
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
        let (text, example) = (self.text.escape_debug(), crate::catalog::PIN);
        write!(f, "`{text}` is not a version: expected three numbers, such as `{example}`")
    }
}

impl std::error::Error for ParseVersionError {}

/// The versions from `first` to `last`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VersionRange {
    /// The oldest version in the range.
    pub first: Version,
    /// The newest version in the range.
    pub last: Version,
}

impl VersionRange {
    /// Whether `version` lies in the range.
    pub fn contains(self, version: Version) -> bool {
        (self.first..=self.last).contains(&version)
    }
}
