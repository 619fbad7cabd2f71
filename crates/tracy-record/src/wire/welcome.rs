//! What a client says about itself once the handshake succeeds.

use super::dialect::Dialect;
use super::fields::Reader;

const PROGRAM_BYTES: usize = 64;
const HOST_BYTES: usize = 1024;
/// An on-demand client follows the welcome with its frame count and the time.
pub const ON_DEMAND_BYTES: usize = 16;

const ON_DEMAND: u8 = 1;
const MEMORY_FAULTS_EXPECTED: u8 = 2;
const SENDS_CODE: u8 = 4;
const SPLITS_SAMPLES: u8 = 8;
const MIXES_IN_WAITS: u8 = 16;

#[derive(Clone, Debug)]
pub struct Welcome {
    pub dialect: Dialect,
    /// As received, for the journal.
    pub bytes: Vec<u8>,
    pub ns_per_tick: f64,
    pub start_ticks: i64,
    pub ready_ticks: i64,
    pub queue_delay_ticks: i64,
    pub resolution_ticks: i64,
    pub date: u64,
    pub executable_date: u64,
    pub process_id: u64,
    pub sampling_period: i64,
    pub on_demand: bool,
    /// The platform frees and reuses memory behind the program's back.
    pub memory_faults_expected: bool,
    /// The client gives out machine code and source files.
    pub sends_code: bool,
    /// One sample arrives as two stacks with the same time, the kernel's and the program's.
    pub splits_samples: bool,
    /// The stack taken at a context switch arrives as an ordinary sample, with the time of the switch.
    pub mixes_in_waits: bool,
    pub cpu_architecture: u8,
    pub cpu_maker: [u8; 12],
    pub cpu_id: u32,
    pub program: Vec<u8>,
    pub host: Vec<u8>,
    /// These two are 0 without the on-demand part.
    pub frames_before: u64,
    pub connection_ticks: i64,
    /// Not the client's: how much of a run that is too long for a trace's clock comes before the trace's start.
    pub skipped_ns: i64,
}

impl Welcome {
    /// The time of a reading of the client's clock.
    #[inline]
    pub fn time_of(&self, ticks: i64) -> i64 {
        self.duration(ticks.wrapping_sub(self.start_ticks)).saturating_sub(self.skipped_ns)
    }

    /// The other way round.
    pub fn ticks_at(&self, time: i64) -> i64 {
        self.start_ticks.wrapping_add(
            (time.saturating_add(self.skipped_ns) as f64 / self.ns_per_tick).round() as i64,
        )
    }

    #[inline]
    pub fn duration(&self, ticks: i64) -> i64 {
        (ticks as f64 * self.ns_per_tick) as i64
    }

    /// When the program's own time began, or the connection of an on-demand client.
    pub fn run_start(&self) -> i64 {
        self.time_of(if self.on_demand { self.connection_ticks } else { self.ready_ticks }).max(0)
    }

    /// Without the on-demand part.
    pub fn size(dialect: Dialect) -> usize {
        8 * (8 + usize::from(dialect.queue_delay)) + 18 + PROGRAM_BYTES + HOST_BYTES
    }

    /// `bytes` may end with the on-demand part.
    pub fn parse(dialect: Dialect, bytes: &[u8]) -> Result<Self, String> {
        let welcome = Self::read(dialect, bytes).ok_or("its welcome is cut short")?;
        if !(welcome.ns_per_tick > 0.0 && welcome.ns_per_tick.is_finite()) {
            return Err(format!("its timer cannot tick every {} ns", welcome.ns_per_tick));
        }
        Ok(welcome)
    }

    fn read(dialect: Dialect, bytes: &[u8]) -> Option<Self> {
        let mut reader = Reader { rest: bytes, dialect };
        let ns_per_tick = reader.read::<f64>()?;
        let start_ticks = reader.read::<i64>()?;
        let ready_ticks = reader.read::<i64>()?;
        let queue_delay_ticks = if dialect.queue_delay { reader.read::<i64>()? } else { 0 };
        let resolution_ticks = reader.read::<i64>()?;
        let date = reader.read::<u64>()?;
        let executable_date = reader.read::<u64>()?;
        let process_id = reader.read::<u64>()?;
        let sampling_period = reader.read::<i64>()?;
        let flags = reader.read::<u8>()?;
        let cpu_architecture = reader.read::<u8>()?;
        let cpu_maker = reader.read::<[u8; 12]>()?;
        let cpu_id = reader.read::<u32>()?;
        let program = read_text(&mut reader, PROGRAM_BYTES)?;
        let host = read_text(&mut reader, HOST_BYTES)?;
        let frames_before = reader.read::<u64>().unwrap_or(0);
        let connection_ticks = reader.read::<i64>().unwrap_or(0);
        Some(Self {
            dialect,
            bytes: bytes.to_vec(),
            ns_per_tick,
            start_ticks,
            ready_ticks,
            queue_delay_ticks,
            resolution_ticks,
            date,
            executable_date,
            process_id,
            sampling_period,
            on_demand: flags & ON_DEMAND != 0,
            memory_faults_expected: flags & MEMORY_FAULTS_EXPECTED != 0,
            sends_code: flags & SENDS_CODE != 0,
            splits_samples: flags & SPLITS_SAMPLES != 0,
            mixes_in_waits: flags & MIXES_IN_WAITS != 0,
            cpu_architecture,
            cpu_maker,
            cpu_id,
            program,
            host,
            frames_before,
            connection_ticks,
            skipped_ns: 0,
        })
    }
}

/// A text in a buffer of `size` bytes, whose last byte is always taken for a NUL.
fn read_text(reader: &mut Reader, size: usize) -> Option<Vec<u8>> {
    let buffer = &reader.bytes(size)?[..size - 1];
    Some(buffer.iter().copied().take_while(|&byte| byte != 0).collect())
}
