//! What the commands that record have in common.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::error::{Error, Result};
use crate::session::{Engine, Outcome, Plan};
use crate::terminal;
use crate::traces;
use crate::{project, units};

const HEADING: &str = "Recording";
const ZONES_IN_SUMMARY: usize = 15;

#[derive(clap::Args)]
pub struct RecordingArgs {
    /// What records
    #[arg(long, value_enum, default_value_t = Engine::Builtin, help_heading = HEADING)]
    pub engine: Engine,
    /// Stop recording after this long, such as `10s`; a program that was started runs on
    #[arg(long, value_name = "TIME", value_parser = units::parse_duration, help_heading = HEADING)]
    duration: Option<Duration>,
    /// Stop recording once this much has arrived, such as `500MB`; the trace is usually smaller
    #[arg(long, value_name = "SIZE", value_parser = units::parse_size, help_heading = HEADING)]
    max_size: Option<u64>,
    #[command(flatten)]
    pub sources: SourceArgs,
    /// Show the heatmap in the browser
    #[arg(long, conflicts_with = "no_summary", help_heading = HEADING)]
    open: bool,
    /// Only save the trace: print no summary and write no heatmap
    #[arg(long, help_heading = HEADING)]
    no_summary: bool,
    /// Those of the latest plan, so that the heatmap sees the sources that the recording saw.
    #[arg(skip)]
    planned_roots: RefCell<Vec<PathBuf>>,
}

#[derive(clap::Args)]
pub struct SourceArgs {
    /// A folder besides the project from which source files may be read
    #[arg(long, value_name = "DIR")]
    source_root: Vec<PathBuf>,
}

impl SourceArgs {
    /// The only folders from which sources are read.
    pub fn roots(&self, project: Option<&Path>) -> Result<Vec<PathBuf>> {
        if let Some(missing) = self.source_root.iter().find(|root| !root.is_dir()) {
            return Err(Error::usage(format!(
                "`--source-root {}` is not a folder",
                missing.display()
            )));
        }
        let project = project.map_or_else(project::current_folders, |root| vec![root.into()]);
        Ok(self.source_root.iter().cloned().chain(project).collect())
    }
}

impl RecordingArgs {
    pub fn plan(
        &self,
        output: PathBuf,
        project: Option<&Path>,
        likely_protocol: Option<u32>,
    ) -> Result<Plan> {
        let mut options = tracy_record::Options::default();
        (options.duration, options.max_bytes) = (self.duration, self.max_size);
        options.source_roots = self.sources.roots(project)?;
        self.planned_roots.replace(options.source_roots.clone());
        Ok(Plan { output, options, likely_protocol, engine: self.engine })
    }

    /// Prints each trace's summary, warnings and path, writes its heatmap, and returns the exit status.
    ///
    /// The trace is safe by now, so a report that fails is a warning and leaves the status alone.
    pub fn conclude(&self, outcome: &Outcome) -> Result<u8> {
        for trace in &outcome.traces {
            let heatmap = (!self.no_summary).then(|| self.summarise(&trace.path));
            trace.announce();
            match heatmap {
                Some(Ok(heatmap)) => {
                    terminal::status("Heatmap", terminal::short_path(&heatmap));
                    if self.open {
                        traces::open_heatmap(&heatmap);
                    }
                }
                Some(Err(error)) => terminal::warning(format!("no heatmap: {}", error.parts().0)),
                None => {}
            }
        }
        Ok(outcome.status)
    }

    /// Returns the heatmap's path.
    fn summarise(&self, trace: &Path) -> Result<PathBuf> {
        let mut options = tracy_report::Options::default();
        options.source_roots = self.planned_roots.borrow().clone();
        let profile = traces::load(trace, &options)?;
        let mut text = terminal::stdout_options();
        text.top = ZONES_IN_SUMMARY;
        if let Err(error) = terminal::to_stdout(|out| profile.write_text(&text, out)) {
            terminal::warning(format!("no summary: {}", error.parts().0));
        }
        let heatmap = traces::heatmap_path(trace);
        traces::keep_trace(trace, &heatmap)?;
        terminal::to_output(Some(&heatmap), |out| profile.write_html(out))?;
        Ok(heatmap)
    }
}
