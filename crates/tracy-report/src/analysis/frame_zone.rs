//! Zones that serve as frames.

use std::io;

use tracy_trace::Sorter;

use super::centres::Positions;
use super::excerpt::Excerpt;
use super::frames::Frames;
use super::join::Join;
use super::window::Window;
use crate::model::Centre;

/// The span around each turn of a Bevy app.
const BEVY_FRAME: &str = "update";

/// The name of the zones that serve as frames: the wanted ones, or Bevy's if the program marks no frames.
pub fn name(centres: &[Centre], wanted: Option<&str>, has_frames: bool) -> Option<String> {
    let find = |is_it: &dyn Fn(&Centre) -> bool| centres.iter().find(|centre| is_it(centre));
    let centre = match wanted {
        Some(name) => find(&|centre| centre.name == name)
            .or_else(|| find(&|centre| centre.name.to_lowercase() == name.to_lowercase())),
        None if has_frames => None,
        None => find(&|centre| is_frame(centre, BEVY_FRAME, None)),
    };
    centre.map(|centre| centre.name.clone())
}

/// Whether a centre's zones are frames, once [`name`] has given their name.
pub fn is_frame(centre: &Centre, name: &str, wanted: Option<&str>) -> bool {
    centre.name == name && (wanted.is_some() || centre.file.contains("bevy_app"))
}

/// Adds the zones of the centres that `is_frame` marks to the last set.
pub fn add_frames(
    frames: &mut Frames,
    join: &Join,
    positions: &Positions,
    is_frame: &[bool],
    window: &Window,
    excerpt: &Excerpt,
) -> io::Result<()> {
    let mut zones = Sorter::default();
    join.for_each_zone(|thread, zone| {
        if positions.of(zone.location).is_some_and(|centre| is_frame[centre]) {
            let zone = excerpt.uncut(join.threads[thread].id, zone, window);
            zones.push([zone.start, zone.ordinal as i64, zone.end, thread as i64]);
        }
    })?;
    let mut reached = vec![i64::MIN; join.threads.len()];
    for row in zones.into_rows()? {
        let [start, ordinal, end, thread] = row?;
        // One inside another is no frame of its own.
        if end > reached[thread as usize] {
            reached[thread as usize] = end;
            frames.add(start, end, Some(ordinal as u64), window);
        }
    }
    Ok(())
}
