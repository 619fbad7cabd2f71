//! Warnings about what a report lacks or cannot know. The built-in recorder stores some of them itself, with
//! more exact causes, but other recorders do not.

use tracy_trace::Warning;
use tracy_trace::conventions::{
    CRASHED_WARNING, NO_LINE_TABLES_WARNING, NO_SAMPLES_WARNING, OPEN_ZONES_WARNING,
    UNTIMED_SAMPLES_WARNING,
};
use tracy_trace::records::Header;

use super::ending::RunEnd;
use super::threads::SampleCounts;
use crate::model::{MIN_SAMPLES, Profile};
use crate::units;

pub const ESTIMATED_DURATION_WARNING: &str = "estimated-duration";
pub const LINELESS_WARNING: &str = "samples-without-line";
/// The time of an exit is known only so well.
const MIN_NS_AFTER_EXIT: u64 = 20_000_000;
const MIN_LINELESS_SHARE: f64 = 0.2;
/// About what a client needs to take a call stack of 16 frames.
const STACK_NS: u64 = 2_000;
const MIN_COSTLY_STACKS: u64 = 1_000;
const MIN_STACKS_SHARE: f64 = 0.02;
const NO_TIMES: &str = "The kernel gave the samples no times, as is usual in virtual machines";

pub fn add_warnings(
    profile: &mut Profile,
    header: &Header,
    samples: &SampleCounts,
    end: &RunEnd,
    stack_count: u64,
) {
    if has_range(profile) {
        profile.warnings = profile.warnings.drain(..).map(Warning::in_range).collect();
    }
    // The recorder's own has no place.
    if let Some(placed) = crash(profile) {
        profile.warnings.retain(|stored| stored.code != placed.code);
        profile.warnings.insert(0, placed);
    }
    let found = [
        open_zones(profile),
        no_samples(profile, header, samples),
        untimed_samples(samples),
        lineless_samples(profile),
        unknown_end(end),
        after_exit(profile),
        empty_range(profile),
        costly_stacks(profile, stack_count),
    ];
    for warning in found.into_iter().flatten() {
        if !profile.warnings.iter().any(|stored| stored.code == warning.code) {
            profile.warnings.push(warning);
        }
    }
}

fn has_range(profile: &Profile) -> bool {
    profile.filter.from_ns.is_some() || profile.filter.to_ns.is_some()
}

fn crash(profile: &Profile) -> Option<Warning> {
    let crash = profile.crash.as_ref()?;
    let reason = crash.message.split_whitespace().collect::<Vec<_>>().join(" ");
    let place = crash.place.as_ref().map(|call| format!(", at {}:{}", call.file, call.line));
    let message = format!(
        "The program crashed ({}) on the thread `{}`{}. The JSON report and Tracy's viewer show the call stack.",
        reason.trim_end_matches('.'),
        crash.thread_name,
        place.unwrap_or_default(),
    );
    Some(Warning::new(CRASHED_WARNING, message))
}

fn open_zones(profile: &Profile) -> Option<Warning> {
    let open: u64 = profile.zones.centres.iter().map(|centre| centre.open_count).sum();
    let message = format!(
        "{} never ended. The trace does not say when the program did, so such zones are counted up to its \
         last sign of life, and may have lasted longer. Record until the program returns from `main` to close them.",
        units::counted(open, "zone")
    );
    (open > 0).then(|| Warning::new(OPEN_ZONES_WARNING, message))
}

fn no_samples(profile: &Profile, header: &Header, samples: &SampleCounts) -> Option<Warning> {
    let effect =
        if profile.has_zones { "known by zone but not by line" } else { "not known by line" };
    let cause = if header.sampling_period > 0 {
        "Sampling was on, but the program hardly ran or the system refused"
    } else {
        "Nothing sampled the program"
    };
    let message = format!(
        "There are no samples, so time is {effect}. {cause}. On Linux, `cargo tracy run` and `record` \
         sample a program that they start, and `cargo tracy doctor` says whether they can."
    );
    (!samples.exist).then(|| Warning::new(NO_SAMPLES_WARNING, message))
}

fn untimed_samples(samples: &SampleCounts) -> Option<Warning> {
    let message = format!(
        "{NO_TIMES}, so this time range leaves out {}. Leave out `--from` and `--to` to see the sampled lines.",
        units::counted(samples.left_out, "sample")
    );
    (samples.left_out > 0).then(|| Warning::new(UNTIMED_SAMPLES_WARNING, message))
}

fn lineless_samples(profile: &Profile) -> Option<Warning> {
    let count = profile.lineless_samples.count;
    let share = count as f64 / profile.sample_count.max(1) as f64;
    let message = format!(
        "{} of the samples have no line of yours in their stack, so the hottest lines leave them out. They \
         are in code without line tables, on threads that run only a library's code, or in stacks that \
         were cut short. Build with `-g`, or `debug = \"line-tables-only\"` in Cargo. If Tracy's client took \
         the samples, it also needs frame pointers.",
        units::percent(share)
    );
    let is_noticeable = count >= MIN_SAMPLES && share >= MIN_LINELESS_SHARE;
    let is_explained = profile.warnings.iter().any(|stored| stored.code == NO_LINE_TABLES_WARNING);
    (is_noticeable && !is_explained).then(|| Warning::new(LINELESS_WARNING, message))
}

fn costly_stacks(profile: &Profile, count: u64) -> Option<Warning> {
    let ns = count.saturating_mul(STACK_NS);
    let message = format!(
        "Allocations and frees took {}. At roughly 2 µs each, that is {} of this run's {}, so \
         code that allocates looks slower than it is. For true times, record again without `with_stack`, or \
         without `TRACY_CALLSTACK` and `TracyAllocS`.",
        units::counted(count, "call stack"),
        units::time(ns),
        units::time(profile.duration_ns),
    );
    let is_noticeable = count >= MIN_COSTLY_STACKS && profile.share(ns) >= MIN_STACKS_SHARE;
    is_noticeable.then(|| Warning::new("costly-stacks", message))
}

fn empty_range(profile: &Profile) -> Option<Warning> {
    let has_range = has_range(profile);
    let held = profile.part.filter(|part| part.from > part.origin || part.to < i64::MAX);
    if let Some(part) = held.filter(|_| has_range && profile.duration_ns == 0) {
        let [from, to] = [part.from, part.to].map(|time| {
            units::moment((time.saturating_sub(part.origin).max(0) as u64).min(profile.run_ns))
        });
        return Some(Warning::new(
            "empty-range",
            format!("The range lies outside this trace, which runs from {from} to {to}."),
        ));
    }
    let problem = match profile.filter.to_ns {
        Some(0) => "The run starts after `--to`",
        _ => "The trace ends before `--from`",
    };
    let length = units::moment(profile.run_ns);
    let message = match profile.start_up_ns().map(units::moment) {
        Some(start_up) => format!(
            "{problem}: it lasts {length} after the client's start-up of {start_up}. A number without a unit is seconds, \
             and a time from an export or from Tracy's viewer needs `--time-origin client`."
        ),
        None => format!("{problem}: it lasts {length}. A number without a unit is seconds."),
    };
    (has_range && profile.duration_ns == 0).then(|| Warning::new("empty-range", message))
}

fn after_exit(profile: &Profile) -> Option<Warning> {
    let after_ns = profile.run_ns.saturating_sub(profile.exit_ns);
    let message = format!(
        "Threads ran on for {} after the program began to exit{}. Their work \
         counts. Join them before the exit, or leave it out with `--to {}`.",
        units::time(after_ns),
        profile.start_up_ns().map_or("", |_| ", while its client finished sending"),
        units::moment(profile.exit_ns).replace(' ', ""),
    );
    let is_in_range = profile.filter.to_ns.is_none_or(|to| to > profile.exit_ns);
    let is_noticeable = after_ns > MIN_NS_AFTER_EXIT.max(profile.run_ns / 50);
    (is_in_range && is_noticeable).then(|| Warning::new("after-exit", message))
}

fn unknown_end(end: &RunEnd) -> Option<Warning> {
    let message = format!(
        "{NO_TIMES}, and they go on after the program's last event. The duration is their sum on the \
         busiest thread, so the run may have been longer. A zone around all of `main` makes it exact."
    );
    end.is_from_samples.then(|| Warning::new(ESTIMATED_DURATION_WARNING, message))
}
