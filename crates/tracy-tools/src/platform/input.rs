//! Our standard input, for a program that runs more than once.

use std::fs::File;
use std::io::{Seek, SeekFrom};

/// A file can be read again. A terminal or a pipe cannot.
pub struct Input {
    /// Shares its position with ours.
    stream: Option<File>,
    /// Known only for a file.
    start: Option<u64>,
}

impl Input {
    pub fn current() -> Self {
        #[cfg(unix)]
        let copy = std::os::fd::AsFd::as_fd(&std::io::stdin()).try_clone_to_owned();
        #[cfg(windows)]
        let copy =
            std::os::windows::io::AsHandle::as_handle(&std::io::stdin()).try_clone_to_owned();
        let stream = copy.ok().map(File::from);
        let file = stream.as_ref().filter(|file| file.metadata().is_ok_and(|file| file.is_file()));
        Self { start: file.and_then(|mut file| file.stream_position().ok()), stream }
    }

    /// Returns whether the next run will read the same as the first.
    pub fn rewind(&self) -> bool {
        let both = self.stream.as_ref().zip(self.start);
        both.is_some_and(|(mut file, start)| file.seek(SeekFrom::Start(start)).is_ok())
    }

    /// Whether it is a pipe in which something waits to be read. Windows does not say.
    pub fn is_filled_pipe(&self) -> bool {
        #[cfg(unix)]
        return self.stream.as_ref().is_some_and(|stream| {
            use std::os::unix::fs::FileTypeExt;
            let is_pipe = stream.metadata().is_ok_and(|stream| stream.file_type().is_fifo());
            is_pipe && rustix::io::ioctl_fionread(stream).is_ok_and(|bytes| bytes > 0)
        });
        #[cfg(not(unix))]
        false
    }
}
