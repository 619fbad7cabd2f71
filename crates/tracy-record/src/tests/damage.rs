use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener};

use proptest::prelude::*;
use test_support::Contents;

use super::script::{PLACE, Script, send};
use crate::wire::table::kinds;
use crate::{ConnectError, Connection, Control, Destination, Ending, Options, PROTOCOLS};

proptest! {
    #![proptest_config(test_support::seeded(200))]

    /// Fields are mostly zero, so that ids, names and threads meet each other. `Contents::read` checks that
    /// Tracy's viewer could open the result.
    #[test]
    fn any_events_in_any_order_make_a_sound_trace(
        protocol in prop::sample::select(&PROTOCOLS[..]),
        events in prop::collection::vec((any::<prop::sample::Index>(), prop::collection::vec(prop_oneof![30 => Just(0), 2 => 1..3u8, 1 => any::<u8>()], 32), 0..40usize), 0..400),
        damage in prop::option::of(any::<(prop::sample::Index, u8)>()),
    ) {
        let mut script = Script::new(protocol);
        for (pick, fields, tail_length) in events {
            let kind = *pick.get(&kinds(protocol));
            let length = script.shortest_tail(kind) + tail_length;
            script.event(kind, &[&fields], &fields.iter().copied().cycle().take(length).collect::<Vec<_>>());
        }
        if let Some((place, byte)) = damage {
            *place.get_mut(&mut script.bytes) = byte;
        }
        prop_assert_eq!(script.record().count(&["program"]), 1);
    }
}

/// A listener that accepts `protocol` and then sends `bytes`, holding the connection open.
fn serve(protocol: u32, bytes: Vec<u8>) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut handshake = [0; 12];
            stream.read_exact(&mut handshake).unwrap();
            if handshake[8..] == protocol.to_le_bytes() {
                return stream
                    .write_all(&bytes)
                    .and_then(|()| stream.read_to_end(&mut Vec::new()))
                    .map(drop)
                    .unwrap_or(());
            }
            stream.write_all(&[2]).unwrap();
        }
    });
    address
}

#[test]
fn garbage_on_the_socket_names_its_place_and_keeps_what_came_before() {
    let mut script = Script::new(69);
    send!(script, ZoneBegin, 1i64, PLACE);
    let sized = |frame: &[u8]| [&(frame.len() as u32).to_le_bytes(), frame].concat();
    let garbage = [
        (vec![0xFF; 64], "a frame of 4294967295 bytes"),
        (sized(&[0xFF; 9]), "does not decompress"),
        (sized(&lz4_flex::block::compress(&[0xFE])), "byte 0 starts no known event, in frame 2"),
        (
            sized(&lz4_flex::block::compress(&script.bytes[..8])),
            "the event at byte 5 is cut short, in frame 2",
        ),
    ];
    for (bytes, problem) in garbage {
        let address =
            serve(69, [vec![1], script.welcome(), sized(&script.frames()[0]), bytes].concat());
        let folder = tempfile::tempdir().unwrap();
        let destination = Destination::create(&folder.path().join("out.tracy")).unwrap();
        let connection = Connection::open(address, None).unwrap();
        let saved = connection
            .record(destination, &Options::default(), &Control::default())
            .unwrap()
            .save()
            .unwrap();
        assert!(
            matches!(&saved.ending, Ending::Garbage(text) if text.contains(problem)),
            "{:?}",
            saved.ending
        );
        let trace = Contents::read(saved.path);
        assert!(trace.count(&["zone"]) == 1 && trace.warning_codes().contains("bad-stream"));
    }
}

#[test]
fn what_is_not_a_client_of_ours_is_named() {
    let refusal =
        |protocol, bytes: &[u8]| Connection::open(serve(protocol, bytes.into()), None).unwrap_err();
    assert!(matches!(refusal(83, b"HTTP/1.1 400"), ConnectError::NotAClient(_)));
    assert!(matches!(
        refusal(83, &[&[1], &[0xFF; 2000][..]].concat()),
        ConnectError::NotAClient(_)
    ));
    assert!(matches!(refusal(9999, b""), ConnectError::NotAClient(_)));
    assert!(refusal(72, &[1]).to_string().contains("between 0.11.1 and 0.12.0 (protocol 72)"));
}
