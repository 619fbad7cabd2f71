//! Every figure of a profile as one JSON document.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};

use super::hot_lines::hot_lines;
use super::zone_row::{Percentiles, ZoneRow, zone_rows};
use crate::model::{Crash, Filter, FrameSet, Function, Lock, Phase, Plot, Pool, Profile};

/// Raised when a field of the JSON changes its meaning or goes away.
const SCHEMA: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    /// Absent for a snapshot.
    tracy_version: Option<&'a str>,
    program: &'a str,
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
    zones: Vec<ZoneRow<'a>>,
    gpu_zones: Vec<ZoneRow<'a>>,
    gpu_phases: Vec<Value>,
    hot_lines: Vec<Value>,
    other_lines: Value,
    samples_without_line: Value,
    functions: Vec<FunctionRow<'a>>,
    frames: Vec<FramesRow<'a>>,
    plots: Vec<Value>,
    pools: Vec<Value>,
    locks: Vec<Value>,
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
    slowest: Vec<Value>,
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
        let document = Document {
            schema: SCHEMA,
            tracy_version: (!self.is_snapshot()).then_some(&self.tracy_version),
            program: &self.program,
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
            zones: zone_rows(self, &self.zones).collect(),
            gpu_zones: zone_rows(self, &self.gpu).collect(),
            gpu_phases: self.phases.iter().map(phase_json).collect(),
            hot_lines,
            other_lines: json!({"count": other_lines.count, "self_ns": other_lines.amount}),
            samples_without_line: json!({
                "count": self.lineless_samples.count, "self_ns": self.lineless_samples.amount,
            }),
            functions: self.functions.iter().map(function_row).collect(),
            frames: self.frames.iter().map(frames_json).collect(),
            plots: self.plots.iter().map(plot_json).collect(),
            pools: self.pools.iter().map(|pool| self.pool_json(pool)).collect(),
            locks: self.locks.iter().map(lock_json).collect(),
        };
        serde_json::to_writer_pretty(&mut *out, &document)?;
        writeln!(out)
    }

    fn pool_json(&self, pool: &Pool) -> Value {
        let never_freed = pool.leaks.iter().map(|leak| {
            let file = leak.place.map(|place| &self.files[place.file].path);
            let line = leak.place.map(|place| place.line);
            json!({"file": file, "line": line, "count": leak.count, "size_bytes": leak.bytes})
        });
        json!({
            "name": pool.name, "allocation_count": pool.allocations,
            "allocated_bytes": pool.allocated_bytes,
            "peak_bytes": pool.peak_bytes, "peak_at_ns": pool.peak_at_ns,
            "never_freed": never_freed.collect::<Value>(),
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

fn frames_json(set: &FrameSet) -> FramesRow<'_> {
    let count = set.durations.count();
    let slowest = set.slowest.iter().map(|frame| {
        json!({"number": frame.number, "start_ns": frame.start_ns, "duration_ns": frame.duration_ns})
    });
    FramesRow {
        name: &set.name,
        count,
        total_ns: set.total_ns,
        mean_ns: set.total_ns.checked_div(count),
        percentiles: (&set.durations).into(),
        slowest: slowest.collect(),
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
