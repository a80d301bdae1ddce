//! The runtime, tested through its public API on the simulated network.

mod approval;
mod calls;
mod changes;
mod channels;
mod conditions;
mod connections;
mod degraded;
mod explanations;
mod fields;
mod hiding;
mod large_values;
mod maps;
mod model;
mod motion;
mod notifies;
mod orphans;
mod proxy_writes;
mod relevancy;
mod roles;
mod scheduling;
mod shortcuts;
mod small_game;
mod spectating;
mod support;
mod traffic;
mod volatile_conditions;
