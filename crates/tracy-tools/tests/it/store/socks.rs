//! Downloads through a SOCKS proxy.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use super::server::{Answer::Complete, Server};
use super::*;

/// A SOCKS 4, 4a and 5 server on loopback. Whatever host is asked for, it connects to loopback.
struct Socks {
    address: String,
    /// The version, the host and any login of each request.
    requests: Arc<Mutex<Vec<String>>>,
}

impl Socks {
    fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let log = Arc::clone(&requests);
        thread::spawn(move || {
            listener.incoming().flatten().for_each(|client| _ = serve(&client, &log))
        });
        Self { address, requests }
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

fn serve(mut client: &TcpStream, log: &Mutex<Vec<String>>) -> io::Result<()> {
    let [version] = read(client)?;
    let (request, port) = if version == 4 { socks4(client)? } else { socks5(client)? };
    log.lock().unwrap().push(format!("{version} {request}"));
    let mut server = &TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    thread::scope(|scope| {
        scope.spawn(move || io::copy(&mut client, &mut server));
        io::copy(&mut server, &mut client)?;
        client.shutdown(Shutdown::Both)
    })
}

fn socks4(mut client: &TcpStream) -> io::Result<(String, u16)> {
    let [_command, high, low] = read(client)?;
    let ip = Ipv4Addr::from(read::<4>(client)?);
    let _user = terminated_text(client);
    let host = if ip.octets()[..3] == [0; 3] { terminated_text(client) } else { ip.to_string() };
    client.write_all(&[0, 90, 0, 0, 0, 0, 0, 0])?;
    Ok((host, u16::from_be_bytes([high, low])))
}

fn socks5(mut client: &TcpStream) -> io::Result<(String, u16)> {
    let mut login = String::new();
    if sized_text(client)?.contains('\x02') {
        client.write_all(&[5, 2])?;
        read::<1>(client)?;
        login = format!(" as {} with {}", sized_text(client)?, sized_text(client)?);
        client.write_all(&[1, 0])?;
    } else {
        client.write_all(&[5, 0])?;
    }
    let host = match read(client)? {
        [5, 1, 0, 1] => Ipv4Addr::from(read::<4>(client)?).to_string(),
        [5, 1, 0, 3] => sized_text(client)?,
        other => panic!("unexpected request {other:?}"),
    };
    let port = u16::from_be_bytes(read(client)?);
    client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
    Ok((host + &login, port))
}

fn read<const N: usize>(mut stream: &TcpStream) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    stream.read_exact(&mut bytes).map(|()| bytes)
}

fn sized_text(stream: &TcpStream) -> io::Result<String> {
    let [size] = read(stream)?;
    io::read_to_string(stream.take(size.into()))
}

fn terminated_text(stream: &TcpStream) -> String {
    let next = || read(stream).ok().map(|[byte]| char::from(byte)).filter(|&c| c != '\0');
    std::iter::from_fn(next).collect()
}

#[test]
fn each_kind_of_socks_proxy_carries_a_download() {
    let archive = prebuilt(83);
    for (variable, start, host, expected) in [
        ("ALL_PROXY", "socks5://", "127.0.0.1", "5 127.0.0.1"),
        ("all_proxy", "socks5h://", "localhost", "5 localhost"),
        ("http_proxy", "SOCKS5H://me:p%40ss@", "localhost", "5 localhost as me with p@ss"),
        ("HTTP_PROXY", "socks4://", "localhost", "4 127.0.0.1"),
        ("ALL_PROXY", "socks4a://", "localhost", "4 localhost"),
    ] {
        let user = User::new();
        let proxy = Socks::new();
        let mirror = Server::new(PREBUILT, &archive, &[Complete]);
        let mut install = user.install(&mirror.url.replace("127.0.0.1", host), &archive);
        run(install.env(variable, format!("{start}{}", proxy.address))).exits(0);
        assert_eq!(proxy.requests(), [expected]);
        assert_eq!(user.installed(), ["0.15.0 tracy-capture"]);
    }
}

#[test]
fn no_proxy_bypasses_a_socks_proxy_even_a_mistyped_one() {
    let archive = prebuilt(83);
    let proxy = Socks::new();
    for value in [&*format!("socks5://{}", proxy.address), "socks9://127.0.0.1"] {
        let user = User::new();
        let mirror = Server::new(PREBUILT, &archive, &[Complete]);
        let mut install = user.install(&mirror.url, &archive);
        run(install.env("ALL_PROXY", value).env("NO_PROXY", "other.invalid, 127.0.0.1")).exits(0);
    }
    assert_eq!(proxy.requests(), [""; 0]);
}

#[test]
fn a_proxy_that_cannot_be_used_is_named_and_not_bypassed() {
    let user = User::new();
    let mirror = Server::new(PREBUILT, b"", &[Complete]);
    // Windows does not tell the two spellings apart.
    let name = if cfg!(windows) { "all_proxy" } else { "ALL_PROXY" };
    let install = |value: &str| {
        let ran = run(user.install(&mirror.url, b"").env("ALL_PROXY", value)).exits(1);
        assert!(!ran.stderr.contains("secret"), "{}", ran.stderr);
        ran
    };
    for value in [
        "socks5://",
        "socks5://:1080",
        "socks5://me:secret@127.0.0.1:port",
        "socks5://127.0.0.1:70000",
        "socks6://127.0.0.1:1",
        "socks5://a b",
        "/",
    ] {
        install(value).says(&format!("`{name}` does not name a proxy"));
    }
    let closed = format!("socks5://me:secret@127.0.0.1:{}", test_support::free_port());
    install(&closed).says(&format!("through the proxy in `{name}`"));
    assert!(mirror.offsets().is_empty());
}
