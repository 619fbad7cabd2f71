//! A stand-in for GitHub: an HTTPS server behind a proxy on loopback, with a certificate of its own.
//!
//! The product then asks for the real addresses, and needs no switch for tests.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use tempfile::TempDir;

use crate::cache::run_step;

const RELEASES: &str = "api.github.com/repos/wolfpld/tracy/releases/tags";

/// It answers 404 to whatever it was not told to serve.
pub struct GitHub {
    proxy: String,
    site: Arc<Mutex<Site>>,
    keys: TempDir,
}

#[derive(Default)]
struct Site {
    /// The status and the body, by host and path.
    answers: BTreeMap<String, (u16, Vec<u8>)>,
    requests: Vec<String>,
}

impl GitHub {
    /// Starts the server. It needs the `openssl` program.
    pub fn start() -> Self {
        let keys = TempDir::new().expect("create a folder");
        let arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 \
            -keyout key.pem -out certificate.pem -subj /CN=stand-in \
            -addext subjectAltName=DNS:github.com,DNS:api.github.com -config empty";
        std::fs::write(keys.path().join("empty"), "").expect("write a file");
        run_step(Command::new("openssl").args(arguments.split(' ')).current_dir(keys.path()));
        let certificate = CertificateDer::from_pem_file(keys.path().join("certificate.pem"));
        let key = PrivateKeyDer::from_pem_file(keys.path().join("key.pem"));
        #[allow(deprecated, reason = "it is what the product's own downloads use")]
        let provider = rustls::crypto::ring::default_provider();
        let config = ServerConfig::builder_with_provider(Arc::new(provider))
            .with_safe_default_protocol_versions()
            .expect("ring has them")
            .with_no_client_auth()
            .with_single_cert(vec![certificate.expect("a certificate")], key.expect("a key"));
        let config = Arc::new(config.expect("the key fits the certificate"));

        let listener = TcpListener::bind("127.0.0.1:0").expect("listen on loopback");
        let proxy = format!("http://{}", listener.local_addr().expect("an address"));
        let site = Arc::<Mutex<Site>>::default();
        let shared = Arc::clone(&site);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let _ = answer(stream, Arc::clone(&config), &shared);
            }
        });
        Self { proxy, site, keys }
    }

    /// Sends the command's HTTPS requests here.
    pub fn connect<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("https_proxy", &self.proxy).env("no_proxy", "127.0.0.1");
        command.env("SSL_CERT_FILE", self.keys.path().join("certificate.pem"));
        command.env_remove("SSL_CERT_DIR").env_remove("TRACY_TOOLS_GITHUB_TOKEN");
        command.env_remove("TRACY_TOOLS_OFFLINE").env_remove("CARGO_NET_OFFLINE")
    }

    /// Serves `address`, which is a host and a path.
    pub fn serve(&self, address: &str, status: u16, body: &[u8]) {
        self.site.lock().unwrap().answers.insert(address.into(), (status, body.into()));
    }

    /// Sets the API's answer about a release.
    pub fn answer_for(&self, version: &str, status: u16, body: &str) {
        self.serve(&format!("{RELEASES}/v{version}"), status, body.as_bytes());
    }

    /// Makes the API list these files of a release, each with its digest in hex.
    pub fn publish(&self, version: &str, assets: &[(&str, &str)]) {
        let asset = |(name, digest): &(&str, &str)| serde_json::json!({"name": name, "digest": format!("sha256:{digest}")});
        let undigested = serde_json::json!({"name": "tracy.pdf", "digest": null});
        let assets: Vec<_> = assets.iter().map(asset).chain([undigested]).collect();
        self.answer_for(version, 200, &serde_json::json!({"assets": assets}).to_string());
    }

    /// The host and path of each request so far, with any `Authorization` after a space.
    pub fn requests(&self) -> Vec<String> {
        self.site.lock().unwrap().requests.clone()
    }
}

fn answer(mut stream: TcpStream, config: Arc<ServerConfig>, site: &Mutex<Site>) -> io::Result<()> {
    read_head(&mut stream);
    stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    let mut tls =
        StreamOwned::new(ServerConnection::new(config).map_err(io::Error::other)?, stream);
    let head = read_head(&mut tls);
    let header = |name: &str| {
        let mut headers = head.iter().filter_map(|line| line.split_once(": "));
        headers.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    };
    let path = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
    let address = format!("{}{path}", header("host").unwrap_or_default());
    let mut site = site.lock().unwrap();
    let (status, body) = site.answers.get(&address).cloned().unwrap_or((404, Vec::new()));
    site.requests
        .push(header("authorization").map_or(address.clone(), |it| format!("{address} {it}")));
    write!(
        tls,
        "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
        body.len()
    )?;
    tls.write_all(&body)?;
    tls.conn.send_close_notify();
    tls.flush()
}

fn read_head(stream: impl Read) -> Vec<String> {
    BufReader::new(stream)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect()
}
