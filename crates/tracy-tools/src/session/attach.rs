//! Records a program that someone else started.

use std::net::{SocketAddr, ToSocketAddrs};
use std::time::{Duration, Instant};

use tracy_record::{ConnectError, Connection};

use super::job::{Job, claim, explain_refusal};
use super::{Outcome, Plan};
use crate::error::{Error, Result};
use crate::platform::{self, Interrupt};
use crate::terminal::{self, LiveLine};

const POLL: Duration = Duration::from_millis(10);
const DEFAULT_PORT: u16 = 8086;
/// A machine that has vanished closes no connection.
const SILENCE_LIMIT: Duration = Duration::from_secs(120);

/// Waits for a client at `target`, which is `HOST:PORT`, `HOST` or `:PORT`, and records it.
pub fn attach(target: &str, mut plan: Plan) -> Result<Outcome> {
    let addresses = resolve(target)?;
    let destination = claim(&plan.output)?;
    platform::catch_interrupts();
    let connection = wait_for_client(target, &addresses, plan.likely_protocol)?;
    terminal::status(
        "Recording",
        format!("`{}` at {target}; interrupt to stop and save", connection.program()),
    );
    plan.options.silence_limit = Some(SILENCE_LIMIT);
    let job = Job::start(connection, destination, plan.options)?;
    let mut progress = LiveLine::default();
    while !job.is_finished() {
        match Interrupt::latest() {
            Some(interrupt) if interrupt.is_repeated => {
                return Err(super::launch::quit(interrupt, true));
            }
            Some(_) => job.control.stop(),
            None => {}
        }
        progress.show(format!(
            "{:>12} zones, {:.1} MB",
            job.control.zones(),
            job.control.bytes() as f64 / 1e6
        ));
        std::thread::sleep(POLL);
    }
    drop(progress);
    let mut outcome = Outcome::default();
    job.finish(&mut outcome);
    Ok(outcome)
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

fn wait_for_client(
    target: &str,
    addresses: &[SocketAddr],
    likely_protocol: Option<u32>,
) -> Result<Connection> {
    let mut tell_at = Some(Instant::now() + Duration::from_millis(500));
    loop {
        for &address in addresses {
            match Connection::open(address, likely_protocol) {
                Err(ConnectError::Unreachable(cause)) => {
                    if tell_at.take_if(|time| Instant::now() > *time).is_some() {
                        terminal::status(
                            "Waiting",
                            format!(
                                "for a Tracy client at {target} ({cause}); interrupt to give up"
                            ),
                        );
                    }
                }
                answer => return answer.map_err(|error| explain_refusal(error, address)),
            }
        }
        if let Some(interrupt) = Interrupt::latest() {
            let error = Error::new(format!("no client answered at {target}, so there is no trace"));
            return Err(error.with_status(interrupt.exit_code()));
        }
        std::thread::sleep(POLL);
    }
}
