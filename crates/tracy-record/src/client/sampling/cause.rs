//! Weighs what is known, and names the cause. Where several remain, it says so.

use tracy_builder::Builder;
use tracy_trace::Warning;

use super::log::SamplerLog;
use super::machine::{self, LocalClient};
use crate::client::own_samples::no_samples;
use crate::wire::welcome::Welcome;

const TOO_SHORT: &str = "The sampler ran, but the program's threads were on a CPU too briefly to be \
                         caught. Give it more work.";
const NOT_BUILT_IN: &str = "The client was built without its sampler. Build `tracy-client` with its \
                            `sampling` and `system-tracing` features, or C++ without \
                            `TRACY_NO_SAMPLING` and `TRACY_NO_SYSTEM_TRACING`.";
const SKIPPED: &str = "The client's sampler is off. Unset `TRACY_NO_SAMPLING`, both when it is built and \
                       when it runs; `tracy-client` needs its `sampling` feature.";
const REFUSED: &str = "The kernel refused the client's `perf_event_open`. Run `cargo tracy doctor` where \
                       and as the program runs.";
const DID_NOT_START: &str = "The client's sampler did not start. Run `cargo tracy doctor` on its machine; \
                             if that can sample, build `tracy-client` with its `sampling` and \
                             `system-tracing` features.";
const SHORT_OR_OFF: &str = "Either the program was on a CPU too briefly, or the client was built with \
                            `TRACY_NO_SAMPLING`. Give it more work, and `tracy-client` its `sampling` feature.";
const UNKNOWN: &str = "The client does not say why: the program was on a CPU too briefly, \
                       `TRACY_NO_SAMPLING` was set, or the system refused to sample it. Run `cargo tracy \
                       doctor` where and as the program runs.";

/// The warning for a trace that has no sample of the program. `local` is absent for a client that runs
/// elsewhere, or ran earlier.
pub fn missing_samples_warning(
    builder: &Builder,
    welcome: &Welcome,
    log: SamplerLog,
    local: Option<&LocalClient>,
) -> Warning {
    let cause = match local {
        // Of its own threads, or of waits.
        _ if builder.sample_count() > 0 => TOO_SHORT.into(),
        Some(client) => cause_here(welcome, log, client),
        None => cause_in_log(log).unwrap_or_else(|| cause_in_welcome(welcome)).into(),
    };
    no_samples(&cause)
}

fn cause_here(welcome: &Welcome, log: SamplerLog, client: &LocalClient) -> String {
    if let Some(variable) = client.switched_off_by {
        return format!("`{variable}=1` turns the client's sampler off. Unset it.");
    }
    if welcome.sampling_period <= 0 {
        let obstacle = machine::tracing_obstacle(welcome.dialect.protocol, &client.mounts);
        return cause_in_log(log).or(obstacle).unwrap_or(NOT_BUILT_IN).into();
    }
    match log {
        SamplerLog::Running => return TOO_SHORT.into(),
        SamplerLog::Skipped => return SKIPPED.into(),
        _ => {}
    }
    if client.has_perf_events == Some(true) {
        // They may be hardware counters only.
        return SHORT_OR_OFF.into();
    }
    if let Some(refusal) = machine::refusal() {
        return refusal;
    }
    let has_no_events = client.has_perf_events == Some(false) || log == SamplerLog::Refused;
    match (has_no_events, client.has_own_seccomp_filter) {
        (true, true) => machine::SECCOMP.into(),
        (true, false) => cause_in_log(log).unwrap_or(NOT_BUILT_IN).into(),
        (false, true) => {
            format!("Unless the program was on a CPU too briefly: {}", machine::SECCOMP)
        }
        (false, false) => SHORT_OR_OFF.into(),
    }
}

fn cause_in_log(log: SamplerLog) -> Option<&'static str> {
    Some(match log {
        SamplerLog::Silent | SamplerLog::Trying => return None,
        SamplerLog::TracingOff => {
            "`TRACY_NO_SYS_TRACE=1` turns the client's sampler off. Unset it."
        }
        SamplerLog::NoPerfEvents => machine::NO_PERF_EVENTS,
        SamplerLog::NoTracefs => machine::NO_TRACEFS,
        SamplerLog::Skipped => SKIPPED,
        SamplerLog::Refused => REFUSED,
        SamplerLog::Running => TOO_SHORT,
    })
}

fn cause_in_welcome(welcome: &Welcome) -> &'static str {
    let runs_on = |system: &str| welcome.host.starts_with(format!("OS: {system}").as_bytes());
    if welcome.sampling_period > 0 {
        if runs_on("Windows") { SHORT_OR_OFF } else { UNKNOWN }
    } else if runs_on("Windows") {
        machine::WINDOWS
    } else if runs_on("Linux") || !runs_on("") {
        DID_NOT_START
    } else {
        machine::OTHER_SYSTEM
    }
}
