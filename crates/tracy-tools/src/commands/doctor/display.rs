//! Tries the Linux desktop's display. Its variable often outlives it, as in `tmux` or a container.

use std::env;
use std::io;
use std::net::{TcpStream, ToSocketAddrs};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::path::Path;
use std::time::Duration;

use tracy_install::{Environment, WindowSystem};

const TIMEOUT: Duration = Duration::from_secs(3);
const FIRST_X11_PORT: u16 = 6000;

/// Why no window can be opened.
pub fn problem(environment: &Environment) -> Option<String> {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let (name, result) = match (environment.window_system(), variable("DISPLAY")) {
        (Some(WindowSystem::Wayland), _) => {
            let name = variable("WAYLAND_DISPLAY").unwrap_or("wayland-0".into());
            let socket = Path::new(&variable("XDG_RUNTIME_DIR").unwrap_or_default()).join(&name);
            (name, UnixStream::connect(socket).map(drop))
        }
        (Some(WindowSystem::X11), Some(name)) => (name.clone(), connect_to_x11(&name)),
        _ => return Some("There is no display.".into()),
    };
    result.err().map(|cause| format!("The display `{name}` does not answer: {cause}."))
}

/// `name` is `[HOST]:NUMBER[.SCREEN]`.
fn connect_to_x11(name: &str) -> io::Result<()> {
    let invalid = || io::Error::other("it is not of the form `HOST:NUMBER`");
    let (host, rest) = name.rsplit_once(':').ok_or_else(invalid)?;
    let number = rest.split('.').next().and_then(|number| number.parse::<u16>().ok());
    let number = number.ok_or_else(invalid)?;
    if host.is_empty() || host == "unix" {
        let path = format!("/tmp/.X11-unix/X{number}");
        let stream = UnixStream::connect_addr(&SocketAddr::from_abstract_name(&path)?);
        return stream.or_else(|_| UnixStream::connect(path)).map(drop);
    }
    let port = FIRST_X11_PORT.checked_add(number).ok_or_else(invalid)?;
    let mut result = Err(invalid());
    for address in (host.trim_matches(['[', ']']), port).to_socket_addrs()? {
        result = result.or_else(|_| TcpStream::connect_timeout(&address, TIMEOUT).map(drop));
    }
    result
}
