//! Starts our sampler as a plan asks, and tells the clients whether to sample.

use std::path::PathBuf;
use std::process::Command;

use tracy_record::Samples;
use tracy_sample::{IS_SUPPORTED, Method, Options, Refusals, Sampler};

use super::plan::{Engine, Plan, SampleSource, Sampling};
use crate::diagnostic::{Diagnostic, Event, Events, Result};

/// Tracy's own switch, which turns off our sampler too unless `--sampler` names it.
const NO_SAMPLING: &str = "TRACY_NO_SAMPLING";

pub enum Started {
    Sampler(Sampler),
    /// The system allows no method. A client may still manage.
    Refused(Refusals),
    NotWanted,
}

fn is_wanted(sampling: Sampling, engine: Engine) -> bool {
    let is_switched_off = std::env::var(NO_SAMPLING).is_ok_and(|value| value.starts_with('1'));
    match sampling.source {
        SampleSource::Auto => IS_SUPPORTED && engine == Engine::Builtin && !is_switched_off,
        SampleSource::Own(_) => true,
        SampleSource::Client | SampleSource::None => false,
    }
}

fn refused(refusals: &Refusals) -> Diagnostic {
    let error = Diagnostic::error("the program cannot be sampled");
    refusals.0.iter().fold(error, |error, refusal| error.note(refusal))
}

/// Whether a program without a client can be recorded. An error says why not, where it was meant to be.
pub fn can_sample(sampling: Sampling, engine: Engine) -> Result<bool> {
    if !is_wanted(sampling, engine) {
        return Ok(false);
    }
    let methods = match sampling.source {
        SampleSource::Own(method) => vec![method],
        _ => vec![Method::Perf, Method::Ptrace],
    };
    let refusals: Option<_> =
        methods.into_iter().map(|method| tracy_sample::try_method(method).err()).collect();
    refusals.map_or(Ok(true), |all| Err(refused(&Refusals(all))))
}

/// For a running `process`, or else for a command. A method that the user has named must work.
pub fn start(
    plan: &Plan,
    process: Option<u32>,
    folder: PathBuf,
    events: &mut dyn Events,
) -> Result<Started> {
    if !is_wanted(plan.sampling, plan.engine) {
        return Ok(Started::NotWanted);
    }
    let method =
        if let SampleSource::Own(method) = plan.sampling.source { Some(method) } else { None };
    let options = Options { method, rate_hz: plan.sampling.rate_hz, ..Options::new(folder) };
    let sampler = match process {
        Some(process) => Sampler::attach(process, options),
        None => Sampler::new(options),
    };
    match sampler {
        Ok(sampler) => {
            if let Some((refusal, rate_hz)) = sampler.fallback() {
                events.emit(Event::SamplingThroughPtrace { refusal: refusal.to_string(), rate_hz });
            }
            Ok(Started::Sampler(sampler))
        }
        Err(refusals) if method.is_some() => Err(refused(&refusals)),
        Err(refusals) => Ok(Started::Refused(refusals)),
    }
}

impl Started {
    pub fn sampler(&self) -> Option<&Sampler> {
        if let Self::Sampler(sampler) = self { Some(sampler) } else { None }
    }

    /// Only one source samples.
    pub fn set_client_variables(&self, sampling: Sampling, command: &mut Command) {
        if self.sampler().is_some() || sampling.source == SampleSource::None {
            command.env(NO_SAMPLING, "1");
        } else if let Some(rate_hz) = sampling.rate_hz {
            command.env("TRACY_SAMPLING_HZ", rate_hz.to_string());
        }
    }

    /// For a client whose program has no feed.
    pub fn other_samples(&self, sampling: Sampling) -> Samples {
        match self {
            Self::Sampler(_) => Samples::Missing(
                "The sampler cannot see this process, as when it is setuid. Run the command as root, or with \
                 `--sampler client`."
                    .into(),
            ),
            Self::Refused(refusals) => Samples::Missing(format!("The program cannot be sampled, as {refusals}.")),
            Self::NotWanted if sampling.source == SampleSource::None => {
                Samples::Missing("`--sampler none` has turned them off.".into())
            }
            Self::NotWanted => Samples::FromClient,
        }
    }

    /// Adds to the error for a program without a client why its samples do not stand in.
    pub fn explain(&self, error: Diagnostic) -> Diagnostic {
        let Self::Refused(refusals) = self else { return error };
        refusals
            .0
            .iter()
            .fold(error, |error, refusal| error.note(format!("it cannot be sampled, as {refusal}")))
    }
}
