//! The first six levels of a deep class tree. Each has a field, a call, and a `begin_play` that calls its base's.

use net::prelude::*;

/// Overridable behaviour.
pub trait Named {
    /// The name of the most derived class that implements this.
    fn name(&self) -> &'static str;
}

/// The root of the tree.
#[derive(Actor, Debug, Default)]
#[actor(crate = net, kind = pawn, life_span = 2, implements(Named))]
pub struct Level1 {
    /// The levels whose `begin_play` has run, in order.
    #[replicated(notify_host)]
    pub begun: Vec<u8>,
    /// What the calls of all levels have added up to.
    #[replicated(if = "bNetOwner || Role < ROLE_Authority")]
    pub total: u32,
}

impl Named for Level1 {
    fn name(&self) -> &'static str {
        "first"
    }
}

#[actor(crate = net)]
impl Level1 {
    /// Notes this level.
    #[event]
    pub fn begin_play(&mut self, _: &mut Context<Self>) {
        self.begun.push(1);
    }

    /// Adds to the total.
    #[rpc(server, reliable)]
    pub fn add(&mut self, _: &mut Context<Self>, amount: u32) {
        self.total += amount;
    }

    /// Tells the total.
    #[function(exec)]
    fn total(&self, _: &Context<Self>) -> Option<u32> {
        (self.total > 0).then_some(self.total)
    }

    fn on_rep_begun(&mut self, cx: &mut Context<Self>, old: Vec<u8>) {
        cx.emit((old, self.begun.clone()));
    }
}

/// Declares a class that inherits from `$Base`. It works in other crates too, whatever they call the library.
#[macro_export]
macro_rules! level {
    ($Class:ident: $Base:ty, $level:literal, $add:ident calls $inner:ident $(, $option:meta)*) => {
        /// One level of the tree.
        #[derive($crate::net::Actor, Debug, Default)]
        #[actor(crate = $crate::net $(, $option)*)]
        pub struct $Class {
            /// The level above.
            #[actor(base)]
            pub base: $Base,
            /// This level's own field.
            #[replicated(if = self.own < $level || net_owner)]
            pub own: u8,
        }

        #[$crate::net::actor(crate = $crate::net)]
        impl $Class {
            /// Notes this level, after its bases.
            #[event]
            pub fn begin_play(&mut self, cx: &mut $crate::net::Context<Self>) {
                self.base.begin_play(&mut cx.upcast());
                self.own = $level;
                cx.defer(cx.this().upcast(), |root: &mut $crate::levels::Level1, _| root.begun.push($level));
            }

            /// Adds to the total, through every base.
            #[rpc(server, reliable)]
            pub fn $add(&mut self, cx: &mut $crate::net::Context<Self>, amount: u32) {
                self.base.$inner(&mut cx.upcast(), amount + 1);
            }
        }
    };
}

level!(Level2: Level1, 2, add2 calls add);
level!(Level3: Level2, 3, add3 calls add2);
level!(Level4: Level3, 4, add4 calls add3);
level!(Level5: Level4, 5, add5 calls add4);
level!(Level6: Level5, 6, add6 calls add5);
