use crate::game::{Game, TURN_LIMIT, assert_refused};
use cards::round::{HAND_SIZE, Move, Refusal};
use cards::{identity::Claim, seats::MAX_SEATS, view::News};
use replicate_runtime::{ClientConfig, prelude::*, sim::Link};

/// What a modified client could send in place of a `Claim`.
#[derive(NetValue)]
enum ForgedClaim {
    NewSeat(String),
    OldSeat,
}

#[test]
fn the_round_starts_when_two_or_more_are_here_and_all_are_ready() {
    let mut game = Game::new(1);
    let ann = game.join("Ann").unwrap();
    game.set_ready(ann, true);
    game.make_move(ann, Move::Draw);
    assert_eq!(game.take_refusals(ann), [Refusal::NoRound]);

    let bob = game.join("Bob").unwrap();
    assert_eq!(game.screen(bob), "Lobby: Ann (ready), Bob (not ready)");
    game.set_ready(ann, false);
    game.settle();
    game.set_ready(bob, true);
    game.settle();
    assert_eq!(game.screen(ann), "Lobby: Ann (not ready), Bob (ready)");

    game.set_ready(ann, true);
    game.settle();
    assert_eq!([game.hand(ann).len(), game.hand(bob).len()], [HAND_SIZE; 2]);
}

#[test]
fn one_who_drops_out_of_the_lobby_does_not_hold_up_the_start() {
    let mut game = Game::new(2);
    let [ann, bob, cy] = ["Ann", "Bob", "Cy"].map(|name| game.join(name).unwrap());
    game.set_ready(bob, true);
    game.set_ready(cy, true);
    game.sim.vanish(ann);
    game.run_until(|game| game.table().round().is_some());
    game.settle();
    assert!(game.screen(bob).starts_with("Table: Bob (5 cards), Cy (5 cards)\n"));
    assert!(game.screen(bob).ends_with("Your turn."));
}

#[test]
fn one_who_never_gets_ready_holds_up_the_start_for_one_turn_and_then_watches() {
    let mut game = Game::new(7);
    let [ann, bob, cy] = ["Ann", "Bob", "Cy"].map(|name| game.join(name).unwrap());
    game.set_ready(bob, true);
    game.set_ready(cy, true);
    game.settle();
    assert_eq!(game.take_news(ann), [News::DealingIn(30)]);

    game.set_ready(cy, false);
    game.sim.run(2 * TURN_LIMIT);
    assert!(game.table().round().is_none(), "the clock stops while fewer than two are ready");

    game.set_ready(cy, true);
    game.sim.run(TURN_LIMIT);
    assert!(game.table().round().is_none(), "and then starts afresh");
    game.settle();
    assert!(game.screen(ann).starts_with("Table: Bob (5 cards), Cy (5 cards), Ann (watching)\n"));
    game.play_out(&[bob, cy], |game| assert_eq!(game.hand(ann), []));
}

#[test]
fn a_late_joiner_watches_and_is_dealt_into_the_next_round() {
    let (mut game, [ann, bob]) = Game::dealt(3, ["Ann", "Bob"]);
    let cy = game.join("Cy").unwrap();
    assert!(game.screen(cy).contains("You are watching"));
    game.set_ready(cy, true);
    game.make_move(cy, Move::Draw);
    assert_eq!(game.take_refusals(cy), [Refusal::RoundUnderWay, Refusal::NotYourTurn]);

    game.play_out(&[ann, bob], |game| assert_eq!(game.hand(cy), []));
    [ann, bob, cy].into_iter().for_each(|player| game.set_ready(player, true));
    game.settle();
    assert_eq!(game.hand(cy).len(), HAND_SIZE);
}

#[test]
fn bad_logins_taken_names_and_a_full_table_are_refused() {
    let mut game = Game::new(4);
    game.join("Ann").unwrap();
    assert_refused(game.join(" aNN "), "that name is taken");
    assert_refused(game.log_in(&ForgedClaim::NewSeat(" ".into())), "1 to 20 characters");
    assert_refused(game.log_in(&ForgedClaim::NewSeat("x".repeat(21))), "1 to 20 characters");
    assert_refused(game.log_in(&ForgedClaim::OldSeat), "log in with a name or a token");
    for number in 1..MAX_SEATS {
        game.join(&format!("Guest {number}")).unwrap();
    }
    assert_refused(game.join("Bob"), "the table is full");
}

#[test]
fn of_two_who_ask_for_a_name_at_once_one_gets_it() {
    let ann = || (Link::perfect(), ClientConfig::default().login_value(&Claim::NewSeat("Ann".parse().unwrap())));
    let [first, second] = Game::new(6).sim.join_together([ann(), ann()]);
    assert!(first.is_ok());
    assert_refused(second, "that name is taken");
}

#[test]
fn names_are_shown_escaped() {
    let mut game = Game::new(5);
    game.join("\x1b[2J\u{202e}x").unwrap();
    let zoe = game.join("Zoë O'Neil").unwrap();
    assert_eq!(game.screen(zoe), r"Lobby: \u{1b}[2J\u{202e}x (not ready), Zoë O'Neil (not ready)");
}
