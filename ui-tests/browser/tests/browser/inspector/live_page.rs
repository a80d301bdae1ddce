//! The page of a live server, as a person uses it.

use browser_tests::{Pawn, Player};
use replicate_runtime::prelude::*;

use super::game::{Game, MARKUP};
use super::user::{END, User};

#[test]
fn the_page_explains_a_client_keeps_the_past_and_notices_the_end() {
    let (mut game, link) = Game::inspected();
    let [near, far, cellar] = game.chests.map(|chest| format!("[id='row{chest:?}']"));
    game.run_to(5);
    let user = User::open(&link);
    user.reads("#count", "7 actors");
    user.click(&near);
    user.reads("#actor h2", MARKUP);
    user.reads("[data-name='lock.code']", &u64::MAX.to_string());
    user.reads("#calls", "creak");
    assert_eq!(user.0.eval("document.querySelector('img[src=x]')"), serde_json::Value::Null);

    user.choose("client", "1");
    let mut reads = |selector: &str, expected: &str| user.reads_while(selector, expected, || game.sim.step());
    reads("#verdict", "Client 1 has this actor");
    reads("[data-name='lock.code']", "withheld, because net_owner is false");
    reads(&far, "beyond its cull_distance");
    reads(&cellar, "in another room");
    user.click("#only [value=lacks]");
    reads("#count", "3 of 7 actors");
    user.click(&far);
    user.reload_at("actor=%231v0");
    reads("#verdict", "Client 1 lacks this actor");
    reads("#count", "3 of 7 actors");
    let next_second = game.sim.server().time() as u32 + 1;
    game.run_to(next_second);
    let ping = game.sim.server_endpoint().stats(game.clients[0]).unwrap().round_trip.as_secs_f64();
    user.reads("#health", &format!("{:.0} ms", ping * 1e3));

    // The server moves a predicted pawn, and does something that is refused.
    let (world, ann) = (game.sim.server(), game.clients[0]);
    let pawn = world.get_as::<Player>(world.controllers(ann).next().unwrap()).unwrap().pawn;
    let shove = |_: &mut Pawn, cx: &mut Context<Pawn>| {
        cx.teleport(Vector::new(55.0, 0.0, 0.0));
        cx.set_location(Vector::new(f32::NAN, 0.0, 0.0));
    };
    world.update(pawn, shove).unwrap();
    let shoved_at = world.time();
    game.run_to(shoved_at as u32 + 2);
    user.press("3");
    user.reads("#events", "1 problem of the kind “refused”");
    user.reads("#events", "Client 1 joined");
    user.choose("kind", "correction");
    user.0.until("!document.getElementById('events').innerText.includes('joined')");
    let is_after = format!("(time) => time.innerText.split(':').reduce((m, s) => m * 60 + +s) >= {shoved_at}");
    user.0.eval(&format!("[...document.querySelectorAll('#events time')].findLast({is_after}).click()"));
    user.reads("#correction", "0, 0, 0 → 55, 0, 0");
    user.reads("#follow", "Back to live");

    user.press(&format!("2{END}"));
    user.choose("over", "all");
    let sent = game.sim.server_endpoint().stats(ann).unwrap().bytes_sent;
    user.0.until(&format!("document.getElementById('sent')?.innerText.replaceAll(',', '') == '{sent}'"));
    user.choose("client", "");
    user.reads("#bandwidth", "creak");
    user.click("#by-name");
    user.reads("#bandwidth tbody tr", "Chest");
    user.click("#by-name");
    user.reads("#bandwidth tbody tr", "Player");

    drop(game);
    user.reads("#status", "Disconnected");
    user.reads("#warning", "does not answer");
    let elsewhere =
        "performance.getEntriesByType('resource').filter((it) => !it.name.startsWith(location.origin)).length";
    assert_eq!(user.0.eval(elsewhere), 0);
}
