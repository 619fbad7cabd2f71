//! What a client says about itself once the handshake succeeds.

use super::{Dialect, Fields};

const PROGRAM_BYTES: usize = 64;
const HOST_BYTES: usize = 1024;
/// An on-demand client follows the welcome with its frame count and the time.
pub const ON_DEMAND_BYTES: usize = 16;

#[derive(Clone, Debug)]
pub struct Welcome {
    pub dialect: Dialect,
    /// As received, for the partial file.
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
    pub sends_code: bool,
    /// One sample arrives as two stacks with the same time, the kernel's and the program's.
    pub splits_samples: bool,
    pub cpu_architecture: u8,
    pub cpu_maker: [u8; 12],
    pub cpu_id: u32,
    pub program: Vec<u8>,
    pub host: Vec<u8>,
    pub frames_before: u64,
    pub connection_ticks: i64,
}

impl Welcome {
    pub fn size(dialect: Dialect) -> usize {
        8 * (8 + usize::from(dialect.queue_delay)) + 18 + PROGRAM_BYTES + HOST_BYTES
    }

    /// `bytes` may end with the on-demand part.
    pub fn parse(dialect: Dialect, bytes: &[u8]) -> Result<Self, String> {
        let mut fields = Fields(bytes);
        let (ns_per_tick, start_ticks, ready_ticks) = (fields.f64(), fields.i64(), fields.i64());
        if !(ns_per_tick > 0.0 && ns_per_tick.is_finite()) {
            return Err(format!("its timer cannot tick every {ns_per_tick} ns"));
        }
        let queue_delay_ticks = if dialect.queue_delay { fields.i64() } else { 0 };
        let (resolution_ticks, date, executable_date) = (fields.i64(), fields.u64(), fields.u64());
        let (process_id, sampling_period, flags) = (fields.u64(), fields.i64(), fields.u8());
        let text =
            |bytes: &[u8]| Fields(&bytes[..bytes.len().saturating_sub(1)]).c_string().to_vec();
        Ok(Self {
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
            on_demand: flags & 1 != 0,
            memory_faults_expected: flags & 2 != 0,
            sends_code: flags & 4 != 0,
            splits_samples: flags & 8 != 0,
            cpu_architecture: fields.u8(),
            cpu_maker: fields.array(),
            cpu_id: fields.u32(),
            program: text(fields.bytes(PROGRAM_BYTES)),
            host: text(fields.bytes(HOST_BYTES)),
            frames_before: fields.u64(),
            connection_ticks: fields.i64(),
        })
    }
}
