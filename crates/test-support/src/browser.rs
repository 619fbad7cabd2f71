//! Headless Chromium, driven over the DevTools protocol on a pipe. Needs a Unix shell.
//!
//! A thread reads Chromium's messages. Each call sends one request and handles events until the
//! reply arrives, so a test sees them in order and never has to sleep.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{fs, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use crate::chromium::{CHROMIUM_HINT, find_chromium};
use crate::command::is_root;
use crate::wait::TIMEOUT;

/// How long Chromium gets to quit before it is killed.
const QUIT_TIMEOUT: Duration = Duration::from_secs(5);
const ESCAPED_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');
const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run \
    --disable-background-networking --disable-component-update --disable-sync --disable-dev-shm-usage \
    --disable-smooth-scrolling --hide-scrollbars --no-proxy-server";

/// One tab of a browser of its own, which ends when this is dropped.
pub struct Browser {
    process: Child,
    /// The browser's profile and its log.
    folder: tempfile::TempDir,
    messages: Receiver<Value>,
    session: Option<Value>,
    last_id: u64,
    opened: Vec<String>,
    is_loaded: bool,
    problems: Vec<String>,
}

/// A value of CSS's `prefers-color-scheme`.
#[derive(Clone, Copy)]
pub enum ColorScheme {
    /// `light`
    Light,
    /// `dark`
    Dark,
}

impl Browser {
    /// Starts with a blank, light page of 1280 by 900.
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut process = start_chromium(folder.path());
        let messages = read_messages(process.stdout.take().unwrap());
        let mut browser = Self {
            process,
            folder,
            messages,
            session: None,
            last_id: 0,
            opened: Vec::new(),
            is_loaded: false,
            problems: Vec::new(),
        };
        browser.open_tab();
        browser.set_viewport(1280, 900);
        browser.set_color_scheme(ColorScheme::Light);
        browser
    }

    fn open_tab(&mut self) {
        let tab = self.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": tab["targetId"], "flatten": true});
        self.session = Some(self.call("Target.attachToTarget", attach)["sessionId"].take());
        for domain in ["Page", "Runtime", "Log", "Network"] {
            self.call(&format!("{domain}.enable"), json!({}));
        }
        self.call("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
    }

    /// Loads a file afresh, and waits for its `load` event.
    #[track_caller]
    pub fn open(&mut self, file: &Path) {
        let file = fs::canonicalize(file).expect("the page exists");
        let path = percent_encode(file.as_os_str().as_encoded_bytes(), ESCAPED_IN_PATH);
        let url = format!("file://{path}");
        self.opened.push(url.clone());
        let reply = self.call("Page.navigate", json!({"url": url}));
        assert!(reply["errorText"].is_null(), "cannot open {url}: {reply}");
        let deadline = Instant::now() + TIMEOUT;
        // The reply comes first, so an earlier page's event cannot pass for this one's.
        self.is_loaded =
            self.eval("document.readyState + location.href") == format!("complete{url}");
        while !self.is_loaded {
            self.receive(deadline, "the page's load event");
        }
    }

    /// The value of a JavaScript expression, or of the promise that it gives.
    #[track_caller]
    pub fn eval(&mut self, script: &str) -> Value {
        let request = json!({"expression": script, "awaitPromise": true, "returnByValue": true});
        let mut reply = self.call("Runtime.evaluate", request);
        assert!(reply["exceptionDetails"].is_null(), "`{script}`: {}", reply["exceptionDetails"]);
        reply["result"]["value"].take()
    }

    /// Scrolls to the first match and clicks its middle. Panics if it is hidden or covered.
    #[track_caller]
    pub fn click(&mut self, selector: &str) {
        let point = self.eval(&format!(
            "(target => {{
                if (!target) throw new Error('nothing matches');
                target.scrollIntoView({{block: 'center', inline: 'nearest', behavior: 'instant'}});
                const box = target.getClientRects()[0];
                if (!box) throw new Error('it is hidden');
                const x = (Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2;
                const y = (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2;
                if (!target.contains(document.elementFromPoint(x, y))) throw new Error('it is covered');
                return [x, y];
            }})(document.querySelector({}))",
            json!(selector)
        ));
        let point = serde_json::from_value(point).unwrap();
        self.drag(point, point);
    }

    /// Moves the mouse to a point of the viewport.
    pub fn hover(&mut self, [x, y]: [f64; 2]) {
        self.call("Input.dispatchMouseEvent", json!({"type": "mouseMoved", "x": x, "y": y}));
    }

    /// Presses the button at one point and lets go at another. At the same point, that is a click.
    pub fn drag(&mut self, from: [f64; 2], to: [f64; 2]) {
        self.hover(from);
        let mut send = |kind, [x, y]: [f64; 2]| {
            let event = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        };
        send("mousePressed", from);
        if to != from {
            send("mouseMoved", to);
        }
        send("mouseReleased", to);
    }

    /// Turns the wheel over a point, and waits until the page has seen that. A negative amount is upward.
    pub fn wheel(&mut self, [x, y]: [f64; 2], amount: f64) {
        self.eval("void (window.wheeled = new Promise(done => addEventListener('wheel', () => done(), {once: true})))");
        let event = json!({"type": "mouseWheel", "x": x, "y": y, "deltaX": 0, "deltaY": amount});
        self.call("Input.dispatchMouseEvent", event);
        self.eval("wheeled");
    }

    /// Puts fingers down at `from`, moves them to `to`, and lifts them.
    pub fn touch(&mut self, from: &[[f64; 2]], to: &[[f64; 2]]) {
        self.eval("void (window.lifted = new Promise(done => addEventListener('touchend', () => done(), {once: true})))");
        for (kind, points) in [("touchStart", from), ("touchMove", to), ("touchEnd", &[])] {
            let points =
                points.iter().enumerate().map(|(id, [x, y])| json!({"id": id, "x": x, "y": y}));
            self.call(
                "Input.dispatchTouchEvent",
                json!({"type": kind, "touchPoints": points.collect::<Value>()}),
            );
        }
        self.eval("lifted");
    }

    /// Does something that changes the address, and waits until the page has reacted to that in a later task.
    /// Listeners run in the order of their registration, so it has done so by the time that ours runs.
    pub fn navigate(&mut self, action: impl FnOnce(&mut Self)) {
        self.eval("void (window.navigated = new Promise(done => addEventListener('hashchange', () => done(), {once: true})))");
        action(self);
        self.eval("navigated");
    }

    /// Clicks a link that changes the address.
    #[track_caller]
    pub fn follow(&mut self, selector: &str) {
        self.navigate(|browser| browser.click(selector));
    }

    /// Presses the Back button.
    pub fn go_back(&mut self) {
        self.navigate(|browser| drop(browser.eval("history.back()")));
    }

    /// Presses the Reload button, and waits for the `load` event.
    pub fn reload(&mut self) {
        self.is_loaded = false;
        self.call("Page.reload", json!({}));
        let deadline = Instant::now() + TIMEOUT;
        while !self.is_loaded {
            self.receive(deadline, "the page's load event");
        }
    }

    /// The text of each visible match.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let visible = format!(
            "[...document.querySelectorAll({selector:?})].filter(e => e.checkVisibility()).map(e => e.innerText)"
        );
        serde_json::from_value(self.eval(&visible)).unwrap()
    }

    /// Presses a character's key, or one named as `KeyboardEvent.key` does, such as `Enter` or `ArrowUp`.
    #[track_caller]
    pub fn press(&mut self, key: &str) {
        let (code, text) = match key {
            "Backspace" => (8, ""),
            "Tab" => (9, ""),
            "Enter" => (13, "\r"),
            "Escape" => (27, ""),
            " " => (32, " "),
            "End" => (35, ""),
            "Home" => (36, ""),
            "ArrowLeft" => (37, ""),
            "ArrowUp" => (38, ""),
            "ArrowRight" => (39, ""),
            "ArrowDown" => (40, ""),
            _ if key.chars().count() == 1 => (0, key),
            _ => panic!("unknown key `{key}`"),
        };
        for (kind, text) in [("keyDown", text), ("keyUp", "")] {
            let event =
                json!({"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text});
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    /// Types into whatever has the focus, a key at a time.
    pub fn type_text(&mut self, text: &str) {
        text.chars().for_each(|character| self.press(&character.to_string()));
    }

    /// In CSS pixels.
    pub fn set_viewport(&mut self, width: u32, height: u32) {
        let size =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", size);
    }

    /// Sets `prefers-color-scheme`.
    pub fn set_color_scheme(&mut self, scheme: ColorScheme) {
        let value = match scheme {
            ColorScheme::Light => "light",
            ColorScheme::Dark => "dark",
        };
        let scheme = json!({"name": "prefers-color-scheme", "value": value});
        self.call("Emulation.setEmulatedMedia", json!({"features": [scheme]}));
    }

    /// Turns the page's own scripts off; call it before [`Self::open`]. [`Self::eval`] still works.
    pub fn disable_javascript(&mut self) {
        self.call("Emulation.setScriptExecutionDisabled", json!({"value": true}));
    }

    /// Saves the viewport as a PNG.
    pub fn screenshot(&mut self, file: &Path) {
        let reply = self.call("Page.captureScreenshot", json!({"format": "png"}));
        let png = BASE64_STANDARD.decode(reply["data"].as_str().unwrap()).unwrap();
        fs::write(file, png).unwrap();
    }

    /// All console errors, exceptions, CSP violations, and requests for anything but the opened files and
    /// `data:` URLs.
    pub fn problems(&mut self) -> Vec<String> {
        // Whatever the page reported earlier arrives before this reply.
        self.eval("0");
        self.problems.clone()
    }

    #[track_caller]
    fn call(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let mut request = json!({"id": self.last_id, "method": method, "params": params});
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        // A browser that has ended shows in `receive`, with its log.
        let _ = self.process.stdin.as_mut().unwrap().write_all(format!("{request}\0").as_bytes());
        let deadline = Instant::now() + TIMEOUT;
        loop {
            let mut message = self.receive(deadline, method);
            if message["id"] == self.last_id {
                assert!(message["error"].is_null(), "{method}: {}", message["error"]);
                return message["result"].take();
            }
        }
    }

    #[track_caller]
    fn receive(&mut self, deadline: Instant, awaited: &str) -> Value {
        let left = deadline.checked_duration_since(Instant::now());
        let Some(message) = left.and_then(|left| self.messages.recv_timeout(left).ok()) else {
            let log = fs::read_to_string(self.folder.path().join("log")).unwrap_or_default();
            panic!("Chromium ended or stalled during {awaited}:\n{log}");
        };
        if let Some(event) = message["method"].as_str() {
            self.handle_event(event, &message["params"]);
        }
        message
    }

    fn handle_event(&mut self, event: &str, params: &Value) {
        self.is_loaded |= event == "Page.loadEventFired";
        let is_console_error = params["type"] == "error" || params["type"] == "assert";
        let url = &params["request"]["url"];
        let details = match event {
            "Runtime.exceptionThrown" => &params["exceptionDetails"],
            "Runtime.consoleAPICalled" if is_console_error => &params["args"],
            "Log.entryAdded" if params["entry"]["level"] == "error" => &params["entry"]["text"],
            "Network.webSocketCreated" => &params["url"],
            "Network.requestWillBeSent" if !self.may_request(url) => url,
            _ => return,
        };
        self.problems.push(format!("{event}: {details}"));
    }

    fn may_request(&self, url: &Value) -> bool {
        let url = url.as_str().unwrap_or_default();
        url.starts_with("data:") || self.opened.iter().any(|opened| opened == url)
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium quits when its pipe closes, and takes its child processes along.
        drop(self.process.stdin.take());
        let deadline = Instant::now() + QUIT_TIMEOUT;
        while matches!(self.process.try_wait(), Ok(None)) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(10));
        }
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// Its profile and its log go into `folder`.
fn start_chromium(folder: &Path) -> Child {
    let Some(chromium) = find_chromium() else {
        panic!("this test needs Chromium: {CHROMIUM_HINT}");
    };
    Command::new("sh")
        // Chromium reads from descriptor 3 and writes to 4.
        .args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >&2"#])
        .arg(chromium)
        .args(FLAGS.split_whitespace())
        .arg("--host-resolver-rules=MAP * ~NOTFOUND")
        .args(is_root().then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", folder.join("profile").display()))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(fs::File::create(folder.join("log")).unwrap())
        .spawn()
        .expect("`sh` starts")
}

/// Each message is JSON followed by a zero byte.
fn read_messages(output: ChildStdout) -> Receiver<Value> {
    let (sender, messages) = mpsc::channel();
    thread::spawn(move || {
        let texts = BufReader::new(output).split(0).map_while(Result::ok);
        for message in texts.filter_map(|text| serde_json::from_slice(&text).ok()) {
            if sender.send(message).is_err() {
                break;
            }
        }
    });
    messages
}
