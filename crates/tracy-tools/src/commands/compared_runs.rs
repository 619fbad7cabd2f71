//! The runs of one side of a comparison, as profiles.

use std::collections::BTreeMap;
use std::path::PathBuf;

use tracy_report::diff::{Comparison, Rules};
use tracy_report::{Options, Profile, RunSum};

use crate::diagnostic::{Diagnostic, Result};
use crate::fs::traces;

#[derive(Default)]
pub struct ComparedRuns {
    profiles: Vec<Profile>,
    /// Those behind each profile.
    traces: Vec<Vec<PathBuf>>,
}

impl ComparedRuns {
    /// Takes the traces of one start of a command. The processes of one program are one run, so that starting more of
    /// them counts. `adjust` sees each run, and says whether to keep it.
    pub fn add_traces(
        &mut self,
        traces: &[PathBuf],
        options: &Options,
        mut adjust: impl FnMut(&mut Profile) -> bool,
    ) -> Result<()> {
        let mut by_program = BTreeMap::<String, (Vec<PathBuf>, Vec<Profile>)>::new();
        for trace in traces {
            let process = traces::load(trace, options)?;
            let (paths, processes) = by_program.entry(process.program_name().into()).or_default();
            paths.push(trace.clone());
            processes.push(process);
        }
        for (paths, processes) in by_program.into_values() {
            let mut run = RunSum::of_processes(processes);
            if adjust(&mut run) {
                run.shrink_for_comparison();
                self.profiles.push(run);
                self.traces.push(paths);
            }
        }
        Ok(())
    }

    /// Takes a run that is too small to be needed again.
    pub fn add_snapshot(&mut self, run: Profile) {
        self.profiles.push(run);
        self.traces.push(Vec::new());
    }

    fn load_again(&self, run: usize, options: &Options) -> Result<Profile> {
        let load = |trace: &PathBuf| {
            if !trace.is_file() {
                return Err(Diagnostic::error(format!("cannot read `{}` twice", trace.display()))
                    .note("a trace with this many paths or zone names needs two passes, which a pipe does not allow")
                    .hint("save the trace to a file first"));
            }
            traces::load(trace, options)
        };
        Ok(RunSum::of_processes(self.traces[run].iter().map(load).collect::<Result<_>>()?))
    }
}

/// The base comes first.
pub fn compare(sides: &[ComparedRuns; 2], rules: &Rules) -> Result<Comparison> {
    let load_again = |side: usize, run, options: &Options| sides[side].load_again(run, options);
    Comparison::new(&sides[0].profiles, &sides[1].profiles, rules, load_again)
}
