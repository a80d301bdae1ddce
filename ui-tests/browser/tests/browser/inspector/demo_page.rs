//! `replicate-demo inspect`, as a person uses it.

use std::process::Command;

use super::game::record;
use super::user::{ARROW_DOWN, ARROW_RIGHT, END, User};
use crate::chromium::Process;

#[test]
fn a_demo_is_stepped_searched_and_scrolled_by_keyboard() {
    let program = std::env::var("REPLICATE_DEMO").expect("`.ci/browser` names the program in REPLICATE_DEMO");
    let path = record("page.demo", 50_000);
    let (_program, link) = Process::start(Command::new(program).arg("inspect").arg(&path), "inspect at ");
    let user = User::open(&format!("{link}#at=nonsense&tab=none"));
    let age = |expected: &str| {
        user.0.until(&format!("document.querySelector('[data-name=age] .value')?.innerText == '{expected}'"))
    };
    user.reads("#count", "3 actors");
    user.reads("#status", "Demo");

    user.press(&format!("{ARROW_DOWN}{ARROW_DOWN}"));
    user.reads("#actor h2", "far");
    age("1");
    user.press(&format!("{ARROW_RIGHT}.."));
    age("13");
    user.press(",");
    age("12");
    user.click("[data-name=age] .name");
    user.choose("theme", "dark");
    user.reload_at("theme=dark");
    user.reads("[data-name=age] .history", "0:01.10\n12\n0:01.00\n11");
    assert_eq!(user.0.eval("getComputedStyle(document.body).backgroundColor"), "rgb(11, 14, 21)");
    user.press(" ");
    user.0.until("document.querySelector('[data-name=age] .value').innerText > 14");
    user.press(" ");

    user.choose("room", "7");
    user.reads("#actors", "cellar");
    user.reads("#count", "1 of 3");
    user.press("/nobody");
    user.reads("#actors", "No actor matches");
    user.click("#actors .link");
    user.press(END);
    user.reads("#count", "50,003 actors");
    user.0.eval("document.getElementById('actors').scrollTop = 1e9");
    user.reads("#actors", "#50002v0");
    assert!(user.0.eval("document.querySelectorAll('.row').length").as_u64() < Some(60));
    user.choose("class", "Chest");
    user.reads("#count", "3 of 50,003");
    user.click("#playhead");
    user.0.until("/^0:(09|10)/.test(document.getElementById('clock').innerText)");
    std::fs::remove_file(path).unwrap();
}
