//! Headless Chromium, driven over the DevTools protocol on a pipe. Needs a Unix shell.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use serde_json::{Value, json};

/// Only turns a hang into a failure.
const TIMEOUT: Duration = Duration::from_secs(120);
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

/// Chromium's path, from `CHROME` or `PATH`. Without one, Debian's is installed if that needs no password.
pub fn chromium() -> PathBuf {
    let find = || {
        let folders: Vec<_> = env::split_paths(&env::var_os("PATH")?).collect();
        let names = ["chromium", "chromium-browser", "google-chrome"].into_iter();
        let mut paths = names.flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
        paths.find(|path| path.is_file())
    };
    let install = || {
        fs::create_dir_all(crate::tools_dir()).ok()?;
        let lock = fs::File::create(crate::tools_dir().join("chromium.lock")).ok()?;
        lock.lock().ok()?;
        let sudo = if is_root() { "" } else { "sudo -n" };
        let apt = format!("{sudo} env DEBIAN_FRONTEND=noninteractive apt-get -qq");
        let script = format!("{apt} update; {apt} install -y --no-install-recommends chromium");
        find().or_else(|| {
            Command::new("sh").args(["-c", &script]).stdin(Stdio::null()).status().ok()?;
            find()
        })
    };
    env::var_os("CHROME").map(PathBuf::from).or_else(find).or_else(install).expect(
        "the tests need Chromium: run `sudo apt-get install chromium`, or set CHROME to its path",
    )
}

fn is_root() -> bool {
    Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout.trim_ascii() == b"0")
}

impl Browser {
    /// Starts with a blank, light page of 1280 by 900.
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut process = Command::new("sh")
            // Chromium reads from descriptor 3 and writes to 4.
            .args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >&2"#])
            .arg(chromium())
            .args(FLAGS.split_whitespace())
            .arg("--host-resolver-rules=MAP * ~NOTFOUND")
            .args(is_root().then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(fs::File::create(folder.path().join("log")).unwrap())
            .spawn()
            .expect("`sh` starts");
        let (output, (sender, messages)) = (process.stdout.take().unwrap(), mpsc::channel());
        thread::spawn(move || {
            let texts = BufReader::new(output).split(0).map_while(Result::ok);
            texts
                .filter_map(|text| serde_json::from_slice(&text).ok())
                .all(|m| sender.send(m).is_ok())
        });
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
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": tab["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        for domain in ["Page", "Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.call("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
        browser.set_viewport(1280, 900);
        browser.set_dark(false);
        browser
    }

    /// Loads a file afresh, and waits for its `load` event.
    #[track_caller]
    pub fn open(&mut self, file: &Path) {
        let file = fs::canonicalize(file).expect("the page exists");
        let mut url = "file://".to_owned();
        for &byte in file.as_os_str().as_encoded_bytes() {
            match byte.is_ascii_alphanumeric() || b"/._-".contains(&byte) {
                true => url.push(byte.into()),
                false => url += &format!("%{byte:02X}"),
            }
        }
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
        for (kind, button) in
            [("mouseMoved", "none"), ("mousePressed", "left"), ("mouseReleased", "left")]
        {
            let event = json!({"type": kind, "x": point[0], "y": point[1], "button": button, "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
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
    pub fn set_dark(&mut self, dark: bool) {
        let scheme =
            json!({"name": "prefers-color-scheme", "value": if dark { "dark" } else { "light" }});
        self.call("Emulation.setEmulatedMedia", json!({"features": [scheme]}));
    }

    /// Turns the page's own scripts on or off; call it before [`Self::open`]. [`Self::eval`] still works.
    pub fn set_javascript(&mut self, enabled: bool) {
        self.call("Emulation.setScriptExecutionDisabled", json!({"value": !enabled}));
    }

    /// Saves the viewport as a PNG.
    pub fn screenshot(&mut self, file: &Path) {
        let reply = self.call("Page.captureScreenshot", json!({"format": "png"}));
        fs::write(file, from_base64(reply["data"].as_str().unwrap())).unwrap();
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
        let (event, params) = (message["method"].as_str().unwrap_or_default(), &message["params"]);
        self.is_loaded |= event == "Page.loadEventFired";
        let problem = match event {
            "Runtime.exceptionThrown" => Some(&params["exceptionDetails"]),
            "Runtime.consoleAPICalled"
                if params["type"] == "error" || params["type"] == "assert" =>
            {
                Some(&params["args"])
            }
            "Log.entryAdded" if params["entry"]["level"] == "error" => {
                Some(&params["entry"]["text"])
            }
            "Network.webSocketCreated" => Some(&params["url"]),
            "Network.requestWillBeSent" => Some(&params["request"]["url"]).filter(|url| {
                let url = url.as_str().unwrap_or_default();
                !url.starts_with("data:") && !self.opened.iter().any(|opened| opened == url)
            }),
            _ => None,
        };
        self.problems.extend(problem.map(|details| format!("{event}: {details}")));
        message
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium quits when its pipe closes, and takes its child processes along.
        drop(self.process.stdin.take());
        let deadline = Instant::now() + Duration::from_secs(5);
        while matches!(self.process.try_wait(), Ok(None)) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(10));
        }
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn from_base64(text: &str) -> Vec<u8> {
    const DIGITS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let digits: Vec<_> = text.chars().filter_map(|digit| DIGITS.find(digit)).collect();
    let groups = digits.chunks(4).flat_map(|group| {
        let bits = group.iter().fold(0, |bits, &digit| bits << 6 | digit as u32);
        (bits << (32 - 6 * group.len())).to_be_bytes().into_iter().take(group.len() - 1)
    });
    groups.collect()
}
