//! A process's listening sockets, asked of the sockets themselves.
//!
//! The kernel takes several milliseconds to print its table of all sockets. An on-demand client drops its
//! events until we have found its port.

use std::io;

use super::sockets::Socket;

/// It fails for a process that we may not trace, and before Linux 5.6.
#[cfg(target_os = "linux")]
pub fn listeners_in(process: u32) -> io::Result<Vec<Socket>> {
    use std::net::TcpListener;
    use std::os::unix::fs::{FileTypeExt, MetadataExt};

    use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

    let id = Pid::from_raw(process.cast_signed()).ok_or(io::ErrorKind::InvalidInput)?;
    let handle = pidfd_open(id, PidfdFlags::empty())?;
    let mut listeners = Vec::new();
    for number in super::procfs::numbered_entries(format!("/proc/{process}/fd")) {
        let file = std::fs::metadata(format!("/proc/{process}/fd/{number}"));
        let Some(file) = file.ok().filter(|file| file.file_type().is_socket()) else { continue };
        let copy = pidfd_getfd(&handle, number.cast_signed(), PidfdGetfdFlags::empty())?;
        if rustix::net::sockopt::socket_acceptconn(&copy)?
            && let Ok(mut address) = TcpListener::from(copy).local_addr()
        {
            address.set_ip(address.ip().to_canonical());
            listeners.extend(Socket { address, inode: file.ino(), user: file.uid() }.on_loopback());
        }
    }
    Ok(listeners)
}

#[cfg(not(target_os = "linux"))]
pub fn listeners_in(_: u32) -> io::Result<Vec<Socket>> {
    Err(io::ErrorKind::Unsupported.into())
}
