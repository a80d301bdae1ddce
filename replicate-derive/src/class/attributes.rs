//! The options on an actor's struct and fields.

use crate::options::options;

options! {
    /// `#[actor(..)]` on the struct.
    ClassOptions in "an actor's struct" {
        name = "name",
        kind = "kind",
        parts = "parts",
        implements = "implements",
        root = "crate",
        remote_role = "remote_role",
        net_priority = "net_priority",
        net_update_frequency = "net_update_frequency",
        always_relevant = "always_relevant",
        only_relevant_to_owner = "only_relevant_to_owner",
        only_owner_see = "only_owner_see",
        hidden = "hidden",
        block_actors = "block_actors",
        cull_distance = "cull_distance",
        always_relevant_distance = "always_relevant_distance",
        net_temporary = "net_temporary",
        life_span = "life_span",
        persistent = "persistent",
        is_static = "is_static",
        no_delete = "no_delete",
        client_authoritative = "client_authoritative",
        replicate_movement = "replicate_movement",
        location_precision = "location_precision",
        smoothing = "smoothing",
        predicted = "predicted",
        lag_compensation = "lag_compensation",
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
    RoleOptions in "`#[actor]` on a field" { base = "base", state = "state" }
    hints &[
        (&["super", "parent", "extends", "flatten"], "write `#[actor(base)]`"),
        (&["replicated", "if", "notify", "precision", "range"], "replication is set with `#[replicated(..)]`"),
        (&["skip", "local", "ignore"], "a field without `#[replicated]` already stays local"),
    ]
}

options! {
    /// `#[replicated(..)]`.
    FieldOptions in "`#[replicated]`" {
        condition = "if",
        notify = "notify",
        notify_host = "notify_host",
        precision = "precision",
        range = "range",
        interpolate = "interpolate",
    }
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
