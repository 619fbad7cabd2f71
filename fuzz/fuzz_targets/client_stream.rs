//! The recorder: a byte for the protocol, a byte for the client's flags, and events. Whatever they are, the
//! trace must be saved and must read back.
#![no_main]

use tracy_record::{Options, PROTOCOLS};

const CLIENT: u8 = 1;
const WELCOME: u8 = 1;
const FRAME: u8 = 2;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [protocol, flags, events @ ..] = input else { return };
    let protocol = PROTOCOLS[usize::from(*protocol) % PROTOCOLS.len()];
    let mut welcome = 1f64.to_le_bytes().to_vec();
    welcome.resize(if protocol < 76 { 72 } else { 64 }, 0);
    welcome.push(*flags);
    // The rest describes the machine and the program.
    welcome.resize(welcome.len() + 1105, 0);
    let frame = lz4_flex::block::compress(events);
    let mut journal = b"tracy-tools part\x02\0\0\0".to_vec();
    append_entry(&mut journal, WELCOME, &[&protocol.to_le_bytes()[..], &welcome].concat());
    append_entry(&mut journal, FRAME, &frame);

    let folder = tempfile::tempdir().unwrap();
    let partial = folder.path().join("partial");
    let output = folder.path().join("trace");
    std::fs::write(&partial, journal).unwrap();
    tracy_record::recover(&partial, &output, &Options::default()).unwrap().save().unwrap();
    tracy_trace::for_each(std::fs::File::open(output).unwrap(), drop).unwrap();
});

fn append_entry(journal: &mut Vec<u8>, kind: u8, body: &[u8]) {
    journal.extend([CLIENT, kind]);
    journal.extend((body.len() as u32).to_le_bytes());
    journal.extend(body);
}
