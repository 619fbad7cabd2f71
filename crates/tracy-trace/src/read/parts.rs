//! The order of the records in a file.

use std::io::Read;
use std::ops::ControlFlow;

use super::Visitor;
use super::input::Input;
use crate::Error;
use crate::codec::{Field, Io};
use crate::records::*;

/// Why a walk ended before the end of the file.
pub enum Halt {
    VisitorIsDone,
    Failed(Box<Error>),
}

impl From<Box<Error>> for Halt {
    fn from(error: Box<Error>) -> Self {
        Self::Failed(error)
    }
}

pub type Step<T = ()> = Result<T, Halt>;

#[inline(always)]
pub fn obey(visitor_says: ControlFlow<()>) -> Step {
    if visitor_says.is_break() { Err(Halt::VisitorIsDone) } else { Ok(()) }
}

pub struct Walk<'a, R, V> {
    pub input: Input<R>,
    pub visitor: &'a mut V,
    /// The location ids that the file declares.
    pub locations: std::ops::Range<i32>,
    pub zone_extras: u64,
    pub zones_seen: u64,
}

impl<'a, R: Read, V: Visitor> Walk<'a, R, V> {
    pub fn new(input: Input<R>, visitor: &'a mut V) -> Self {
        Self { input, visitor, locations: 0..0, zone_extras: 0, zones_seen: 0 }
    }

    pub fn whole_file(mut self) -> Step {
        self.row::<Header>()?;
        self.part("CPU topology").row::<Topology>()?;
        self.part("crash report").row::<Crash>()?;
        self.part("frames").frames()?;
        self.part("sections").sections()?;
        self.part("strings").strings()?;
        self.part("source locations").source_locations()?;
        self.part("locks").each(List::Locks, |walk| {
            walk.row::<Lock>()?;
            walk.rows::<LockEvent>(List::LockEvents)
        })?;
        self.part("messages").rows::<Message>(List::Messages)?;
        self.part("threads").threads()?;
        self.part("GPU zones").gpu()?;
        self.part("plots").each(List::Plots, |walk| {
            walk.row::<Plot>()?;
            walk.rows::<PlotPoint>(List::PlotPoints)
        })?;
        self.part("memory pools").memory()?;
        self.part("call stacks").rows::<CallStack>(List::CallStacks)?;
        self.rows::<StackFrame>(List::StackFrames)?;
        self.part("app info").rows::<AppInfo>(List::AppInfo)?;
        self.part("frame images").row::<ImageDictionary>()?;
        self.rows::<FrameImage>(List::FrameImages)?;
        self.part("context switches").scheduling()?;
        self.part("symbols").symbols()?;
        self.part("source files").rows::<SourceFile>(List::Sources)?;
        if self.input.is_at_end()? { Ok(()) } else { self.damaged("bytes are left over".into()) }
    }

    fn frames(&mut self) -> Step {
        self.each(List::FrameSets, |walk| match walk.row_with(|set: &FrameSet| set.continuous)? {
            true => walk.rows::<Frame>(List::Frames),
            false => walk.rows::<FrameSpan>(List::Frames),
        })
    }

    fn sections(&mut self) -> Step {
        if self.input.layout().flat_sections {
            let count = self.field::<u64>()?;
            self.emit(Record::List(List::SectionCategories, 1))?;
            self.emit(SectionCategory::default().into())?;
            self.emit(Record::List(List::Sections, count))?;
            (0..count).try_for_each(|_| self.row::<Section>())?;
            self.emit(Record::List(List::SectionNames, 1))?;
            return self.emit(SectionName::default().into());
        }
        self.each(List::SectionCategories, |walk| {
            walk.row::<SectionCategory>()?;
            walk.rows::<Section>(List::Sections)
        })?;
        self.rows::<SectionName>(List::SectionNames)
    }

    fn strings(&mut self) -> Step {
        self.rows::<PooledString>(List::Strings)?;
        self.rows::<StringAddress>(List::StringAddresses)?;
        self.rows::<ThreadName>(List::ThreadNames)?;
        self.rows::<ExternalName>(List::ExternalNames)?;
        self.row::<ThreadTables>()
    }

    fn source_locations(&mut self) -> Step {
        self.locations =
            self.row_with(|all: &Locations| -(all.dynamic.len() as i32)..all.keys.len() as i32)?;
        Ok(())
    }

    fn threads(&mut self) -> Step {
        self.zone_extras = self.list(List::ZoneExtras)?;
        (0..self.zone_extras).try_for_each(|_| self.row::<ZoneExtra>())?;
        let declared = self.row_with(|totals: &ZoneTotals| totals.zones)?;
        self.each(List::Threads, |walk| {
            let top_level = walk.row_with(|thread: &Thread| thread.top_level_zones)?;
            walk.timeline(top_level)?;
            walk.rows::<ThreadMessage>(List::ThreadMessages)?;
            walk.rows::<WaitSample>(List::WaitSamples)?;
            walk.rows::<Sample>(List::Samples)
        })?;
        if self.zones_seen != declared {
            return self.damaged(format!(
                "{declared} zones are declared but {} are there",
                self.zones_seen
            ));
        }
        Ok(())
    }

    fn gpu(&mut self) -> Step {
        self.row::<GpuTotals>()?;
        self.each(List::GpuContexts, |walk| {
            walk.row::<GpuContext>()?;
            walk.each(List::GpuTimelines, |walk| {
                let top_level = walk.row_with(|timeline: &GpuTimeline| timeline.top_level_zones)?;
                walk.gpu_timeline(top_level)
            })?;
            walk.row::<GpuNotes>()
        })
    }

    fn memory(&mut self) -> Step {
        for _ in 0..self.row_with(|totals: &MemoryTotals| totals.pools)? {
            for _ in 0..self.row_with(|pool: &MemoryPool| pool.allocations)? {
                self.row::<Allocation>()?;
            }
            self.row::<MemoryPoolEnd>()?;
        }
        Ok(())
    }

    fn scheduling(&mut self) -> Step {
        self.each(List::ThreadSchedules, |walk| {
            walk.row::<ThreadSchedule>()?;
            walk.rows::<RunSpan>(List::RunSpans)
        })?;
        self.row::<CpuTotals>()?;
        (0..256).try_for_each(|_| self.rows::<CpuSpan>(List::CpuSpans))?;
        self.rows::<ThreadProcess>(List::ThreadProcesses)?;
        self.rows::<ThreadLoad>(List::ThreadLoads)
    }

    fn symbols(&mut self) -> Step {
        self.row::<SymbolTotals>()?;
        self.rows::<Symbol>(List::Symbols)?;
        self.rows::<SymbolCode>(List::SymbolCode)?;
        self.rows::<CodeSymbol>(List::CodeSymbols)?;
        self.each(List::HardwareSamples, |walk| {
            walk.row::<HardwareSamples>()?;
            (0..6).try_for_each(|_| walk.rows::<HardwareSampleTime>(List::HardwareSampleTimes))
        })
    }

    fn part(&mut self, name: &'static str) -> &mut Self {
        self.input.part = name;
        self
    }

    pub fn damaged<T>(&self, problem: String) -> Step<T> {
        Err(self.input.damaged(problem).into())
    }

    #[inline(never)]
    fn emit(&mut self, record: Record) -> Step {
        obey(self.visitor.record(record))
    }

    pub fn field<T: Field>(&mut self) -> Step<T> {
        let mut value = T::default();
        value.transfer(&mut self.input)?;
        Ok(value)
    }

    /// Reads and hands over one record, and returns what `pick` took from it.
    pub fn row_with<T: Row, P>(&mut self, pick: impl FnOnce(&T) -> P) -> Step<P> {
        let row = self.field::<T>()?;
        let picked = pick(&row);
        self.emit(row.into())?;
        Ok(picked)
    }

    pub fn row<T: Row>(&mut self) -> Step {
        self.row_with(|_: &T| ())
    }

    fn list(&mut self, list: List) -> Step<u64> {
        let mut count = 0;
        list.transfer(&mut count, &mut self.input)?;
        self.emit(Record::List(list, count))?;
        Ok(count)
    }

    // Every item takes up bytes, so a wild count ends at the end of the file.
    fn each(&mut self, list: List, mut item: impl FnMut(&mut Self) -> Step) -> Step {
        (0..self.list(list)?).try_for_each(|_| item(self))
    }

    fn rows<T: Row>(&mut self, list: List) -> Step {
        self.each(list, Self::row::<T>)
    }
}
