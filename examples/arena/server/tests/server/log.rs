//! The log on stderr.

use crate::program::{Player, Running, command, failure};

/// The log of a server that one player joins and leaves, after another was refused.
fn log_with(filter: &str) -> String {
    let mut command = command(&["--empty-seconds", "5"]);
    command.env("RUST_LOG", filter);
    let mut server = Running::start(command);
    let ann = Player::join(&server.join_string, "Ann");
    Player::start(&server.join_string, "").farewell();
    drop(ann);
    let (code, log) = server.wait();
    assert_eq!(code, Some(0), "{log}");
    log
}

#[test]
fn the_librarys_log_is_printed_from_info_up() {
    let log = log_with("");
    let has = |words: [&str; 2]| log.lines().any(|line| words.iter().all(|word| line.contains(word)));
    assert!(has(["INFO", "joined"]) && has(["WARN", "was not admitted"]) && !log.contains("DEBUG"), "{log}");
}

#[test]
fn rust_log_filters_it() {
    let log = log_with("off, replicate_runtime=warn,");
    assert!(log.lines().count() == 1 && log.contains("was not admitted"), "{log}");
}

#[test]
fn a_malformed_filter_is_an_error() {
    let errors = failure(command(&["--seconds", "1"]).env("RUST_LOG", "replicate_runtime=loud"));
    assert!(errors.contains(r#"RUST_LOG is "replicate_runtime=loud""#), "{errors}");
}
