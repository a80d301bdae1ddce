//! The keys that start and end games.

use bevy::prelude::*;
use replicate_bevy::prelude::*;
use replicate_runtime::transport::Transport;

const ADDRESS: &str = "127.0.0.1:7777";

/// What the last of those keys came to: an error, or nothing.
#[derive(Resource, Default)]
pub struct Outcome(pub String);

pub fn plugin(app: &mut App) {
    app.init_resource::<Outcome>().add_systems(Update, choose);
}

fn choose(keys: Res<ButtonInput<KeyCode>>, mut net: ResMut<Net>, mut outcome: ResMut<Outcome>) {
    for key in keys.get_just_pressed() {
        let result = match key {
            KeyCode::KeyH if net.state() != NetState::Hosting => host(&mut net),
            KeyCode::KeyJ => connect().and_then(|transport| Ok(net.join(yard::client_config(), transport)?)),
            KeyCode::KeyP => net.play_alone(yard::server_config()).map_err(Into::into),
            KeyCode::Escape => {
                net.leave();
                Ok(())
            }
            _ => continue,
        };
        outcome.0 = result.err().map(|error| error.to_string()).unwrap_or_default();
    }
}

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

cfg_select! {
    target_family = "wasm" => {
        fn host(_: &mut Net) -> Result {
            Err("a browser cannot host".into())
        }

        fn connect() -> Result<impl Transport> {
            Ok(replicate_runtime::web::WebClient::start(format!("http://{ADDRESS}"))?)
        }
    }
    _ => {
        use replicate_runtime::quic::QuicClient;
        use replicate_runtime::web::WebServer;

        fn host(net: &mut Net) -> Result {
            let socket = WebServer::bind(ADDRESS)?;
            println!("join with {}", socket.quic().join_string());
            Ok(net.host(yard::server_config(), socket)?)
        }

        fn connect() -> Result<impl Transport> {
            let join_string = std::env::args().nth(1).ok_or("start it with the join string that the host prints")?;
            Ok(QuicClient::start(join_string)?)
        }
    }
}
