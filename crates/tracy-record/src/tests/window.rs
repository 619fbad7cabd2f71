//! A flight recorder through days of a client's time.

use std::fs;
use std::path::Path;
use std::time::Duration;

use test_support::Contents;
use tracy_trace::Record;

use super::journal::recover;
use super::script::{MAIN, PLACE, Script, all, send};
use crate::client::{ClientFlight, Peer, Present, welcome_entry};
use crate::wire::Dialect;
use crate::wire::welcome::Welcome;
use crate::{Destination, Flight, Options};

const STEP_NS: i64 = 600_000_000_000;
const JOB_NS: i64 = 1_000;

/// Returns the partial file after that many steps of ten minutes, of which an hour is kept. Each step has names of
/// its own. A frame ends after every `cut`-th event, and so between any two that belong together.
fn fly(folder: &Path, steps: i64, cut: usize) -> Vec<u8> {
    let mut script = Script::new(76);
    let welcome = Welcome::parse(Dialect::of(76).unwrap(), &script.welcome()).unwrap();
    let mut destination =
        Destination::create(&folder.join(format!("{steps}-{cut}.tracy"))).unwrap();
    destination.append([welcome_entry(&welcome)]).unwrap();
    let flight = Flight { keep: Some(Duration::from_secs(3600)), ..Flight::default() };
    let options = Options::default();
    let mut flight =
        ClientFlight::new(welcome, Peer::Local, &flight, &options, &mut destination).unwrap();
    let mut events = 0;
    let mut deliver = |script: &mut Script, is_last: bool| {
        events += 1;
        if events % cut == 0 || is_last {
            assert_eq!(flight.take_frame(&script.take_frame(), &mut destination).unwrap(), None);
            let present = Present {
                time: None,
                elapsed: Duration::from_secs(60 * events as u64),
                is_exiting: false,
            };
            flight.poll(present, &mut destination, &options, &Default::default()).unwrap();
        }
    };

    send!(script, ZoneBegin, 1i64, PLACE);
    script.usual_answers();
    send!(script, LockAnnounce, 1u32, 1i64, PLACE, 0u8);
    send!(script, LockWait, MAIN, 1u32, 1i64);
    send!(script, LockObtain, MAIN, 1u32, 1i64);
    send!(script, MemAlloc, 1i64, MAIN, 0x100u64, 32u64);
    for step in 1..=steps {
        let message = 0x10_000 + step as u64;
        let parts: [&dyn Fn(&mut Script); 9] = [
            &|script| script.dynamic_location(&format!("job {step:04}"), 5),
            &|script| send!(script, ZoneBeginAllocSrcLoc, STEP_NS - JOB_NS),
            &|script| script.text(&format!("text {step:04}")),
            &|script| send!(script, ZoneText),
            &|script| send!(script, ZoneEnd, JOB_NS),
            &|script| send!(script, MessageLiteral, step * STEP_NS, message),
            &|script| send!(script, StringData, message; format!("said {step:04}").as_bytes()),
            &|script| send!(script, MemAlloc, STEP_NS, MAIN, message, 8u64),
            &|script| send!(script, MemFree, 0i64, MAIN, message),
        ];
        for part in parts {
            part(&mut script);
            deliver(&mut script, false);
        }
    }
    deliver(&mut script, true);
    fs::read(folder.join(format!("{steps}-{cut}.tracy.partial"))).unwrap()
}

fn assert_is_the_last_hour(trace: &Contents, steps: i64) {
    assert_eq!(trace.count(&["zone \"main\" place |"]), 1);
    assert_eq!(trace.count(&["lock", "kind=1"]), 1);
    assert_eq!(trace.count(&["allocation", "size=32 live=true"]), 1);
    assert_eq!(trace.count(&["allocation", "size=8 live=true"]), 0);
    for step in steps - 5..=steps {
        assert_eq!(
            trace.count(&[
                "zone \"main\" place > job",
                &format!("job {step:04}"),
                &format!("text {step:04}")
            ]),
            1,
            "{step}"
        );
        assert_eq!(trace.count(&[&format!("message \"said {step:04}\"")]), 1, "{step}");
    }
    assert_eq!(trace.count(&["zone", "> job"]), 6);
    let times = all!(trace, Message: time);
    assert!(times.windows(2).all(|pair| pair[1] - pair[0] == STEP_NS), "{times:?}");
    let ends = trace
        .records
        .iter()
        .filter_map(|record| if let Record::ZoneEnd(end) = record { Some(end.time) } else { None });
    assert_eq!(ends.max(), Some(times[times.len() - 1] + 1));
}

#[test]
fn the_window_is_right_wherever_frames_end() {
    let folder = tempfile::tempdir().unwrap();
    for cut in [1, 2, 4, 5, 7, 9, 50] {
        for steps in 20..27 {
            assert_is_the_last_hour(&recover(&[&fly(folder.path(), steps, cut)]).unwrap().1, steps);
        }
    }
}

#[test]
fn ten_times_as_long_with_ever_new_names_takes_no_more_room() {
    let folder = tempfile::tempdir().unwrap();
    // Long enough to fill what the compression can refer to.
    let [short, long] = [500, 5000].map(|steps| fly(folder.path(), steps, 9));
    assert!(long.len() < short.len() * 11 / 10, "{} against {}", long.len(), short.len());
    assert_is_the_last_hour(&recover(&[&long]).unwrap().1, 5000);
}

/// A checkpoint holds events as their types are declared, so changing those needs a new version of the format.
#[test]
fn a_window_that_version_4_wrote_is_recovered() {
    assert_is_the_last_hour(&recover(&[include_bytes!("window-4.partial")]).unwrap().1, 30);
}
