//! The variables that a condition can read.

/// What must change for a condition's answer to change, from the cheapest to watch to the dearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reads {
    /// Only the connection's flags and the roles.
    Flags,
    /// The actor itself, so the answer holds until it is written to.
    Actor,
    /// Something that changes without notice, so the answer is polled.
    World,
}

pub struct Variable {
    pub name: &'static str,
    pub reads: Reads,
    /// Unreal's spelling, if it has one.
    pub unreal: Option<&'static str>,
    /// Whether Unreal reaches it through `Level.` or `WorldInfo.`.
    pub on_level: bool,
}

const fn own(name: &'static str, reads: Reads, unreal: &'static str) -> Variable {
    Variable { name, reads, unreal: Some(unreal), on_level: false }
}

const fn level(name: &'static str, reads: Reads, unreal: &'static str) -> Variable {
    Variable { name, reads, unreal: Some(unreal), on_level: true }
}

pub const VARIABLES: &[Variable] = &[
    own("net_owner", Reads::Flags, "bNetOwner"),
    own("net_initial", Reads::Flags, "bNetInitial"),
    own("net_dirty", Reads::Flags, "bNetDirty"),
    own("role", Reads::Flags, "Role"),
    own("remote_role", Reads::Flags, "RemoteRole"),
    own("demo_recording", Reads::Flags, "bDemoRecording"),
    own("client_demo_recording", Reads::Flags, "bClientDemoRecording"),
    own("rep_client_demo", Reads::Flags, "bRepClientDemo"),
    own("torn_off", Reads::Actor, "bTearOff"),
    own("hidden", Reads::Actor, "bHidden"),
    level("net_mode", Reads::Flags, "NetMode"),
    level("time", Reads::World, "TimeSeconds"),
    level("viewer", Reads::World, "ReplicationViewer"),
    level("view_target", Reads::World, "ReplicationViewTarget"),
    level("viewers", Reads::World, "ReplicationViewers"),
    Variable { name: "world", reads: Reads::World, unreal: None, on_level: false },
];

pub fn by_name(name: &str) -> Option<&'static Variable> {
    VARIABLES.iter().find(|variable| variable.name == name)
}

pub fn by_unreal_name(name: &str) -> Option<&'static Variable> {
    VARIABLES.iter().find(|variable| variable.unreal.is_some_and(|unreal| unreal.eq_ignore_ascii_case(name)))
}
