//! Runs the program as a reader of the README would.

use std::process::Command;

#[test]
fn the_client_fires_until_it_is_out_of_ammo() {
    let output = Command::new(env!("CARGO_BIN_EXE_quick-start")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let expected = [
        "client: ammo 0 -> 3",
        "server: bang",
        "client: ammo 3 -> 2",
        "server: bang",
        "client: ammo 2 -> 1",
        "server: bang",
        "client: ammo 1 -> 0",
        "client: the server says \"out of ammo\"",
    ];
    assert_eq!(String::from_utf8(output.stdout).unwrap().lines().collect::<Vec<_>>(), expected);
}

#[test]
fn the_readme_shows_this_program() {
    assert!(include_str!("../../../README.md").contains(include_str!("../src/main.rs")));
}
