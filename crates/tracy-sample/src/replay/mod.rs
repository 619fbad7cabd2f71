//! Gives a feed to a builder.
//!
//! The feed is read twice. Functions and the names of threads arrive after the samples that need them, so the
//! first pass collects those, and the second adds the samples and the running times.

mod catalog;
mod samples;
mod timeline;
mod warnings;

use std::io;
use std::path::PathBuf;

use tracy_builder::{Builder, Options};
use tracy_trace::part::Part;
use tracy_trace::records::Header;
use tracy_trace::{FileVersion, Warning};

use crate::feed::Feed;
use catalog::Catalog;
pub(crate) use catalog::is_installed;
pub use timeline::Timeline;

impl Feed {
    /// An empty trace, for a program that has no client.
    pub fn new_builder(
        &self,
        version: FileVersion,
        scratch_folder: PathBuf,
        part: Option<Part>,
    ) -> Builder {
        let program = self.program();
        let mut options = Options::new(program.name.as_bytes(), version);
        options.scratch_folder = scratch_folder;
        options.part = part;
        options.header = Header {
            process_id: program.process_id.into(),
            timer_resolution: 1,
            cpu_architecture: program.cpu_architecture,
            capture_date: (program.clocks.date_ns / 1_000_000_000) as u64,
            executable_date: program.executable_date,
            host: program.host.clone().into(),
            ..options.header
        };
        Builder::new(options)
    }

    /// Adds the samples in place of any that `builder` has, with their threads, functions and the source files
    /// below `source_roots`. Returns what is doubtful about them.
    pub fn add_to(
        &self,
        builder: &mut Builder,
        timeline: Timeline,
        source_roots: &[PathBuf],
    ) -> io::Result<Vec<Warning>> {
        let catalog = Catalog::read(self)?;
        let totals = samples::add(self, &catalog, &timeline, builder)?;
        let unknown_count = catalog.describe_new_addresses(builder);
        catalog.add_source_files(builder, source_roots);
        let mut found = warnings::find(self.program(), &catalog, &totals);
        found.extend(warnings::not_looked_up(unknown_count));
        Ok(found)
    }
}
