//! What an executable holds.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The name of the client's thread. Unlike the handshake's bytes, it never becomes an immediate.
pub const CLIENT_MARKER: &[u8] = b"Tracy Profiler\0";

/// Reads in pieces, as a game with line tables can take a gigabyte.
pub fn contains(path: &Path, marker: &[u8]) -> io::Result<bool> {
    let mut file = File::open(path)?;
    let mut window = Vec::new();
    while file.by_ref().take(1 << 20).read_to_end(&mut window)? > 0 {
        if memchr::memmem::find(&window, marker).is_some() {
            return Ok(true);
        }
        window.drain(..window.len().saturating_sub(marker.len()));
    }
    Ok(false)
}
