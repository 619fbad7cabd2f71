/// Why there is no trace.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input at this position could not be read.
    #[error("{1}")]
    Read(usize, tracy_trace::Error),
    /// The inputs together last longer than a file can hold.
    #[error("the traces lie {hours:.0} hours apart, and a trace holds 39")]
    TooFarApart {
        /// From the first start to the last end.
        hours: f64,
    },
    /// They have more zones than a file can count.
    #[error("the traces have {0} zones, and a trace holds 4.29 billion")]
    TooManyZones(u64),
    /// They have more processes than can be given addresses of their own.
    #[error("the traces have {0} processes, and a trace holds 4,096")]
    TooManyProcesses(usize),
}
