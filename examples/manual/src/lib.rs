//! The pages of `docs/` as documentation tests: `cargo test -p manual`.
//!
//! They are here, and not in the library, because a package cannot reach files outside its own folder.

macro_rules! pages {
    ($($module:ident: $file:literal,)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../../docs/", $file))]
        mod $module {}
    )*};
}

pages! {
    attributes: "attributes.md",
    connections: "connections.md",
    demo_format: "demo-format.md",
    demos: "demos.md",
    engines: "engines.md",
    expansion: "expansion.md",
    from_unreal: "from-unreal.md",
    maps: "maps.md",
    operations: "operations.md",
    prediction: "prediction.md",
    relay: "relay.md",
    relevancy: "relevancy.md",
    roles: "roles.md",
    scheduling: "scheduling.md",
    security: "security.md",
    statistics: "statistics.md",
    testing: "testing.md",
    transport: "transport.md",
    troubleshooting: "troubleshooting.md",
    tutorial: "tutorial.md",
}
