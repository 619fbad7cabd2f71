//! Text files that users write.

use std::io::ErrorKind;
use std::path::Path;

use super::paths::short_path;
use crate::diagnostic::{Context, Diagnostic, Result};

/// A file's text, or `None` if there is no such file. It is UTF-8, unless a byte-order mark says UTF-16.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    // Opening a pipe would wait forever.
    if !path.is_file() {
        return Ok(None);
    }
    let cannot_read = || format!("cannot read `{}`", short_path(path));
    let bytes = match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        result => result.with_context(cannot_read)?,
    };
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    // Otherwise a lock file like this would just seem to have no client.
    if memchr::memchr(0, text.as_bytes()).is_some() {
        let cause = "it has NUL bytes, as UTF-16 without a byte-order mark does";
        return Err(Diagnostic::error(cause).hint("save it as UTF-8")).with_context(cannot_read);
    }
    Ok(Some(text.into_owned()))
}
