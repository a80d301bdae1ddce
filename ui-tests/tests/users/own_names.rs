//! A game whose own types have the names that the library exports, hidden ones too.

use replicate_core::{Classes, SpawnParams, World};

/// Declares a type of each name, and uses each wherever generated code repeats what the game wrote.
macro_rules! game {
    ($($Name:ident)*) => {
        $(
            #[derive(::replicate_core::NetValue, Default)]
            pub struct $Name {
                #[net(range = 0..=$Name::OURS)]
                value: u8,
            }

            impl $Name {
                const OURS: u8 = 1;
            }

            impl std::str::FromStr for $Name {
                type Err = std::num::ParseIntError;
                fn from_str(text: &str) -> Result<Self, Self::Err> {
                    text.parse().map(|value| Self { value })
                }
            }
        )*

        pub const NAMES: &[&str] = &[$(stringify!($Name)),*];

        #[derive(::replicate_core::Actor, Default)]
        #[actor(life_span = 0 $(+ $Name::OURS)*)]
        pub struct Pawn {
            $(#[replicated(if = $Name::OURS > 0)] $Name: $Name,)*
            pub total: usize,
        }

        #[::replicate_core::actor]
        impl Pawn {
            $(
                #[function(exec)]
                fn $Name(&mut self, _: &mut Cx, typed: $Name) {
                    self.total += usize::from(typed.value * $Name::OURS);
                }
            )*

            #[rpc(server, reliable, rate = 0 $(+ $Name::OURS)*)]
            pub fn call(
                &mut self,
                _: &mut Cx,
                context: Context,
                #[net(range = 0..=0 $(+ $Name::OURS)*)] _: u8,
                reply: &Reply,
            ) {
                self.total += usize::from(context.value + reply.value $(+ $Name::OURS)*);
            }
        }

        type Cx<'a> = ::replicate_core::Context<'a, Pawn>;
    };
}

#[expect(non_snake_case, non_camel_case_types, reason = "the names are the library's")]
mod game {
    game! {
        AccessError Actor ActorChange ActorInfo ActorRef AnyActor ClassError Classes CompressedPosition ConnectionId
        ConsoleCommand ConsoleError Context Extends Interpolate Map NetMode NetValue NotRun Placed Plane Predict
        Printable Problem ProblemKind Quat Refused Reject Rewound Role Rotator SpawnParams State Vector View ViewTime
        World

        Block BlockOf CallSpec Checked ClassBuilder ClassOf Codec Declarations DecodeError Decoder Delivery Direction
        Encoder Handler Kind Lists OnlyOneActorBlockMayOmitPart Part Probe Quantising Reads Reply RoleFilter Route Shape
        Shapes Smoothing admit engine is_actor is_send is_sync not_run or_default runs_here sent sent_or_default tiers
        class_of value_in_condition

        ArgumentTier ComparableTier ContainerTier DirectTier FieldTier FittingHandler NestedActor NoBlock NoDeclarations
        NoNestedActor OwnStep ParsedValue ParserTier PlainTier Reimplement ReplyTier UnfitHandler Unsendable
        UnsendableSlice ValueTier
    }
}

#[test]
fn every_name_means_the_games_own_type() {
    let mut world = World::new(Classes::new().with::<game::Pawn>()).unwrap();
    let pawn = world.spawn(game::Pawn::default(), SpawnParams::default());
    for name in game::NAMES {
        world.exec(pawn, &format!("{name} 1")).unwrap();
    }
    world.update(pawn, |pawn, cx| pawn.call(cx, game::Context::default(), 0, &game::Reply::default())).unwrap();
    assert_eq!(world.get(pawn).unwrap().total, 2 * game::NAMES.len());
}
