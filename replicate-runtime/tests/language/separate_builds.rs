//! A client whose build differs from the server's in ways that must not matter.

use std::time::Duration;

use replicate_runtime::{Classes, ClientConfig, prelude::*, sim::Sim};

use super::{Controller, bad_link};

/// One source, compiled with and without the server's bodies.
macro_rules! build {
    ($module:ident, $predicate:meta, $($secrets:item)*) => {
        mod $module {
            use super::*;

            #[derive(Actor, Default)]
            pub struct Safe {
                #[replicated]
                pub is_open: bool,
                pub heard: Vec<String>,
            }

            #[actor(server_cfg($predicate))]
            impl Safe {
                #[rpc(server, reliable, validate)]
                pub fn try_code(&mut self, cx: &mut Context<Self>, code: u32) {
                    self.is_open = code == CODE;
                    self.answer(cx, if self.is_open { "click" } else { "nothing" });
                }

                fn validate_try_code(&self, _: &Context<Self>, code: &u32) -> Result<(), Reject> {
                    if *code <= MOST { Ok(()) } else { Err(Reject::new("too long")) }
                }

                #[rpc(client, reliable)]
                fn answer(&mut self, _: &mut Context<Self>, sound: &str) {
                    self.heard.push(sound.into());
                }
            }

            $($secrets)*
        }
    };
}

build! { server, test, const CODE: u32 = 1234; const MOST: u32 = 9999; }
build! { client, not(test), }

#[test]
fn a_build_without_the_servers_bodies_connects_and_plays() {
    let mut sim = Sim::new(Classes::new().with::<Controller>().with::<server::Safe>(), 3);
    let classes = Classes::new().with::<client::Safe>().with::<Controller>();
    let ann = sim.join_built_with(bad_link(), classes, ClientConfig::default()).unwrap();
    let controller = sim.server().spawn(Controller::default(), SpawnParams::player(ann));
    sim.server().spawn(server::Safe::default(), SpawnParams::default().owner(controller));
    sim.run(Duration::from_secs(2));

    let safe = sim.client(ann).actors::<client::Safe>().next().unwrap();
    for code in [1, 10_000, 1234] {
        sim.client(ann).update(safe, |safe, cx| safe.try_code(cx, code)).unwrap();
    }
    sim.run(Duration::from_secs(2));
    let safe = sim.client(ann).get(safe).unwrap();
    assert!(safe.is_open);
    assert_eq!(safe.heard, ["nothing", "click"]);
}
