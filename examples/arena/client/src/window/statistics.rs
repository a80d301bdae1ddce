//! The network statistics that F6 shows.

use std::time::Duration;

use arena_game::Player;
use macroquad::prelude::*;
use replicate_runtime::{Client, MemberKind, Traffic};

use super::canvas::{BAR, FAINT, INK, MINT, Style, panel, text};

const REFRESH: Duration = Duration::from_secs(1);
const MOST_ROWS: usize = 30;

#[derive(Default)]
pub struct Statistics {
    is_shown: bool,
    age: Duration,
    traffic: Traffic,
}

impl Statistics {
    pub fn update(&mut self, client: &mut Client, dt: Duration) {
        if is_key_pressed(KeyCode::F6) {
            *self = Self { is_shown: !self.is_shown, ..Self::default() };
            client.measure_traffic(self.is_shown);
        }
        self.age += dt;
        if self.is_shown && self.age >= REFRESH {
            (self.age, self.traffic) = (Duration::ZERO, client.take_traffic());
        }
    }

    pub fn draw(&self, client: &Client) {
        let Some(link) = client.stats().filter(|_| self.is_shown) else { return };
        let (traffic, world) = (&self.traffic, client.world());
        let pawn = Player::local(world).and_then(|(_, me)| world.info(me.pawn).ok());
        let rate = |bytes: f64| format!("{:.0} B/s", traffic.per_second(bytes));
        let mut rows = vec![
            ("round trip".into(), format!("{} ms", link.round_trip.as_millis()), INK),
            ("loss".into(), format!("{:.0} %", link.loss * 100.0), INK),
            ("drawn behind by".into(), format!("{:.0} ms", world.interpolation_delay() * 1000.0), INK),
            ("corrections".into(), pawn.map_or(0, |pawn| pawn.corrections()).to_string(), INK),
            ("channels".into(), link.channels.to_string(), INK),
            ("received".into(), rate(traffic.bytes_received as f64), INK),
            ("sent".into(), rate(traffic.bytes_sent as f64), INK),
            ("overhead".into(), rate(traffic.overhead_bytes()), MINT),
        ];
        for class in &traffic.classes {
            rows.push((class.name.into(), rate(class.bytes()), MINT));
            rows.extend(class.members.iter().map(|member| {
                let brackets = if member.kind == MemberKind::Field || member.name.ends_with(')') { "" } else { "()" };
                (format!("  {}{brackets}", member.name), rate(member.bytes()), FAINT)
            }));
        }
        rows.truncate(MOST_ROWS);
        let area = Rect::new(screen_width() - 242.0, BAR + 10.0, 232.0, 18.0 + 15.0 * rows.len() as f32);
        panel(area);
        for (row, (name, value, colour)) in (0_u8..).zip(rows) {
            let y = area.y + 20.0 + 15.0 * f32::from(row);
            text(&name, vec2(area.x + 10.0, y), Style::SMALL, colour);
            text(&value, vec2(area.right() - 10.0, y), Style::SMALL.right(), colour);
        }
    }
}
