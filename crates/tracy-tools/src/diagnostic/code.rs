//! The kinds of diagnostic that code or scripts tell apart.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    /// One program gets two clients.
    SeveralClients,
    /// The lock file has two clients, in different programs.
    SeveralClientsLocked,
    /// A C or C++ project has copies of Tracy with different protocols.
    SeveralCopies,
    /// Cargo cannot resolve the Tracy feature of a dependency.
    UnresolvedFeature,
    /// That feature is left off for another reason.
    FeatureLeftOff,
    /// `tracy-client` cannot compile with the locked `tracy-client-sys`.
    IncompatibleBindings,
    /// The lock file has a merge's conflict markers.
    LockFileConflict,
    VersionFileMismatch,
    InvalidVersionFile,
    /// `--tracy` or the variable asks for another protocol.
    OverrideMismatch,
    /// The client's Tracy is not in the catalog, but its protocol is.
    UncataloguedVersion,
    /// Neither the client's Tracy nor its protocol is in the catalog.
    UncataloguedProtocol,
    /// The client's headers cannot be read, so its Tracy is assumed from the crate's version.
    AssumedClient,
    /// The client's headers cannot be read, and the crate's version is not in the catalog.
    UnknownClient,
    NetworkExposed,
    NoClient,
    /// The check itself, or its fix, failed.
    CheckFailed,
    /// The client was recorded before, and accepts no second connection.
    AlreadyRecorded,
    HandshakeFailed,
    /// A trace could not be written.
    SaveFailed,
}

impl Code {
    /// The name in JSON. Scripts match on it, so it never changes. Some codes share one.
    pub fn name(self) -> &'static str {
        match self {
            Self::SeveralClients => "several-clients",
            Self::SeveralClientsLocked => "several-clients-locked",
            Self::SeveralCopies => "several-copies",
            Self::UnresolvedFeature | Self::FeatureLeftOff => "feature-left-off",
            Self::IncompatibleBindings => "incompatible-bindings",
            Self::VersionFileMismatch => "version-file-mismatch",
            Self::InvalidVersionFile => "invalid-version-file",
            Self::OverrideMismatch => "override-mismatch",
            Self::UncataloguedVersion | Self::UncataloguedProtocol => "uncatalogued-client",
            Self::AssumedClient | Self::UnknownClient => "unknown-client",
            Self::NetworkExposed => "network-exposed",
            Self::NoClient => "no-client",
            Self::CheckFailed | Self::LockFileConflict => "check-failed",
            Self::AlreadyRecorded => "already-recorded",
            Self::HandshakeFailed => "handshake-failed",
            Self::SaveFailed => "save-failed",
        }
    }
}
