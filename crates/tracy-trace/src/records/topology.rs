//! The machine's processors, dies and cores.

use crate::codec::{Field, Io, rows};
use crate::error::CodecResult;

rows! {
    /// A CPU core and its hardware threads.
    Core {
        id: u32,
        cpus: Vec<u32>,
    }

    /// The cores on one die.
    Die {
        id: u32,
        cores: Vec<Core>,
    }

    /// The machine's processors.
    Topology {
        packages: Vec<Package>,
    }
}

/// One processor. Files from before 0.11.2 have no dies and are read as having one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Package {
    pub id: u32,
    pub dies: Vec<Die>,
}

impl Field for Package {
    fn transfer(&mut self, io: &mut impl Io) -> CodecResult {
        self.id.transfer(io)?;
        if io.layout().dies {
            return self.dies.transfer(io);
        }
        let mut cores: Vec<Core> = Vec::new();
        for core in self.dies.drain(..).flat_map(|die| die.cores) {
            match cores.iter_mut().find(|known| known.id == core.id) {
                Some(known) => known.cpus.extend(core.cpus),
                None => cores.push(core),
            }
        }
        cores.transfer(io)?;
        self.dies.push(Die { id: 0, cores });
        Ok(())
    }
}
