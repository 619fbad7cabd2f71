//! The events and the rings of all CPUs, as one stream of records in the order of their times.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::time::Duration;

use super::event::{Config, share_ring};
use super::record::{self, HEADER_BYTES, Record};
use super::ring::Ring;
use crate::linux::procfs;

/// The rings count as our memory.
const MAX_TOTAL_BYTES: usize = 32 << 20;
const MAX_RING_BYTES: usize = 4 << 20;
/// What the kernel lets any user lock for each CPU.
const FREE_RING_BYTES: usize = 512 << 10;
/// For when other profilers have taken most of that.
const MIN_RING_BYTES: usize = 128 << 10;
const MAX_STACK_BYTES: usize = 32 << 10;
const MIN_STACK_BYTES: usize = 16 << 10;
const MAX_INTERVAL: Duration = Duration::from_millis(20);

struct Cpu {
    number: u32,
    ring: Ring,
    /// One for each thread that we attached to.
    events: Vec<File>,
    /// As the records tell, and as we have reported.
    lost_in_records: u64,
    lost_reported: u64,
    /// Whether the ring may have overflowed since the kernel's count was last read.
    was_full: bool,
}

pub struct Rings {
    pub config: Config,
    /// How long they may be left alone.
    pub interval: Duration,
    cpus: Vec<Cpu>,
    buffer: Vec<u8>,
}

impl Rings {
    /// Takes the largest rings, and the most detail, that the system allows. No threads stands for the caller.
    pub fn open(threads: &[u32], period_ns: u64) -> io::Result<Self> {
        let cpus = online_cpus();
        let mut config = Config {
            period_ns,
            stack_bytes: 8,
            waits_for_exec: true,
            sees_kernel: true,
            counts_lost: false,
        };
        config.sees_kernel = config.open(0, None).is_ok();
        config.counts_lost = Config { counts_lost: true, ..config }.open(0, None).is_ok();
        config.waits_for_exec = threads.is_empty();
        let share = MAX_TOTAL_BYTES / cpus.len().next_power_of_two();
        let mut ring_bytes = share.clamp(FREE_RING_BYTES, MAX_RING_BYTES);
        loop {
            config.stack_bytes = (ring_bytes / 64).clamp(MIN_STACK_BYTES, MAX_STACK_BYTES) as u32;
            let threads = if threads.is_empty() { &[0] } else { threads };
            match cpus.iter().map(|&cpu| Cpu::open(cpu, threads, config, ring_bytes)).collect() {
                Ok(cpus) => {
                    let samples_in_ring = ring_bytes as u64 / u64::from(config.stack_bytes);
                    let interval =
                        Duration::from_nanos(period_ns * samples_in_ring / 8).min(MAX_INTERVAL);
                    return Ok(Self { config, interval, cpus, buffer: Vec::new() });
                }
                Err(error)
                    if error.kind() == ErrorKind::OutOfMemory && ring_bytes > MIN_RING_BYTES =>
                {
                    ring_bytes /= 2;
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// Gives `take` each record up to `until`, with its time, its CPU, and whether we are falling behind.
    pub fn drain(&mut self, until: i64, mut take: impl FnMut(Record, i64, u32, bool)) {
        let next_of = |cpu: &Cpu, index| {
            let (time, size) = record::next_in(&cpu.ring)?;
            (time <= until).then_some(Reverse((time, index, size)))
        };
        let mut next: BinaryHeap<_> =
            self.cpus.iter().zip(0..).filter_map(|(cpu, at)| next_of(cpu, at)).collect();
        while let Some(Reverse((time, index, size))) = next.pop() {
            let cpu: &mut Cpu = &mut self.cpus[index];
            let is_behind = cpu.ring.is_half_full();
            cpu.was_full |= is_behind;
            self.buffer.resize(self.buffer.len().max(size), 0);
            cpu.ring.peek(0, &mut self.buffer[..size]);
            cpu.ring.consume(size.max(HEADER_BYTES));
            match Record::parse(&self.buffer[..size]) {
                Some(Record::Lost(count)) => {
                    cpu.lost_in_records += count;
                    take(Record::Lost(cpu.newly_lost(false)), time, cpu.number, is_behind);
                }
                Some(record) => take(record, time, cpu.number, is_behind),
                None => {}
            }
            // At once, since another ring may have the exit of a program that the loss hit.
            if cpu.was_full && record::is_at_gap(&cpu.ring) {
                take(Record::LostAfter(cpu.newly_lost(true)), time, cpu.number, false);
                cpu.was_full = false;
            }
            next.extend(next_of(cpu, index));
        }
    }
}

impl Cpu {
    fn open(number: u32, threads: &[u32], config: Config, ring_bytes: usize) -> io::Result<Self> {
        let opened = threads.iter().map(|&thread| config.open(thread, Some(number)));
        let has_exited = |event: &io::Result<File>| {
            event.as_ref().is_err_and(|error| error.raw_os_error() == Some(libc::ESRCH))
        };
        let events: Vec<File> =
            opened.filter(|event| !has_exited(event)).collect::<io::Result<_>>()?;
        let (owner, others) = events.split_first().ok_or(ErrorKind::NotFound)?;
        let ring = Ring::map(owner, ring_bytes)?;
        others.iter().try_for_each(|event| share_ring(event, owner))?;
        Ok(Self { number, ring, events, lost_in_records: 0, lost_reported: 0, was_full: false })
    }

    /// The kernel writes a record of a loss only along with a later one, and there may be none.
    fn newly_lost(&mut self, was_full: bool) -> u64 {
        let lost_in = |mut event: &File| {
            let mut values = [[0; 8]; 2];
            let _ = event.read(values.as_flattened_mut());
            u64::from_ne_bytes(values[1])
        };
        let counted = if was_full { self.events.iter().map(lost_in).sum() } else { 0 };
        let new = counted.max(self.lost_in_records).saturating_sub(self.lost_reported);
        self.lost_reported += new;
        new
    }
}

fn online_cpus() -> Vec<u32> {
    let lines = procfs::read("/proc/stat");
    let number = |line: &str| line.strip_prefix("cpu")?.split_once(' ')?.0.parse().ok();
    // A container may show fewer in `/proc` than there are.
    let ranges = procfs::read("/sys/devices/system/cpu/online");
    let range = |text: &str| {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    let listed: Vec<u32> = ranges.trim().split(',').filter_map(range).flatten().collect();
    if listed.is_empty() { lines.lines().filter_map(number).collect() } else { listed }
}
