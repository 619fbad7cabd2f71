//! Copies a trace to another file version.
//!
//! Records stream from the reader to the writer, which leaves out the fields that the new version lacks. A few
//! lists must be sorted or shortened for the new version. A list's length comes first, so those are buffered,
//! in a temporary file if they are long.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, Write};
use std::ops::ControlFlow;

use crate::layout::Layout;
use crate::records::{LockEvent, Message, PlotPoint, WaitSample};
use crate::{Error, FileVersion, List, LocationId, Record, Sorter, StackId, Visitor, Writer};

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
        buffered: None,
        error: None,
    };
    crate::read(source, &mut converter)?;
    converter.error.map_or(Ok(()), Err)?;
    converter.writer.finish()?;
    Ok(Conversion { from, dropped: converter.dropped })
}

struct Converter<W> {
    writer: Writer<W>,
    from: Layout,
    to: Layout,
    dropped: BTreeMap<&'static str, u64>,
    buffered: Option<BufferedList>,
    error: Option<io::Error>,
}

/// A list that must be sorted or shortened before its length can be written.
struct BufferedList {
    list: List,
    /// How many of its records are still to come.
    remaining: u64,
    /// Time, position in the list, and [`BufferedRow::bits`].
    rows: Sorter<3>,
}

/// Much smaller than a [`Record`], as a plot can have many millions of points.
#[derive(Clone, Copy)]
struct BufferedRow {
    time: i64,
    /// The record's other fields.
    bits: u64,
}

impl BufferedRow {
    fn new(record: &Record) -> Option<Self> {
        match *record {
            Record::PlotPoint(PlotPoint { time, value }) => {
                Some(Self { time, bits: value.to_bits() })
            }
            Record::WaitSample(WaitSample { time, stack }) => {
                Some(Self { time, bits: stack.0.into() })
            }
            Record::LockEvent(LockEvent { time, location, slot, kind }) => {
                let bits =
                    u64::from(location.0 as u16) << 32 | u64::from(slot) << 16 | u64::from(kind);
                Some(Self { time, bits })
            }
            _ => None,
        }
    }

    fn to_record(self, list: List) -> Record {
        let Self { time, bits } = self;
        match list {
            List::PlotPoints => PlotPoint { time, value: f64::from_bits(bits) }.into(),
            List::WaitSamples => WaitSample { time, stack: StackId(bits as u32) }.into(),
            _ => {
                let location = LocationId((bits >> 32) as i16);
                LockEvent { time, location, slot: (bits >> 16) as u16, kind: bits as u8 }.into()
            }
        }
    }
}

impl<W: Write> Visitor for Converter<W> {
    fn record(&mut self, record: Record) -> ControlFlow<()> {
        self.error = self.convert(record).err();
        if self.error.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl<W: Write> Converter<W> {
    fn convert(&mut self, mut record: Record) -> io::Result<()> {
        let loss = self.fit(&mut record);
        if let Some(loss) = loss {
            *self.dropped.entry(loss).or_default() += 1;
        }
        if let Some(buffered) = &mut self.buffered {
            // The records of these lists either fit whole or are left out.
            if let Some(row) = BufferedRow::new(&record).filter(|_| loss.is_none()) {
                buffered.rows.push([row.time, buffered.rows.count() as i64, row.bits as i64]);
            }
            buffered.remaining -= 1;
            let complete = self.buffered.take_if(|buffered| buffered.remaining == 0);
            return complete.map_or(Ok(()), |buffered| self.write_sorted(buffered));
        }
        match record {
            Record::List(list, remaining @ 1..) if self.must_buffer(list) => {
                self.buffered = Some(BufferedList { list, remaining, rows: Sorter::default() });
                Ok(())
            }
            _ => self.writer.write_record(record),
        }
    }

    fn must_buffer(&self, list: List) -> bool {
        match list {
            List::LockEvents => self.from.wide_locks != self.to.wide_locks,
            List::PlotPoints => self.to.sorted_plots && !self.from.sorted_plots,
            List::WaitSamples => self.to.sorted_wait_samples && !self.from.sorted_wait_samples,
            _ => false,
        }
    }

    fn write_sorted(&mut self, BufferedList { list, rows, .. }: BufferedList) -> io::Result<()> {
        self.writer.list(list, rows.count())?;
        for row in rows.into_rows()? {
            let [time, _, bits] = row?;
            self.writer.write_record(BufferedRow { time, bits: bits as u64 }.to_record(list))?;
        }
        Ok(())
    }

    /// Names what the new version cannot hold of `record`. The writer leaves out missing fields by itself;
    /// values that are out of range are changed here.
    fn fit(&self, record: &mut Record) -> Option<&'static str> {
        let Self { from, to, .. } = self;
        let lock_threads = self.writer.version().threads_per_lock();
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
