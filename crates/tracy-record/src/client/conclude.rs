//! From a connection that has ended to a recording.

use tracy_sample::Feed;
use tracy_trace::Warning;

use super::anchors::Anchors;
use super::exit::ExitTime;
use super::intake::Intake;
use super::own_samples::{RunEnd, add_samples};
use super::sampling::{LocalClient, missing_samples_warning};
use crate::control::{Control, Options};
use crate::destination::Destination;
use crate::error::Error;
use crate::host::Exit;
use crate::recording::{Ending, Recording, late_delay_warning};
use crate::wire::welcome::Welcome;

/// What the receiver has seen besides the frames.
pub struct Received {
    pub welcome: Welcome,
    pub intake: Intake,
    pub ending: Ending,
    /// On the client's clock, if the recording was stopped with the program known to be running.
    pub stopped_at: Option<i64>,
    pub exit: Option<Exit>,
    pub anchors: Anchors,
    pub local_client: Option<LocalClient>,
    pub lag_warning: Option<Warning>,
}

pub fn conclude(
    received: Received,
    destination: Destination,
    options: &Options,
    control: &Control,
) -> Result<Recording, Error> {
    let Received { welcome, intake, ending, stopped_at, exit, anchors, local_client, lag_warning } =
        received;
    let has_exited = exit.is_some();
    let exit = exit.and_then(|exit| ExitTime::new(&welcome, exit));
    let (translator, has_missed_window) = match intake {
        Intake::Whole(mut translator) => {
            anchors.add_to(translator.builder_mut(), 0);
            (*translator, false)
        }
        Intake::Window(flight) => {
            // Without a known exit, a report of a whole run ends at its last event.
            let exit = exit.filter(|exit| exit.is_known() || stopped_at.is_some());
            flight
                .finish(
                    exit.map(|exit| exit.last_running),
                    stopped_at,
                    &destination,
                    options,
                    control,
                )
                .map_err(|cause| destination.write_error(cause))?
        }
    };
    // It may start later.
    let welcome = translator.welcome().clone();
    let log = translator.sampler_log();
    let has_waited = translator.has_waited();
    let mut builder = translator.finish();
    let has_start = builder.run_start() == welcome.run_start();
    let has_lost_start = welcome.on_demand && options.waits_at_exit && has_start && !has_waited;
    let is_end_known = exit.is_some_and(ExitTime::is_known)
        || !matches!(ending, Ending::ProgramExited | Ending::ConnectionLost);
    match (exit, stopped_at) {
        _ if builder.has_crashed() => {}
        (Some(exit), _) => exit.extend(&mut builder, welcome.skipped_ns),
        (None, Some(time)) if !has_exited => builder.extend_to(time - welcome.skipped_ns),
        (None, _) => {}
    }
    let samples_warning = missing_samples_warning(&builder, &welcome, log, local_client.as_ref());
    let mut recording = Recording::new(builder, ending, samples_warning, destination, options);
    recording.add_label(&options.label);
    recording.add_warnings(lag_warning);
    recording.add_warnings(has_lost_start.then(|| on_demand_warning(&welcome)));
    recording.add_warnings(has_missed_window.then(late_delay_warning));
    options.feed().into_iter().for_each(Feed::close);
    let end = if is_end_known { RunEnd::Known } else { RunEnd::Unknown };
    add_samples(&mut recording, &welcome, end, options)?;
    Ok(recording)
}

/// For a program that was started here. Whoever connects to a running one expects no earlier events.
fn on_demand_warning(welcome: &Welcome) -> Warning {
    let lost_ticks = welcome.connection_ticks.saturating_sub(welcome.ready_ticks).max(0);
    let message = format!(
        "The client is built on-demand, so the first {:.0} ms of the run are missing, with every zone that \
         began in them. Build it without `ondemand` or `TRACY_ON_DEMAND`, or with `cargo tracy build`.",
        (lost_ticks as f64 * welcome.ns_per_tick / 1e6).ceil()
    );
    Warning::new("on-demand", message)
}
