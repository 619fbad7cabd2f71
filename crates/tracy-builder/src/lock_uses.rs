//! The events of a lock that still matter.

use tracy_trace::records::LockEvent;

/// What a thread does with a lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[repr(u8)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum LockAction {
    Wait = LockEvent::WAIT,
    Obtain = LockEvent::OBTAIN,
    Release = LockEvent::RELEASE,
    WaitShared = LockEvent::WAIT_SHARED,
    ObtainShared = LockEvent::OBTAIN_SHARED,
    ReleaseShared = LockEvent::RELEASE_SHARED,
}

/// A program that never reports its releases must not fill the memory.
const MAX_USES: usize = 4096;

/// Follows a lock's events, and keeps those that a trace which begins now would need: each wait and hold that
/// goes on, and the holds that made those waits contended. `T` is what the caller keeps of an event.
pub struct LockUses<T> {
    uses: Vec<Use<T>>,
    /// Numbers the events.
    count: u64,
}

struct Use<T> {
    thread: u64,
    is_shared: bool,
    wait: Option<(u64, T)>,
    obtain: Option<(u64, T)>,
    release: Option<(u64, T)>,
}

impl<T> Default for LockUses<T> {
    fn default() -> Self {
        Self { uses: Vec::new(), count: 0 }
    }
}

impl<T> Use<T> {
    fn waiting_since(&self) -> Option<u64> {
        self.wait.as_ref().filter(|_| self.obtain.is_none()).map(|wait| wait.0)
    }

    fn is_held(&self) -> bool {
        self.obtain.is_some() && self.release.is_none()
    }

    fn was_held_at(&self, moment: u64) -> bool {
        let ends = self.obtain.as_ref().zip(self.release.as_ref());
        ends.is_some_and(|(obtain, release)| (obtain.0..release.0).contains(&moment))
    }
}

impl<T> LockUses<T> {
    /// Takes the next event. An exclusive release goes to the oldest holder, whatever `thread` is.
    pub fn add(&mut self, thread: u64, action: LockAction, event: T) {
        use LockAction::{Obtain, ObtainShared, Release, ReleaseShared, Wait, WaitShared};
        self.count += 1;
        let event = Some((self.count, event));
        let is_shared = matches!(action, WaitShared | ObtainShared | ReleaseShared);
        match action {
            Wait | WaitShared => self.waiting(thread, is_shared).wait = event,
            Obtain | ObtainShared => self.waiting(thread, is_shared).obtain = event,
            Release | ReleaseShared => {
                let held = self.uses.iter_mut().filter(|one| {
                    one.is_held()
                        && one.is_shared == is_shared
                        && (!is_shared || one.thread == thread)
                });
                if let Some(oldest) = held.min_by_key(|one| one.obtain.as_ref().map(|at| at.0)) {
                    oldest.release = event;
                }
                self.forget_finished();
            }
        }
    }

    /// The use that a thread has begun and not yet obtained, which is added if there is none.
    fn waiting(&mut self, thread: u64, is_shared: bool) -> &mut Use<T> {
        let found = self.uses.iter().position(|one| one.thread == thread && one.obtain.is_none());
        let position = found.unwrap_or_else(|| {
            if self.uses.len() == MAX_USES {
                self.uses.remove(0);
            }
            self.uses.push(Use { thread, is_shared, wait: None, obtain: None, release: None });
            self.uses.len() - 1
        });
        self.uses[position].is_shared = is_shared;
        &mut self.uses[position]
    }

    fn forget_finished(&mut self) {
        let waits: Vec<u64> = self.uses.iter().filter_map(Use::waiting_since).collect();
        self.uses
            .retain(|one| one.release.is_none() || waits.iter().any(|&at| one.was_held_at(at)));
    }

    /// A thread's last wait or acquire.
    pub fn latest_mut(&mut self, thread: u64) -> Option<&mut T> {
        let latest = self.uses.iter_mut().rfind(|one| one.thread == thread)?;
        latest.obtain.as_mut().or(latest.wait.as_mut()).map(|(_, event)| event)
    }

    /// The events that are kept, in their order.
    pub fn events(&self) -> impl Iterator<Item = &T> {
        let all = self.uses.iter().flat_map(|one| [&one.wait, &one.obtain, &one.release]);
        let mut events: Vec<_> = all.flatten().collect();
        events.sort_unstable_by_key(|(number, _)| number);
        events.into_iter().map(|(_, event)| event)
    }
}

#[test]
fn a_finished_hold_stays_only_while_a_wait_that_it_caused_goes_on() {
    use LockAction::{Obtain, Release, Wait};
    let events =
        [(1, Wait), (1, Obtain), (2, Wait), (3, Wait), (1, Release), (2, Obtain), (2, Release)];
    let mut uses = LockUses::default();
    for (number, (thread, action)) in events.into_iter().enumerate() {
        uses.add(thread, action, number);
    }
    assert_eq!(Vec::from_iter(uses.events().copied()), [0, 1, 3, 4]);
    uses.add(3, Obtain, 7);
    uses.add(0, Release, 8);
    assert_eq!(uses.events().count(), 0);
}
