//! One pass over a trace's records, into a [`Profile`].
//!
//! [`Analysis`] passes each record to the module for its kind. Those keep sums, histograms and series of a fixed
//! size, so memory does not grow with the length of the run. Events that are needed again, such as the zones inside
//! the slowest frame, go to temporary files. Call stacks and source files come last in a trace, so `finish` puts
//! costs on source lines, and then looks into single occurrences.

mod allocators;
mod attribution;
mod busy;
mod call_tree;
mod calls;
mod centres;
mod costs;
mod cursor;
mod detail;
mod ending;
mod events;
mod excerpt;
mod fields;
mod files;
mod finish;
mod folded;
mod frame_zone;
mod frames;
mod functions;
mod gaps;
mod gpu_log;
mod groups;
mod heat;
mod inside;
mod join;
mod launches;
mod locks;
mod longest;
mod memory;
mod merged;
mod messages;
mod notable;
mod occurrences;
mod owners;
mod paths;
mod plain_zones;
mod plots;
mod polls;
mod reader;
mod run_sum;
mod sample_zones;
mod schedule;
mod series;
mod slow_frames;
mod slow_zones;
mod snapshot;
mod stacks;
mod systems;
mod threads;
mod timeline;
mod tree;
mod window;
mod zone_log;
mod zone_plots;

use std::io::Read;

use crate::model::{Options, Profile};
pub(crate) use gaps::{ESTIMATED_DURATION_WARNING, LINELESS_WARNING};
pub(crate) use paths::is_absolute;
pub use reader::Analysis;
pub use run_sum::RunSum;

/// Enough of a file to tell a snapshot from a trace.
const PEEK_BYTES: u64 = 64;

impl Profile {
    /// Reads and checks a whole trace, or a saved snapshot of timings, and finds its sources.
    pub fn read(source: impl Read, options: &Options) -> Result<Self, tracy_trace::Error> {
        Self::read_with(source, Analysis::new(options))
    }

    fn read_with(
        mut source: impl Read,
        mut analysis: Analysis,
    ) -> Result<Self, tracy_trace::Error> {
        let mut start = Vec::new();
        source.by_ref().take(PEEK_BYTES).read_to_end(&mut start)?;
        let source = start.as_slice().chain(source);
        if snapshot::is_json(&start) {
            return Ok(snapshot::read(source, analysis.options)?);
        }
        let version = tracy_trace::read(source, &mut analysis)?;
        Ok(analysis.finish(version))
    }
}
