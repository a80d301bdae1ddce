//! A client on a real socket.

use std::time::Duration;

use arena_game::{Controls, Player};
use replicate_runtime::sim::Degraded;
use replicate_runtime::transport::Transport;
use replicate_runtime::{ActorRef, Client, ClientEvent, Printable, World};

use crate::Faults;

/// What a client comes for.
#[derive(Clone, Copy, Debug)]
pub enum Part<'a> {
    /// To play under this name.
    Player(&'a str),
    /// To watch through a relay.
    Spectator,
}

/// A connection to a server or a relay.
#[derive(Debug)]
pub struct Session {
    /// The connection and its world.
    pub client: Client,
    is_spectator: bool,
    /// Lines that wait for the player to arrive.
    typed: Vec<String>,
    replies: Vec<String>,
}

impl Session {
    /// Starts to join, and returns at once.
    ///
    /// # Errors
    /// If the join string is malformed.
    pub fn start(join_string: Option<&str>, part: Part, faults: Faults) -> anyhow::Result<Self> {
        let socket = Degraded::new(connect(join_string)?, faults.link(), fastrand::u64(..));
        let (name, is_spectator) = if let Part::Player(name) = part { (name, false) } else { ("", true) };
        let client = Client::new(arena_game::classes(), arena_game::client_config(name), socket)?;
        Ok(Self { client, is_spectator, typed: Vec::new(), replies: Vec::new() })
    }

    /// One frame: takes in what has arrived, asks for the controls, and sends what they led to.
    pub fn frame(&mut self, dt: Duration, controls: impl FnOnce(&World) -> Controls) {
        self.client.begin_tick(dt);
        let controls = controls(self.client.world());
        Player::control(self.client.world_mut(), controls, dt.as_secs_f32());
        if let Some((me, _)) = Player::local(self.client.world()) {
            self.replies.extend(self.typed.drain(..).filter_map(|line| run_line(self.client.world_mut(), me, &line)));
        }
        if self.is_spectator && self.client.is_connected() {
            self.chat_with_spectators();
        }
        self.client.end_tick();
    }

    fn chat_with_spectators(&mut self) {
        for line in self.typed.drain(..) {
            let reply = match line.strip_prefix("/say ") {
                None if line.starts_with('/') => Some("a spectator has no command but `say`".into()),
                text => self.client.chat_with_spectators(text.unwrap_or(&line)).err().map(|error| error.to_string()),
            };
            self.replies.extend(reply);
        }
        for event in self.client.take_events() {
            if let ClientEvent::SpectatorChat { from, text, .. } = event {
                self.replies.push(format!("[{from}] {}", Printable(&text)));
            }
        }
    }

    /// Whether it has come to watch.
    pub fn is_spectator(&self) -> bool {
        self.is_spectator
    }

    /// Takes a line of chat, or a console command after a `/`.
    pub fn type_line(&mut self, line: &str) {
        self.typed.push(line.trim().into());
    }

    /// Takes what commands have answered, and what other spectators have said.
    pub fn take_replies(&mut self) -> Vec<String> {
        std::mem::take(&mut self.replies)
    }

    /// Says goodbye, and waits until that has gone out.
    ///
    /// # Errors
    /// If the connection had ended for any reason but the server's shutdown, or the recording could not be written.
    #[cfg(not(target_family = "wasm"))]
    pub fn leave(mut self) -> anyhow::Result<()> {
        use anyhow::bail;
        use replicate_runtime::DisconnectReason;
        use replicate_runtime::demo::Saving;

        let saving = self.client.stop_recording();
        self.client.disconnect_blocking();
        let was_admitted = self.client.connection().is_some();
        let reason = self.client.disconnect_reason().cloned().unwrap_or(DisconnectReason::Left);
        match reason {
            DisconnectReason::Left if was_admitted => {}
            DisconnectReason::Left => bail!("left before the server had answered"),
            DisconnectReason::Shutdown(_) => println!("{reason}"),
            _ => bail!(reason),
        }
        Ok(saving.map_or(Ok(()), Saving::wait)?)
    }
}

#[cfg(not(target_family = "wasm"))]
fn connect(join_string: Option<&str>) -> anyhow::Result<impl Transport> {
    use replicate_runtime::quic::{QuicClient, QuicClientConfig};

    Ok(match join_string {
        Some(join_string) => QuicClient::start(join_string)?,
        // Nobody stands between two programs on one machine, so only here may the fingerprint be left out.
        None => QuicClient::start_with("127.0.0.1:7777", QuicClientConfig::default().unsafe_skip_verification())?,
    })
}

/// Without a link, it joins the server that the page came from.
#[cfg(target_family = "wasm")]
fn connect(link: Option<&str>) -> anyhow::Result<impl Transport> {
    Ok(replicate_runtime::web::WebClient::start(link.unwrap_or("/"))?)
}

fn run_line(world: &mut World, me: ActorRef<Player>, line: &str) -> Option<String> {
    if line.eq_ignore_ascii_case("/help") {
        let lines: Vec<_> =
            world.commands(me).iter().map(|command| format!("/{}  {}", command.usage, command.help)).collect();
        return Some(lines.join("\n"));
    }
    if !line.starts_with('/') {
        return world.update(me, |me, cx| me.say(cx, line)).ok()?;
    }
    world.exec(me, line).unwrap_or_else(|error| Some(error.to_string()))
}
