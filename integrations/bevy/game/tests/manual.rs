//! The manual shows a program that is built.

#[test]
fn the_tutorial_has_the_whole_of_the_short_game() {
    let (_title, program) = include_str!("../src/bin/two-players.rs").split_once("\n\n").unwrap();
    assert!(include_str!("../../../../docs/bevy.md").contains(program));
}
