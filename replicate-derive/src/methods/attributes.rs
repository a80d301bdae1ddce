//! The options on an actor's impl block and on its methods.

use crate::{class::ClassOptions, options::options};

options! {
    /// `#[actor(..)]` on an impl block.
    BlockOptions in "an actor's impl block" { part, server_cfg, root = "crate" }
    hints &[
        (&["parts"], "`parts(a, b)` goes on the struct; each impl block names its own with `part = a`"),
        (&["cfg", "feature", "server"], "write `server_cfg(feature = \"server\")`"),
        (ClassOptions::KEYS, "it goes on the struct, below `#[derive(Actor)]`"),
    ]
}

options! {
    /// `#[rpc(..)]`.
    RpcOptions in "`#[rpc]`" {
        server, client, multicast, demo, reliable, unreliable, sequenced, simulated, validate, or_default, rate, max_size, reply, predicted,
        is_virtual = "virtual", overrides = "override", state,
    }
    hints &[
        (&["NetMulticast", "broadcast", "all", "clients"], "write `multicast`"),
        (&["owner", "target"], "write `client`, which sends the call to the owner"),
        (&["WithValidation", "validation", "validator"], "write `validate`"),
        (&["response", "returns", "callback", "answer"], "write `reply = <method>`"),
        (&["ordered"], "`reliable` calls keep their order; `sequenced` ones may be lost, but never run late"),
        (&["exec"], "a console command cannot be an RPC; make the call from a `#[function(exec)]`"),
        (&["authority"], "the direction decides where an RPC runs; `authority` is for `#[function]` and `#[event]`"),
        (&["if"], "calls have no conditions; test in the caller, or in the body"),
        (&["precision", "range"], "it goes on an argument: `#[net(precision = 0.01)] speed: f32`"),
    ]
}

options! {
    /// `#[event(..)]`.
    EventOptions in "`#[event]`" { simulated, authority }
    hints &[
        (&["server"], "write `authority`; for a call that is sent, `#[rpc(server, ..)]`"),
        (&["client"], "write `simulated`; for a call that is sent, `#[rpc(client, ..)]`"),
        (&["virtual", "override"], "a subclass's handler replaces its base's already; remove it"),
        (&["state"], "match on the state in the body, or put that code in `state_code`"),
        (&["begin_play", "tick", "destroyed", "name"], "the method's own name says which event it is"),
    ]
}

options! {
    /// `#[function(..)]`.
    FunctionOptions in "`#[function]`" {
        simulated, authority, exec, or_default, is_virtual = "virtual", overrides = "override", state,
    }
    hints &[
        (
            &["server", "client", "multicast", "demo", "reliable", "unreliable", "sequenced", "validate", "rate"],
            "a function is never sent; for a call that is, write `#[rpc(..)]`",
        ),
        (&["console", "command"], "write `exec`"),
    ]
}
