//! What is seen from outside the program's code: samples, and what ran where.

use tracy_trace::records::RunSpan;

use super::state::Builder;
use crate::faults::Fault;
use crate::handles::{StackHandle, ThreadHandle};
use crate::parts::hardware::Counter;
use crate::parts::scheduling::{ContextSwitch, Run};
use crate::parts::topology::Cpu;
use crate::time::{NO_TIME, clamp_time};

impl Builder {
    /// Adds a sample of what a thread was running. One without a stack is left out.
    pub fn sample(&mut self, thread: ThreadHandle, time: i64, stack: StackHandle) {
        let time = clamp_time(time);
        if !stack.is_none() && self.keeps(time) {
            self.samples.add(thread, time, stack);
        }
    }

    /// Adds a sample that was taken as the thread stopped running.
    pub fn wait_sample(&mut self, thread: ThreadHandle, time: i64, stack: StackHandle) {
        let time = clamp_time(time);
        if !stack.is_none() && self.keeps(time) {
            self.samples.add_wait(thread, time, stack);
        }
    }

    /// Drops the samples so far, for a source that takes over the sampling with a period of its own.
    pub fn restart_sampling(&mut self, period_ns: i64) {
        self.samples.clear(&self.scratch);
        self.options.header.sampling_period = period_ns;
    }

    /// From here on, a sample with the very time at which its thread got a CPU is a wait sample. Windows
    /// reports the stack of a context switch as it does any other.
    pub fn identify_wait_samples(&mut self) {
        self.samples.identify_waits(&self.scratch);
    }

    /// Notes that a hardware counter fired at an instruction.
    pub fn hardware_sample(&mut self, counter: Counter, address: u64, time: i64) {
        let time = clamp_time(time);
        if self.keeps(time) {
            self.hardware.add(counter, address, time);
        }
    }

    /// Adds a CPU to the machine's description.
    pub fn add_cpu(&mut self, cpu: Cpu) {
        self.cpus.add(cpu);
    }

    /// Adds a context switch. They must come in the order in which they happened.
    pub fn context_switch(&mut self, time: i64, switch: ContextSwitch) {
        let time = clamp_time(time);
        self.samples.note_switch_in(switch.new_thread, time);
        self.scheduling.switch(time, switch);
    }

    /// Adds a stretch in which one of the program's threads was on a CPU, for a source that sees only those
    /// threads. A thread's stretches must come in order.
    pub fn thread_ran(&mut self, thread: ThreadHandle, run: Run) {
        let run = Run { start: clamp_time(run.start), end: clamp_time(run.end), ..run };
        self.scheduling.add_run(self.threads.get(thread).id, run);
    }

    /// Adds a stretch of a thread or a fiber as a file has it. A thread's stretches must come in order.
    pub fn add_run_span(&mut self, thread_id: u64, span: &RunSpan) {
        self.scheduling.add_run_span(thread_id, span);
    }

    /// Adds a stretch in which a CPU ran a thread of any process. A CPU's stretches must come in order.
    pub fn add_cpu_span(&mut self, cpu: u8, thread_id: u64, start: i64, end: Option<i64>) {
        self.scheduling.add_cpu_span(
            cpu,
            thread_id,
            clamp_time(start),
            end.map_or(NO_TIME, clamp_time),
        );
    }

    /// Whether [`Self::context_switch`] has put any thread on a CPU.
    pub fn has_context_switches(&self) -> bool {
        self.scheduling.has_switches()
    }

    /// Notes that `cpu` made a thread of any process ready to run.
    pub fn wake_thread(&mut self, thread_id: u32, time: i64, cpu: u8) {
        let time = clamp_time(time);
        self.scheduling.wake(thread_id, time, cpu);
    }

    /// Says which process a thread belongs to.
    pub fn set_thread_process(&mut self, thread_id: u64, process_id: u64) {
        self.scheduling.set_process(thread_id, process_id);
    }

    /// Names a thread that was seen in a context switch.
    pub fn set_external_thread_name(&mut self, thread_id: u64, name: &[u8]) {
        self.scheduling.name_thread(thread_id, name);
    }

    /// Names the process of a thread that was seen in a context switch.
    pub fn set_external_process_name(&mut self, thread_id: u64, name: &[u8]) {
        self.scheduling.name_process(thread_id, name);
    }

    /// Makes a thread run `fiber`, in place of any that it ran.
    pub fn enter_fiber(&mut self, thread: ThreadHandle, time: i64, fiber: ThreadHandle) {
        let time = self.accept_time(time);
        if let Some(previous) = self.threads.get_mut(thread).fiber.replace(fiber) {
            self.scheduling.stop_fiber(self.threads.get(previous).id, time);
        }
        self.scheduling.start_fiber(self.threads.get(fiber).id, self.threads.get(thread).id, time);
    }

    /// Makes a thread run its own code again.
    pub fn leave_fiber(&mut self, thread: ThreadHandle, time: i64) {
        let time = self.accept_time(time);
        match self.threads.get_mut(thread).fiber.take() {
            Some(fiber) => self.scheduling.stop_fiber(self.threads.get(fiber).id, time),
            None => self.faults.note(Fault::StrayFiberLeave),
        }
    }

    /// The fiber that a thread is running, or else the thread itself.
    #[inline]
    pub fn running_on(&self, thread: ThreadHandle) -> ThreadHandle {
        self.threads.get(thread).fiber.unwrap_or(thread)
    }
}
