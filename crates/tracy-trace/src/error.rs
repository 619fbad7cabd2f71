//! The crate's error type.

use crate::layout::FileVersion;

/// Why a trace could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operating system refused a read or a write.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The file does not begin as a trace does.
    #[error("this is not a Tracy trace")]
    NotATrace,
    /// The file's version is outside [`FileVersion::OLDEST`] to [`FileVersion::NEWEST`].
    #[error("file version {0} is not supported (only {oldest} to {newest} are)", oldest = FileVersion::OLDEST, newest = FileVersion::NEWEST)]
    UnsupportedVersion(FileVersion),
    /// The file is cut short or contradicts itself.
    #[error("the trace is damaged: {problem}, in its {part} at decompressed byte {offset}")]
    Damaged {
        /// What is wrong.
        problem: String,
        /// The part of the file that was being read, such as `threads`.
        part: &'static str,
        /// How many decompressed bytes came before.
        offset: u64,
    },
}

/// Boxed so that the hot loops pass a single word around.
pub(crate) type CodecResult<T = ()> = Result<T, Box<Error>>;
