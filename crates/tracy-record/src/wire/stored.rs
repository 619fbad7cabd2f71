//! Events as bytes of our own, which are the same for every protocol.

use super::event::Event;

/// A list of events.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct StoredEvents(Vec<u8>);

impl StoredEvents {
    pub fn push(&mut self, event: Event) {
        // Appending to a vector cannot fail.
        self.0 = postcard::to_extend(&event, std::mem::take(&mut self.0)).unwrap_or_default();
    }

    pub fn append(&mut self, other: &Self) {
        self.0.extend_from_slice(&other.0);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn byte_count(&self) -> usize {
        self.0.len()
    }

    /// Ends early at bytes that are no event.
    pub fn iter(&self) -> impl Iterator<Item = Event<'_>> {
        let mut rest = &self.0[..];
        std::iter::from_fn(move || {
            let (event, after) = postcard::take_from_bytes(rest).ok()?;
            rest = after;
            Some(event)
        })
    }
}

impl<'a> Extend<Event<'a>> for StoredEvents {
    fn extend<T: IntoIterator<Item = Event<'a>>>(&mut self, events: T) {
        events.into_iter().for_each(|event| self.push(event));
    }
}

/// Lets a stack's addresses be borrowed from the bytes.
pub mod addresses {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(
        addresses: &[[u8; 8]],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(addresses.as_flattened())
    }

    pub fn deserialize<'de: 'a, 'a, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<&'a [[u8; 8]], D::Error> {
        Ok(<&[u8]>::deserialize(deserializer)?.as_chunks().0)
    }
}
