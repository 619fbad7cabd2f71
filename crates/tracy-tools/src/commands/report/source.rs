//! What a report reads.

use std::fs::File;
use std::path::{Path, PathBuf};

use tracy_report::{Options, Profile, RunSum};

use super::args::Request;
use crate::diagnostic::Result;
use crate::fs::{derived, traces};
use crate::session;

pub struct Source<'a> {
    runs: &'a [PathBuf],
    /// A trace that was made of the files, and is read in their place.
    made: Option<File>,
}

impl<'a> Source<'a> {
    pub fn open(request: &'a Request) -> Result<Self> {
        let made = match &request.traces[..] {
            [first] if !request.others.is_empty() => {
                let paths = [&[first.clone()][..], &request.others].concat();
                let inputs =
                    paths.iter().map(|path| derived::input(path)).collect::<Result<_>>()?;
                Some(derived::merged(&paths, inputs, &std::env::temp_dir())?)
            }
            [only] if traces::is_partial(only) => {
                Some(derived::of_partial(only, &request.options.source_roots)?)
            }
            _ => None,
        };
        Ok(Self { runs: &request.traces, made })
    }

    pub fn path(&self) -> &'a Path {
        &self.runs[0]
    }

    pub fn load(&self, options: &Options) -> Result<Profile> {
        if self.runs.len() == 1 {
            return self.load_first(options);
        }
        let mut sum = RunSum::default();
        for run in session::group_by_recording(self.runs) {
            let processes = run.iter().map(|trace| traces::load(trace, options));
            sum.add(RunSum::of_processes(processes.collect::<Result<_>>()?));
        }
        Ok(sum.finish())
    }

    pub fn load_first(&self, options: &Options) -> Result<Profile> {
        match &self.made {
            Some(file) => derived::load(self.path(), file, options),
            None => traces::load(self.path(), options),
        }
    }

    /// The first run's trace, for two passes.
    pub fn into_file(self) -> Result<File> {
        let path = self.path();
        self.made.map_or_else(|| traces::open_for_two_passes(path), Ok)
    }
}
