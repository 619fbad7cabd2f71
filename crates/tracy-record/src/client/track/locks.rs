//! The locks that exist, with who holds them and who waits.

use rustc_hash::FxHashMap;
use tracy_builder::{LockAction, LockUses};

use crate::wire::event::{Event, LockEvent};
use crate::wire::stored::StoredEvents;

#[derive(Default)]
pub struct Locks(FxHashMap<u32, Lock>);

struct Lock {
    creation: LockEvent,
    name: Option<Box<[u8]>>,
    /// Each event with its mark.
    uses: LockUses<(LockEvent, Option<LockEvent>)>,
}

impl Locks {
    /// `text` is the one that came last.
    pub fn take(&mut self, event: LockEvent, text: &[u8]) -> Option<()> {
        match event {
            LockEvent::Create { id, .. } => {
                self.0.entry(id).or_insert(Lock {
                    creation: event,
                    name: None,
                    uses: LockUses::default(),
                });
            }
            LockEvent::Destroy { id, .. } => _ = self.0.remove(&id),
            LockEvent::Name { id } => self.0.get_mut(&id)?.name = Some(text.into()),
            LockEvent::Use { id, thread, action, .. } => {
                self.0.get_mut(&id)?.uses.add(thread.into(), action, (event, None))
            }
            LockEvent::Release { id, .. } => {
                self.0.get_mut(&id)?.uses.add(0, LockAction::Release, (event, None))
            }
            LockEvent::Mark { id, thread, .. } => {
                self.0.get_mut(&id)?.uses.latest_mut(thread.into())?.1 = Some(event)
            }
        }
        Some(())
    }

    pub fn write(&self, events: &mut StoredEvents) {
        let mut locks = Vec::from_iter(&self.0);
        locks.sort_unstable_by_key(|&(id, _)| id);
        for (&id, lock) in locks {
            events.push(Event::Lock(lock.creation));
            if let Some(name) = &lock.name {
                events.extend([Event::Text(name), Event::Lock(LockEvent::Name { id })]);
            }
            events.extend(
                lock.uses
                    .events()
                    .flat_map(|&(event, mark)| [Some(event), mark])
                    .flatten()
                    .map(Event::Lock),
            );
        }
    }
}
