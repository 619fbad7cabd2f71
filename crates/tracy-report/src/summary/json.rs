//! Every figure of a profile as one JSON document.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};

use super::hot_lines::hot_lines;
use super::occurrences::{self, Lazy, SlowestFields};
use super::zone_row::{Percentiles, ZoneRow, zone_rows};
use crate::model::{
    AllocatingLine, Blocks, Costs, Crash, Filter, FrameSet, Function, Lock, Phase, Plot, Polls,
    Pool, Profile,
};

/// Raised when a field of the JSON changes its meaning or goes away.
const SCHEMA: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    /// Absent for a snapshot.
    tracy_version: Option<&'a str>,
    program: &'a str,
    run_count: u64,
    recorded_at_unix_s: u64,
    duration_ns: u64,
    /// Absent for a snapshot.
    origin_ns: Option<u64>,
    filter: Option<&'a Filter>,
    zone_count: u64,
    gpu_zone_count: u64,
    sample_count: u64,
    warnings: Vec<Value>,
    crash: Option<Value>,
    threads: Vec<Value>,
    zones: Vec<CentreRow<'a>>,
    gpu_zones: Vec<CentreRow<'a>>,
    gpu_phases: Vec<Value>,
    hot_lines: Vec<Value>,
    other_lines: Value,
    samples_without_line: Value,
    functions: Vec<FunctionRow<'a>>,
    frames: Vec<FramesRow<'a>>,
    plots: Vec<Value>,
    pools: Vec<Value>,
    locks: Vec<Value>,
    spikes: Vec<Value>,
    group_by: Option<&'a str>,
    groups: Lazy<'a>,
    other_groups: Value,
    messages: Lazy<'a>,
}

#[derive(Serialize)]
struct CentreRow<'a> {
    #[serde(flatten)]
    figures: ZoneRow<'a>,
    counts_polls: Option<bool>,
    #[serde(flatten)]
    slowest: SlowestFields<'a>,
}

#[derive(Serialize)]
struct FunctionRow<'a> {
    name: &'a str,
    file: Option<&'a str>,
    line: Option<u32>,
    self_ns: u64,
    total_ns: u64,
}

#[derive(Serialize)]
struct FramesRow<'a> {
    name: &'a str,
    count: u64,
    total_ns: u64,
    mean_ns: Option<u64>,
    #[serde(flatten)]
    percentiles: Percentiles,
    is_zone: bool,
    #[serde(flatten)]
    slowest: SlowestFields<'a>,
}

impl Profile {
    /// Writes every figure as one JSON object, whose `schema` field gives the layout's version.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let (hot_lines, other_lines) = hot_lines(self);
        let warnings = self.warnings.iter().map(|w| json!({"code": w.code, "message": w.message}));
        let threads = self.threads.iter().map(|thread| {
            json!({
                "id": thread.id, "name": thread.name,
                "zone_count": thread.zones, "sample_count": thread.samples,
            })
        });
        let groups = self.groups.as_ref().filter(|groups| groups.is_asked_for);
        let other_groups = groups.map(|groups| groups.rest).unwrap_or_default();
        let group_rows = move || {
            groups
                .into_iter()
                .flat_map(|groups| &groups.longest)
                .map(|one| occurrences::group(self, one))
        };
        let document = Document {
            schema: SCHEMA,
            tracy_version: (!self.is_snapshot()).then_some(&self.tracy_version),
            program: &self.program,
            run_count: self.summed_runs.unwrap_or(1),
            recorded_at_unix_s: self.date,
            duration_ns: self.duration_ns,
            origin_ns: (!self.is_snapshot()).then_some(self.origin_ns),
            filter: (!self.filter.is_empty()).then_some(&self.filter),
            zone_count: self.zones.zone_count(),
            gpu_zone_count: self.gpu.zone_count(),
            sample_count: self.sample_count,
            warnings: warnings.collect(),
            crash: self.crash.as_ref().map(crash_json),
            threads: threads.collect(),
            zones: self.centre_rows(&self.zones),
            gpu_zones: self.centre_rows(&self.gpu),
            gpu_phases: self.phases.iter().map(phase_json).collect(),
            hot_lines,
            other_lines: json!({"count": other_lines.count, "self_ns": other_lines.amount}),
            samples_without_line: json!({
                "count": self.lineless_samples.count, "self_ns": self.lineless_samples.amount,
            }),
            functions: self.functions.iter().map(function_row).collect(),
            frames: self.frames.iter().map(|set| frames_json(self, set)).collect(),
            plots: self.plots.iter().map(plot_json).collect(),
            pools: self.pools.iter().map(|pool| self.pool_json(pool)).collect(),
            locks: self.locks.iter().map(lock_json).collect(),
            spikes: occurrences::spikes(self),
            group_by: groups.map(|groups| &*groups.field),
            groups: Lazy::new(group_rows),
            other_groups: json!({"count": other_groups.count, "latency_ns": other_groups.amount}),
            messages: Lazy::new(|| {
                self.messages.iter().map(|message| occurrences::message(&message))
            }),
        };
        serde_json::to_writer_pretty(&mut *out, &document)?;
        writeln!(out)
    }

    fn centre_rows<'a>(&'a self, costs: &'a Costs) -> Vec<CentreRow<'a>> {
        let rows = zone_rows(self, costs).zip(&costs.centres).map(|(figures, centre)| CentreRow {
            figures,
            counts_polls: (centre.polls != Polls::Maybe).then(|| centre.counts_polls()),
            slowest: SlowestFields::new(self, &centre.slowest),
        });
        rows.collect()
    }

    fn pool_json(&self, pool: &Pool) -> Value {
        let row = |(line, blocks): (&AllocatingLine, Blocks)| {
            json!({
                "file": line.place.map(|place| &self.files[place.file].path),
                "line": line.place.map(|place| place.line),
                "zone": line.zone.map(|zone| &self.zones.centres[zone].name),
                "count": blocks.count, "size_bytes": blocks.bytes,
            })
        };
        let list = |blocks| pool.lines_by(blocks).into_iter().map(row).collect::<Value>();
        json!({
            "name": pool.name, "allocation_count": pool.allocated.count,
            "allocated_bytes": pool.allocated.bytes,
            "peak_bytes": pool.peak_bytes, "peak_at_ns": pool.peak_at_ns,
            "lines": list(|line| line.allocated), "live_at_peak": list(|line| line.at_peak),
            "never_freed": list(|line| line.never_freed),
        })
    }
}

fn crash_json(crash: &Crash) -> Value {
    let place = crash.place.as_ref();
    json!({
        "thread_id": crash.thread, "thread": crash.thread_name, "time_ns": crash.time_ns,
        "message": crash.message, "stack": crash.stack,
        "file": place.map(|call| &call.file), "line": place.map(|call| call.line),
    })
}

fn function_row(function: &Function) -> FunctionRow<'_> {
    let Function { ref name, ref file, line, self_ns, total_ns, .. } = *function;
    FunctionRow { name, file: file.as_deref(), line, self_ns, total_ns }
}

fn frames_json<'a>(profile: &'a Profile, set: &'a FrameSet) -> FramesRow<'a> {
    let count = set.durations.count();
    FramesRow {
        name: &set.name,
        count,
        total_ns: set.total_ns,
        mean_ns: set.total_ns.checked_div(count),
        percentiles: (&set.durations).into(),
        is_zone: set.is_zone,
        slowest: SlowestFields::new(profile, &set.slowest),
    }
}

fn phase_json(phase: &Phase) -> Value {
    let kernels = phase.kernels.iter().map(
        |kernel| json!({"name": kernel.name, "count": kernel.count, "device_ns": kernel.device_ns}),
    );
    json!({
        "name": phase.name, "file": phase.file, "line": phase.line, "duration_ns": phase.duration_ns,
        "launch_count": phase.launch_count, "launch_ns": phase.launch_ns, "idle_ns": phase.idle_ns,
        "gpu_zone_count": phase.gpu_zone_count(), "device_ns": phase.device_ns(),
        "gpu_zones": kernels.collect::<Value>(),
    })
}

fn plot_json(plot: &Plot) -> Value {
    let unit = ["number", "bytes", "percent", "watts"].get(usize::from(plot.format));
    json!({
        "name": plot.name, "unit": unit.unwrap_or(&"number"), "count": plot.count,
        "min": plot.min, "max": plot.max, "mean": plot.mean, "last": plot.last,
    })
}

fn lock_json(lock: &Lock) -> Value {
    json!({
        "name": lock.name, "file": lock.file, "line": lock.line,
        "acquisition_count": lock.acquisitions, "contended_count": lock.contended,
        "wait_ns": lock.wait_ns, "max_wait_ns": lock.longest_wait_ns, "hold_ns": lock.hold_ns,
    })
}
