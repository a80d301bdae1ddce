//! The options on an actor's struct and fields.

use crate::options::options;

options! {
    /// `#[actor(..)]` on the struct.
    ClassOptions in "an actor's struct" {
        name, kind, parts, implements, root = "crate", remote_role, net_priority, net_update_frequency, always_relevant,
        only_relevant_to_owner, only_owner_see, hidden, block_actors, cull_distance, always_relevant_distance,
        net_temporary, life_span, persistent, is_static, no_delete, client_authoritative, replicate_movement,
        location_precision, rotation_precision, smoothing, predicted, client_moved, lag_compensation, platform,
    }
    hints &[
        (&["base", "extends", "parent", "inherits"], "hold the base in a field, and mark that `#[actor(base)]`"),
        (&["state"], "`#[actor(state)]` goes on the field that holds the state"),
        (&["server_cfg"], "it goes on the impl block: `#[actor(server_cfg(..))] impl ..`"),
        (&["part"], "list the parts here with `parts(a, b)`, and name each on its impl block with `part = a`"),
        (&["static", "bStatic"], "write `is_static`"),
        (&["interpolate", "extrapolate"], "it follows `smoothing =`, as in `smoothing = interpolate`"),
        (&["priority"], "write `net_priority`"),
        (&["frequency", "update_frequency", "update_rate"], "write `net_update_frequency`"),
        (&["role"], "whoever spawns an actor is its authority; `remote_role` sets the role of the copies"),
        (&["replicates", "bReplicates", "replicated"], "every actor replicates, unless `remote_role = None`"),
        (&["NetCullDistanceSquared"], "write `cull_distance`, which is not squared"),
        (&["NetDormancy", "dormant", "dormancy"], "an actor that is not written to already costs nothing"),
        (
            &["controller", "pawn", "vehicle", "projectile", "matinee", "inventory", "pickup", "info", "team_info"],
            "a kind follows `kind =`, as in `kind = pawn`",
        ),
    ]
}

options! {
    /// `#[actor(..)]` on a field.
    RoleOptions in "`#[actor]` on a field" { base, state }
    hints &[
        (&["super", "parent", "extends", "flatten"], "write `#[actor(base)]`"),
        (&["replicated", "if", "notify", "precision", "range"], "replication is set with `#[replicated(..)]`"),
        (&["component"], "write `#[component]`"),
        (&["skip", "local", "ignore"], "a field without `#[replicated]` already stays local"),
    ]
}

options! {
    /// `#[replicated(..)]`.
    FieldOptions in "`#[replicated]`" { condition = "if", notify, notify_host, precision, range, interpolate }
    hints &[
        (&["condition", "cond", "when"], "write `if = <condition>`"),
        (&["owner_only", "COND_OwnerOnly", "owner", "net_owner", "bNetOwner"], "write `if = net_owner`"),
        (&["skip_owner", "COND_SkipOwner"], "write `if = !net_owner`"),
        (&["initial_only", "COND_InitialOnly", "initial", "net_initial", "once"], "write `if = net_initial`"),
        (&["rep_notify", "on_rep", "on_change"], "write `notify`"),
        (&["using", "ReplicatedUsing"], "write `notify = <method>`"),
        (&["reliable", "unreliable"], "every field reaches its latest value, whatever is lost; remove it"),
        (&["server", "client"], "fields go from the server to clients; a client sends with `#[rpc(server, ..)]`"),
        (&["skip"], "remove `#[replicated]`, and the field stays local"),
        (&["min", "max", "bits"], "give both ends, as in `range = 0..=100`"),
        (&["base", "state"], "it goes in `#[actor(..)]` on the field"),
    ]
}

options! {
    /// `#[component(..)]`.
    ComponentOptions in "`#[component]`" { condition = "if" }
    hints &[
        (&["condition", "cond", "when"], "write `if = <condition>`"),
        (&["owner_only", "COND_OwnerOnly", "owner", "net_owner", "bNetOwner"], "write `if = net_owner`"),
        (FieldOptions::KEYS, "it goes in `#[replicated(..)]`, on a field of the component"),
    ]
}
