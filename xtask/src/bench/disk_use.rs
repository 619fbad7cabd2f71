//! How much a recorder keeps on disk, in seconds of its client's stream.
//!
//! Bytes cannot be compared between runs: the same program sends two or three times as many when its times
//! compress badly.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};

#[derive(Default)]
pub struct DiskUse {
    /// Each moment, with the bytes that loopback had carried by then.
    stream: Vec<(Instant, u64)>,
    /// For each of those.
    kept: Vec<Kept>,
}

#[derive(Clone, Copy)]
pub struct Kept {
    pub seconds: f64,
    pub megabytes: f64,
}

impl DiskUse {
    pub fn observe(&mut self, recorder: u32, folder: &Path) -> Result<()> {
        let sizes = sizes_open_in(recorder, folder);
        let now = Instant::now();
        let sent = loopback_bytes()?;
        self.stream.push((now, sent));
        let seconds_to_send = |size: &u64| {
            let first = self.stream.partition_point(|&(_, earlier)| earlier + size < sent);
            (now - self.stream[first].0).as_secs_f64()
        };
        self.kept.push(Kept {
            seconds: sizes.iter().map(seconds_to_send).sum(),
            megabytes: sizes.iter().sum::<u64>() as f64 / 1e6,
        });
        Ok(())
    }

    /// Over the second half of the run. It rises and falls with each window, so a longer run would have a higher
    /// peak by chance alone.
    pub fn late_mean(&self) -> Kept {
        let late = &self.kept[self.kept.len() / 2..];
        let mean = |of: fn(&Kept) -> f64| late.iter().map(of).sum::<f64>() / late.len() as f64;
        Kept { seconds: mean(|kept| kept.seconds), megabytes: mean(|kept| kept.megabytes) }
    }
}

fn loopback_bytes() -> Result<u64> {
    let table = fs::read_to_string("/proc/net/dev")?;
    let row = table.lines().find_map(|line| line.trim_start().strip_prefix("lo:"));
    let received = row.and_then(|row| row.split_whitespace().next());
    Ok(received.context("`/proc/net/dev` has no loopback")?.parse()?)
}

/// With the files that have no name.
fn sizes_open_in(process: u32, folder: &Path) -> Vec<u64> {
    let descriptors = fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten();
    let size = |entry: fs::DirEntry| {
        Some((fs::read_link(entry.path()).ok()?, fs::metadata(entry.path()).ok()?.len()))
    };
    let sizes: HashMap<_, _> =
        descriptors.filter_map(size).filter(|(path, _)| path.starts_with(folder)).collect();
    sizes.into_values().collect()
}
