use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::Result;

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Each command's median wall time in seconds. They take turns, so that a busy moment slows all alike.
pub fn wall_times<const N: usize>(mut commands: [Command; N], rounds: usize) -> Result<[f64; N]> {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (command, times) in commands.iter_mut().zip(&mut times) {
            let started = Instant::now();
            command.stdout(Stdio::null()).stderr(Stdio::null()).status()?;
            times.push(started.elapsed().as_secs_f64());
        }
    }
    Ok(times.map(median))
}
