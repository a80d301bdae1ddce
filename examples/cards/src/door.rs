//! How connections come to the table, and leave it.

use crate::identity::Claim;
use crate::table::{Settings, Table};
use replicate_runtime::{Approval, Login, ServerConfig, ServerEvent, World, prelude::*};

/// The server's hooks. Call [`open_table`] before its first tick.
pub fn server_config() -> ServerConfig {
    ServerConfig::default().on_event(on_event).approve(|world, login| match check(world, login) {
        Ok(()) => Approval::Admit,
        Err(reason) => Approval::Refuse(reason),
    })
}

/// Spawns the table.
pub fn open_table(world: &mut World, settings: Settings) {
    world.spawn(Table::new(settings), SpawnParams::default());
}

/// Turns a client away before it is sent anything.
fn check(world: &World, login: &Login) -> Result<(), String> {
    world.get(world.first::<Table>()).map_err(|_| "the table is not open")?.check(&Claim::from_login(login)?)
}

fn on_event(world: &mut World, event: ServerEvent) {
    let handled = world.update(world.first::<Table>(), |table, cx| match event {
        ServerEvent::Joined { connection, login, .. } => {
            // No other login is judged between `check` and this, so two clients cannot race for a name or a seat.
            if let Err(reason) = Claim::from_login(&login).and_then(|claim| table.seat(cx, connection, claim)) {
                cx.kick(connection, reason).ok();
            }
        }
        ServerEvent::Left { controllers, .. } => controllers.into_iter().for_each(|player| table.vacate(cx, player)),
        _ => {}
    });
    handled.expect("the table was opened before the first tick");
}
