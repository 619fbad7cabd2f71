//! What follows a recording: its summary, its warnings and its heatmap.
//!
//! The traces are safe by now, so a report that fails is a warning and leaves the status alone.

use std::io::Write;
use std::path::{Path, PathBuf};

use tracy_report::{Extent, Options, Profile, TextOptions};
use tracy_trace::Warning;
use tracy_trace::conventions::CRASHED_WARNING;

use super::heatmap::open_heatmap;
use crate::diagnostic::{Diagnostic, Result, Severity};
use crate::fs::{derived, pages, short_path, traces, write_atomically};
use crate::session::{Analysis, Trace};
use crate::{platform, ui};

const ZONES_IN_SUMMARY: usize = 15;

/// Where a summary is printed.
#[derive(Clone, Copy)]
pub enum Stream {
    Stdout,
    /// After a program that we started, whose stdout is its own.
    Stderr,
}

pub struct Summary<'a> {
    pub stream: Stream,
    /// The value of Cargo's `--color`.
    pub color: Option<&'a str>,
    /// The heatmap sees the sources that the recording saw.
    pub source_roots: &'a [PathBuf],
    /// Whether to show the heatmap in the browser.
    pub opens: bool,
}

/// What was found in one trace of a recording.
#[derive(Default)]
struct Findings {
    warnings: Vec<Warning>,
    /// A heatmap of its own, or why there is none.
    page: Option<Result<PathBuf>>,
}

impl Summary<'_> {
    /// One summary for all, whose heatmap lies beside the first.
    pub fn show(&self, traces: &mut [Trace]) {
        let mut analyses = Vec::from_iter(traces.iter_mut().map(|trace| trace.analysis.take()));
        let traces = &*traces;
        let Some(first) = traces.first() else { return };
        let mut findings = Vec::from_iter(traces.iter().map(|_| Findings::default()));
        // An interrupt ends the summary, but the user must still learn what was saved.
        let profile = platform::clean_up_on_interrupt(
            |_| announce(traces),
            || {
                let profile = match traces {
                    [only] => load(only, analyses.remove(0), &self.options())
                        .inspect(|profile| findings[0].warnings = profile.warnings().into()),
                    _ => self.load_all(traces, analyses, first, &mut findings),
                };
                profile.inspect(|profile| self.print(profile))
            },
        );
        for (trace, Findings { warnings, page }) in traces.iter().zip(findings) {
            ui::saved_trace(
                &trace.path,
                &if trace.is_minor { Vec::new() } else { with_found(&trace.warnings, warnings) },
            );
            page.into_iter().for_each(announce_page);
        }
        let page = profile.and_then(|profile| write_page(&first.path, &profile));
        let to_open = page.as_ref().ok().filter(|_| self.opens).cloned();
        announce_page(page);
        to_open.into_iter().for_each(|page| open_heatmap(&page));
    }

    fn options(&self) -> Options {
        options(self.source_roots)
    }

    /// Further programs that have much of the time also get heatmaps of their own.
    fn load_all(
        &self,
        traces: &[Trace],
        analyses: Vec<Option<Analysis>>,
        first: &Trace,
        findings: &mut [Findings],
    ) -> Result<Profile> {
        let mut inputs = Vec::new();
        for ((trace, analysis), findings) in traces.iter().zip(analyses).zip(findings) {
            let mut options = self.options();
            if trace.is_minor {
                options.extent = Extent::Sums;
            }
            let profile = load(trace, analysis, &options)?;
            findings.warnings = profile.warnings().into();
            findings.page = (!trace.is_minor && trace.path != first.path)
                .then(|| write_page(&trace.path, &profile));
            inputs.push(derived::input_of(&trace.path, traces::open(&trace.path)?, &profile)?);
        }
        let paths = Vec::from_iter(traces.iter().map(|trace| trace.path.clone()));
        let merged = derived::merged(&paths, inputs, &derived::folder_of(&first.path))?;
        derived::load(&first.path, &merged, &self.options())
    }

    fn print(&self, profile: &Profile) {
        let write = |mut text: TextOptions, out: &mut dyn Write| {
            text.top = ZONES_IN_SUMMARY;
            match self.color {
                Some("always") => text.color = true,
                Some("never") => text.color = false,
                _ => {}
            }
            profile.write_text(&text, out)
        };
        match self.stream {
            Stream::Stderr => ui::to_stderr(|out| write(ui::stderr_options(), out)),
            Stream::Stdout => {
                if let Err(error) = ui::to_stdout(|out| write(ui::stdout_options(), out)) {
                    ui::warning(format!("no summary: {}", error.message));
                }
            }
        }
    }
}

pub fn options(source_roots: &[PathBuf]) -> Options {
    let mut options = Options::default();
    options.source_roots = source_roots.into();
    options
}

fn load(trace: &Trace, analysis: Option<Analysis>, options: &Options) -> Result<Profile> {
    analysis.and_then(Analysis::finish).map_or_else(|| traces::load(&trace.path, options), Ok)
}

/// The report finds some warnings that the recorder does not.
fn with_found(recorded: &[Warning], found: Vec<Warning>) -> Vec<Warning> {
    let mut warnings = recorded.to_vec();
    for warning in found.into_iter().filter(|warning| !recorded.contains(warning)) {
        match warnings.iter_mut().find(|known| known.code == warning.code) {
            // It knows the place of a crash.
            Some(known) if known.code == CRASHED_WARNING => *known = warning,
            _ => warnings.push(warning),
        }
    }
    warnings
}

fn write_page(trace: &Path, profile: &Profile) -> Result<PathBuf> {
    let page = pages::default_path(trace)?;
    write_atomically(&page, |out| profile.write_html(out))?;
    Ok(page)
}

fn announce_page(page: Result<PathBuf>) {
    match page {
        Ok(page) => ui::status("Heatmap", short_path(&page)),
        Err(error) => {
            let message = format!("no heatmap: {}", error.message);
            ui::diagnostic(&Diagnostic { message, severity: Severity::Warning, ..error });
        }
    }
}

pub fn announce(traces: &[Trace]) {
    for trace in traces {
        ui::saved_trace(&trace.path, &trace.warnings);
    }
}
