//! What a person, or the page, does with an inspector.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::chromium::{Chromium, eventually};

pub const ARROW_RIGHT: &str = "\u{e014}";
pub const ARROW_DOWN: &str = "\u{e015}";
pub const END: &str = "\u{e010}";

/// The address of a link, and its path.
pub fn split(link: &str) -> (&str, &str) {
    let rest = link.strip_prefix("http://").unwrap();
    rest.split_at(rest.find('/').unwrap())
}

/// The status and the rest of the answer to a request with these first lines.
pub fn request(link: &str, lines: &str) -> (u16, String) {
    let (mut stream, mut answer) = (TcpStream::connect(split(link).0).unwrap(), String::new());
    write!(stream, "{lines}\r\nConnection: close\r\n\r\n").unwrap();
    stream.read_to_string(&mut answer).unwrap();
    (answer[9..12].parse().unwrap(), answer)
}

pub fn get(link: &str, path: &str) -> (u16, String) {
    let (address, prefix) = split(link);
    let (status, answer) =
        request(link, &format!("GET {prefix}{} HTTP/1.1\r\nHost: {address}", path.replace('#', "%23")));
    (status, answer.split_once("\r\n\r\n").unwrap().1.into())
}

/// The first answer that passes, since the inspector works on a thread of its own.
#[track_caller]
pub fn ask_until(link: &str, path: &str, passes: impl Fn(&Value) -> bool) -> Value {
    eventually(path, || serde_json::from_str(&get(link, path).1).ok().filter(&passes))
}

pub struct User(pub Chromium);

impl User {
    pub fn open(link: &str) -> Self {
        let browser = Chromium::start_with(&["--window-size=1366,900"]);
        browser.open(link);
        Self(browser)
    }

    pub fn text(&self, selector: &str) -> String {
        let text = self.0.eval(&format!("document.querySelector({})?.innerText ?? ''", json!(selector)));
        text.as_str().unwrap().into()
    }

    /// Waits until a part of the page has this text, doing something else in between.
    #[track_caller]
    pub fn reads_while(&self, selector: &str, expected: &str, mut meanwhile: impl FnMut()) {
        eventually(&format!("{expected:?} in {selector}"), || {
            meanwhile();
            self.text(selector).contains(expected).then_some(())
        });
    }

    #[track_caller]
    pub fn reads(&self, selector: &str, expected: &str) {
        self.reads_while(selector, expected, || {});
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.0.until(&format!("document.querySelector({}) != null", json!(selector)));
        let found = self.0.post("/element", json!({ "using": "css selector", "value": selector }));
        let id = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.0.post(&format!("/element/{id}/click"), json!({}));
    }

    #[track_caller]
    pub fn choose(&self, menu: &str, value: &str) {
        self.click(&format!("#{menu} option[value='{value}']"));
        self.0.eval("document.activeElement.blur()");
    }

    pub fn press(&self, keys: &str) {
        let strokes = keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|way| json!({ "type": way, "value": key })));
        let actions = json!([{ "type": "key", "id": "keyboard", "actions": strokes.collect::<Vec<_>>() }]);
        self.0.post("/actions", json!({ "actions": actions }));
    }

    /// Reloads the page once its URL has this part.
    pub fn reload_at(&self, part: &str) {
        self.0.until(&format!("location.hash.includes({})", json!(part)));
        self.0.post("/refresh", json!({}));
    }
}
