//! What ran where: the CPUs, threads on CPUs, and fibers on threads.

use rustc_hash::{FxHashMap, FxHashSet};
use tracy_builder::ThreadHandle;

use super::context::Context;
use crate::wire::event::SystemEvent;
use crate::wire::queries::Query;

#[derive(Default)]
pub struct System {
    /// By the address of the name.
    fibers: FxHashMap<u64, ThreadHandle>,
    /// The threads of any process whose names were asked for.
    external_threads: FxHashSet<u32>,
}

impl System {
    pub fn take(&mut self, context: &mut Context, event: SystemEvent) {
        match event {
            SystemEvent::Cpu(cpu) => context.builder.add_cpu(cpu),
            SystemEvent::Switch { time, switch } => {
                // Thread 0 is the idle loop.
                if switch.new_thread != 0 && self.external_threads.insert(switch.new_thread) {
                    context.queries.ask_name(Query::ExternalName, switch.new_thread.into());
                }
                context.builder.context_switch(context.clock.advance(time), switch);
            }
            SystemEvent::Wake { time, thread, cpu } => {
                context.builder.wake_thread(thread, context.clock.advance(time), cpu);
            }
            SystemEvent::Process { thread, process } => {
                context.builder.set_thread_process(thread, process);
            }
            SystemEvent::EnterFiber { time, thread, name, group } => {
                let fiber = self.fiber(context, name, group);
                let thread = context.thread(thread);
                context.builder.enter_fiber(thread, context.clock.advance(time), fiber);
                context.forget_current_thread();
            }
            SystemEvent::LeaveFiber { time, thread } => {
                let thread = context.thread(thread);
                context.builder.leave_fiber(thread, context.clock.advance(time));
                context.forget_current_thread();
            }
        }
    }

    fn fiber(&mut self, context: &mut Context, name: u64, group: i32) -> ThreadHandle {
        *self.fibers.entry(name).or_insert_with(|| {
            context.queries.ask_name(Query::FiberName, name);
            let fiber = context.builder.add_fiber();
            context.builder.set_thread_group(fiber, group);
            fiber
        })
    }

    pub fn find_fiber(&self, name: u64) -> Option<ThreadHandle> {
        self.fibers.get(&name).copied()
    }
}
