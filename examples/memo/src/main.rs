//! Compiles formulas to straight-line code, and prints what each cost and what the cache saved.
//!
//! `cargo run -p memo --features timings -- [SNAPSHOT.json]`

mod compiler;
mod polynomial;

use std::process::ExitCode;
use std::time::Duration;

use compiler::Compiler;
use tracy_instrument::{cost, timings};

const SOURCE: &str = "
    line = x + 1
    square = line * line + x
    small = square * square * square * square + line
    medium = small * small * small * small + square
    large = medium * medium * medium * medium + small
    huge = large * large * large * large + medium
    left = huge * huge + large
    right = huge * large + 7
    main = left * right + left + huge";

fn main() -> ExitCode {
    let mut compiler = Compiler::new(SOURCE);
    let (bytes, run) = cost::measure(|| {
        ["main", "left", "right"].map(|name| compiler.compile(name).len()).iter().sum::<usize>()
    });
    let snapshot = timings::snapshot();

    let mut entries: Vec<_> = compiler.costs().collect();
    entries.sort_by(|(_, a), (_, b)| b.self_seconds().total_cmp(&a.self_seconds()));
    println!("{:<8} {:>10} {:>10} {:>10} {:>10}", "Entry", "Self", "Total", "Saved", "Finish");
    for (name, cost) in entries {
        let [own, total, saved, finish] = [
            cost.self_seconds(),
            cost.total_seconds(),
            cost.saved_seconds(),
            cost.finish_seconds(),
        ]
        .map(Duration::from_secs_f64);
        println!("{name:<8} {own:>10.2?} {total:>10.2?} {saved:>10.2?} {finish:>10.2?}");
    }
    let [total, saved] = [run.total_seconds(), run.saved_seconds()].map(Duration::from_secs_f64);
    println!("\n{bytes} bytes of code took {total:.2?}. The cache saved {saved:.2?}.\n");
    println!("{snapshot}");

    if let Some(Err(error)) = std::env::args_os().nth(1).map(|path| snapshot.save(path)) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
