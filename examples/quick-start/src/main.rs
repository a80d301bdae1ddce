//! A server and a client, over QUIC on loopback. The client fires until the server says that it is out of ammo.

use replicate_runtime::quic::{QuicClient, QuicServer, Ticker};
use replicate_runtime::{Classes, Client, ClientConfig, Server, ServerConfig, ServerEvent, prelude::*};

#[derive(Actor, Default)]
#[actor(kind = controller)]
struct Player {
    #[replicated(if = net_owner, notify)] // sent when it changes, to its owner alone
    ammo: u8,
    is_done: bool, // plain fields stay local
}

#[actor]
impl Player {
    #[rpc(server, reliable)] // called on the client, runs on the server
    fn server_fire(&mut self, cx: &mut Context<Self>) {
        if self.ammo == 0 {
            return self.client_tell(cx, "out of ammo");
        }
        self.ammo -= 1;
        println!("server: bang");
    }

    #[rpc(client, reliable)] // called on the server, runs on the owning client
    fn client_tell(&mut self, _: &mut Context<Self>, message: &str) {
        println!("client: the server says {message:?}");
        self.is_done = true;
    }

    fn on_rep_ammo(&mut self, cx: &mut Context<Self>, old: u8) {
        println!("client: ammo {old} -> {}", self.ammo);
        self.server_fire(cx);
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let classes = Classes::new().with::<Player>();

    let socket = QuicServer::bind("127.0.0.1:0")?;
    let join_string = socket.join_string(); // the address, and the fingerprint of a fresh certificate
    let config = ServerConfig::default().on_event(|world, event| {
        if let ServerEvent::Joined { connection, .. } = event {
            world.spawn(Player { ammo: 3, ..Player::default() }, SpawnParams::player(connection));
        }
    });
    let mut server = Server::new(classes.clone(), config, socket)?;
    let mut client = Client::new(classes, ClientConfig::default(), QuicClient::start(join_string)?)?;

    let mut ticker = Ticker::new(30);
    while client.disconnect_reason().is_none() {
        let dt = ticker.tick_blocking();
        server.tick(dt);
        client.tick(dt);
        let world = client.world();
        if world.get(world.local_player::<Player>()).is_ok_and(|player| player.is_done) {
            return Ok(());
        }
    }
    Err(format!("disconnected: {:?}", client.disconnect_reason()).into())
}
