//! Smoothing in a demo's playback.

use std::io::Cursor;
use std::time::Duration;

use replicate_runtime::demo::{Demo, Playback, PlaybackConfig, Recording};
use replicate_runtime::sim::Sim;

use super::game::*;

#[test]
fn a_predicted_pawn_plays_back_evenly_in_slow_motion_from_either_sides_demo() {
    let mut sim = Sim::new(classes(), 1);
    let player = join(&mut sim, slow(), 60);
    play(&mut sim, player, 1.0, |_| Keys::walking(EAST));
    let ((on_server, servers), (on_client, clients)) = (Recording::manual(Vec::new()), Recording::manual(Vec::new()));
    sim.server_endpoint().start_recording(on_server);
    sim.client_endpoint(player.id).start_recording(on_client);
    play(&mut sim, player, 4.0, |_| Keys::walking(EAST));
    drop(sim);

    for writer in [servers, clients] {
        let demo = Demo::from_reader(Cursor::new(writer.finish().unwrap())).unwrap();
        let mut playback = Playback::new(classes(), PlaybackConfig::default(), demo).unwrap();
        playback.seek(Duration::from_secs(1)).unwrap();
        playback.tick(millis(500)).unwrap();
        playback.set_speed(0.25);
        let (runner, mut speeds) = (playback.world().actors::<Runner>().next().unwrap(), Speeds::default());
        for _ in 0..200 {
            playback.tick(millis(30)).unwrap();
            speeds.see(drawn(playback.world(), runner), 0.03);
        }
        assert!(speeds.uneven(SPEED / 4.0) < 0.05, "{:?}: {:?}", playback.demo().recorded_on(), speeds.all);
    }
}
