//! A headless Chromium of a test's own, steered through ChromeDriver.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

/// A child process that ends with its test.
pub struct Process(pub Child);

impl Process {
    /// Also gives the rest of the first line of its output that has `marker`.
    pub fn start(command: &mut Command, marker: &str) -> (Self, String) {
        let mut process =
            Self(command.stdout(Stdio::piped()).spawn().unwrap_or_else(|error| panic!("{command:?}: {error}")));
        let mut lines = BufReader::new(process.0.stdout.take().unwrap()).lines().map_while(Result::ok);
        let found = lines.find_map(|line| Some(line.split_once(marker)?.1.to_owned()));
        thread::spawn(|| lines.for_each(drop));
        (process, found.unwrap_or_else(|| panic!("{command:?} never said {marker:?}")))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

pub struct Chromium {
    session: String,
    _driver: Process,
}

impl Chromium {
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    /// Names under `.test` lead to loopback, and no other leads anywhere.
    pub fn start_with(flags: &[&str]) -> Self {
        let (driver, port) = Process::start(Command::new("chromedriver").arg("--port=0"), "successfully on port ");
        let mut args = vec![
            "--headless",
            "--no-proxy-server",
            "--disable-component-update",
            "--enable-unsafe-swiftshader",
            "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ];
        // As root, it does not start otherwise.
        if Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n") {
            args.push("--no-sandbox");
        }
        args.extend(flags);
        // ChromeDriver would turn off what a hidden tab suffers.
        let excluded = ["disable-background-timer-throttling", "disable-backgrounding-occluded-windows"];
        let options = json!({ "goog:chromeOptions": { "args": args, "excludeSwitches": excluded } });
        let mut browser =
            Self { session: format!("http://127.0.0.1:{}/session", port.trim_end_matches('.')), _driver: driver };
        let started = browser.post("", json!({ "capabilities": { "alwaysMatch": options } }));
        browser.session += &format!("/{}", started["sessionId"].as_str().unwrap());
        browser
    }

    fn agent() -> ureq::Agent {
        ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into()
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Value {
        let mut response = Self::agent().post(format!("{}{path}", self.session)).send(body.to_string()).unwrap();
        let text = response.body_mut().read_to_string().unwrap();
        assert!(response.status().is_success(), "{body}: {text}");
        serde_json::from_str::<Value>(&text).unwrap()["value"].take()
    }

    pub fn open(&self, link: &str) {
        self.post("/url", json!({ "url": link }));
    }

    /// The value of an expression in the page, once it has been awaited.
    #[track_caller]
    pub fn eval(&self, expression: &str) -> Value {
        self.post("/execute/sync", json!({ "script": format!("return {expression}"), "args": [] }))
    }

    /// Waits until an expression is neither false nor null.
    #[track_caller]
    pub fn until(&self, expression: &str) -> Value {
        eventually(expression, || Some(self.eval(expression)).filter(|value| !value.is_null() && *value != false))
    }

    /// Puts another tab in front while `meanwhile` runs.
    pub fn hide(&self, meanwhile: impl FnOnce()) {
        let page = self.page();
        let other = self.post("/window/new", json!({ "type": "tab" }));
        self.post("/window", json!({ "handle": other["handle"] }));
        meanwhile();
        self.post("/window", json!({ "handle": page }));
    }

    /// Closes the page's tab, as a player would.
    pub fn close_tab(&self) {
        self.post("/window/new", json!({ "type": "tab" }));
        assert!(Self::agent().delete(format!("{}/window", self.session)).call().unwrap().status().is_success());
    }

    fn page(&self) -> Value {
        let text = Self::agent().get(format!("{}/window", self.session)).call().unwrap().body_mut().read_to_string();
        serde_json::from_str::<Value>(&text.unwrap()).unwrap()["value"].take()
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        let _ = Self::agent().delete(&self.session).call();
    }
}

#[track_caller]
pub fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(30);
    loop {
        if let Some(found) = check() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(30));
    }
}
