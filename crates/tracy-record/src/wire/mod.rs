//! The wire protocol: what a client sends, and what it can be asked.

pub mod events;
mod fields;
pub mod frames;
pub mod queries;
pub mod welcome;

pub use fields::Fields;

/// The protocols that the recorder speaks, newest first.
pub const PROTOCOLS: [u32; 6] = [83, 82, 76, 74, 69, 66];

/// The differences between protocols that the event table does not cover.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub protocol: u32,
    /// The welcome holds the client's measured queue delay.
    pub queue_delay: bool,
    /// CPU topology has dies, and fibers have group hints.
    pub dies_and_groups: bool,
    /// Messages carry a source and a severity.
    pub message_metadata: bool,
    /// Times and string lengths have short forms, and each longer form starts where the shorter ends.
    pub compact: bool,
    /// A lock's release may be reported after the next thread's acquire.
    pub late_releases: bool,
    /// On Linux the client samples only where tracefs or debugfs is mounted.
    pub sampling_needs_tracefs: bool,
    /// That release's own capture program writes a zone's value in hexadecimal too.
    pub hex_values: bool,
}

impl Dialect {
    pub fn of(protocol: u32) -> Option<Self> {
        PROTOCOLS.contains(&protocol).then_some(Self {
            protocol,
            queue_delay: protocol < 76,
            dies_and_groups: protocol >= 69,
            message_metadata: protocol >= 82,
            compact: protocol >= 82,
            late_releases: protocol < 83,
            sampling_needs_tracefs: protocol >= 76,
            hex_values: protocol >= 74,
        })
    }
}
