//! What the frames from the socket go to.

use std::io;

use super::flight::ClientFlight;
use super::follow::{Follower, Texts};
use super::pace::Progress;
use super::queries::Queries;
use super::translate::Translator;
use crate::destination::Destination;
use crate::journal::{ClientEntry, Entry};

pub enum Intake {
    /// The trace is built as they come.
    Whole(Box<Translator>),
    /// It is built from the journal, once it is known which part is wanted.
    Window(Box<ClientFlight>),
}

/// For what a translator and a tracker do alike.
macro_rules! either {
    ($intake:expr, $method:ident) => {
        match $intake {
            Intake::Whole(translator) => translator.$method(),
            Intake::Window(flight) => flight.tracker.$method(),
        }
    };
}

impl Intake {
    /// Also puts it into the journal. Returns what is wrong with it, if anything is.
    pub fn take_frame(
        &mut self,
        frame: &[u8],
        destination: &mut Destination,
    ) -> io::Result<Option<String>> {
        match self {
            Self::Whole(translator) => {
                destination.append([Entry::Client(ClientEntry::Frame(frame))])?;
                let problem = translator.take_frame(frame).err();
                translator.builder().check().map(|()| problem)
            }
            Self::Window(flight) => flight.take_frame(frame, destination),
        }
    }

    pub fn progress(&self) -> Progress {
        either!(self, progress)
    }

    pub fn queries(&mut self) -> &mut Queries {
        either!(self, queries)
    }

    pub fn is_terminated(&self) -> bool {
        either!(self, is_terminated)
    }

    pub fn zone_count(&self) -> u64 {
        either!(self, zone_count)
    }

    pub fn stop(&mut self) {
        either!(self, stop)
    }

    /// Whether the trace can take no more.
    pub fn is_full(&self) -> bool {
        match self {
            Self::Whole(translator) => translator.builder().is_full(),
            Self::Window(flight) => flight.is_full(),
        }
    }

    pub fn followed(&mut self) -> Option<(&mut Follower, &dyn Texts)> {
        match self {
            Self::Whole(translator) => translator.followed(),
            Self::Window(flight) => Some(flight.tracker.followed()),
        }
    }
}
