//! Chat, names and console commands.

use arena_game::Player;
use replicate_runtime::DisconnectReason;

use crate::Arena;

#[test]
fn team_chat_reaches_the_team_alone() {
    let mut arena = Arena::new();
    let Arena { ann, bob, cat, .. } = arena;
    for id in [ann, bob, cat] {
        arena.feed(id);
    }
    arena.exec(ann, "/TeamSay go left");
    arena.exec(ann, "say good luck");
    arena.wait(2.0);
    assert_eq!(arena.feed(bob), ["<Ann> good luck"]);
    for id in [ann, cat] {
        assert_eq!(arena.feed(id), ["<Ann> (team) go left", "<Ann> good luck"]);
    }
}

#[test]
fn a_name_cannot_steer_a_terminal_or_forge_a_line() {
    let mut arena = Arena::new();
    let config = arena_game::client_config(" \u{1b}[2J\n* \u{202e}x ");
    arena.sim.join_with(replicate_runtime::sim::Link::perfect(), config).unwrap();
    arena.wait(1.0);
    let escaped = r"\u{1b}[2J\n* \u{202e}x";
    assert_eq!(*arena.feed(arena.bob).last().unwrap(), format!("* {escaped} joined blue"));
    assert!(arena_game::scoreboard(arena.sim.client(arena.bob)).contains(escaped));
}

#[test]
fn renaming_reaches_the_scoreboard_and_a_long_name_is_answered_with_the_limit() {
    let mut arena = Arena::new();
    assert_eq!(arena.exec(arena.ann, "rename Ann of the North Wall").unwrap(), "a name can have at most 16 characters");
    assert_eq!(arena.exec(arena.ann, "rename Änn the Red"), None);
    arena.wait(1.5);
    assert_eq!(arena.row(arena.ann, arena.bob).name, "Änn the Red");
}

#[test]
fn a_modified_client_that_sends_a_longer_line_is_kicked() {
    let mut arena = Arena::new();
    let world = arena.sim.client(arena.ann);
    world.update(Player::local(world).unwrap().0, |me, cx| me.server_say(cx, &"a".repeat(121), false)).unwrap();
    arena.wait(2.0);
    let reason = arena.sim.client_endpoint(arena.ann).disconnect_reason();
    assert!(matches!(reason, Some(DisconnectReason::Kicked(_))), "{reason:?}");
    assert!(!arena.feed(arena.bob).concat().contains("aaa"));
}
