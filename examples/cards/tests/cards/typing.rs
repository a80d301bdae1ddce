use cards::card::{Card, Rank, Suit};
use cards::round::{Discard, Move};
use cards::{command::Command, identity::Token};

#[track_caller]
fn assert_plays(lines: &[&str], rank: Rank, suit: Suit, called: Suit) {
    let expected = Command::Move(Move::Play(Discard { card: Card { rank, suit }, suit: called }));
    for line in lines {
        assert_eq!(Command::parse(line), Ok(expected), "{line:?}");
    }
}

#[test]
fn cards_are_read_as_people_write_them() {
    let queen = ["qh", "QH\r", "  q  h ", "Q♥", "Q♥\u{fe0f}", "Play the Queen of Hearts.", "\u{feff}queen\u{a0}heart"];
    assert_plays(&queen, Rank::Queen, Suit::Hearts, Suit::Hearts);
    assert_plays(&["10s", "Ts", "ten of spades", "'10-S'"], Rank::Ten, Suit::Spades, Suit::Spades);
    let eight = ["8h c", "8 of hearts, clubs", "eight hearts and call clubs", "8♥♣", "8h, calling clubs"];
    assert_plays(&eight, Rank::Eight, Suit::Hearts, Suit::Clubs);
}

#[test]
fn every_card_can_be_typed_as_it_is_shown_and_by_name() {
    for card @ Card { rank, suit } in Card::deck() {
        let (shown, named) = (Discard::plain(card).to_string(), format!("{} of {1} {1}", rank.name(), suit.name()));
        assert_plays(&[&shown, &named], rank, suit, suit);
    }
}

#[test]
fn an_eight_and_its_suit_may_come_on_two_lines() {
    for line in ["8h", "8 of Hearts\r"] {
        assert_eq!(Command::parse(line), Ok(Command::Eight(Card { rank: Rank::Eight, suit: Suit::Hearts })));
    }
    for line in ["d", "Diamonds!", "call ♦"] {
        assert_eq!(Command::parse(line), Ok(Command::Call(Suit::Diamonds)));
    }
}

#[test]
fn words_are_read_in_any_case() {
    assert_eq!(Command::parse(" READY!\r"), Ok(Command::Ready(true)));
    assert_eq!(Command::parse("Not  ready"), Ok(Command::Ready(false)));
    assert_eq!(Command::parse("Draw a card"), Ok(Command::Move(Move::Draw)));
    assert_eq!(Command::parse("\r"), Ok(Command::Look));
    assert_eq!(Command::parse("?"), Ok(Command::Help));
}

#[test]
fn mistakes_are_explained_and_never_guessed_at() {
    for line in ["1h", "11s", "q", "qx", "qh ks", "8h s d", "play", "é♥", "draw 2"] {
        assert!(Command::parse(line).unwrap_err().contains("is no card or command"), "{line:?}");
    }
    assert!(Command::parse("\x1b[2J").unwrap_err().starts_with(r#""\u{1b}[2J""#));
}

#[test]
fn a_token_survives_being_pasted() {
    let token = Token::random();
    assert_eq!(format!(" {}\r\n", token.to_string().to_uppercase()).parse(), Ok(token));
    assert!(token.to_string()[1..].parse::<Token>().is_err());
}

#[test]
fn a_line_ends_with_lf_cr_lf_or_a_bare_cr() {
    for text in ["ready\n\nqh\n", "ready\r\n\r\nqh\r\n", "ready\r\rqh\r", "ready\r\n\nqh"] {
        assert_eq!(cards::command::lines(text.as_bytes()).collect::<Vec<_>>(), ["ready", "", "qh"], "{text:?}");
    }
}
