//! [`Builder`], and its methods by subject. They check times and hand each event to the part that stores it.

mod code;
mod events;
mod finish;
mod gpu;
mod names;
mod state;
mod system;
mod trace;
mod zones;

pub use finish::Coverage;
pub use state::Builder;
pub use trace::Trace;
