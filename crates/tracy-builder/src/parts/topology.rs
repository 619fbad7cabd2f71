//! The machine's processors.

use std::collections::BTreeSet;

use tracy_trace::records::{Core, Die, Package, Topology};

/// The most that a table in a file may hold.
const MAX_CPUS: usize = 1 << 16;

/// A hardware thread, and what it is part of.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[allow(missing_docs, reason = "each is the system's number for that part")]
pub struct Cpu {
    pub package: u32,
    pub die: u32,
    pub core: u32,
    pub id: u32,
}

#[derive(Default)]
pub struct Cpus(BTreeSet<Cpu>);

impl Cpus {
    pub fn add(&mut self, cpu: Cpu) {
        if self.0.len() < MAX_CPUS {
            self.0.insert(cpu);
        }
    }

    pub fn into_record(self) -> Topology {
        let cpus = Vec::from_iter(self.0);
        let core =
            |cpus: &[Cpu]| Core { id: cpus[0].core, cpus: cpus.iter().map(|cpu| cpu.id).collect() };
        let die = |cpus: &[Cpu]| Die {
            id: cpus[0].die,
            cores: cpus.chunk_by(|a, b| a.core == b.core).map(core).collect(),
        };
        let package = |cpus: &[Cpu]| Package {
            id: cpus[0].package,
            dies: cpus.chunk_by(|a, b| a.die == b.die).map(die).collect(),
        };
        Topology { packages: cpus.chunk_by(|a, b| a.package == b.package).map(package).collect() }
    }
}
