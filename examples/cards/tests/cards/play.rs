use crate::game::Game;
use cards::card::{Card, Rank, Suit};
use cards::round::{Discard, HAND_SIZE, Move, Refusal, Round};
use cards::{player::Player, table::Table, view::News};
use rand::{SeedableRng, rngs::StdRng};

#[test]
fn a_whole_round_is_played_and_everyone_hears_the_same_story() {
    for seed in 0..5 {
        let (mut game, players) = Game::dealt(seed, ["Ann", "Bob", "Cy"]);
        game.play_out(&players, |_| {});

        let story: Vec<News> = game.sim.server().take_emitted();
        let Some((News::Won(winner), moves)) = story.split_last() else { panic!("nobody won: {story:?}") };
        let shed = moves.iter().map(|news| match news {
            News::DealingIn(_) => 0,
            News::Moved(name, _) if name != winner => 0,
            News::Moved(_, Move::Play(_)) => 1,
            News::Moved(_, Move::Draw) => -1,
            other => panic!("{other:?}"),
        });
        assert_eq!(shed.sum::<isize>(), HAND_SIZE as isize);
        for player in players {
            assert_eq!(game.take_news(player), story);
            assert_eq!(game.take_refusals(player), []);
            assert_eq!(game.screen(player), "Lobby: Ann (not ready), Bob (not ready), Cy (not ready)");
        }
    }
}

#[test]
fn a_client_never_has_another_hand_or_the_deck() {
    let (mut game, players) = Game::dealt(6, ["Ann", "Bob", "Cy"]);
    let mut hands_held: [Vec<Vec<Card>>; 3] = Default::default();
    game.play_out(&players, |game| {
        for (seat, id) in players.into_iter().enumerate() {
            let hand = game.table().round().and_then(|round| round.hand(seat));
            hands_held[seat].push(hand.unwrap_or_default().to_vec());
            assert!(hands_held[seat].contains(&game.hand(id)));

            let world = game.sim.client(id);
            assert_eq!(world.actors::<Player>().count(), 1);
            assert!(world.get(world.first::<Table>()).unwrap().round().is_none());
        }
    });
}

#[test]
fn illegal_and_out_of_turn_moves_are_refused_and_change_nothing() {
    let (mut game, [ann, bob]) = Game::dealt(7, ["Ann", "Bob"]);
    let shown = |game: &mut Game| (game.table().round_view, game.table().seat_views.clone());
    let (top, before) = (game.table().round().unwrap().top(), shown(&mut game));
    let hand = game.hand(ann);
    let bobs = game.hand(bob)[0];
    let misfit = *hand.iter().find(|&&card| !top.takes(card)).unwrap();
    let fit = *hand.iter().find(|&&card| top.takes(card) && card.rank != Rank::Eight).unwrap();
    let other_suit = Suit::ALL.into_iter().find(|&suit| suit != fit.suit).unwrap();

    game.make_move(bob, Move::Draw);
    game.make_move(ann, Move::Play(Discard::plain(bobs)));
    game.make_move(ann, Move::Play(Discard::plain(misfit)));
    game.make_move(ann, Move::Play(Discard { card: fit, suit: other_suit }));
    assert_eq!(game.take_refusals(bob), [Refusal::NotYourTurn]);
    assert_eq!(game.take_refusals(ann), [Refusal::NotInHand(bobs), Refusal::NoMatch(misfit, top), Refusal::NotAnEight]);
    assert_eq!((shown(&mut game), game.hand(ann)), (before, hand));

    game.make_move(ann, Move::Play(Discard::plain(fit)));
    game.make_move(ann, Move::Draw);
    assert_eq!(game.take_refusals(ann), [Refusal::NotYourTurn]);
    assert_eq!(game.hand(ann).len(), HAND_SIZE - 1);
}

#[test]
fn after_an_eight_the_called_suit_counts_and_its_own_does_not() {
    let top = Discard { card: Card { rank: Rank::Eight, suit: Suit::Hearts }, suit: Suit::Spades };
    for card in Card::deck() {
        assert_eq!(top.takes(card), card.suit == Suit::Spades || card.rank == Rank::Eight, "{card}");
    }
}

#[test]
fn covered_cards_are_drawn_again_and_then_a_draw_is_a_pass() {
    let mut round = Round::deal(2, StdRng::seed_from_u64(1));
    for turn in 0..100 {
        let seat = round.turn();
        let is_playing = (20..30).contains(&turn);
        let chosen = if is_playing { Move::obvious(round.hand(seat).unwrap(), round.top()) } else { Move::Draw };
        round.make_move(seat, chosen).unwrap();
    }
    let mut cards = [round.hand(0).unwrap(), round.hand(1).unwrap(), &[round.top().card]].concat();
    cards.sort();
    assert_eq!(cards, Card::deck().collect::<Vec<_>>());
}
