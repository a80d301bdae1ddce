//! A player's loop: lines in, lines out.

use anyhow::bail;
use cards::command::{self, Command, HELP};
use cards::identity::{Claim, Name, Token};
use cards::round::{Discard, Move, Refusal};
use cards::{card::Card, player::Player, screen};
use replicate_runtime::quic::{QuicClient, Ticker};
use replicate_runtime::{Client, ClientConfig, DisconnectReason, World};
use std::io::{self, Write, stdout};
use std::sync::mpsc::{self, Receiver, TryRecvError};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("claim").args(["name", "token"]).required(true))]
pub struct Options {
    /// What `cards serve` printed: address#fingerprint.
    join_string: String,
    /// Takes a new seat under this name.
    #[arg(long)]
    name: Option<Name>,
    /// Returns to the seat that has this token.
    #[arg(long)]
    token: Option<Token>,
}

pub fn run(options: Options) -> anyhow::Result<()> {
    let claim = options.token.map(Claim::OldSeat).or(options.name.map(Claim::NewSeat)).expect("clap requires one");
    let socket = QuicClient::start(&options.join_string)?;
    let mut client = Client::new(cards::classes(), ClientConfig::default().login_value(&claim), socket)?;
    let outcome = play(&mut client);
    client.disconnect_blocking();
    outcome
}

/// Runs until the player quits, or the connection ends.
fn play(client: &mut Client) -> anyhow::Result<()> {
    let lines = read_lines();
    let mut terminal = Terminal::default();
    let mut ticker = Ticker::new(crate::TICKS_PER_SECOND);
    loop {
        client.tick(ticker.tick_blocking());
        terminal.show(client.world_mut())?;
        match client.disconnect_reason() {
            Some(DisconnectReason::Left) => return Ok(()),
            Some(reason) => bail!("{reason}"),
            None => {}
        }
        // What is typed before there is a seat waits for one.
        if terminal.is_seated && client.is_connected() {
            match lines.try_recv().map(|line| Command::parse(&line)) {
                Ok(Ok(command)) => terminal.obey(client, command)?,
                Ok(Err(mistake)) => writeln!(stdout(), "Sorry, {mistake}.")?,
                Err(TryRecvError::Disconnected) => client.disconnect(),
                Err(TryRecvError::Empty) => {}
            }
        }
    }
}

/// Reading blocks and the client must go on ticking, so it has a thread of its own.
fn read_lines() -> Receiver<String> {
    let (sender, receiver) = mpsc::sync_channel(1);
    std::thread::spawn(move || command::lines(io::stdin().lock()).try_for_each(|line| sender.send(line)));
    receiver
}

#[derive(Default)]
struct Terminal {
    is_seated: bool,
    last_shown: String,
    /// An eight that waits for its suit.
    eight: Option<Card>,
}

impl Terminal {
    fn show(&mut self, world: &mut World) -> io::Result<()> {
        for news in world.take_emitted() {
            writeln!(stdout(), "{}", screen::report(&news))?;
        }
        for refusal in world.take_emitted::<Refusal>() {
            writeln!(stdout(), "Sorry, {refusal}.")?;
        }
        let Some((player @ Player { token: Some(token), .. }, table)) = screen::seated(world) else { return Ok(()) };
        if !self.is_seated {
            self.is_seated = true;
            writeln!(stdout(), "Type `ready` to play, or `help`. If you drop out, join again with --token {token}")?;
        }
        let description = screen::describe(player, table);
        if description != self.last_shown {
            writeln!(stdout(), "{description}")?;
            self.last_shown = description;
        }
        Ok(())
    }

    fn obey(&mut self, client: &mut Client, command: Command) -> anyhow::Result<()> {
        let world = client.world_mut();
        let me = world.local_player::<Player>();
        let eight = self.eight.take();
        match command {
            Command::Ready(is_ready) => world.update(me, |me, cx| me.server_set_ready(cx, is_ready))?,
            Command::Move(chosen) => world.update(me, |me, cx| me.server_move(cx, chosen))?,
            Command::Eight(card) => {
                self.eight = Some(card);
                writeln!(stdout(), "Which suit does {card} call?")?;
            }
            Command::Call(suit) => match eight {
                Some(card) => self.obey(client, Command::Move(Move::Play(Discard { card, suit })))?,
                None => writeln!(stdout(), "Sorry, which card? Give its rank too, as in `queen of {}`.", suit.name())?,
            },
            Command::Look => self.last_shown.clear(),
            Command::Help => writeln!(stdout(), "{HELP}")?,
            Command::Quit => client.disconnect(),
        }
        Ok(())
    }
}
