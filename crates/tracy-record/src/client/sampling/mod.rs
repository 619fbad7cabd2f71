//! Why a client takes no samples.
//!
//! On Linux a client announces a sampling period once its tracing has started, whether or not the kernel then
//! lets it sample. So the cause is found from the client's own `log`, where it has one, and from this
//! `machine`, where it runs here.

mod cause;
mod log;
mod machine;

pub use cause::missing_samples_warning;
pub use log::SamplerLog;
pub use machine::{LocalClient, sampling_obstacle};
