//! `arena --web`, as a player meets it.

use std::process::Command;

use serde_json::json;

use crate::chromium::{Chromium, Process, eventually};

fn serve(address: &str) -> (Process, String) {
    let arena = std::env::var("ARENA").expect("`.ci/browser` names the arena's program in ARENA");
    Process::start(Command::new(arena).args(["--web", "--bots=1", "--seconds=300", "--bind", address]), "play at ")
}

#[test]
fn the_page_joins_fits_says_what_went_wrong_and_rejoins() {
    let ((server, link), browser) = (serve("127.0.0.1:0"), Chromium::start());
    let (is_playing, ending) =
        ("document.getElementById('status').hidden", "!rejoin.hidden && document.body.innerText");
    let rejoin = || browser.eval("again.click()");

    browser.open(&format!("{link}?name=<img src=x onerror=alert(1)>"));
    let refusal = browser.until(ending);
    assert!(refusal.as_str().unwrap().contains("refused: a name can have at most 16 characters"), "{refusal}");
    assert_eq!(browser.eval("document.images.length"), 0);

    browser.eval("document.getElementById('name').value = '<i>Ann</i>'");
    rejoin();
    browser.until(is_playing);
    browser.post("/window/rect", json!({ "width": 700, "height": 600 }));
    browser.until("innerWidth == 700 && glcanvas.width == innerWidth && glcanvas.height == innerHeight");

    drop(server);
    assert!(browser.until(ending).as_str().unwrap().starts_with("Disconnected"));
    rejoin();
    eventually("a failure", || browser.eval(ending).as_str()?.contains("does not answer").then_some(()));
    let _server = serve(link.trim_start_matches("http://").trim_end_matches('/'));
    rejoin();
    browser.until(is_playing);
}
