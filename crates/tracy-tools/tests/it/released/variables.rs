//! Every released environment variable still has its effect.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use crate::released::sandbox::{Sandbox, executable};
use crate::support::run;

const INSTALL: &str = "tracy-tools install 0.13.1";

/// Asserts that the output of `line` holds `effect` with `setting`, and only with it.
#[track_caller]
fn assert_effect(sandbox: &Sandbox, setting: &str, line: &str, effect: &str) {
    let output = |line: &str| {
        let ran = sandbox.run(line);
        sandbox.show("", &ran)
    };
    let without = output(line);
    assert!(!without.contains(effect), "`{effect}` appears without {setting}:\n{without}");
    let with = output(&format!("{setting} {line}"));
    assert!(with.contains(effect), "`{effect}` does not appear with {setting}:\n{with}");
}

/// A web server on loopback that has no files.
struct Server {
    address: String,
    requests: Receiver<()>,
}

impl Server {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let (sender, requests) = mpsc::channel();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                lines.take_while(|line| !line.is_empty()).for_each(drop);
                let _ = sender.send(());
                let answer =
                    "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";
                let _ = stream.write_all(answer.as_bytes());
            }
        });
        Self { address, requests }
    }

    /// Whether running `line` sends a request here.
    fn is_asked_by(&self, sandbox: &Sandbox, line: &str) -> bool {
        sandbox.run(&format!("TRACY_TOOLS_OFFLINE= {line}"));
        self.requests.try_iter().count() > 0
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "uses Linux's folders")]
fn the_version_the_store_and_the_shims() {
    let sandbox = Sandbox::new();
    for (setting, line, effect) in [
        ("TRACY_TOOLS_VERSION=0.12.2", "tracy-csvexport --version", "0.12.2"),
        ("TRACY_TOOLS_HOME=store", "tracy-tools list", "0.13.1"),
        ("XDG_DATA_HOME=$ROOT/data", "tracy-tools list --format json", "$ROOT/data/tracy-tools"),
        ("HOME=$ROOT/me", "tracy-tools list --format json", "$ROOT/me/.local/share/tracy-tools"),
        ("TRACY_TOOLS_MIRROR=file://$ROOT/mirror", INSTALL, "$ROOT/mirror/v0.13.1.tar.gz"),
        ("TRACY_TOOLS_IDENTIFY=1", "tracy-capture", "tracy-tools shim\n"),
        ("TRACY_TOOLS_IDENTIFY=1", "tracy-csvexport", "tracy-tools shim\n"),
        ("TRACY_TOOLS_IDENTIFY=1", "tracy-profiler", "tracy-tools shim\n"),
        (
            "TRACY_TOOLS_DISPATCHED=$ROOT/store/v1/0.13.1/tracy-capture.JZPkMO/tracy-capture",
            "TRACY_TOOLS_HOME=store tracy-capture",
            "[exit 1]",
        ),
    ] {
        assert_effect(&sandbox, setting, line, effect);
    }
}

#[test]
fn the_network() {
    let sandbox = Sandbox::new();
    let mirror = Server::start();
    let install = format!("TRACY_TOOLS_MIRROR=http://{} {INSTALL}", mirror.address);
    assert!(mirror.is_asked_by(&sandbox, &install));
    for setting in ["TRACY_TOOLS_OFFLINE=1", "TRACY_TOOLS_OFFLINE=true", "CARGO_NET_OFFLINE=true"] {
        assert!(!mirror.is_asked_by(&sandbox, &format!("{setting} {install}")), "{setting}");
    }
    let online = format!("TRACY_TOOLS_OFFLINE= {install}");
    assert_effect(&sandbox, "TRACY_TOOLS_HTTP_TIMEOUT=soon", &online, "TRACY_TOOLS_HTTP_TIMEOUT");
}

#[test]
fn proxies() {
    let sandbox = Sandbox::new();
    let mirror = Server::start();
    let proxy = Server::start();
    let install = format!("TRACY_TOOLS_MIRROR=http://{} {INSTALL}", mirror.address);
    for name in ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"] {
        let line = format!("{name}=http://{} {install}", proxy.address);
        assert!(proxy.is_asked_by(&sandbox, &line), "{name}");
    }
    for name in ["no_proxy", "NO_PROXY"] {
        let line = format!("{name}=127.0.0.1 http_proxy=http://{} {install}", proxy.address);
        assert!(!proxy.is_asked_by(&sandbox, &line), "{name}");
    }
}

#[test]
fn secure_proxies_and_certificates() {
    let sandbox = Sandbox::new();
    let mirror = Server::start();
    let proxy = Server::start();
    // The proxy refuses the tunnel, so the certificate is only counted, never checked.
    let certificate = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    sandbox.write("trusted/one.pem", certificate);
    sandbox.write("nothing/none.pem", "");
    let is_asked = |name: &str, certificates: &str| {
        let mirror = format!("TRACY_TOOLS_MIRROR=https://{}", mirror.address);
        let line = format!("{certificates} {name}=http://{} {mirror} {INSTALL}", proxy.address);
        proxy.is_asked_by(&sandbox, &line)
    };
    assert!(is_asked("https_proxy", "SSL_CERT_FILE=trusted/one.pem"));
    assert!(!is_asked("https_proxy", "SSL_CERT_FILE=nothing/none.pem"));
    assert!(is_asked("HTTPS_PROXY", "SSL_CERT_DIR=trusted"));
    assert!(!is_asked("HTTPS_PROXY", "SSL_CERT_DIR=nothing"));
}

#[test]
#[cfg_attr(windows, ignore = "uses a pseudo-terminal")]
fn the_terminal() {
    let sandbox = Sandbox::new();
    let width = |line| {
        let text = sandbox.run(line).exits(0).stdout;
        text.lines().map(|row| row.chars().count()).max().unwrap()
    };
    assert!(width("tracy-tools report game.tracy") > 60);
    assert!(width("COLUMNS=60 tracy-tools report game.tracy") <= 60);

    let has_colour = |no_color: &str| {
        let mut python = Command::new("python3");
        python.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])"]);
        python.arg(executable("tracy-tools")).arg("report").arg(sandbox.path("timings.json"));
        let ran = run(python.env("TERM", "xterm").env("NO_COLOR", no_color)).exits(0);
        assert!(ran.stdout.contains("parse"), "{ran:?}");
        ran.stdout.contains('\u{1b}')
    };
    assert!(has_colour(""));
    assert!(!has_colour("1"));
}

#[test]
#[cfg_attr(windows, ignore = "uses a Unix shell")]
fn programs() {
    let sandbox = Sandbox::new();
    for (name, line) in [
        ("BROWSER", "tracy-tools report timings.json --open"),
        ("CXX", "tracy-tools doctor"),
        ("CMAKE", "tracy-tools doctor"),
        ("PKG_CONFIG", "tracy-tools doctor"),
    ] {
        sandbox.write_script(name, r#"touch "$0.ran""#);
        sandbox.run(&format!("{name}=$ROOT/{name} {line}"));
        test_support::wait_for(name, || {
            sandbox.path(&format!("{name}.ran")).exists().then_some(())
        });
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "loads a stand-in for CUPTI on Linux")]
fn the_cuda_toolkit() {
    let sandbox = Sandbox::new();
    // Files that cannot be loaded hide any CUPTI that this machine has.
    for name in ["libcupti.so", "libcupti.so.12", "libcupti.so.13"] {
        sandbox.write(&format!("hidden/{name}"), "");
    }
    sandbox.write("toolkit/lib/empty.c", "");
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "empty.c", "-o", "libcupti.so.12"]);
    run(compiler.current_dir(sandbox.path("toolkit/lib"))).exits(0);
    for setting in ["CUDA_HOME=$ROOT/toolkit", "CUDA_PATH=$ROOT/toolkit"] {
        let line = "LD_LIBRARY_PATH=$ROOT/hidden tracy-tools doctor";
        assert_effect(&sandbox, setting, line, "$ROOT/toolkit/lib/libcupti.so.12");
    }
}
