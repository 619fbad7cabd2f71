//! Passes a trace's bytes from its writer to a reader on another thread, before they are compressed.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

/// The writer's end. The writer waits for the reader, and goes on alone once that is gone.
pub struct Tap(SyncSender<Arc<Vec<u8>>>);

/// The reader's end. If the writing fails, it reads as a file that is cut short.
pub struct Tapped(Receiver<Arc<Vec<u8>>>);

/// Makes both ends.
pub fn tap() -> (Tap, Tapped) {
    // So the reader holds at most two batches, and the writer can reuse the one before them.
    let (sender, receiver) = sync_channel(1);
    (Tap(sender), Tapped(receiver))
}

impl Tap {
    pub(super) fn send(&self, batch: &Arc<Vec<u8>>) {
        let _ = self.0.send(batch.clone());
    }
}

impl Tapped {
    /// Replaces `current` with the next batch. Returns false at the end.
    pub(super) fn advance(&self, current: &mut Arc<Vec<u8>>) -> bool {
        *current = Arc::default();
        self.0.recv().map(|next| *current = next).is_ok()
    }
}
