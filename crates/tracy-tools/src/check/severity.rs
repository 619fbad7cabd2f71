//! How severe each finding is. `docs/reference/versions.md` has the same table.

use crate::diagnostic::Severity::{Error, Warning};
use crate::diagnostic::{Code, Diagnostic, Severity};

/// Who is checking, and whether `--tracy` or the variable overrides the project's version.
/// A build is stopped only by what breaks that build.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CheckMode {
    Check,
    CheckWithOverride,
    Build,
    BuildWithOverride,
}

impl CheckMode {
    pub fn with_override(self) -> Self {
        if self.is_build() { Self::BuildWithOverride } else { Self::CheckWithOverride }
    }

    pub fn is_build(self) -> bool {
        matches!(self, Self::Build | Self::BuildWithOverride)
    }

    /// The finding with its severity, unless this mode does not report it.
    pub fn classify(self, finding: Diagnostic) -> Option<Diagnostic> {
        let Some(code) = finding.code else { return Some(finding) };
        let [check, check_with_override, build, build_with_override] = severities(code);
        let severity = match self {
            Self::Check => check,
            Self::CheckWithOverride => check_with_override,
            Self::Build => build,
            Self::BuildWithOverride => build_with_override,
        };
        Some(finding.with_severity(severity?))
    }
}

/// One column for each [`CheckMode`].
#[rustfmt::skip]
fn severities(code: Code) -> [Option<Severity>; 4] {
    const ERROR: Option<Severity> = Some(Error);
    const WARN: Option<Severity> = Some(Warning);
    match code {
        //                             check  override  build  override
        Code::SeveralClients       => [ERROR, ERROR,    ERROR, ERROR],
        Code::SeveralClientsLocked => [ERROR, WARN,     WARN,  WARN],
        Code::SeveralCopies        => [ERROR, WARN,     None,  None],
        Code::IncompatibleBindings => [ERROR, ERROR,    ERROR, ERROR],
        Code::VersionFileMismatch  => [ERROR, ERROR,    ERROR, WARN],
        Code::InvalidVersionFile   => [ERROR, ERROR,    ERROR, WARN],
        Code::OverrideMismatch     => [ERROR, ERROR,    WARN,  WARN],
        Code::UncataloguedVersion  => [WARN,  WARN,     WARN,  WARN],
        Code::UncataloguedProtocol => [ERROR, ERROR,    WARN,  WARN],
        Code::AssumedClient        => [WARN,  WARN,     WARN,  WARN],
        Code::UnknownClient        => [ERROR, ERROR,    WARN,  WARN],
        // A build makes the client private, and has stopped earlier if there is none.
        Code::NetworkExposed       => [WARN,  WARN,     None,  None],
        Code::NoClient             => [WARN,  WARN,     None,  None],
        // A build has said these already.
        Code::UnresolvedFeature    => [WARN,  WARN,     None,  None],
        Code::FeatureLeftOff       => [WARN,  WARN,     None,  None],
        // These are failures, not findings.
        Code::LockFileConflict     => [ERROR; 4],
        Code::CheckFailed | Code::AlreadyRecorded | Code::HandshakeFailed | Code::SaveFailed => [ERROR; 4],
    }
}
