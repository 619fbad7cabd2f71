//! Ports for the clients that tests start.

use std::net::{Ipv4Addr, SocketAddr};

use socket2::{Domain, Socket, Type};

/// A loopback port for a Tracy client to listen on.
///
/// On Linux it stays reserved until this process ends, by a socket that is bound and does not
/// listen. The kernel then gives the port to no other test and to no outgoing connection, while a
/// client, which sets `SO_REUSEADDR` too, can still listen on it.
pub fn free_port() -> u16 {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).expect("create a socket");
    socket.set_reuse_address(true).expect("set SO_REUSEADDR");
    socket.bind(&SocketAddr::from((Ipv4Addr::LOCALHOST, 0)).into()).expect("bind to loopback");
    let address = socket.local_addr().expect("read a socket's address");
    if cfg!(target_os = "linux") {
        std::mem::forget(socket);
    }
    address.as_socket().expect("an IP address").port()
}
