//! What the samples leave out, with the cause and the fix.

use tracy_trace::Warning;
use tracy_trace::conventions::{
    LATE_SAMPLES_WARNING, LOST_SAMPLES_WARNING, NO_LINE_TABLES_WARNING, NO_SAMPLES_WARNING,
    SHORT_STACKS_WARNING, UNANSWERED_WARNING, UNSAMPLED_TIME_WARNING,
};

use super::catalog::Catalog;
use super::samples::Totals;
use crate::event::Program;

/// Fewer samples than this say too little for a warning.
const MIN_SAMPLES: u64 = 10;
const MIN_CUT_SHARE: f64 = 0.05;
const MIN_LINELESS_SHARE: f64 = 0.5;
const MIN_UNSAMPLED_SHARE: f64 = 0.2;
const MIN_UNSAMPLED_NS: u64 = 100_000_000;

pub fn find(program: &Program, catalog: &Catalog, totals: &Totals) -> Vec<Warning> {
    let found = [
        no_samples(program, catalog, totals),
        damage(catalog)
            .or_else(|| lost(catalog, totals))
            .or_else(|| unsampled(program, catalog, totals)),
        late_start(totals),
        no_lines(program, totals),
        cut_short(totals),
    ];
    found.into_iter().flatten().collect()
}

pub fn not_looked_up(frame_count: usize) -> Option<Warning> {
    let message = format!(
        "The sampler had not yet looked up {frame_count} of the call stack frames, so their time is under \
         `[unknown]`. It looks up the system's libraries after five seconds, and everything when a trace is saved."
    );
    (frame_count > 0).then(|| Warning::new(UNANSWERED_WARNING, message))
}

/// `part` in percent of the samples, if it is at least `min_share` of them.
fn noticeable(part: u64, totals: &Totals, min_share: f64) -> Option<String> {
    let share = part as f64 / totals.samples.max(1) as f64;
    (part >= MIN_SAMPLES && share >= min_share).then(|| format!("{:.0}%", share * 100.0))
}

fn no_samples(program: &Program, catalog: &Catalog, totals: &Totals) -> Option<Warning> {
    const TOO_SHORT: &str = "The program was on a CPU too briefly to be caught. Give it more work, or raise \
                             `--sample-rate`.";
    let was_busy = totals.running_ns >= MIN_SAMPLES.saturating_mul(program.period_ns as u64);
    let cause = match &catalog.refusal {
        Some(refusal) => refusal.clone(),
        None if was_busy => format!(
            "The program ran for {} ms. {}",
            totals.running_ns / 1_000_000,
            why_unsampled(program)
        ),
        None => TOO_SHORT.into(),
    };
    (totals.samples == 0)
        .then(|| Warning::new(NO_SAMPLES_WARNING, format!("There are no samples. {cause}")))
}

fn why_unsampled(program: &Program) -> &'static str {
    if program.sees_kernel {
        "It was in threads that ran too briefly. Raise `--sample-rate`."
    } else {
        "It was in the kernel, which `perf_event_open` hides from an ordinary user, or in threads that ran \
         too briefly. `--sampler ptrace` gives the kernel's time to the lines that caused it."
    }
}

fn damage(catalog: &Catalog) -> Option<Warning> {
    const MESSAGE: &str =
        "The partial file is damaged, so the samples end early. Record the program again.";
    catalog.is_damaged.then(|| Warning::new(LOST_SAMPLES_WARNING, MESSAGE))
}

fn lost(catalog: &Catalog, totals: &Totals) -> Option<Warning> {
    let message = format!(
        "The kernel dropped {} samples and other events, as the sampler fell behind, and {} samples were kept. \
         Sampled and running times are too low. Lower `--sample-rate`, or raise `ulimit -l`.",
        catalog.lost, totals.samples
    );
    (catalog.lost > 0).then(|| Warning::new(LOST_SAMPLES_WARNING, message))
}

fn unsampled(program: &Program, catalog: &Catalog, totals: &Totals) -> Option<Warning> {
    let sampled_ns = totals.samples.saturating_mul(program.period_ns as u64);
    let missing_ns = totals.running_ns.saturating_sub(sampled_ns);
    let share = missing_ns as f64 / totals.running_ns.max(1) as f64;
    let cause = match &catalog.refusal {
        _ if totals.samples == 0 => return None,
        Some(refusal) => {
            let message = format!("Some of the program's running time has no samples. {refusal}");
            return Some(Warning::new(UNSAMPLED_TIME_WARNING, message));
        }
        None => why_unsampled(program),
    };
    let message = format!(
        "{:.0}% of the program's running time ({} ms) has no samples, so the lines leave it out. {cause}",
        share * 100.0,
        missing_ns / 1_000_000
    );
    let is_noticeable = missing_ns >= MIN_UNSAMPLED_NS && share >= MIN_UNSAMPLED_SHARE;
    is_noticeable.then(|| Warning::new(UNSAMPLED_TIME_WARNING, message))
}

fn late_start(totals: &Totals) -> Option<Warning> {
    let message = format!(
        "The sampler attached {:.1} s into the run, so only the zones cover that time, and the lines' shares are \
         too low. Leave it out with `report --from`, or start the program with `record -- COMMAND`.",
        totals.late_ns as f64 / 1e9
    );
    (totals.samples > 0 && totals.late_ns >= MIN_UNSAMPLED_NS as i64)
        .then(|| Warning::new(LATE_SAMPLES_WARNING, message))
}

fn no_lines(program: &Program, totals: &Totals) -> Option<Warning> {
    let name = &program.name;
    let message = if let Some(share) =
        noticeable(totals.without_function, totals, MIN_LINELESS_SHARE)
    {
        format!(
            "`{name}` is stripped, or runs only in system libraries, so {share} of the samples have no function \
             or line of its own. Build it with `-g` and without `-s` or `strip`, as `cargo tracy run` does, or \
             install the debug packages of it and its libraries."
        )
    } else {
        let share = noticeable(totals.without_line, totals, MIN_LINELESS_SHARE)?;
        format!(
            "`{name}` has no line tables, so {share} of the samples have functions but no line. Build it with \
             `-g`, or in Rust with `cargo tracy run`, and keep any separate debug files beside it."
        )
    };
    Some(Warning::new(NO_LINE_TABLES_WARNING, message))
}

fn cut_short(totals: &Totals) -> Option<Warning> {
    let message = format!(
        "{} of the sampled stacks do not reach their thread's start, so their callers' totals are too low. They \
         run through code with neither unwind tables nor frame pointers, or are very large. Build with \
         `-fasynchronous-unwind-tables`, and try `--sampler ptrace` for large ones.",
        noticeable(totals.cut_short, totals, MIN_CUT_SHARE)?
    );
    Some(Warning::new(SHORT_STACKS_WARNING, message))
}

#[test]
fn a_program_that_is_always_in_the_kernel_is_not_called_brief() {
    let program = Program { period_ns: 1_000_000, ..Program::default() };
    let totals = Totals { running_ns: 1_580_000_000, ..Totals::default() };
    let [warning] = &find(&program, &Catalog::default(), &totals)[..] else {
        panic!("not one warning")
    };
    assert!(warning.message.contains("ran for 1580 ms. It was in the kernel"), "{warning:?}");
}
