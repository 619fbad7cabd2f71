//! A module for each kind of event. Each one stores its events, and writes its part of the file.

pub mod frames;
pub mod gpu;
mod gpu_order;
pub mod hardware;
pub mod images;
pub mod locks;
pub mod memory;
pub mod messages;
mod nesting;
pub mod plots;
pub mod samples;
pub mod scheduling;
pub mod sections;
pub mod topology;
pub mod zones;
