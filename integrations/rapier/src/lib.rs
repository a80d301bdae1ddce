//! Rigid bodies from [rapier](rapier3d) that every client predicts, with rollback.
//!
//! Implement [`Rules`] for your game, and put a [`Rollback`](replicate_core::Rollback) of its [`Physics`] in an actor. Units are
//! metres and seconds, and Z is up.
//!
//! ```
//! use replicate_core::{Classes, Rollback, World, prelude::*};
//! use replicate_rapier::rapier3d::prelude::ColliderBuilder;
//! use replicate_rapier::{Body, Physics, Rules};
//!
//! #[derive(Default)]
//! struct Balls;
//!
//! impl Rules for Balls {
//!     type Kind = ();
//!     type Input = ();
//!
//!     fn scenery(&self) -> Vec<ColliderBuilder> {
//!         vec![ColliderBuilder::cuboid(50.0, 50.0, 1.0)]
//!     }
//!
//!     fn collider(&self, _: &()) -> ColliderBuilder {
//!         ColliderBuilder::ball(0.5)
//!     }
//! }
//!
//! #[derive(Actor, Default)]
//! #[actor(always_relevant)]
//! struct Yard(#[component] Rollback<Physics<Balls>>);
//!
//! #[derive(Actor, Default)]
//! struct Ball;
//!
//! let mut world = World::new(Classes::new().with::<Yard>().with::<Ball>())?;
//! let (yard, ball) = (world.spawn(Yard::default(), SpawnParams::default()), world.spawn(Ball, SpawnParams::default()));
//! world.update(yard, |yard, _| yard.0.insert(ball, Body::new((), Vector::new(0.0, 0.0, 3.0))))?;
//! (0..120).for_each(|_| world.tick(std::time::Duration::from_secs(1) / 60));
//! assert!((world.info(ball)?.location().z - 1.5).abs() < 0.02);
//! assert!(world.get(yard)?.0.body(ball).is_some_and(Body::is_asleep));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod body;
mod islands;
mod physics;

pub use body::Body;
pub use physics::{Physics, Rules};
pub use rapier3d;
