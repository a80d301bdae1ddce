//! Runs the real program, over QUIC on loopback.

use std::io::Write;
use std::process::{Command, Stdio};

/// Whether it succeeded, and all that it printed.
fn rpg(arguments: &str, typed: &str) -> (bool, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rpg"));
    command.args(arguments.split_whitespace()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut program = command.spawn().unwrap();
    program.stdin.take().unwrap().write_all(typed.as_bytes()).unwrap();
    let output = program.wait_with_output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn bots_on_a_bad_link_agree_with_the_server() {
    let (is_ok, printed) = rpg("--headless --seconds 6 --loss 25% --latency 30", "");
    assert!(is_ok && printed.contains("all 4 clients agree"), "{printed}");
}

#[test]
fn a_forged_coin_is_caught() {
    let (is_ok, printed) = rpg("--headless --seconds 1 --tamper", "");
    assert!(!is_ok && printed.contains("the purses hold 161 gold, in a room that has 160"), "{printed}");
}

#[test]
fn a_person_is_answered() {
    let (is_ok, printed) = rpg("", "HELP\r\nconsume potion\nbuy sword\n go 9 \nlook\natack\n");
    let answers = [
        "Offers an item",
        "no: the item is not in",
        "`sword`, which is no Item",
        "enters dungeon 9",
        "Ada: 100",
        "`attack`?",
    ];
    assert!(is_ok && answers.iter().all(|answer| printed.contains(answer)), "{printed}");
}

#[test]
fn the_game_goes_on_when_its_server_is_replaced_or_killed() {
    for how in ["--loss 5%", "--crash"] {
        let (is_ok, printed) = rpg(&format!("--headless --seconds 3 --restart-every 2 {how}"), "");
        assert!(is_ok && printed.contains("all resumed after 1 restarts"), "{printed}");
    }
}

#[test]
fn a_saved_world_is_there_in_the_next_run_and_a_damaged_one_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let save = folder.path().join("world");
    let arguments = format!("--save {}", save.display());
    assert!(rpg(&arguments, "go 9\n").0);
    let (is_ok, printed) = rpg(&arguments, "look\n");
    assert!(is_ok && printed.contains("3 monsters, 1 chests"), "{printed}");

    std::fs::write(&save, &std::fs::read(&save).unwrap()[..100]).unwrap();
    let (is_ok, printed) = rpg(&arguments, "");
    assert!(!is_ok && printed.contains("world: the save is cut short"), "{printed}");
}
