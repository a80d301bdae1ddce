//! serde types whose `Serialize` and `Deserialize` disagree. None may arrive as another value.

use std::collections::{BTreeMap, HashMap};

use replicate_runtime::{Classes, ClientConfig, NotRun, ProblemKind, World, prelude::*};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Game;

fn as_text<S: Serializer>(number: &u32, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(number)
}

fn from_text<'de, D: Deserializer<'de>>(from: D) -> Result<u32, D::Error> {
    String::deserialize(from).map(|text| text.parse().unwrap_or(0))
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

macro_rules! serde_types {
    ($($item:item)*) => {$(#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)] $item)*};
}

serde_types! {
    struct Shifted { #[serde(skip_deserializing)] first: u32, middle: u32, #[serde(skip_serializing)] last: u32 }
    struct Swapped { #[serde(skip_deserializing)] out: u32, #[serde(skip_serializing)] back: u32 }
    struct Unwritten { kept: u8, #[serde(skip_serializing, default)] secret: u8 }
    struct Unread { kept: u8, #[serde(skip_deserializing)] cache: u8 }
    #[serde(tag = "kind")]
    struct Tagged { name: String }
    struct WritesText { #[serde(serialize_with = "as_text")] id: u32 }
    struct ReadsText { #[serde(deserialize_with = "from_text")] id: u32 }
    struct Sparse { #[serde(skip_serializing_if = "Vec::is_empty", default)] notes: Vec<u8> }
    struct SparsePair(u8, #[serde(skip_serializing_if = "Option::is_none", default)] Option<u8>);
    enum SparseOrder { Wait, Go { #[serde(skip_serializing_if = "is_default", default)] to: (u8, String, bool) } }
    enum Gap { Idle, #[serde(skip_deserializing)] #[expect(dead_code)] Local, Run }
    #[serde(into = "u16", from = "i16")]
    struct Converted(u16);
    enum Deep<T> { Nothing, Some(u8, BTreeMap<u8, Vec<Option<T>>>) }
    #[serde(try_from = "String")]
    struct Password(String);
}

impl From<Converted> for u16 {
    fn from(value: Converted) -> Self {
        value.0
    }
}

impl From<i16> for Converted {
    fn from(value: i16) -> Self {
        Self(value as u16)
    }
}

impl TryFrom<String> for Password {
    type Error = &'static str;
    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.starts_with("sword") { Ok(Self(text)) } else { Err("wrong") }
    }
}

/// Each case is a type, and what its refusal must say when it is hidden in a field and when it is an argument.
macro_rules! refused {
    ($($name:ident: $Type:ty => $($words:literal),*;)*) => {$(
        #[test]
        fn $name() {
            #[derive(Actor, Default)]
            struct InField {
                #[replicated]
                field: Option<Deep<$Type>>,
            }

            #[derive(Actor, Default)]
            struct InCall;

            #[actor]
            impl InCall {
                #[rpc(server, reliable)]
                fn call(&mut self, _: &mut Context<Self>, _value: $Type) {}
            }

            let cases = [(Classes::new().with::<InField>(), "InField.field"), (Classes::new().with::<InCall>(), "InCall.call")];
            for (classes, member) in cases {
                let error = World::new(classes).unwrap_err().to_string();
                assert!([member, $($words),*].iter().all(|words| error.contains(words)), "{error}");
            }
        }
    )*};
}

refused! {
    fields_skipped_each_way: Shifted
        => "in `Shifted`: it writes `first`, `middle` and reads `middle`, `last`", "use `#[serde(skip)]`";
    a_field_that_stands_in_for_another: Swapped => "in `Swapped`: it writes `out`";
    a_field_that_is_not_written: Unwritten => "it writes `kept` and reads `kept`, `secret`";
    a_field_that_is_not_read: Unread => "it writes `kept`, `cache` and reads `kept`";
    a_tag_on_a_struct: Tagged => "it writes `kind`, `name`", "remove `tag`";
    serialize_with_alone: WritesText => "in `WritesText.id`: it writes a string and reads `u32`", "`with` in place";
    deserialize_with_alone: ReadsText => "in `ReadsText.id`: it writes `u32` and reads a string";
    a_field_that_is_skipped_when_empty: Sparse => "skip_serializing_if = ..)]` on `notes`";
    the_same_in_a_tuple_struct: SparsePair => "in `SparsePair`", "skip_serializing_if";
    the_same_in_a_variant: SparseOrder => "in `SparseOrder::Go`", "on `to`";
    a_variant_that_is_not_read: Gap => "in `Gap`", "move the skipped variants";
    into_one_type_and_from_another: Converted => "it writes `u16` and reads `i16`";
}

serde_types! {
    #[derive(Default)]
    #[serde(rename_all(serialize = "UPPERCASE"))]
    struct Unusual {
        #[serde(alias = "hp")]
        health: u8,
        #[serde(skip)]
        cache: u8,
        #[serde(serialize_with = "as_text", deserialize_with = "from_text")]
        id: u32,
        mood: Option<Mood>,
        limit: Option<std::num::NonZeroU8>,
    }
    #[serde(rename_all(serialize = "lowercase"))]
    enum Mood { Calm, Angry { level: u8 }, #[serde(skip_deserializing)] Local }
    struct Rare(#[serde(skip_serializing_if = "is_rare", default)] u32, #[serde(default)] u32);
}

fn is_rare(number: &u32) -> bool {
    *number == 77_777
}

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Post {
    #[replicated]
    unusual: Unusual,
    #[replicated]
    rare: Option<Rare>,
    /// Tracing cannot get past a password, so it sees nothing of what follows one.
    #[replicated]
    hidden: Option<(Password, Shifted)>,
    #[replicated]
    sound: Option<(Password, HashMap<u8, String>)>,
}

#[actor]
impl Post {
    #[rpc(server, reliable)]
    fn send(
        &mut self,
        _: &mut Context<Self>,
        _rare: Option<Rare>,
        _hidden: Option<(Password, Shifted)>,
    ) -> Result<(), NotRun> {
        Ok(())
    }
}

#[test]
fn types_that_read_what_they_write_arrive_whatever_their_attributes() {
    let mut game = Game::with::<Post>();
    let unusual =
        Unusual { health: 9, cache: 0, id: 500, mood: Some(Mood::Angry { level: 3 }), limit: 4.try_into().ok() };
    let sound = Some((Password("swordfish".into()), (0..40).map(|key| (key, key.to_string())).collect()));
    let post = Post { unusual: unusual.clone(), rare: Some(Rare(1, 2)), sound: sound.clone(), hidden: None };
    let post = game.spawn_for_ann(post);
    let [copy, _] = game.seen(post, |post| (post.unusual.clone(), post.rare.clone(), post.sound.clone()));
    assert_eq!(copy, (unusual, Some(Rare(1, 2)), sound));
    assert_eq!(game.sim.server().take_problems(), []);
}

#[test]
fn what_registration_cannot_see_is_reported_by_the_sender_and_not_sent() {
    let mut game = Game::with::<Post>();
    let post = game.spawn_for_ann(Post::default());
    let rare = Some(Rare(77_777, 5));
    let hidden = Some((Password("swordfish".into()), Shifted { first: 1, middle: 500, last: 9 }));
    game.write(post, |post, _| {
        (post.unusual.mood, post.rare, post.hidden) = (Some(Mood::Local), rare.clone(), hidden.clone())
    });
    let is_untouched = |post: &Post| post.unusual.mood.is_none() && post.rare.is_none() && post.hidden.is_none();
    assert_eq!(game.seen(post, is_untouched), [true; 2]);
    let problems = game.sim.server().take_problems();
    let mut members: Vec<_> = problems.iter().map(|problem| (problem.member, problem.kind)).collect();
    members.sort_by_key(|(member, _)| *member);
    members.dedup();
    assert_eq!(members, ["hidden", "rare", "unusual"].map(|member| (member, ProblemKind::Unsendable)));
    for (rare, hidden) in [(rare, None), (None, hidden)] {
        let outcome = game.sim.client(game.ann).update(post, |post, cx| post.send(cx, rare, hidden)).unwrap();
        assert_eq!(outcome, Err(NotRun::Rejected));
    }
}

#[test]
#[should_panic = "Ticket.login` cannot be sent: in `Shifted`: it writes `first`"]
fn a_login_that_would_arrive_as_another_is_refused_when_the_client_is_made() {
    #[derive(NetValue)]
    struct Ticket(Option<Shifted>);

    let config = ClientConfig::default().login_value(&Ticket(None));
    Game::with::<Post>().sim.join_with(super::bad_link(), config).ok();
}
