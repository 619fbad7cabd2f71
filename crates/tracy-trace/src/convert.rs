use std::collections::BTreeMap;
use std::io::{self, Read, Seek, Write};
use std::ops::ControlFlow;

use crate::layout::Layout;
use crate::records::{LockEvent, Message, PlotPoint, WaitSample};
use crate::{Error, FileVersion, List, LocationId, Record, StackId, Visitor, Writer};

/// What [`convert`] did.
#[derive(Debug)]
#[non_exhaustive]
pub struct Conversion {
    /// The version that was read.
    pub from: FileVersion,
    /// What the trace held and the new version cannot, with how many of each.
    pub dropped: BTreeMap<&'static str, u64>,
}

/// Copies the trace in `source` to `sink` as file version `to`.
pub fn convert(
    mut source: impl Read + Seek,
    sink: impl Write,
    to: FileVersion,
) -> Result<Conversion, Error> {
    let from = crate::read_version(&mut source)?;
    source.rewind()?;
    let mut converter = Converter {
        writer: Writer::new(sink, to)?,
        from: Layout::of(from),
        to: Layout::of(to),
        dropped: BTreeMap::new(),
        held: None,
        failure: None,
    };
    crate::read(source, &mut converter)?;
    converter.failure.map_or(Ok(()), Err)?;
    converter.writer.finish()?;
    Ok(Conversion { from, dropped: converter.dropped })
}

struct Converter<W> {
    writer: Writer<W>,
    from: Layout,
    to: Layout,
    dropped: BTreeMap<&'static str, u64>,
    held: Option<Held>,
    failure: Option<io::Error>,
}

/// A list that must be sorted or thinned before its length can be written.
struct Held {
    list: List,
    due: u64,
    /// Each record's time, and the rest of it in 64 bits.
    rows: Vec<(i64, u64)>,
}

impl<W: Write> Visitor for Converter<W> {
    fn record(&mut self, record: Record) -> ControlFlow<()> {
        self.failure = self.take(record).err();
        if self.failure.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl<W: Write> Converter<W> {
    fn take(&mut self, mut record: Record) -> io::Result<()> {
        if let Some(loss) = self.fit(&mut record) {
            *self.dropped.entry(loss).or_default() += 1;
        }
        let (from, to) = (self.from, self.to);
        let must_hold = |list| match list {
            List::LockEvents => from.wide_locks != to.wide_locks,
            List::PlotPoints => to.sorted_plots && !from.sorted_plots,
            List::WaitSamples => to.sorted_wait_samples && !from.sorted_wait_samples,
            _ => false,
        };
        let Some(held) = &mut self.held else {
            match record {
                Record::List(list, due @ 1..) if must_hold(list) => {
                    self.held = Some(Held { list, due, rows: Vec::new() })
                }
                _ => self.writer.write_record(record)?,
            }
            return Ok(());
        };
        held.rows.extend(match record {
            Record::PlotPoint(point) => Some((point.time, point.value.to_bits())),
            Record::WaitSample(sample) => Some((sample.time, sample.stack.0.into())),
            Record::LockEvent(LockEvent { time, location, slot, kind })
                if usize::from(slot) < self.writer.version().threads_per_lock() =>
            {
                Some((
                    time,
                    u64::from(location.0 as u16) << 32 | u64::from(slot) << 16 | u64::from(kind),
                ))
            }
            _ => None,
        });
        held.due -= 1;
        self.held.take_if(|held| held.due == 0).map_or(Ok(()), |held| self.release(held))
    }

    fn release(&mut self, Held { list, mut rows, .. }: Held) -> io::Result<()> {
        rows.sort_by_key(|&(time, _)| time);
        self.writer.list(list, rows.len() as u64)?;
        rows.into_iter().try_for_each(|(time, bits)| match list {
            List::PlotPoints => self.writer.write(PlotPoint { time, value: f64::from_bits(bits) }),
            List::WaitSamples => {
                self.writer.write(WaitSample { time, stack: StackId(bits as u32) })
            }
            _ => self.writer.write(LockEvent {
                time,
                location: LocationId((bits >> 32) as i16),
                slot: (bits >> 16) as u16,
                kind: bits as u8,
            }),
        })
    }

    /// Names what the new version cannot hold of `record`. The writer leaves out missing fields by itself;
    /// values that are out of range are changed here.
    fn fit(&self, record: &mut Record) -> Option<&'static str> {
        let (from, to, lock_threads) =
            (self.from, self.to, self.writer.version().threads_per_lock());
        Some(match record {
            Record::Topology(all)
                if !to.dies && all.packages.iter().any(|package| package.dies.len() > 1) =>
            {
                "divisions of CPUs into dies"
            }
            Record::Section(_) if !to.sections => "sections",
            Record::Lock(lock) if lock.threads.len() > lock_threads => {
                lock.threads.truncate(lock_threads);
                return None;
            }
            Record::LockEvent(event) if usize::from(event.slot) >= lock_threads => {
                "lock events of threads beyond a lock's first 64"
            }
            Record::Message(message)
                if !to.message_severity
                    && (message.source, message.severity) != (0, Message::INFO) =>
            {
                "severities and sources of messages"
            }
            Record::Thread(thread) if !to.thread_groups && thread.group != 0 => "thread groups",
            Record::GpuContext(device)
                if device.api > to.last_gpu_api && from.last_gpu_api > to.last_gpu_api =>
            {
                device.api = to.fallback_gpu_api;
                "API names of GPU contexts"
            }
            Record::GpuNotes(all) if !to.gpu_notes && !all.notes.is_empty() => {
                "sets of GPU counter values"
            }
            Record::RunSpan(span)
                if from.waking_cpu && !to.waking_cpu && span.waking_cpu != span.cpu =>
            {
                "CPUs that woke a thread"
            }
            _ => return None,
        })
    }
}
