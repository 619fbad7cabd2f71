//! A range of time as a trace.

use std::ops::Range;
use std::path::PathBuf;

use tracy_builder::{Builder, Options, Trace};
use tracy_trace::Warning;
use tracy_trace::part::{ActiveThread, Cut, FramesBefore, Part};

use crate::copy::{Role, Shared, copy, finish};
use crate::error::Error;
use crate::input::Input;

/// Keeps `range`, in the input's own times, which do not change. Events that outgrow memory wait in
/// `scratch_folder`.
pub fn crop(input: &Input, range: Range<i64>, scratch_folder: PathBuf) -> Result<Trace, Error> {
    let earlier = input.survey.part.unwrap_or(Part::WHOLE);
    let part = Part {
        origin: input.run.origin,
        from: range.start.max(earlier.from),
        to: range.end.min(earlier.to),
        end: Some(input.run.end),
        had_zones: input.survey.zone_count > 0 || earlier.had_zones,
        had_samples: input.survey.has_samples || earlier.had_samples,
    };
    let mut builder = Builder::new(Options { scratch_folder, part: Some(part), ..input.options() });
    let role = Role::alone(part.from..part.to, input.infos(Cut::from_app_info));
    copy(input, role, &mut Shared::default(), &mut builder)
        .map_err(|cause| Error::Read(0, cause))?;
    builder.extend_to(input.run.end.time);

    let is_made_anew = |text: &str| {
        Warning::from_app_info(text).is_some()
            || Cut::from_app_info(text).is_some()
            || FramesBefore::from_app_info(text).is_some()
            || ActiveThread::from_app_info(text).is_some()
    };
    for text in input.survey.app_info.iter().filter(|text| !is_made_anew(text)) {
        builder.add_info(text);
    }
    Ok(finish(builder, input.warnings().map(Warning::in_range)))
}
