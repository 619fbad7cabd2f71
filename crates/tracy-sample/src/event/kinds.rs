use tracy_builder::Run;
use tracy_trace::conventions::UNKNOWN;
use tracy_trace::{Anchor, MachineTime};

/// Times are those of [`Reading::monotonic_ns`]. Threads have the ids that the program itself sees.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// Always the first.
    Program(Program),
    /// Taken within a moment of the events that follow it.
    Clocks(Reading),
    ThreadName {
        thread: u32,
        name: String,
    },
    Sample(Sample),
    Ran {
        thread: u32,
        run: Run,
    },
    /// Follows the first sample that needs it.
    Instruction(Instruction),
    Symbol(Symbol),
    /// The kernel had no room for this many samples or other events.
    Lost(u64),
    /// Why the program, or a thread of it, cannot be sampled.
    Refused(String),
    /// Threads that were gone before they were looked at have run for this many nanoseconds.
    Unseen(u64),
    /// The program exited, or its process began another.
    Ended(i64),
}

/// One executable's run in one process.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    /// As this machine sees it.
    pub process_id: u32,
    /// The executable's file name.
    pub name: String,
    /// When that file was last changed, in seconds since 1970.
    pub executable_date: u64,
    /// When it began, or when we attached to it.
    pub start_ns: i64,
    /// The running time that one sample stands for.
    pub period_ns: i64,
    /// Whether the sampler sees the time that it spends in the kernel.
    pub sees_kernel: bool,
    /// As Tracy numbers them.
    pub cpu_architecture: u8,
    /// Describes the machine.
    pub host: String,
    /// Taken at about `start_ns`.
    pub clocks: Reading,
}

/// The clocks of this machine at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reading {
    /// Since 1970.
    pub date_ns: i64,
    /// `CLOCK_MONOTONIC_RAW`.
    pub monotonic_ns: i64,
    /// The time stamp counter on x86-64, and elsewhere the same as `monotonic_ns`.
    pub ticks: i64,
}

impl Reading {
    /// Ties a trace's `time` to this reading, which was taken on this machine.
    pub fn anchor(self, time: i64) -> Anchor {
        let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok();
        let machine =
            boot.map(|boot| MachineTime { boot: boot.trim().into(), ns: self.monotonic_ns });
        Anchor { time, date_ns: self.date_ns, machine }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sample {
    pub thread: u32,
    pub time: i64,
    /// How many periods it stands for.
    pub count: u32,
    /// Whether the stack reaches the thread's start.
    pub is_whole: bool,
    /// How many outermost frames it shares with the thread's last sample.
    pub shared: u32,
    /// The others, outermost first.
    pub frames: Vec<Frame>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Frame {
    pub address: u64,
    /// Whether it is the place after a call, and not the next instruction to run.
    pub is_return: bool,
}

impl Frame {
    /// An address within the instruction that the frame's time belongs to.
    pub fn instruction(self) -> u64 {
        self.address.wrapping_sub(self.is_return.into())
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instruction {
    pub address: u64,
    /// The path of the executable or library.
    pub image: String,
    /// Innermost first. All but the last are inlined.
    pub functions: Vec<Function>,
}

impl Instruction {
    pub fn unknown(address: u64) -> Self {
        let function =
            Function { name: UNKNOWN.into(), file: UNKNOWN.into(), ..Function::default() };
        Self { address, image: UNKNOWN.into(), functions: vec![function] }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    pub name: String,
    pub file: String,
    /// 0 if unknown, as is `symbol`.
    pub line: u32,
    pub symbol: u64,
    pub size: u32,
}

/// A function that was not inlined.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Symbol {
    /// With the place where it starts.
    pub function: Function,
    pub image: String,
    /// When its image was last changed, in seconds since 1970.
    pub image_date: u64,
    pub code: Vec<u8>,
    /// The function that starts right at its end, if any does.
    pub neighbour: Vec<Function>,
}
