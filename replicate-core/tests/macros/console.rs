//! Console commands, typed as people type them.

use std::str::FromStr;

use replicate_core::{Classes, ConsoleError, World, prelude::*};

#[derive(Debug, PartialEq)]
enum Weapon {
    Axe,
    Bow,
}

impl FromStr for Weapon {
    type Err = ();
    fn from_str(name: &str) -> Result<Self, ()> {
        [("Axe", Self::Axe), ("Bow", Self::Bow)].into_iter().find(|each| each.0 == name).map(|each| each.1).ok_or(())
    }
}

#[derive(Actor, Default)]
struct Player {
    god: bool,
}

#[actor]
impl Player {
    /// Sets the field of view,
    /// in degrees.
    ///
    /// This paragraph is not for players.
    #[function(exec, or_default)]
    fn set_fov(&mut self, _: &mut Context<Self>, degrees: f32) -> f32 {
        degrees
    }

    #[function(exec)]
    fn god(&mut self, _: &mut Context<Self>, on: Option<bool>) {
        self.god = on.unwrap_or(!self.god);
    }

    #[function(exec, or_default)]
    fn tell(&self, _: &Context<Self>, who: &str, text: String) -> String {
        format!("{who}|{text}")
    }

    #[function(exec, or_default)]
    fn give(&mut self, _: &mut Context<Self>, count: u8, weapons: &[Weapon]) -> String {
        format!("{count} {weapons:?}")
    }

    #[function(exec, or_default)]
    fn teleport(&mut self, _: &mut Context<Self>, to: Vector, facing: Option<Rotator>) -> String {
        format!("{} {} {} {:?}", to.x, to.y, to.z, facing.map(|facing| facing.yaw))
    }

    #[function(exec)]
    fn vote(&mut self, _: &mut Context<Self>, map: &str) -> Result<(), Box<dyn std::error::Error>> {
        Err(format!("no map {map}").into())
    }

    #[function]
    fn secret(&mut self, _: &mut Context<Self>) {
        self.god = true;
    }
}

#[derive(Actor, Default)]
struct Admin {
    #[actor(base)]
    player: Player,
}

#[actor]
impl Admin {
    #[function(exec)]
    fn vote(&mut self, cx: &mut Context<Self>) -> Option<&'static str> {
        self.player.secret(&mut cx.upcast());
        Some("vetoed")
    }
}

#[derive(Actor, Default)]
struct Body;

#[actor]
impl Body {
    #[function(exec)]
    fn suicide(&mut self, cx: &mut Context<Self>) {
        cx.destroy(cx.this()).unwrap();
    }
}

fn console() -> (World, ActorRef<Player>) {
    crate::world_with()
}

#[track_caller]
fn assert_all_reply(lines: &[&str], reply: &str) {
    let (mut world, player) = console();
    for line in lines {
        assert_eq!(world.exec(player, line), Ok(Some(reply.into())), "{line:?}");
    }
}

fn error_of(line: &str) -> String {
    let (mut world, player) = console();
    world.exec(player, line).unwrap_err().to_string()
}

#[test]
fn a_name_matches_in_any_case_and_among_any_spaces() {
    let lines = [
        "set_fov 90",
        "SetFOV 90.0",
        "/set-fov +90",
        "  SETFOV\t 90 \r\n",
        "\u{feff}setfov\u{a0}\"90\"\n",
        "/ setfov 9_0",
    ];
    assert_all_reply(&lines, "90");
}

#[test]
fn a_blank_line_does_nothing() {
    let (mut world, player) = console();
    for line in ["", " \r\n", "/"] {
        assert_eq!(world.exec(player, line), Ok(None));
    }
}

#[test]
fn the_last_text_takes_the_rest_of_the_line() {
    assert_all_reply(&["tell Ann don't  \"go\"", "tell 'Ann' 'don't  \"go\"'\r\n"], "Ann|don't  \"go\"");
    assert_all_reply(&["tell Ann \"a\" or \"b\""], "Ann|\"a\" or \"b\"");
    assert_all_reply(&["tell Ann 'tis late"], "Ann|'tis late");
}

#[test]
fn quotes_of_any_kind_keep_a_word_together() {
    assert_all_reply(
        &["tell \"O'Neil Jr\" hi", "tell “O'Neil Jr” hi", "tell 'O'Neil Jr', hi", "tell «O'Neil Jr» hi"],
        "O'Neil Jr|hi",
    );
    assert_all_reply(&["tell \"\" \"\""], "|");
}

#[test]
fn a_vector_can_have_commas_and_brackets() {
    let lines = [
        "teleport 1 -2 3.5",
        "teleport 1,-2,3.5",
        "teleport (1, −2, 3.5)",
        "teleport [ 1 -2 3.5 ]",
        "teleport \"1 -2 3.5\"",
    ];
    assert_all_reply(&lines, "1 -2 3.5 None");
    assert_all_reply(&["teleport (0,0,0) (0,256,0)", "teleport \"0 0 0\" \"0 256 0\""], "0 0 0 Some(256)");
}

#[test]
fn a_games_own_type_is_parsed_in_any_case() {
    assert_all_reply(&["give 2 Axe Bow", "give 2, axe, BOW"], "2 [Axe, Bow]");
}

#[test]
fn a_switch_has_several_spellings_and_can_be_left_out() {
    let (mut world, player) = console();
    for (line, expected) in [("god", true), ("god", false), ("god ON", true), ("god 0", false), ("god True", true)] {
        assert_eq!(world.exec(player, line), Ok(None));
        assert_eq!(world.get(player).unwrap().god, expected, "{line}");
    }
}

#[test]
fn a_wrong_line_says_what_is_wrong() {
    let fov = "usage: set_fov <degrees: f32>";
    let number = "but must be a number such as 1500 or -1.5";
    assert_eq!(error_of("setfov"), format!("`degrees` is missing; {fov}"));
    assert_eq!(error_of("setfov 90 wide"), format!("`wide` is left over; {fov}"));
    assert_eq!(error_of("setfov 1,5"), format!("`degrees` is `1,5`, {number}; {fov}"));
    assert_eq!(error_of("setfov NaN"), format!("`degrees` is `NaN`, {number}; {fov}"));
    assert_eq!(error_of("setvof 90"), "there is no command `setvof`; did you mean `set_fov`?");
    assert_eq!(error_of("secret"), "there is no command `secret`");
    assert_eq!(error_of("god\r\ngod"), "commands are run one line at a time");
    assert_eq!(error_of("vote moon"), "`vote` failed: no map moon");
    assert!(error_of("give 300").starts_with("`count` is `300`, but must be a whole number from 0 to 255;"));
    assert!(error_of("give 1 gun").starts_with("`weapons` is `gun`, which is no Weapon;"));
    assert!(error_of("tell \"Ann hi").starts_with("`who` lacks its closing quote;"));
    assert!(error_of("teleport 1 2").starts_with("`to` needs three numbers;"));
}

#[test]
fn a_wrong_line_runs_nothing() {
    let (mut world, player) = console();
    assert!(matches!(world.exec(player, "god on please"), Err(ConsoleError::Arguments { .. })));
    assert!(!world.get(player).unwrap().god);
}

#[test]
fn typed_text_stays_short_and_inert_in_errors() {
    for line in ["\u{1b}[2J".repeat(10_000), format!("setfov {}", "\u{1b}é".repeat(10_000)), "vote \u{1b}[2J".into()] {
        let message = error_of(&line);
        assert!(message.len() < 300 && !message.contains('\u{1b}'), "{message}");
    }
}

#[test]
fn no_line_panics() {
    let pieces = ["tell ", "teleport ", "give ", "1", " ", "\"", "'", "“", "”", ",", "(", ")", "é", "/", "\u{200b}"];
    let (mut world, player) = console();
    let (mut state, mut replies) = (7u64, 0);
    for _ in 0..20_000 {
        let line: String = (0..8)
            .map(|_| {
                state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                pieces[(state >> 33) as usize % pieces.len()]
            })
            .collect();
        replies += usize::from(world.exec(player, &line).is_ok());
    }
    assert!(replies > 100, "only {replies} lines ran");
}

#[test]
fn a_class_inherits_commands_and_can_replace_them() {
    let (mut world, admin) = crate::world_with::<Admin>();
    assert_eq!(world.exec(admin, "vote"), Ok(Some("vetoed".into())));
    assert_eq!(world.exec(admin, "setfov 1"), Ok(Some("1".into())));
    let commands = world.commands(admin);
    assert_eq!(
        commands.iter().map(|command| command.name).collect::<Vec<_>>(),
        ["give", "god", "set_fov", "teleport", "tell", "vote"]
    );
    assert_eq!((commands[2].help, commands[5].usage), ("Sets the field of view, in degrees.", "vote"));
}

#[test]
fn a_player_reaches_the_commands_of_what_it_owns_and_no_others() {
    let mut world = World::new(Classes::new().with::<Player>().with::<Body>()).unwrap();
    let [ann, bob] = [(); 2].map(|()| world.spawn(Player::default(), SpawnParams::local_player()));
    let [anns, bobs] = [ann, bob].map(|player| world.spawn(Body, SpawnParams::default().owner(player)));
    assert_eq!(world.exec(bob, "suicide"), Ok(None));
    assert_eq!((world.contains(anns), world.contains(bobs)), (true, false));
    assert!(matches!(world.exec(bob, "suicide"), Err(ConsoleError::Unknown { .. })));
    assert_eq!(world.exec(bobs, "suicide"), Err(ConsoleError::Access(AccessError::Gone)));
}
