//! What a browser's player can do, over each transport.

use std::thread::sleep;
use std::time::Duration;

use browser_tests::Pawn;
use replicate_runtime::DisconnectReason;

use crate::chromium::{Chromium, eventually};
use crate::stage::{SILENCE, Stage, Way};

macro_rules! over_each_transport {
    ($($test:ident),* $(,)?) => {
        mod web_transport { $(#[test] fn $test() { super::$test(super::Way::WebTransport) })* }
        mod web_socket { $(#[test] fn $test() { super::$test(super::Way::WebSocket) })* }
    };
}

over_each_transport!(it_calls_predicts_and_agrees, each_side_hears_why_it_ended, a_hidden_tab_stays_and_catches_up);

fn it_calls_predicts_and_agrees(way: Way) {
    let (stage, browser) = (Stage::start(), Chromium::start());
    stage.game().is_busy = true;
    let id = stage.join(&browser, way);

    // This fills whole packets.
    browser.eval("probe.say('é🎲'.repeat(600))");
    browser.until("probe.heard() == '[3600]'");
    let said = |game: &crate::stage::Game| game.server.world().get(game.player(id)).unwrap().said.clone();
    assert_eq!(said(&stage.game()), "é🎲".repeat(600));

    // It moves in the very frame of the input.
    let step = browser.eval("(x => (probe.tick(0.02, 1), probe.x() - x))(probe.x())").as_f64().unwrap();
    assert!((step - 2.0).abs() < 0.2, "{step}");
    browser.eval("walk = 1");
    eventually("a walk", || (stage.game().x(id) > Pawn::SPEED).then_some(()));
    browser.eval("walk = 0");
    stage.assert_all_agree(&browser);
    assert_eq!(browser.eval("probe.corrections()"), 0);
    let stats = stage.game().server.stats(id).unwrap();
    assert!(stats.bytes_received > 3600 && stats.bytes_sent > 5000, "{stats:?}");
}

fn each_side_hears_why_it_ended(way: Way) {
    let (stage, browser) = (Stage::start(), Chromium::start());
    let reason = || browser.until("probe.reason()").as_str().unwrap().to_owned();

    let (id, words) = (stage.join(&browser, way), "à l'écart ".repeat(60));
    stage.game().server.world_mut().kick(id, &words).unwrap();
    assert_eq!(reason(), format!("kicked: {words}"));

    stage.visit(&browser, way, "banned");
    assert_eq!(reason(), "refused: not you");

    stage.visit(&browser, way, "stranger");
    assert!(reason().starts_with("client and server do not match") && reason().contains("Stranger"), "{}", reason());
    eventually("the server to hear", || format!("{:?}", stage.game().events).contains("Stranger").then_some(()));

    let id = stage.join(&browser, way);
    browser.eval("probe.leave()");
    assert_eq!(stage.reason_for(id), DisconnectReason::Left);

    let id = stage.join(&browser, way);
    browser.open("about:blank");
    assert_eq!(stage.reason_for(id), DisconnectReason::Left);

    let id = stage.join(&browser, way);
    let other = Chromium::start();
    let closed = stage.join(&other, way);
    other.close_tab();
    assert_eq!(stage.reason_for(closed), DisconnectReason::Left);

    assert!(stage.game().server.stats(id).is_some());
    stage.game().server.shutdown_blocking("back soon");
    drop(stage);
    assert_eq!(reason(), "the server shut down: back soon");
}

fn a_hidden_tab_stays_and_catches_up(way: Way) {
    let (stage, browser) = (Stage::start(), Chromium::start());
    let id = stage.join(&browser, way);
    stage.game().is_busy = true;
    browser.eval("walk = 1");
    // The key is held all the while, and let go after the first frame back. That frame's move is measured from where the page had
    // its pawn, since the last frame before it was hidden may not have been sent.
    browser.eval("(tick => probe.tick = (seconds, input) => { if (seconds > 3) [window.hiddenAt, walk] = [probe.x(), 0]; tick(seconds, input) })(probe.tick.bind(probe))");
    browser.hide(|| {
        sleep(Duration::from_secs(4));
        let (mut game, sent) = (stage.game(), |game: &crate::stage::Game| game.server.stats(id).unwrap().bytes_sent);
        let (player, before) = (game.player(id), sent(&game));
        game.server.world_mut().update(player, |player, cx| player.tell(cx, 7)).unwrap();
        drop(game);
        sleep(SILENCE + Duration::from_secs(1));
        assert_eq!(sent(&stage.game()), before);
    });
    browser.until("probe.heard() == '[7]'");
    assert_eq!(browser.eval("[wasHidden, longestFrame > 10, probe.reason()]"), serde_json::json!([true, true, null]));
    stage.assert_all_agree(&browser);
    let hidden_at = browser.eval("hiddenAt").as_f64().unwrap() as f32;
    let burst = stage.game().x(id) - hidden_at;
    assert!(burst <= 0.26 * Pawn::SPEED, "{burst}");
}
