//! A stream of events, written by a test.

use std::fs;

use test_support::Contents;

use crate::client::Replay;
use crate::journal::ClientEntry;
use crate::wire::table::{Kind, kinds};
use crate::wire::welcome::Welcome;
use crate::wire::{Dialect, Tail};
use crate::{Destination, Ending, Options};

pub const MAIN: u32 = 100;
pub const PLACE: u64 = 0x1000;
/// A client ends a frame at the first event border after about this much.
const FRAME_BYTES: usize = 100_000;

/// Appends an event to a [`Script`]: its fields, then after `;` its tail.
macro_rules! send {
    ($script:expr, $kind:ident $(, $field:expr)* $(; $tail:expr)?) => {
        $script.event(
            $crate::wire::table::Kind::$kind,
            &[$(&$field.to_le_bytes()[..]),*],
            [$(&$tail[..],)? &[]][0],
        )
    };
}
pub(super) use send;

/// The given fields of each record of one kind.
macro_rules! all {
    ($trace:expr, $kind:ident: $($field:ident),*) => {
        $trace.records.iter().filter_map(|record| match record {
            tracy_trace::Record::$kind(row) => Some(($(row.$field.clone()),*)),
            _ => None,
        }).collect::<Vec<_>>()
    };
}
pub(super) use all;

/// A stream from a client whose ticks are nanoseconds.
pub struct Script {
    dialect: Dialect,
    kinds: Vec<Kind>,
    /// Those of the welcome.
    pub flags: u8,
    pub ending: Ending,
    pub host: &'static str,
    pub bytes: Vec<u8>,
    /// Where each frame starts in `bytes`.
    frame_starts: Vec<usize>,
}

impl Script {
    pub fn new(protocol: u32) -> Self {
        let mut script = Self {
            dialect: Dialect::of(protocol).unwrap(),
            kinds: kinds(protocol),
            flags: 0,
            ending: Ending::ProgramExited,
            host: "",
            bytes: Vec::new(),
            frame_starts: vec![0],
        };
        send!(script, ThreadContext, MAIN);
        script
    }

    pub fn shortest_tail(&self, kind: Kind) -> usize {
        match kind.shape(self.dialect) {
            (_, Some(Tail::U16AfterU8)) if self.dialect.compact => 256,
            _ => 0,
        }
    }

    /// Fields that this protocol lacks at the end of the event are left out.
    pub fn event(&mut self, kind: Kind, fields: &[&[u8]], tail: &[u8]) {
        if self.bytes.len() > self.frame_starts.last().unwrap() + FRAME_BYTES {
            self.frame_starts.push(self.bytes.len());
        }
        let byte = self.kinds.iter().position(|&known| known == kind);
        self.bytes.push(byte.unwrap_or_else(|| panic!("no {kind:?}")) as u8);
        let (size, tail_form) = kind.shape(self.dialect);
        self.bytes.extend(&fields.concat()[..size]);
        let width = match tail_form {
            None => return,
            Some(Tail::U8) => 1,
            Some(Tail::U16 | Tail::U16AfterU8) => 2,
            Some(Tail::U32) => 4,
        };
        let length = tail.len() - self.shortest_tail(kind);
        self.bytes.extend([&length.to_le_bytes()[..width], tail].concat());
    }

    pub fn text(&mut self, text: &str) {
        if self.dialect.compact {
            send!(self, SingleStringData8; text.as_bytes())
        } else {
            send!(self, SingleStringData; text.as_bytes())
        }
    }

    pub fn dynamic_location(&mut self, name: &str, line: u32) {
        let payload =
            [&[0; 4], &line.to_le_bytes()[..], b"function\0file.c\0", name.as_bytes()].concat();
        send!(self, SourceLocationPayload, 0u64; payload);
    }

    pub fn stack(&mut self, addresses: &[u64]) {
        let payload: Vec<_> = addresses.iter().flat_map(|address| address.to_le_bytes()).collect();
        send!(self, CallstackPayload, 0u64; payload);
    }

    /// A sample of the main thread, `difference` after the last sample or context switch.
    pub fn sample(&mut self, addresses: &[u64], difference: i16) {
        self.stack(addresses);
        if !self.dialect.compact {
            send!(self, CallstackSample, i64::from(difference), MAIN);
        } else if difference < 0 {
            send!(self, CallstackSample, MAIN, i64::from(difference));
        } else {
            send!(self, CallstackSample16, MAIN, difference);
        }
    }

    /// Answers for [`PLACE`] and the main thread.
    pub fn usual_answers(&mut self) {
        send!(self, SourceLocation, 1u64, 1u64, 1u64, 7u32, 0u32);
        send!(self, StringData, 1u64; b"place");
        send!(self, ThreadName, u64::from(MAIN); b"main");
    }

    pub fn welcome(&self) -> Vec<u8> {
        let mut welcome = vec![0; Welcome::size(self.dialect)];
        welcome[..8].copy_from_slice(&1f64.to_le_bytes());
        welcome[8 * (8 + usize::from(self.dialect.queue_delay))] = self.flags;
        let host_at = welcome.len() - 1024;
        welcome[host_at..][..self.host.len()].copy_from_slice(self.host.as_bytes());
        welcome
    }

    pub fn frames(&self) -> Vec<Vec<u8>> {
        let ends = self.frame_starts[1..].iter().copied().chain([self.bytes.len()]);
        let ranges = self.frame_starts.iter().zip(ends);
        ranges.map(|(&start, end)| lz4_flex::block::compress(&self.bytes[start..end])).collect()
    }

    /// Makes a frame of what has been sent, and begins anew.
    pub fn take_frame(&mut self) -> Vec<u8> {
        lz4_flex::block::compress(&std::mem::take(&mut self.bytes))
    }

    pub fn record(&self) -> Contents {
        let folder = tempfile::tempdir().unwrap();
        let destination = Destination::create(&folder.path().join("out.tracy")).unwrap();
        let welcome = Welcome::parse(self.dialect, &self.welcome()).unwrap();
        let mut client = Replay::new(welcome, &destination, &Options::default());
        let taken =
            self.frames().iter().try_for_each(|frame| client.take(ClientEntry::Frame(frame)));
        let ending = taken.map_or_else(Ending::Garbage, |()| self.ending.clone());
        let recording = client.finish(None, ending, destination, &Options::default()).unwrap();
        let saved = recording.save().unwrap();
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1, "working files are left");
        Contents::read(saved.path)
    }
}
