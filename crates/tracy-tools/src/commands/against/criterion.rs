//! Criterion's own results.
//!
//! They must not replace the user's saved baselines. And only they tell how long a whole iteration took: a benchmark
//! runs for a fixed time, so its samples are the same however slow it is, and its zones may hold only a part of it.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;
use tracy_report::{Options, Profile};
use tracy_trace::conventions::{SNAPSHOT_VERSION, SNAPSHOT_VERSION_FIELD};

use crate::cargo::CRITERION_HOME;
use crate::diagnostic::{Context, Result};

/// Those of one run.
pub struct Results(TempDir);

impl Results {
    /// Sends them to a new folder in `parent`, if `command` makes any.
    pub fn redirect(command: &mut Command, parent: &Path) -> Result<Self> {
        let home = tempfile::tempdir_in(parent)
            .with_context(|| format!("cannot write in `{}`", parent.display()))?;
        command.env(CRITERION_HOME, std::path::absolute(home.path())?);
        Ok(Self(home))
    }

    /// Each benchmark as a zone whose calls are its iterations.
    pub fn to_profile(&self) -> Result<Option<Profile>> {
        let mut zones = Vec::new();
        add_benchmarks(self.0.path(), &mut zones);
        if zones.is_empty() {
            return Ok(None);
        }
        let snapshot = json!({
            SNAPSHOT_VERSION_FIELD: SNAPSHOT_VERSION, "program": "criterion",
            "recorded_at_unix_s": 0, "duration_ns": 0, "zones": zones,
        });
        Ok(Some(Profile::read(snapshot.to_string().as_bytes(), &Options::for_comparison())?))
    }
}

/// A benchmark's folder is up to three deep: its group, its function and its input.
fn add_benchmarks(folder: &Path, zones: &mut Vec<Value>) {
    zones.extend(as_zone(&folder.join("new")));
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            add_benchmarks(&entry.path(), zones);
        }
    }
}

fn as_zone(folder: &Path) -> Option<Value> {
    let read = |name| serde_json::from_slice::<Value>(&fs::read(folder.join(name)).ok()?).ok();
    let sample = read("sample.json")?;
    let numbers = |name: &str| {
        Some(Vec::from_iter(sample[name].as_array()?.iter().filter_map(Value::as_f64)))
    };
    let iterations = numbers("iters")?;
    let count: f64 = iterations.iter().sum();
    // A busy machine only adds time, so the fastest batch is the truest. A small one may have missed a rare cost.
    let most = iterations.iter().copied().reduce(f64::max)?;
    let batches = iterations.iter().zip(numbers("times")?).filter(|(size, _)| **size >= most / 2.0);
    let ns = (count * batches.map(|(size, ns)| ns / size).reduce(f64::min)?) as u64;
    Some(json!({
        "name": read("benchmark.json")?["full_id"].as_str()?, "file": "", "line": 0,
        "count": count as u64, "outermost_ns": ns, "self_ns": ns, "saved_ns": 0,
    }))
}
