//! The server: in this process, or in one of its own that is replaced in mid-game.

use std::io::{BufRead, BufReader, Lines};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::TryRecvError;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use replicate_runtime::quic::{QuicServer, QuicServerConfig, Ticker};
use replicate_runtime::{Server, ServerConfig};

use crate::{audit, game};

/// A server with the world of the save, or a new one.
pub fn start(config: ServerConfig, socket: QuicServer, save: Option<&Path>) -> Result<Server> {
    let mut server = Server::new(game::classes(), config, socket)?;
    match save.map(|path| server.keep_in(path, Duration::from_millis(500))).transpose()?.flatten() {
        Some(losses) => eprint!("{losses}"),
        None => game::found_town(server.world_mut()),
    }
    Ok(server)
}

/// Serves until its input ends or it is told to terminate, and leaves the game to a successor. It prints its join string, and
/// what everyone holds at the start and at the end.
pub fn serve(address: &str, save: &Path) -> Result<()> {
    let is_told = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(signal_hook::consts::SIGTERM, Arc::clone(&is_told))?;
    let socket = QuicServer::bind_with(
        address,
        QuicServerConfig::default().identity_file(save.with_added_extension("identity")),
    )?;
    println!("{}", socket.join_string());
    let (mut server, mut ticker, input) =
        (start(game::server_config(), socket, Some(save))?, Ticker::new(30), crate::read_lines());
    println!("{:?}", audit::holdings(server.world()));
    while !is_told.load(Ordering::Relaxed) && input.try_recv() != Err(TryRecvError::Disconnected) {
        server.tick(ticker.tick_blocking());
        server.world_mut().take_emitted::<String>();
    }
    eprint!("{}", server.restart_blocking()?);
    println!("{:?}", audit::holdings(server.world()));
    Ok(())
}

/// This program, running [`serve`].
pub struct Process {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    save: PathBuf,
    join_string: String,
    first_holdings: String,
}

impl Process {
    pub fn start(address: &str, save: &Path) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        let mut child = command
            .args(["--serve", address, "--save"])
            .arg(save)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let mut lines = BufReader::new(child.stdout.take().expect("it is piped")).lines();
        let [join_string, holdings] = [(); 2].map(|()| lines.next().context("the server did not start"));
        Ok(Self { child, lines, save: save.into(), join_string: join_string??, first_holdings: holdings?? })
    }

    pub fn join_string(&self) -> &str {
        &self.join_string
    }

    /// Has it save and exit, and returns what everyone held.
    pub fn stop(&mut self) -> Result<String> {
        self.child.stdin = None;
        ensure!(self.child.wait()?.success(), "the server failed");
        Ok(self.lines.next().context("the server said nothing")??)
    }

    /// Ends it, with a kill if it `crashes`, and starts its successor.
    pub fn replace(mut self, crashes: bool) -> Result<Self> {
        let held = if crashes {
            self.child.kill().and_then(|()| self.child.wait()).map(|_| None)?
        } else {
            Some(self.stop()?)
        };
        let successor = Self::start(self.join_string.split('#').next().unwrap_or_default(), &self.save)?;
        let has = &successor.first_holdings;
        ensure!(held.as_ref().is_none_or(|held| held == has), "the server held {held:?}, and its successor has {has}");
        Ok(successor)
    }
}
