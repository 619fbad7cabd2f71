//! Synthetic streams, for what no client on a test machine sends: other systems' events, other processes'
//! context switches, and damage.

mod damage;
mod events;
mod headers;

use std::fs;

use test_support::Contents;

use crate::model::{Decoder, Model, Peer};
use crate::wire::Dialect;
use crate::wire::events::{Kind, Tail, shapes};
use crate::wire::welcome::Welcome;
use crate::{Destination, Ending, Recording};

const MAIN: u32 = 100;
const PLACE: u64 = 0x1000;

/// Appends an event to a [`Script`]: its fields, then after `;` its tail.
macro_rules! send {
    ($script:expr, $kind:ident $(, $field:expr)* $(; $tail:expr)?) => {
        $script.event(Kind::$kind, &[$(&$field.to_le_bytes()[..]),*], [$(&$tail[..],)? &[]][0])
    };
}
use send;

/// A stream from a client whose ticks are nanoseconds.
struct Script {
    dialect: Dialect,
    flags: u8,
    bytes: Vec<u8>,
}

impl Script {
    fn new(protocol: u32) -> Self {
        let mut script =
            Self { dialect: Dialect::of(protocol).unwrap(), flags: 0, bytes: Vec::new() };
        send!(script, ThreadContext, MAIN);
        script
    }

    /// Fields that this protocol lacks at the end of the event are left out.
    fn event(&mut self, kind: Kind, fields: &[&[u8]], tail: &[u8]) {
        let all = shapes(self.dialect);
        let id = all
            .iter()
            .position(|shape| shape.kind == kind)
            .unwrap_or_else(|| panic!("no {kind:?}"));
        self.bytes.push(id as u8);
        self.bytes.extend(&fields.concat()[..all[id].body.into()]);
        let (length, width) = match all[id].tail {
            Tail::None => (0, 0),
            Tail::U8 => (tail.len(), 1),
            Tail::U16 => (tail.len(), 2),
            Tail::U16From256 => (tail.len() - 256, 2),
            Tail::U32 => (tail.len(), 4),
        };
        self.bytes.extend([&length.to_le_bytes()[..width], tail].concat());
    }

    fn text(&mut self, text: &str) {
        if self.dialect.compact {
            send!(self, SingleStringData8; text.as_bytes())
        } else {
            send!(self, SingleStringData; text.as_bytes())
        }
    }

    fn dynamic_location(&mut self, name: &str, line: u32) {
        send!(self, SourceLocationPayload, 0u64; [&[0; 4], &line.to_le_bytes()[..], b"function\0file.c\0", name.as_bytes()].concat());
    }

    fn stack(&mut self, addresses: &[u64]) {
        send!(self, CallstackPayload, 0u64; addresses.iter().flat_map(|address| address.to_le_bytes()).collect::<Vec<_>>());
    }

    /// Answers for [`PLACE`] and the main thread.
    fn usual_answers(&mut self) {
        send!(self, SourceLocation, 1u64, 1u64, 1u64, 7u32, 0u32);
        send!(self, StringData, 1u64; b"place");
        send!(self, ThreadName, u64::from(MAIN); b"main");
    }

    fn welcome(&self) -> Vec<u8> {
        let mut welcome = vec![0; Welcome::size(self.dialect)];
        welcome[..8].copy_from_slice(&1f64.to_le_bytes());
        welcome[8 * (8 + usize::from(self.dialect.queue_delay))] = self.flags;
        welcome
    }

    /// Cuts the stream into frames at event borders, as a client does.
    fn frames(&self) -> Vec<Vec<u8>> {
        let (all, mut rest, mut frames) = (shapes(self.dialect), &self.bytes[..], vec![Vec::new()]);
        while let Some((&id, body)) = rest.split_first() {
            let after = all
                .get(usize::from(id))
                .and_then(|shape| shape.split(body))
                .map_or(&[][..], |(.., after)| after);
            if frames[frames.len() - 1].len() > 100_000 {
                frames.push(Vec::new());
            }
            frames.last_mut().unwrap().extend(&rest[..rest.len() - after.len()]);
            rest = after;
        }
        frames.iter().map(|frame| lz4_flex::block::compress(frame)).collect()
    }

    fn record(&self) -> Contents {
        let folder = tempfile::tempdir().unwrap();
        let welcome = Welcome::parse(self.dialect, &self.welcome()).unwrap();
        let mut decoder = Decoder::new(Model::new(welcome, folder.path().into(), &[], Peer::Local));
        let damage = self.frames().iter().find_map(|frame| decoder.take_frame(frame).err());
        let destination = Destination::create(&folder.path().join("out.tracy")).unwrap();
        let saved = Recording::new(
            decoder.model,
            damage.map_or(Ending::ProgramExited, Ending::Garbage),
            destination,
            false,
        )
        .save()
        .unwrap();
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1, "working files are left");
        Contents::read(saved.path)
    }
}
