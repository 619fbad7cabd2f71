//! The sampler's part of a journal, spelled out byte by byte, since it must stay readable.

use proptest::prelude::*;

use super::journal::{MAGIC, recover, sized};
use super::script::all;

/// A text, or the body of an event, after its length.
fn short(bytes: &[u8]) -> Vec<u8> {
    [&[bytes.len() as u8], bytes].concat()
}

fn event(tag: u8, fields: &[&[u8]]) -> Vec<u8> {
    [vec![tag], short(&fields.concat())].concat()
}

/// `game` starts at 10 ns and ends at 110. Its thread 7 is sampled twice in `work`, which `main` calls.
fn feed() -> Vec<u8> {
    let function =
        |name: &[u8], line, symbol| [short(name), short(b"main.c"), vec![line, symbol, 8]].concat();
    let image = short(b"/game");
    [
        event(1, &[&[7], &short(b"game"), &[0, 10, 20, 1, 2], &short(b"host"), &[0, 10, 10]]),
        event(2, &[&[0, 10, 10]]),
        event(3, &[&[7], &short(b"first")]),
        event(4, &[&[7, 30, 1, 1, 0], &[2, 0x14 << 1 | 1, 0x22 << 1]]),
        event(4, &[&[7, 50, 1, 1, 1], &[1, 0x22 << 1]]),
        event(5, &[&[7], &[10, 50, 0, 1]]),
        event(6, &[&[0x13], &image, &[1], &function(b"main", 3, 0x10)]),
        event(6, &[&[0x22], &image, &[1], &function(b"work", 9, 0x20)]),
        event(7, &[&function(b"work", 8, 0x20), &image, &[0], &short(&[0x90; 8]), &[0]]),
        event(8, &[&[5]]),
        event(9, &[&short(b"Refused.")]),
        event(10, &[&[110]]),
    ]
    .concat()
}

fn journal(feed: &[u8]) -> Vec<u8> {
    [MAGIC, &[3, 0, 0, 0], &[2, 1], &sized(&[&[0; 4], feed].concat())].concat()
}

#[test]
fn a_feed_of_version_3_gives_its_samples_lines_and_running_times() {
    let (_, trace) = recover(&[&journal(&feed())]).unwrap();
    assert_eq!(all!(trace, Sample: time), [20, 40]);
    assert_eq!(trace.count(&["sample", "first", "[work:9 < main:3]"]), 2);
    assert_eq!(all!(trace, RunSpan: start, end), [(0, 40)]);
    assert!(trace.warning_codes().contains("lost-samples"));
}

#[test]
fn code_that_was_not_yet_looked_up_does_not_count_as_its_caller() {
    let mut feed = feed();
    // The description of `work` becomes that of another address.
    let at = feed.windows(7).position(|bytes| bytes == b"\x22\x05/game").unwrap();
    feed[at] = 0x23;
    let (_, trace) = recover(&[&journal(&feed)]).unwrap();
    assert_eq!(trace.count(&["sample", "[[unknown]:0 < main:3]"]), 2, "{:#?}", trace.lines);
    let warning = trace.warnings.iter().find(|warning| warning.code == "unanswered-names");
    assert!(warning.unwrap().message.contains("not yet looked up 1 of"));
}

proptest! {
    #![proptest_config(test_support::seeded(300))]

    /// `recover` checks that Tracy's viewer could open the result.
    #[test]
    fn a_damaged_feed_makes_a_sound_trace_or_is_refused(
        damages in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 0..4),
        cut in prop::option::of(any::<prop::sample::Index>()),
    ) {
        let mut feed = feed();
        for (place, byte) in damages {
            *place.get_mut(&mut feed) = byte;
        }
        feed.truncate(cut.map_or(usize::MAX, |cut| cut.index(feed.len())));
        match recover(&[&journal(&feed)]) {
            Ok((_, trace)) => prop_assert_eq!(trace.count(&["program"]), 1),
            Err(error) => prop_assert!(error.to_string().contains("damaged"), "{}", error),
        }
    }
}
