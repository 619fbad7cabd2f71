//! What the commands that record have in common: their flags, and the summary afterwards.

use std::path::PathBuf;
use std::time::Duration;

use tracy_install::Tool;

use tracy_sample::{MAX_RATE_HZ, Method};

use super::build::Built;
use super::flight::FlightArgs;
use super::sources::SourceArgs;
use super::subject::Subject;
use super::summary::{self, Stream, Summary};
use super::units;
use crate::cargo::{ClientNeed, Reporting};
use crate::diagnostic::{Diagnostic, Result};
use crate::fs::short_path;
use crate::session::{self, Engine, Outcome, Plan, ProjectVersion, SampleSource, Sampling, Trace};
use crate::toolchain;
use crate::ui::{self, SessionReporter};

const HEADING: &str = "Recording";

#[derive(clap::Args)]
pub struct RecordingArgs {
    /// Which recorder to use
    #[arg(long, value_enum, default_value_t = EngineArg::Builtin, help_heading = HEADING)]
    engine: EngineArg,
    /// Who samples the program
    #[arg(long, value_enum, default_value_t = SamplerArg::Auto, help_heading = HEADING)]
    sampler: SamplerArg,
    /// Samples for each second that a thread runs [default: 1000; through ptrace, 400]
    #[arg(long, value_name = "HZ", help_heading = HEADING)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_RATE_HZ)))]
    sample_rate: Option<u32>,
    /// Stop recording after this long, such as `10s`; a program that was started runs on
    #[arg(long, value_name = "TIME", value_parser = units::parse_duration, help_heading = HEADING)]
    duration: Option<Duration>,
    /// Stop recording once this much has arrived, such as `500MB`; the trace is usually smaller
    #[arg(long, value_name = "SIZE", value_parser = units::parse_size, help_heading = HEADING)]
    max_size: Option<u64>,
    #[command(flatten)]
    sources: SourceArgs,
    /// Show the heatmap in the browser
    #[arg(long, conflicts_with = "no_summary", help_heading = HEADING)]
    open: bool,
    /// Only save the trace: print no summary and write no heatmap
    #[arg(long, help_heading = HEADING)]
    no_summary: bool,
    #[command(flatten)]
    flight: FlightArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum EngineArg {
    /// The recorder inside this program
    Builtin,
    /// Tracy's own `tracy-capture`, in the version that supports the client's protocol
    Upstream,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SamplerArg {
    /// The first of `perf`, `ptrace` and `client` that the system allows
    Auto,
    /// The sampler inside this program, through `perf_event_open` (Linux)
    Perf,
    /// The same through `ptrace`, which also sees time in the kernel (Linux)
    Ptrace,
    /// The program's Tracy client
    Client,
    /// Nobody
    None,
}

pub struct RecordingOptions {
    engine: Engine,
    sampling: Sampling,
    project: ProjectVersion,
    recorder: tracy_record::Options,
    has_summary: bool,
    opens: bool,
    reporting: Reporting,
}

impl RecordingArgs {
    pub fn engine(&self) -> Engine {
        match self.engine {
            EngineArg::Builtin => Engine::Builtin,
            EngineArg::Upstream => Engine::Upstream,
        }
    }

    fn sampling(&self, engine: Engine) -> Result<Sampling> {
        let source = match self.sampler {
            SamplerArg::Auto => SampleSource::Auto,
            SamplerArg::Perf => SampleSource::Own(Method::Perf),
            SamplerArg::Ptrace => SampleSource::Own(Method::Ptrace),
            SamplerArg::Client => SampleSource::Client,
            SamplerArg::None => SampleSource::None,
        };
        if (self.flight.flight().is_some() || self.flight.live) && engine != Engine::Builtin {
            return Err(Diagnostic::usage(
                "`--keep-last`, `--save-when`, `--delay` and `--live` need the built-in recorder",
            )
            .hint("leave them out, or else `--engine upstream` and `--gui`"));
        }
        if matches!(source, SampleSource::Own(_)) && engine != Engine::Builtin {
            return Err(Diagnostic::usage("Tracy's own tools take samples only from a client")
                .hint("leave out `--sampler`, or else `--engine upstream` and `--gui`"));
        }
        Ok(Sampling { source, rate_hz: self.sample_rate })
    }

    /// Whether a build must have a Tracy client to be recorded by `engine`.
    pub fn client_need(&self, engine: Engine) -> Result<ClientNeed> {
        Ok(match session::can_sample(self.sampling(engine)?, engine) {
            Ok(true) => ClientNeed::Optional,
            Ok(false) => ClientNeed::Required(Vec::new()),
            Err(error) if matches!(self.sampler, SamplerArg::Auto) => {
                ClientNeed::Required(error.notes)
            }
            Err(error) => return Err(error),
        })
    }

    /// Without a `build`, the project is the one around the current folder.
    pub fn options(&self, engine: Engine, build: Option<&Built>) -> Result<RecordingOptions> {
        let workspace = build.map(|built| &*built.build.workspace_root);
        let mut recorder = tracy_record::Options::default();
        recorder.flight = self.flight.flight();
        recorder.is_live = self.flight.live;
        let delay = recorder.flight.as_ref().map_or(Duration::ZERO, |flight| flight.delay);
        recorder.duration = self.duration.map(|duration| duration.saturating_add(delay));
        recorder.max_bytes = self.max_size;
        recorder.source_roots = self.sources.roots(workspace)?;
        let project = build.map(|built| built.version.clone()).unwrap_or_default();
        Ok(RecordingOptions {
            engine,
            sampling: self.sampling(engine)?,
            project,
            recorder,
            has_summary: !self.no_summary,
            opens: self.open,
            reporting: build.map(|built| built.reporting.clone()).unwrap_or_default(),
        })
    }
}

impl RecordingOptions {
    pub fn source_roots(&self) -> &[PathBuf] {
        &self.recorder.source_roots
    }

    pub fn plan_for(&self, subject: &Subject, output: PathBuf) -> Plan {
        let mut plan = self.plan(output);
        plan.likely_protocol = subject.executable().and_then(|executable| executable.protocol);
        plan.options.label = subject.label.clone();
        plan.min_sampled = subject.min_sampled;
        plan
    }

    pub fn plan(&self, output: PathBuf) -> Plan {
        let Self { engine, sampling, .. } = *self;
        Plan {
            output,
            options: self.recorder.clone(),
            likely_protocol: None,
            min_sampled: None,
            summary: None,
            engine,
            sampling,
            project: self.project.clone(),
        }
    }

    /// For a run that [`Self::summarise`] will follow.
    pub fn with_summary(&self, plan: Plan) -> Plan {
        Plan { summary: self.has_summary.then(|| summary::options(self.source_roots())), ..plan }
    }

    /// Makes sure of upstream's tool before the program starts. The GUI is installed on first use.
    pub fn prepare_engine(&self, subject: &Subject) -> Result<()> {
        let Some(executable) = subject.executable() else { return Ok(()) };
        let Some(protocol) = executable.protocol else { return Ok(()) };
        let tool = match self.engine {
            Engine::Builtin => return Ok(()),
            Engine::Upstream => Tool::Capture,
            Engine::Viewer => Tool::Profiler,
        };
        let installed = toolchain::require_by_protocol(tool, protocol, &executable.target_name);
        if installed.is_err()
            && tool == Tool::Profiler
            && let Some(version) = toolchain::newest_release_with(protocol)
        {
            return toolchain::install_on_first_use(version, tool).map(drop);
        }
        installed.map(drop)
    }

    /// Records one run, and summarises the traces.
    pub fn record(&self, subject: &Subject, output: PathBuf) -> Result<Outcome> {
        self.prepare_engine(subject)?;
        if let Some(executable) = subject.executable().filter(|_| !self.reporting.quiet) {
            ui::status("Recording", format!("`{}`", short_path(&executable.path)));
        }
        let plan = self.with_summary(self.plan_for(subject, output));
        let mut outcome = session::launch(
            subject.command(),
            plan,
            subject.ports,
            &mut SessionReporter::default(),
        )?;
        self.summarise(&mut outcome.traces, Stream::Stderr);
        Ok(outcome)
    }

    /// Prints the summary, the warnings and the paths, and writes the heatmap.
    pub fn summarise(&self, traces: &mut [Trace], stream: Stream) {
        let summary = Summary {
            stream,
            color: self.reporting.color.as_deref(),
            source_roots: self.source_roots(),
            opens: self.opens,
        };
        if self.has_summary { summary.show(traces) } else { summary::announce(traces) }
    }
}
