//! Traces that strain the report. They are built directly, since they need samples and source files.

use std::fs::File;
use std::path::PathBuf;

use anyhow::Result;
use tracy_builder::{
    Builder, Coverage, Function, Location, LocationHandle, Options, StackEntry, StackHandle,
    ThreadHandle,
};
use tracy_trace::FileVersion;

use super::context::Bench;

const SAMPLING_PERIOD_NS: i64 = 100_000;
const FUNCTION_LINES: u32 = 20;
const FUNCTIONS_IN_FILE: u32 = 10;

/// `count` random nests of two zones, each 30 deep.
pub fn paths(bench: &Bench, count: u32) -> Result<PathBuf> {
    const DEPTH: u32 = 30;
    let mut program = Program::new();
    program.add_file(0);
    let zones = [program.location("expression", 0), program.location("term", 1)];
    for number in 0..count {
        let path = number.wrapping_mul(2_654_435_761) >> 2;
        for depth in 0..DEPTH {
            program.begin(&zones[(path >> depth & 1) as usize]);
        }
        (0..DEPTH).for_each(|_| program.end());
    }
    program.save(bench, &format!("paths-{count}"))
}

/// `count` zone names on one line, in a function whose every line is sampled.
pub fn names(bench: &Bench, count: u32) -> Result<PathBuf> {
    let mut program = Program::new();
    program.add_file(0);
    let stacks = program.stacks_of(0);
    for number in 0..count {
        let zone = program.location(&format!("load asset {number}"), 0);
        program.sampled_zone(&zone, &stacks);
    }
    program.save(bench, &format!("names-{count}"))
}

/// `count` functions with a zone each, ten to a file, whose every line is sampled.
pub fn cost_centres(bench: &Bench, count: u32) -> Result<PathBuf> {
    let mut program = Program::new();
    (0..count / FUNCTIONS_IN_FILE).for_each(|file| program.add_file(file));
    for function in 0..count {
        let zone = program.location(&function_name(function), function);
        let stacks = program.stacks_of(function);
        program.sampled_zone(&zone, &stacks);
    }
    program.save(bench, &format!("centres-{count}"))
}

/// One thread, which runs numbered functions.
struct Program {
    builder: Builder,
    thread: ThreadHandle,
    time: i64,
}

fn function_name(function: u32) -> String {
    format!("step_{function}")
}

fn path_of(function: u32) -> String {
    format!("src/part_{}.rs", function / FUNCTIONS_IN_FILE)
}

fn first_line(function: u32) -> u32 {
    function % FUNCTIONS_IN_FILE * FUNCTION_LINES + 1
}

impl Program {
    fn new() -> Self {
        let mut options = Options::new(b"shapes", FileVersion::NEWEST);
        options.header.sampling_period = SAMPLING_PERIOD_NS;
        let mut builder = Builder::new(options);
        let thread = builder.thread(1);
        builder.set_thread_name(thread, b"main");
        Self { builder, thread, time: 0 }
    }

    fn add_file(&mut self, file: u32) {
        let first = file * FUNCTIONS_IN_FILE;
        let mut text = String::new();
        for function in first..first + FUNCTIONS_IN_FILE {
            text += &format!("fn {}(state: &mut State) {{\n", function_name(function));
            for line in 2..FUNCTION_LINES {
                text += &format!("    state.total = state.total * {line} + {function};\n");
            }
            text += "}\n";
        }
        self.builder.add_source_file(path_of(first).as_bytes(), text.as_bytes());
    }

    fn location(&mut self, name: &str, function: u32) -> LocationHandle {
        self.builder.location(Location {
            name: name.as_bytes(),
            function: function_name(function).as_bytes(),
            file: path_of(function).as_bytes(),
            line: first_line(function) + 1,
            color: 0,
        })
    }

    /// A stack for each line of the function's body.
    fn stacks_of(&mut self, function: u32) -> Vec<StackHandle> {
        let name = function_name(function);
        let file = path_of(function);
        let symbol = u64::from((function + 1) * FUNCTION_LINES);
        let stack_at = |offset: u32| {
            let address = symbol + u64::from(offset);
            let instruction = self.builder.add_instruction(address, b"shapes");
            let function = Function {
                name: name.as_bytes(),
                file: file.as_bytes(),
                line: first_line(function) + offset,
                symbol,
                size: FUNCTION_LINES,
                inlined: false,
            };
            self.builder.add_function(instruction, function);
            self.builder.stack(&[StackEntry::at(address)])
        };
        (1..FUNCTION_LINES - 1).map(stack_at).collect()
    }

    fn begin(&mut self, zone: &LocationHandle) {
        self.time += 100;
        self.builder.zone_begin(self.thread, self.time, zone);
    }

    fn end(&mut self) {
        self.time += 100;
        self.builder.zone_end(self.thread, self.time);
    }

    fn sampled_zone(&mut self, zone: &LocationHandle, stacks: &[StackHandle]) {
        self.begin(zone);
        for &stack in stacks {
            self.time += SAMPLING_PERIOD_NS;
            self.builder.sample(self.thread, self.time, stack);
        }
        self.end();
    }

    fn save(self, bench: &Bench, name: &str) -> Result<PathBuf> {
        let path = bench.scratch.path().join(format!("{name}.tracy"));
        self.builder.finish(Coverage::ToProgramEnd).save(&mut File::create(&path)?)?;
        Ok(path)
    }
}
