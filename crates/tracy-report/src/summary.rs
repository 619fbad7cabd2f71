//! Summaries for other programs: JSON, CSV and folded stacks.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};

use crate::histogram::Histogram;
use crate::model::{Centre, Costs, FrameSet, Heat, Lock, Phase, Plot, Pool, Spot, Tree};
use crate::{Escaped, Profile};

/// Raised when a field of the JSON changes its meaning or goes away.
const SCHEMA: u32 = 1;
const HOT_LINES: usize = 100;
const CSV_HEADER: &str = "kind,name,function,file,line,count,open_count,total_ns,outermost_ns,\
    self_ns,share,mean_ns,min_ns,median_ns,p90_ns,p99_ns,max_ns,thread_count,saved_ns";

/// What folded stacks are made of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stacks {
    /// Samples if there are any, else zones.
    #[default]
    Auto,
    /// Sampled call stacks.
    Samples,
    /// Nested zones.
    Zones,
    /// Nested GPU zones, in device time.
    Gpu,
}

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    /// Absent for a snapshot.
    tracy_version: Option<&'a str>,
    program: &'a str,
    recorded_at_unix_s: u64,
    duration_ns: u64,
    zone_count: u64,
    gpu_zone_count: u64,
    sample_count: u64,
    warnings: Vec<Value>,
    threads: Vec<Value>,
    zones: Vec<Zone<'a>>,
    gpu_zones: Vec<Zone<'a>>,
    gpu_phases: Vec<Value>,
    hot_lines: Vec<Value>,
    frames: Vec<Frames<'a>>,
    plots: Vec<Value>,
    pools: Vec<Value>,
    locks: Vec<Value>,
}

#[derive(Serialize)]
struct Zone<'a> {
    name: &'a str,
    function: &'a str,
    file: &'a str,
    line: u32,
    count: u64,
    open_count: u64,
    total_ns: u64,
    outermost_ns: u64,
    self_ns: u64,
    share: f64,
    mean_ns: u64,
    #[serde(flatten)]
    spread: Spread,
    thread_count: u64,
    saved_ns: u64,
    latency: Option<Calls>,
}

#[derive(Serialize)]
struct Calls {
    call_count: u64,
    total_ns: u64,
    mean_ns: u64,
    #[serde(flatten)]
    spread: Spread,
}

#[derive(Serialize)]
struct Frames<'a> {
    name: &'a str,
    count: u64,
    total_ns: u64,
    mean_ns: Option<u64>,
    #[serde(flatten)]
    spread: Spread,
    slowest: Vec<Value>,
}

/// All unknown for a source that keeps only sums.
#[derive(Serialize)]
struct Spread {
    min_ns: Option<u64>,
    median_ns: Option<u64>,
    p90_ns: Option<u64>,
    p99_ns: Option<u64>,
    max_ns: Option<u64>,
}

impl From<&Histogram> for Spread {
    fn from(durations: &Histogram) -> Self {
        let [min_ns, median_ns, p90_ns, p99_ns, max_ns] = [0.0, 0.5, 0.9, 0.99, 1.0]
            .map(|fraction| (durations.count() > 0).then(|| durations.quantile(fraction)));
        Self { min_ns, median_ns, p90_ns, p99_ns, max_ns }
    }
}

impl Profile {
    /// The id and the name of each thread.
    pub fn threads(&self) -> impl Iterator<Item = (u64, &str)> {
        self.threads.iter().map(|thread| (thread.id, &*thread.name))
    }

    /// Writes every figure as one JSON object, whose `schema` field gives the layout's version.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let heat = if self.main_heat == Heat::Samples { Heat::Samples } else { Heat::Zones };
        let hot_lines = self.hottest(heat).into_iter().take(HOT_LINES);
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
            zone_count: self.zones.zone_count(),
            gpu_zone_count: self.gpu.zone_count(),
            sample_count: self.sample_count,
            warnings: warnings.collect(),
            threads: threads.collect(),
            zones: self.zone_rows(&self.zones).collect(),
            gpu_zones: self.zone_rows(&self.gpu).collect(),
            gpu_phases: self.phases.iter().map(phase_json).collect(),
            hot_lines: hot_lines.map(|(file, spot)| self.hot_line_json(file, spot)).collect(),
            frames: self.frames.iter().map(frames_json).collect(),
            plots: self.plots.iter().map(plot_json).collect(),
            pools: self.pools.iter().map(|pool| self.pool_json(pool)).collect(),
            locks: self.locks.iter().map(lock_json).collect(),
        };
        serde_json::to_writer_pretty(&mut *out, &document)?;
        writeln!(out)
    }

    /// Writes a row for each cost centre. No name can act as a formula in a spreadsheet.
    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{CSV_HEADER}")?;
        for (kind, costs) in [("cpu", &self.zones), ("gpu", &self.gpu)] {
            for zone in self.zone_rows(costs) {
                let Zone { line, count, open_count, total_ns, outermost_ns, self_ns, .. } = zone;
                let Spread { min_ns, median_ns, p90_ns, p99_ns, max_ns } = zone.spread;
                let texts = [zone.name, zone.function, zone.file].map(csv_text).join(",");
                let spread = [min_ns, median_ns, p90_ns, p99_ns, max_ns]
                    .map(|ns| ns.map(|ns| ns.to_string()).unwrap_or_default())
                    .join(",");
                write!(out, "{kind},{texts},{line},{count},{open_count},{total_ns},")?;
                write!(out, "{outermost_ns},{self_ns},{:.6},", zone.share)?;
                writeln!(out, "{},{spread},{},{}", zone.mean_ns, zone.thread_count, zone.saved_ns)?;
            }
        }
        Ok(())
    }

    fn stacks(&self, stacks: Stacks) -> &Tree {
        match stacks {
            Stacks::Auto if self.has_stacks(Stacks::Samples) => &self.sample_tree,
            Stacks::Auto | Stacks::Zones => &self.zones.tree,
            Stacks::Samples => &self.sample_tree,
            Stacks::Gpu => &self.gpu.tree,
        }
    }

    /// Whether [`Self::write_folded`] has anything to write.
    pub fn has_stacks(&self, stacks: Stacks) -> bool {
        self.stacks(stacks).nodes.len() > 1
    }

    /// Writes `outer;inner NANOSECONDS` for each path with self time, as flame graph tools read it.
    pub fn write_folded(&self, stacks: Stacks, out: &mut dyn Write) -> io::Result<()> {
        let tree = self.stacks(stacks);
        let labels: Vec<_> = tree.labels.iter().map(|label| folded_label(label)).collect();
        // Nodes whose paths read alike are merged on the way down, so that each path has one line.
        let (mut path, mut pending) = (Vec::new(), vec![(0, "", vec![0])]);
        while let Some((depth, label, alike)) = pending.pop() {
            let (mut self_ns, mut children) = (0u64, BTreeMap::<&str, Vec<usize>>::new());
            for node in alike.iter().filter_map(|&node| tree.nodes.get(node)) {
                self_ns = self_ns.saturating_add(node.self_ns);
                for &child in &node.children {
                    children.entry(&labels[tree.nodes[child].label]).or_default().push(child);
                }
            }
            path.truncate(depth);
            path.push(label);
            if depth > 0 && self_ns > 0 {
                writeln!(out, "{} {self_ns}", path[1..].join(";"))?;
            }
            pending.extend(children.into_iter().rev().map(|(label, all)| (depth + 1, label, all)));
        }
        Ok(())
    }

    fn zone_rows<'a>(&'a self, costs: &'a Costs) -> impl Iterator<Item = Zone<'a>> {
        costs.centres.iter().map(|centre: &Centre| Zone {
            name: &centre.name,
            function: &centre.function,
            file: &centre.file,
            line: centre.line,
            count: centre.count,
            open_count: centre.open_count,
            total_ns: centre.total_ns,
            outermost_ns: centre.outermost_ns,
            self_ns: centre.self_ns,
            share: self.share(centre.self_ns),
            mean_ns: centre.mean_ns(),
            spread: (&centre.durations).into(),
            thread_count: centre.threads,
            saved_ns: centre.saved_ns,
            latency: centre.latency.as_ref().map(|latency| Calls {
                call_count: latency.calls(),
                total_ns: latency.total_ns,
                mean_ns: latency.per_call(latency.total_ns),
                spread: (&latency.durations).into(),
            }),
        })
    }

    fn hot_line_json(&self, file: usize, spot: &Spot) -> Value {
        let file = &self.files[file];
        let functions =
            spot.functions.iter().map(|(name, ns)| json!({"name": name, "self_ns": ns}));
        json!({
            "file": file.path, "line": spot.line, "last_line": spot.lines.end.saturating_sub(1),
            "from": if spot.heat == Heat::Samples { "samples" } else { "zones" },
            "self_ns": spot.amount, "share": self.share(spot.amount),
            "source": file.source.as_ref().map(|source| source.line(spot.line).trim()),
            "functions": functions.collect::<Value>(),
        })
    }

    fn pool_json(&self, pool: &Pool) -> Value {
        let never_freed = pool.leaks.iter().map(|leak| {
            let (file, line) =
                leak.place.map(|(file, line)| (&self.files[file].path, line)).unzip();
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

fn frames_json(set: &FrameSet) -> Frames<'_> {
    let (count, total_ns) = (set.durations.count(), set.total_ns);
    let slowest = set.slowest.iter().map(|(number, start, duration)| {
        json!({"number": number, "start_ns": start, "duration_ns": duration})
    });
    let (mean_ns, spread) = (total_ns.checked_div(count), (&set.durations).into());
    Frames { name: &set.name, count, total_ns, mean_ns, spread, slowest: slowest.collect() }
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

/// Quotes do not stop a spreadsheet from running a formula, but an apostrophe does.
fn csv_text(text: &str) -> String {
    let text = Escaped(text).to_string();
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    format!("\"{}{}\"", if is_formula { "'" } else { "" }, text.replace('"', "\"\""))
}

/// The format has no escape for its separator.
fn folded_label(label: &str) -> String {
    match label.trim() {
        "" => "(unnamed)".into(),
        label => Escaped(label).to_string().replace(';', ","),
    }
}
