//! Checks that the tools are what they are said to be.
#![cfg(target_os = "linux")]

mod requirements;

use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;

use test_support::{ColorScheme, run};

#[test]
fn a_program_is_built_with_the_client_and_defines_asked_for() {
    let release = tracy_versions::pinned();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/protocol.cpp");
    let output = Command::new(test_support::compile_with_client(source, release, &[])).output();
    assert_eq!(String::from_utf8(output.unwrap().stdout).unwrap(), release.protocol.to_string());
}

#[test]
fn a_reserved_port_refuses_connections_until_a_server_listens_on_it() {
    let address = ("127.0.0.1", test_support::free_port());
    TcpStream::connect(address).unwrap_err();
    let _server = TcpListener::bind(address).unwrap();
    TcpStream::connect(address).unwrap();
}

#[test]
fn without_chromium_a_test_fails_with_the_command_and_installs_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["sh", "sudo", "env", "apt-get"] {
        test_support::write_executable(
            &folder.path().join(name),
            "#!/bin/sh
: > started
",
        );
    }
    let mut test = Command::new(std::env::current_exe().unwrap());
    test.args(["--no-capture", "the_browser_takes_input"]).current_dir(&folder);
    test.env("PATH", folder.path()).env_remove("CHROME");
    run(&mut test).exits(101).says("sudo apt-get install chromium");
    assert!(!folder.path().join("started").exists());
}

#[test]
fn the_browser_takes_input_and_notices_every_kind_of_problem() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("a page é.html");
    let picture = folder.path().join("page.png");
    let html = "<meta http-equiv=Content-Security-Policy content=\"font-src 'none'\"><input>\
        <button onclick=\"console.error('logged'); new Image().src = 'fetched.png';\
        new FontFace('f', 'url(data:,)').load().catch(() => {}); throw 'thrown'\">go</button>\
        <script>document.title = 'scripted'</script>";
    std::fs::write(&page, html).unwrap();
    let mut browser = test_support::Browser::start();
    browser.open(&page);
    assert_eq!(browser.problems(), [""; 0]);
    browser.click("input");
    browser.type_text("a.b c");
    browser.press("Backspace");
    browser.set_color_scheme(ColorScheme::Dark);
    browser.set_viewport(400, 300);
    let state = "[document.title, document.querySelector('input').value, innerWidth,
        matchMedia('(prefers-color-scheme: dark)').matches].join()";
    assert_eq!(browser.eval(state), "scripted,a.b ,400,true");
    browser.click("button");
    browser.screenshot(&picture);
    assert!(std::fs::read(&picture).unwrap().ends_with(b"IEND\xae\x42\x60\x82"));
    let problems = browser.problems().join("\n");
    for expected in ["logged", "thrown", "fetched.png", "font-src"] {
        assert!(problems.contains(expected), "{expected} is not in {problems}");
    }
    browser.disable_javascript();
    browser.open(&page);
    assert_eq!(browser.eval("document.title"), "");
}
