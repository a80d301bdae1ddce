use crate::game::{Game, TURN_LIMIT, assert_refused};
use cards::round::{HAND_SIZE, Move};
use cards::{identity::Token, view::News};
use replicate_runtime::DisconnectReason;
use replicate_runtime::sim::{Link, Toward};

#[test]
fn a_player_who_drops_comes_back_to_the_same_seat_and_hand() {
    let (mut game, [ann, bob]) = Game::dealt(1, ["Ann", "Bob"]);
    let (token, before) = (game.token(ann), game.screen(ann));
    game.sim.vanish(ann);
    game.run_until(|game| game.table().seat_views[0].is_away);
    game.settle();
    assert!(game.screen(bob).contains("Ann (5 cards, away)"));

    let ann = game.come_back(token).unwrap();
    assert_eq!(game.screen(ann), before);
    game.play_out(&[ann, bob], |_| {});
    assert!(!game.take_news(bob).iter().any(|news| matches!(news, News::OutOfTime(_))));
}

#[test]
fn nobody_takes_the_seat_without_its_token() {
    let (mut game, [ann, _]) = Game::dealt(2, ["Ann", "Bob"]);
    game.sim.leave(ann);
    game.settle();
    assert_refused(game.come_back(Token::random()), "no seat has that token");
    assert_refused(game.join("Ann"), "that name is taken");
    assert!(game.table().seat_views[0].is_away);
}

#[test]
fn coming_back_replaces_a_connection_that_is_still_alive() {
    let (mut game, [old, _]) = Game::dealt(3, ["Ann", "Bob"]);
    let (token, before) = (game.token(old), game.screen(old));

    // The old client does not hear that it has been replaced, and goes on playing.
    game.sim.set_link_toward(old, Toward::Client, Link::perfect().loss(1.0));
    let new = game.come_back(token).unwrap();
    game.make_move(old, Move::Draw);
    game.sim.run(TURN_LIMIT / 2);
    assert_eq!(game.screen(new), before);

    let newest = game.come_back(token).unwrap();
    game.make_move(newest, Move::Draw);
    game.settle();
    assert!(matches!(game.sim.client_endpoint(new).disconnect_reason(), Some(DisconnectReason::Kicked(_))));
    assert_eq!(game.hand(newest).len(), HAND_SIZE + 1);
    assert!(!game.table().seat_views[0].is_away);
}

#[test]
fn the_table_moves_for_an_absent_player_and_frees_the_seat_after_the_round() {
    let (mut game, [ann, bob]) = Game::dealt(4, ["Ann", "Bob"]);
    let token = game.token(ann);
    game.sim.vanish(ann);
    game.play_out(&[bob], |_| {});

    let news = game.take_news(bob);
    assert_eq!(news[0], News::OutOfTime("Ann".parse().unwrap()));
    assert!(matches!(news.last(), Some(News::Won(_))));
    assert_eq!(game.screen(bob), "Lobby: Bob (not ready)");
    assert_refused(game.come_back(token), "no seat has that token");
}

#[test]
fn a_round_that_all_have_left_makes_way_for_a_newcomer() {
    let (mut game, players) = Game::dealt(5, ["Ann", "Bob"]);
    players.into_iter().for_each(|player| game.sim.vanish(player));
    let cy = game.join("Cy").unwrap();
    game.sim.run(TURN_LIMIT);
    game.settle();
    assert_eq!(game.take_news(cy), [News::Abandoned]);
    assert_eq!(game.screen(cy), "Lobby: Cy (not ready)");
}
