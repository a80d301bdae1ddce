//! Starting, switching and ending games.

use std::io::Cursor;
use std::time::Duration;

use bevy::diagnostic::DiagnosticsStore;
use bevy::prelude::*;
use replicate_bevy::NetDiagnosticsPlugin;
use replicate_bevy::prelude::*;
use replicate_runtime::DisconnectReason;
use replicate_runtime::demo::{Demo, PlaybackConfig, Recording};
use replicate_runtime::sim::Network;

use crate::rig::*;

#[test]
fn a_client_leaves_after_its_calls_and_joins_again() {
    let mut rig = Rig::with(Axes::SAME, listen::<NetMessage<ServerEvent>>);
    let owned = rig.for_client().remote_role(Role::SimulatedProxy);
    let barrel = rig.spawn::<Barrel>(owned);
    assert_eq!((state(&rig.host), rig.apps().map(count::<With<NetActor>>)), (NetState::Hosting, [3, 2]));

    net(&mut rig.client).update(barrel, |barrel, cx| barrel.repair(cx)).unwrap();
    net(&mut rig.client).leave();
    rig.frame();
    assert_eq!((state(&rig.client), count::<With<NetActor>>(&mut rig.client)), (NetState::Offline, 0));
    rig.run(1.5);
    assert_eq!(entity(&mut rig.host, barrel).get(), Some(&Health(100)));
    let heard = &rig.host.world().resource::<Heard<NetMessage<ServerEvent>>>().0;
    assert!(matches!(*heard[1], ServerEvent::Left { reason: DisconnectReason::Left, .. }), "{heard:?}");

    net(&mut rig.client).join(ClientConfig::default(), rig.network.connect(lossy())).unwrap();
    rig.frame();
    assert_eq!(state(&rig.client), NetState::Joining);
    rig.run(2.0);
    assert_eq!((state(&rig.client), entity(&mut rig.client, barrel).get()), (NetState::Joined, Some(&Health(100))));
    rig.assert_no_problems();
}

#[test]
fn a_client_that_is_sent_away_or_refused_knows_why() {
    let mut rig = Rig::with(Axes::SAME, listen::<NetMessage<ClientEvent>>);
    let id = net(&mut rig.host).connections().next().unwrap();
    net(&mut rig.host).kick(id, "idle").unwrap();
    rig.run(1.5);
    let kicked = DisconnectReason::Kicked("idle".into());
    assert_eq!((state(&rig.client), net(&mut rig.client).disconnect_reason()), (NetState::Offline, Some(&kicked)));
    assert_eq!(
        *rig.client.world().resource::<Heard<NetMessage<ClientEvent>>>().0[1],
        ClientEvent::Disconnected(kicked)
    );
    assert_eq!(count::<With<NetActor>>(&mut rig.client), 0);

    net(&mut rig.client).join(ClientConfig::default().version("2"), rig.network.connect(lossy())).unwrap();
    rig.run(2.0);
    assert!(matches!(net(&mut rig.client).disconnect_reason(), Some(DisconnectReason::Mismatch(_))));
}

#[test]
fn the_two_swap_places_and_one_goes_on_alone() {
    let (mut rig, (network, transport)) = (Rig::new(), Network::new(2));
    rig.spawn::<Barrel>(SpawnParams::default());
    net(&mut rig.client).serve(ServerConfig::default(), transport).unwrap();
    net(&mut rig.host).join(ClientConfig::default(), network.connect(lossy())).unwrap();
    rig.network = network;
    rig.run(2.0);
    assert_eq!(rig.apps().map(|app| state(app)), [NetState::Joined, NetState::Hosting]);
    assert_eq!(rig.apps().map(count::<With<NetActor>>), [1, 1]);
    assert_eq!(rig.apps().map(count::<With<LocallyOwned>>), [1, 0]);

    net(&mut rig.client).play_alone(ServerConfig::default()).unwrap();
    rig.run(2.0);
    assert_eq!(rig.apps().map(|app| state(app)), [NetState::Offline, NetState::Alone]);
    assert_eq!(net(&mut rig.host).disconnect_reason(), Some(&DisconnectReason::Shutdown(String::new())));
    assert_eq!(rig.apps().map(count::<(With<LocallyOwned>, With<Authority>)>), [0, 1]);
}

#[test]
fn pausing_the_hosts_clock_drops_nobody() {
    let mut rig = Rig::new();
    rig.host.world_mut().resource_mut::<Time<Virtual>>().pause();
    rig.frame();
    let paused_at = net(&mut rig.host).time();
    rig.run(25.0);
    assert_eq!((net(&mut rig.host).time(), state(&rig.client)), (paused_at, NetState::Joined));
    rig.host.world_mut().resource_mut::<Time<Virtual>>().unpause();
    let barrel = rig.spawn::<Barrel>(SpawnParams::default());
    assert!(net(&mut rig.client).entity(barrel).is_some());
}

#[test]
fn a_demo_has_entities_too_and_they_follow_a_seek() {
    let (mut rig, (recording, writer)) = (Rig::new(), Recording::manual(Vec::new()));
    net(&mut rig.host).server_mut().unwrap().start_recording(recording);
    rig.run(1.0);
    let barrel = rig.spawn::<Barrel>(SpawnParams::at(Vector::new(7.0, 0.0, 0.0)));
    rig.update(barrel, |barrel, _| barrel.health = 9);
    rig.run(1.0);
    drop(net(&mut rig.host).server_mut().unwrap().stop_recording());
    let demo = Demo::from_reader(Cursor::new(writer.finish().unwrap())).unwrap();
    net(&mut rig.client).watch(PlaybackConfig::default(), demo).unwrap();
    for (seconds, expected) in [(2.5, vec![(7.0, 9)]), (0.2, vec![]), (1.5, vec![(7.0, 0)])] {
        net(&mut rig.client).playback_mut().unwrap().seek(Duration::from_secs_f32(seconds)).unwrap();
        rig.frame();
        let world = rig.client.world_mut();
        let shown: Vec<_> = world
            .query::<(&Transform, &Health)>()
            .iter(world)
            .map(|(at, health)| (at.translation.x, health.0))
            .collect();
        assert_eq!((state(&rig.client), shown), (NetState::Watching, expected));
    }
}

#[test]
fn diagnostics_measure_the_link() {
    let mut rig = Rig::with(Axes::SAME, |app| _ = app.add_plugins(NetDiagnosticsPlugin));
    rig.run(5.0);
    for app in rig.apps() {
        let mean = |path| app.world().resource::<DiagnosticsStore>().get(&path).unwrap().average().unwrap();
        assert!(
            (100.0..200.0).contains(&mean(NetDiagnosticsPlugin::ROUND_TRIP)),
            "{}",
            mean(NetDiagnosticsPlugin::ROUND_TRIP)
        );
        assert!(
            mean(NetDiagnosticsPlugin::CONNECTIONS) == 1.0 && (1.0..500.0).contains(&mean(NetDiagnosticsPlugin::SENT))
        );
    }
}
