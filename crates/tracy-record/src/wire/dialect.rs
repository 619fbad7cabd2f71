use tracy_trace::FileVersion;

/// The protocols that the recorder supports, newest first.
pub const PROTOCOLS: [u32; 7] = [83, 82, 76, 74, 69, 66, 64];

/// A supported protocol, with the differences that the table of events does not cover.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub protocol: u32,
    /// Times and string lengths have short forms, and each longer form starts where the shorter ends.
    pub compact: bool,
    /// Messages carry a source and a severity.
    pub message_metadata: bool,
    /// The welcome holds the client's measured queue delay.
    pub queue_delay: bool,
    /// A lock's release may be reported after the next thread's acquire.
    pub late_releases: bool,
    /// What must be mounted for the client to sample on Linux.
    pub needed_mount: NeededMount,
    /// That release's own capture program writes a zone's value in hexadecimal too.
    pub hex_values: bool,
    /// The query for an external name is numbered after that for an instruction.
    pub late_external_name: bool,
    /// The variable `TRACY_NO_SYS_TRACE` turns the client's sampler off.
    pub tracing_switch: bool,
}

/// What a client looks for in `/proc/mounts`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NeededMount {
    Nothing,
    /// A mount of any type whose source is `tracefs`.
    SourceTracefs,
    /// A mount of one of these types.
    TracefsOrDebugfs,
}

impl Dialect {
    pub fn of(protocol: u32) -> Option<Self> {
        PROTOCOLS.contains(&protocol).then_some(Self {
            protocol,
            compact: protocol >= 82,
            message_metadata: protocol >= 82,
            queue_delay: protocol < 76,
            late_releases: protocol < 83,
            needed_mount: match protocol {
                ..76 => NeededMount::Nothing,
                76..82 => NeededMount::SourceTracefs,
                _ => NeededMount::TracefsOrDebugfs,
            },
            hex_values: protocol >= 74,
            late_external_name: protocol < 66,
            tracing_switch: protocol >= 66,
        })
    }

    /// That of the earliest release with this protocol, so that every viewer for the client opens it.
    pub fn file_version(self) -> FileVersion {
        let Some(release) = tracy_versions::earliest_with_protocol(self.protocol) else {
            return FileVersion::NEWEST;
        };
        FileVersion(release.version.major, release.version.minor, release.version.patch)
    }
}
