//! Checks that the parts are what they are said to be.
#![cfg(target_os = "linux")]

use std::path::Path;
use std::process::Command;

#[test]
fn a_program_is_built_with_the_client_and_defines_asked_for() {
    let release = tracy_versions::pinned();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/protocol.cpp");
    let output = Command::new(test_support::compile_with_client(source, release, &[])).output();
    assert_eq!(String::from_utf8(output.unwrap().stdout).unwrap(), release.protocol.to_string());
}

#[test]
#[cfg(unix)]
fn the_browser_takes_input_and_notices_every_kind_of_problem() {
    let folder = tempfile::tempdir().unwrap();
    let (page, picture) = (folder.path().join("a page é.html"), folder.path().join("page.png"));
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
    browser.set_dark(true);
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
    browser.set_javascript(false);
    browser.open(&page);
    assert_eq!(browser.eval("document.title"), "");
}
