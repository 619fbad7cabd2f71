//! Installing executables by a CMake build.

use super::job::Job;
use super::sources::Sources;
use crate::{Error, Event, Prepared, Progress};

pub(super) fn install(job: &mut Job<'_>, sources: &Sources) -> Result<(), Error> {
    job.locked.protocol = Some(sources.tree.protocol());
    let builder = sources.builder(job)?;
    let tools = job.executables();
    let mut on_step = |tool, step: Progress<'_>| (job.events)(Event::Building(tool, step));
    let Prepared { ready, shortfall, failed } =
        builder.prepare(&tools, &builder.probe(&tools), &mut on_step)?;

    // What the final error would tell only after minutes of compiling, or not at all, is told now.
    let ends_with_shortfall = ready.is_empty() && failed.is_empty();
    if !shortfall.blocked().is_empty() && !ends_with_shortfall {
        (job.events)(Event::Lacking(&shortfall));
    }
    let told_at_once = if ready.is_empty() { 1 } else { 0 };
    for (tool, error) in failed.iter().skip(told_at_once) {
        (job.events)(Event::NotConfigured { tool: *tool, reason: &error.to_string() });
    }
    job.shortfall = Some(Box::new(shortfall));

    for configured in &ready {
        let tool = configured.tool();
        let built =
            builder.compile(configured, &mut |step| (job.events)(Event::Building(tool, step)))?;
        (job.events)(Event::Checking(tool));
        let executable =
            job.locked.add(tool, &built.executable, sources.origin.clone(), built.options)?;
        job.mark_installed(tool, &executable);
    }
    failed.into_iter().next().map_or(Ok(()), |(_, error)| Err(error))
}
