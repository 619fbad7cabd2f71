//! Times that are differences from earlier ones.

use super::event::{
    Event, FrameEvent, GpuEvent, LockEvent, LogEvent, MemoryEvent, PlotEvent, SampleEvent,
    SectionEvent, SystemEvent, Time, ZoneEvent,
};

/// The last time in each of the client's queues, in its ticks.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct QueueTimes {
    pub thread: i64,
    serial: i64,
    system: i64,
}

impl QueueTimes {
    /// Every time that the client sends must come through here once, since later ones count from it.
    #[inline(always)]
    pub fn advance(&mut self, time: Time) -> i64 {
        let add = |last: &mut i64, difference| {
            *last = last.wrapping_add(difference);
            *last
        };
        match time {
            Time::Absolute(ticks) => ticks,
            Time::Thread(difference) => add(&mut self.thread, difference),
            Time::Serial(difference) => add(&mut self.serial, difference),
            Time::System(difference) => add(&mut self.system, difference),
        }
    }

    /// A thread's times count from 0 again each time that the client turns to it.
    pub fn restart_thread_queue(&mut self) {
        self.thread = 0;
    }
}

impl Event<'_> {
    /// Its time on the CPU, if it has one.
    #[inline(always)]
    pub fn time_mut(&mut self) -> Option<&mut Time> {
        match self {
            Self::Zone(ZoneEvent::Begin { time, .. } | ZoneEvent::End { time })
            | Self::Log(LogEvent::Crash { time, .. })
            | Self::Frame(
                FrameEvent::Mark { time, .. }
                | FrameEvent::Start { time, .. }
                | FrameEvent::End { time, .. }
                | FrameEvent::Vsync { time, .. },
            )
            | Self::Section(SectionEvent::Enter { time, .. } | SectionEvent::Leave { time, .. })
            | Self::Plot(
                PlotEvent::Point { time, .. }
                | PlotEvent::CpuLoad { time, .. }
                | PlotEvent::Energy { time, .. },
            )
            | Self::Lock(
                LockEvent::Create { time, .. }
                | LockEvent::Destroy { time, .. }
                | LockEvent::Use { time, .. }
                | LockEvent::Release { time, .. },
            )
            | Self::Memory(
                MemoryEvent::Allocate { time, .. }
                | MemoryEvent::Free { time, .. }
                | MemoryEvent::FreeAll { time, .. },
            )
            | Self::Gpu(
                GpuEvent::Create { time, .. }
                | GpuEvent::Calibrate { time, .. }
                | GpuEvent::Synchronize { time, .. },
            )
            | Self::Sample(
                SampleEvent::Running { time, .. }
                | SampleEvent::Waiting { time, .. }
                | SampleEvent::Hardware { time, .. },
            )
            | Self::System(
                SystemEvent::Switch { time, .. }
                | SystemEvent::Wake { time, .. }
                | SystemEvent::EnterFiber { time, .. }
                | SystemEvent::LeaveFiber { time, .. },
            ) => Some(time),
            Self::Log(LogEvent::Message(message)) => Some(&mut message.time),
            Self::Gpu(GpuEvent::Begin { query, .. } | GpuEvent::End { query }) => {
                Some(&mut query.time)
            }
            _ => None,
        }
    }
}
