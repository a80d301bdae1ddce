//! Relays in one process, for different builds of a game.

use std::time::Duration;

use replicate_runtime::prelude::*;
use replicate_runtime::relay::{Relay, RelayConfig};
use replicate_runtime::sim::{Link, Network};
use replicate_runtime::{Approval, Classes, Client, ClientConfig, Server, ServerConfig};

macro_rules! build {
    ($module:ident, $Size:ty, $default:literal) => {
        mod $module {
            use super::*;

            #[derive(Actor)]
            pub struct Ball {
                #[replicated]
                pub size: $Size,
            }

            impl Default for Ball {
                fn default() -> Self {
                    Self { size: $default }
                }
            }
        }
    };
}

build!(first, u8, 1);
build!(other_default, u8, 2);
build!(other_type, u16, 1);

fn watch<T: Actor>(ball: T, check: impl FnOnce(&T)) {
    let classes = Classes::new().with::<T>();
    let ((pitch, server_end), (stands, relay_end)) = (Network::new(1), Network::new(2));
    let config = ServerConfig::default().approve(|_, _| Approval::AdmitSeeingAll);
    let mut server = Server::new(classes.clone(), config, server_end).unwrap();
    let ball = server.world_mut().spawn(ball, SpawnParams::default());
    let mut relay = Relay::new(RelayConfig::new(Duration::ZERO), pitch.connect(Link::perfect()), relay_end);
    let mut spectator = Client::new(classes, ClientConfig::default(), stands.connect(Link::perfect())).unwrap();
    let dt = Duration::from_millis(50);
    for _ in 0..30 {
        pitch.advance(dt);
        stands.advance(dt);
        server.tick(dt);
        relay.tick(dt);
        spectator.tick(dt);
    }
    assert_eq!(spectator.disconnect_reason(), None);
    check(spectator.world().get(ball).unwrap());
}

#[test]
fn classes_of_one_name_are_not_taken_for_each_other() {
    watch(first::Ball { size: 2 }, |ball| assert_eq!(ball.size, 2));
    watch(other_default::Ball { size: 1 }, |ball| assert_eq!(ball.size, 1));
    watch(other_type::Ball { size: 300 }, |ball| assert_eq!(ball.size, 300));
}
