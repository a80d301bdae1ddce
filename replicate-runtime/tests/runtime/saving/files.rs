//! A server that keeps its world in a file.

use std::fs;
use std::path::{Path, PathBuf};

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, ProblemKind, Server, ServerConfig};

use super::seconds;
use super::vault::{Chest, Key, Player, classes, config, furnish, map};

fn fresh(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("saves").join(name);
    _ = fs::remove_dir_all(&folder);
    folder.join("world")
}

fn keeping(path: &Path) -> (Server, bool) {
    let mut server = Server::standalone(classes(), config()).unwrap();
    let is_new = server.keep_in(path, seconds(1.0)).unwrap().is_none();
    (server, is_new)
}

fn tick_until(server: &mut Server, is_done: impl Fn(&Server) -> bool) {
    assert!((0..10_000).any(|_| {
        server.tick(seconds(0.1));
        std::thread::sleep(seconds(0.001));
        is_done(server)
    }));
}

#[test]
fn it_saves_now_and_then_and_when_dropped_and_keeps_others_out() {
    let path = fresh("dropped");
    let (mut server, is_new) = keeping(&path);
    let (chest, _) = furnish(server.world_mut());
    tick_until(&mut server, |_| path.exists());
    let error = Server::standalone(classes(), config()).unwrap().keep_in(&path, seconds(1.0)).unwrap_err();
    assert!(is_new && error.to_string().ends_with("world: another server is using it"), "{error}");
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::PermissionsExt::mode(&path.metadata().unwrap().permissions()) & 0o077, 0);

    server.world_mut().update(chest, |chest, _| chest.weight = 8.0).unwrap();
    drop(server);
    assert_eq!(keeping(&path).0.world().get(chest).unwrap().weight, 8.0);
}

#[test]
fn a_save_that_cannot_be_written_leaves_the_last_and_the_game_goes_on() {
    let path = fresh("unwritable");
    drop(keeping(&path));
    let (good, mut sim) =
        (fs::read(&path).unwrap(), Sim::builder(classes()).server(config()).map(map()).build().unwrap());
    assert!(sim.server_endpoint().keep_in(&path, seconds(1000.0)).unwrap().is_some());
    let ann = sim.join(Link::perfect());
    fs::create_dir(path.with_extension("tmp")).unwrap();
    assert_eq!(sim.server_endpoint().restart_blocking().unwrap_err().path, path);
    sim.step();
    assert!(sim.client_endpoint(ann).is_rejoining());
    sim.run_until(seconds(2.0), |sim| sim.is_connected(ann));
    sim.server_endpoint().tick(seconds(1000.0));
    tick_until(sim.server_endpoint(), |server| server.world().problem_count(ProblemKind::NotSaved) > 0);
    assert_eq!(fs::read(&path).unwrap(), good);
}

#[test]
fn a_damaged_file_is_named_and_left_alone_and_one_that_loses_something_is_copied() {
    let path = fresh("damaged");
    furnish(keeping(&path).0.world_mut());
    let good = fs::read(&path).unwrap();
    fs::write(&path, &good[..good.len() - 1]).unwrap();
    let error = Server::standalone(classes(), config()).unwrap().keep_in(&path, seconds(1.0)).unwrap_err();
    assert_eq!(error.to_string(), format!("{}: the save is cut short", path.display()));
    assert_eq!(fs::read(&path).unwrap(), good[..good.len() - 1]);

    fs::write(&path, &good).unwrap();
    let mut keyless = Server::standalone(Classes::new().with::<Chest>(), ServerConfig::default().map(map())).unwrap();
    assert!(!keyless.keep_in(&path, seconds(1.0)).unwrap().unwrap().is_whole());
    drop(keyless);
    assert_eq!(fs::read(path.with_extension("old")).unwrap(), good);
}

#[test]
fn a_panic_saves_nothing_more() {
    let path = fresh("panic");
    drop(keeping(&path));
    let play = || {
        let (mut server, _) = keeping(&path);
        server.world_mut().spawn(Key::default(), SpawnParams::default());
        std::panic::resume_unwind(Box::new(()));
    };
    assert!(std::panic::catch_unwind(play).is_err());
    assert_eq!(keeping(&path).0.world().actors::<Key>().count(), 0);
}

#[test]
fn a_restart_hands_the_players_to_a_successor() {
    let (path, mut sim) = (fresh("restart"), Sim::builder(classes()).server(config()).map(map()).build().unwrap());
    assert!(sim.server_endpoint().keep_in(&path, seconds(60.0)).unwrap().is_none());
    let ann = sim.join(Link::perfect());
    sim.run(seconds(0.5));
    let player = sim.client(ann).local_player::<Player>();
    assert!(sim.server_endpoint().restart_blocking().unwrap().is_whole());
    sim.run(seconds(0.5));
    assert!(sim.replace_server(classes(), config()).keep_in(&path, seconds(60.0)).unwrap().unwrap().is_whole());
    sim.run_until(seconds(1.0), |sim| sim.is_connected(ann));
    sim.run(seconds(1.0));
    assert!(sim.client(ann).contains(player) && sim.server().controllers(ann).eq([player.upcast()]));
}
