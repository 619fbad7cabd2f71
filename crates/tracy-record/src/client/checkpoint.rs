//! What a tracker leaves for a translator to go on from.

use serde::{Deserialize, Serialize};

use crate::wire::QueueTimes;
use crate::wire::stored::StoredEvents;

/// All that the frames so far mean for those that follow, but for names. Journals hold it.
#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    /// What the next frame may refer to.
    pub history: Vec<u8>,
    pub queues: QueueTimes,
    /// How many frames of each set the events leave out, by the address of its name.
    pub frames_before: Vec<(u64, u64)>,
    pub events: StoredEvents,
}
