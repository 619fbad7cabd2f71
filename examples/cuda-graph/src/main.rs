//! Runs a chain of small kernels launch by launch, then as a CUDA graph, and compares the times.
//!
//! `cargo tracy run -p cuda-graph`. `cpp/cuda_graph.cpp` does the same work in C++.

mod saxpy;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use cudarc::driver::CudaGraph;
use cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use saxpy::{Result, Saxpy};
use tracy_instrument::zone;
use tracy_instrument_cuda::Context;

const CHAIN: u32 = 32;
const ROUNDS: u32 = 2_000;

fn main() -> ExitCode {
    match compare() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn compare() -> Result<()> {
    let gpu = saxpy::first_gpu()?;
    let mut profiler = Context::named("cuda-graph")?;
    profiler.start()?;
    let mut saxpy = Saxpy::new(&gpu)?;

    saxpy.zero_y()?;
    let stream_time = launch_one_by_one(&mut saxpy)?;
    check(saxpy.first_y()?)?;
    profiler.collect();

    let graph = capture(&mut saxpy)?;
    saxpy.zero_y()?;
    let graph_time = replay(&graph, &saxpy)?;
    check(saxpy.first_y()?)?;

    // Freed first, so that the trace shows it.
    drop((graph, saxpy));
    profiler.stop();

    println!("stream launches: {:.3} ms", stream_time.as_secs_f64() * 1e3);
    println!("graph launches: {:.3} ms", graph_time.as_secs_f64() * 1e3);
    println!("speed-up: {:.2}", stream_time.div_duration_f64(graph_time));
    Ok(())
}

fn launch_one_by_one(saxpy: &mut Saxpy) -> Result<Duration> {
    zone!("stream launches");
    let started = Instant::now();
    for _ in 0..ROUNDS * CHAIN {
        saxpy.launch()?;
    }
    saxpy.stream.synchronize()?;
    Ok(started.elapsed())
}

/// While a stream is captured, its launches become the graph's nodes and do not run.
fn capture(saxpy: &mut Saxpy) -> Result<CudaGraph> {
    zone!("graph capture");
    saxpy.stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)?;
    for _ in 0..CHAIN {
        saxpy.launch()?;
    }
    let graph = saxpy.stream.end_capture(CUgraphInstantiate_flags(0))?;
    let graph = graph.ok_or("the capture gave no graph")?;
    graph.upload()?;
    Ok(graph)
}

fn replay(graph: &CudaGraph, saxpy: &Saxpy) -> Result<Duration> {
    zone!("graph launches");
    let started = Instant::now();
    for _ in 0..ROUNDS {
        graph.launch()?;
    }
    saxpy.stream.synchronize()?;
    Ok(started.elapsed())
}

/// Each sum is rounded to an `f32`, so the result is close but not exact.
fn check(y: f32) -> Result<()> {
    let expected = (ROUNDS * CHAIN) as f32 * saxpy::A * saxpy::X;
    if (y - expected).abs() <= 0.005 * expected {
        Ok(())
    } else {
        Err(format!("y[0] is {y}, which is not within 0.5% of {expected}").into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The kernel's `fma.rn.f32` is IEEE 754's fused multiply-add, as `mul_add` is.
    fn y_after(launches: u32) -> f32 {
        (0..launches).fold(0.0, |y, _| saxpy::A.mul_add(saxpy::X, y))
    }

    #[test]
    fn the_check_allows_for_rounding() {
        let y = y_after(ROUNDS * CHAIN);
        assert!((f64::from(y) / 0.064 - 1.0).abs() < 0.005, "{y}");
        check(y).unwrap();
    }

    #[test]
    fn the_check_notices_a_lost_node_and_a_missed_zeroing() {
        for y in [y_after(ROUNDS * (CHAIN - 1)), y_after(2 * ROUNDS * CHAIN), 0.0, f32::NAN] {
            assert!(check(y).is_err(), "{y}");
        }
    }
}
