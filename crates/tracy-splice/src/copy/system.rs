//! What ran where.

use tracy_builder::Cpu;
use tracy_trace::records::{CpuSpan, RunSpan, Topology};
use tracy_trace::{List, Record};

use super::context::Context;

#[derive(Default)]
pub struct System {
    external_table: Vec<u64>,
    /// The threads that the input has names for in its list of running times.
    named: Vec<u64>,
    /// The trace's id for the thread whose spans are coming.
    thread: u64,
    /// How many CPUs' spans have begun.
    cpus: usize,
}

impl System {
    pub fn take(&mut self, context: &mut Context, record: &Record) {
        let has_cpus = context.role.has_cpus;
        match record {
            Record::Topology(topology) if has_cpus => add_cpus(context, topology),
            Record::ExternalName(one) => self.named.push(one.thread),
            Record::ThreadTables(tables) => self.external_table.clone_from(&tables.external),
            Record::ThreadSchedule(one) => self.thread = context.thread_id(one.thread),
            Record::RunSpan(span) => self.add_run(context, span),
            Record::List(List::CpuSpans, _) => self.cpus += 1,
            Record::CpuSpan(span) if has_cpus => self.add_cpu_span(context, span),
            Record::CpuSpan(_) => _ = context.shared.lost.insert("the timelines of the CPUs"),
            // In a merged trace, its own threads have their new process already.
            Record::ThreadProcess(one)
                if has_cpus
                    && !(context.role.owner.is_some() && context.is_own_thread(one.thread)) =>
            {
                context.builder.set_thread_process(context.any_thread_id(one.thread), one.process);
            }
            // Only a thread that has run can be named.
            Record::List(List::ThreadLoads, _) => self.add_names(context),
            _ => {}
        }
    }

    fn add_run(&self, context: &mut Context, span: &RunSpan) {
        let [wake, start, end] = [span.wake, span.start, span.end]
            .map(|time| if time < 0 { time } else { context.time(time).max(0) });
        let host_thread = context.any_thread_id(span.host_thread);
        context
            .builder
            .add_run_span(self.thread, &RunSpan { wake, start, end, host_thread, ..span.clone() });
    }

    fn add_cpu_span(&self, context: &mut Context, span: &CpuSpan) {
        let id = self.external_table.get(usize::from(span.thread)).copied().unwrap_or(0);
        let cpu = self.cpus.saturating_sub(1) as u8;
        let start = context.time(span.start);
        let end = (span.end >= 0).then(|| context.time(span.end));
        context.builder.add_cpu_span(cpu, context.any_thread_id(id), start, end);
        // A file has the spans of the program's own threads only, but the running time of all.
        if context.role.owner.is_none() && !context.is_own_thread(id) {
            let run =
                RunSpan { wake: start, start, end: end.unwrap_or(-1), cpu, ..RunSpan::default() };
            context.builder.add_run_span(id, &run);
        }
    }

    fn add_names(&self, context: &mut Context) {
        for &id in &self.named {
            let names = context.input.survey.names.external_thread(id);
            if let Some([process, thread]) =
                names.filter(|_| context.role.has_cpus || context.is_own_thread(id))
            {
                let id = context.any_thread_id(id);
                context.builder.set_external_process_name(id, process.as_bytes());
                context.builder.set_external_thread_name(id, thread.as_bytes());
            }
        }
    }
}

fn add_cpus(context: &mut Context, topology: &Topology) {
    for package in &topology.packages {
        for die in &package.dies {
            for core in &die.cores {
                for &id in &core.cpus {
                    context.builder.add_cpu(Cpu {
                        package: package.id,
                        die: die.id,
                        core: core.id,
                        id,
                    });
                }
            }
        }
    }
}
