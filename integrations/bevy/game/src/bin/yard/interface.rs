//! The scores and the status, which are rewritten only when what they show has changed.

use std::time::Duration;

use bevy::diagnostic::DiagnosticsStore;
use bevy::prelude::*;
use bevy::time::common_conditions::on_timer;
use replicate_bevy::NetDiagnosticsPlugin;
use replicate_bevy::prelude::*;
use yard::{Coins, Hero};

use crate::menu::Outcome;
use crate::scene::colour_of;

#[derive(Component)]
struct Scores;

#[derive(Component)]
struct Status;

pub fn plugin(app: &mut App) {
    let scores_changed = any_match_filter::<Changed<Coins>>.or_eager(any_component_removed::<Coins>);
    let status_changed =
        state_changed::<NetState>.or_eager(resource_changed::<Outcome>).or_eager(on_timer(Duration::from_secs(1)));
    app.add_systems(Startup, lay_out)
        .add_systems(Update, (show_scores.run_if(scores_changed), show_status.run_if(status_changed)));
}

fn lay_out(mut commands: Commands) {
    let corner = Node { position_type: PositionType::Absolute, left: px(16), ..default() };
    commands.spawn((Scores, Node { top: px(12), column_gap: px(28), ..corner.clone() }));
    commands.spawn((Status, Text::default(), Node { bottom: px(12), ..corner }));
}

fn show_scores(
    row: Single<Entity, With<Scores>>,
    heroes: Query<(&NetActor, &Coins, Has<LocallyOwned>)>,
    net: Res<Net>,
    mut commands: Commands,
) {
    let mut scores: Vec<_> = heroes
        .iter()
        .flat_map(|(actor, coins, is_mine)| net.get_as::<Hero>(actor.handle()).map(|hero| (hero, coins, is_mine)))
        .collect();
    scores.sort_by_key(|(hero, ..)| hero.number);
    commands.entity(*row).despawn_children();
    for (hero, Coins(coins), is_mine) in scores {
        let name = if is_mine { "you".into() } else { format!("player {}", hero.number) };
        commands.spawn((ChildOf(*row), Text(format!("{name}: {coins}")), TextColor(colour_of(hero))));
    }
}

fn show_status(
    mut text: Single<&mut Text, With<Status>>,
    net: Res<Net>,
    outcome: Res<Outcome>,
    figures: Res<DiagnosticsStore>,
) {
    let round_trip =
        figures.get(&NetDiagnosticsPlugin::ROUND_TRIP).and_then(|figure| figure.smoothed()).unwrap_or_default();
    let detail = match net.disconnect_reason() {
        _ if !outcome.0.is_empty() => outcome.0.clone(),
        Some(reason) => reason.to_string(),
        None if net.state() == NetState::Joined => format!("{round_trip:.0} ms"),
        None => String::new(),
    };
    text.0 = format!("{:?}  {detail}\nWASD: walk   H: host   J: join   P: play alone   Esc: leave", net.state());
}
