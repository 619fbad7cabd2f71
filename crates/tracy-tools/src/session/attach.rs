//! Records a program that someone else started.

use std::net::{SocketAddr, ToSocketAddrs};
use std::time::{Duration, Instant};

use tracy_record::Destination;

use super::job::{Job, claim};
use super::{Link, Outcome, Plan, Refusal};
use crate::error::{Error, Result};
use crate::platform::{self, Interrupt};
use crate::terminal::{self, LiveLine};

const POLL: Duration = Duration::from_millis(10);
const DEFAULT_PORT: u16 = 8086;
/// A machine that has vanished closes no connection.
const SILENCE_LIMIT: Duration = Duration::from_secs(120);

/// Waits for a client at `target`, and records it.
pub fn attach(target: &str, plan: Plan) -> Result<Outcome> {
    let destination = claim(&plan.output)?;
    record_attached(wait_for_client(target, plan.likely_protocol)??, destination, plan)
}

pub fn record_attached(link: Link, destination: Destination, mut plan: Plan) -> Result<Outcome> {
    terminal::status("Recording", format!("`{}`; interrupt to stop and save", link.program()));
    plan.options.silence_limit = Some(SILENCE_LIMIT);
    let job = Job::start(plan.engine, link, destination, plan.options)?;
    let mut progress = LiveLine::default();
    while !job.is_finished() {
        match Interrupt::latest() {
            Some(interrupt) if interrupt.is_repeated => {
                return Err(super::launch::quit(interrupt, true));
            }
            Some(_) => job.control.stop(),
            None => {}
        }
        if job.control.bytes() > 0 {
            progress.show(format!(
                "{:>12} zones, {:.1} MB",
                job.control.zones(),
                job.control.bytes() as f64 / 1e6
            ));
        }
        std::thread::sleep(POLL);
    }
    drop(progress);
    Ok(job.finish())
}

fn resolve(target: &str) -> Result<Vec<SocketAddr>> {
    let with_host = if target.starts_with(':') && !target.starts_with("::") {
        format!("localhost{target}")
    } else {
        target.into()
    };
    let addresses = with_host.to_socket_addrs().or_else(|error| match error.kind() {
        std::io::ErrorKind::InvalidInput => {
            (target.trim_matches(['[', ']']), DEFAULT_PORT).to_socket_addrs()
        }
        _ => Err(error),
    });
    let unknown = |error| {
        Error::new(format!("cannot find `{target}`: {error}"))
            .hint("give a host and a port, as in `localhost:8086`")
    };
    Ok(addresses.map_err(unknown)?.collect())
}

/// `target` is `HOST:PORT`, `HOST` or `:PORT`.
pub fn wait_for_client(
    target: &str,
    likely_protocol: Option<u32>,
) -> Result<Result<Link, Refusal>> {
    let addresses = resolve(target)?;
    platform::catch_interrupts();
    let mut tell_at = Some(Instant::now() + Duration::from_millis(500));
    loop {
        for &address in &addresses {
            match Link::open(address, likely_protocol) {
                Err(refusal) if refusal.is_unreachable() => {
                    if tell_at.take_if(|time| Instant::now() > *time).is_some() {
                        terminal::status(
                            "Waiting",
                            format!(
                                "for a Tracy client at {target} ({}); interrupt to give up",
                                refusal.cause
                            ),
                        );
                    }
                }
                answer => return Ok(answer),
            }
        }
        if let Some(interrupt) = Interrupt::latest() {
            let error = Error::new(format!("no client answered at {target}, so there is no trace"))
                .hint("start the instrumented program, and check the address and the port");
            return Err(error.with_status(interrupt.exit_code()));
        }
        std::thread::sleep(POLL);
    }
}
