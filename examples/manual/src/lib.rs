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
    actors: "actors.md",
    browser: "browser.md",
    calls: "calls.md",
    connections: "connections.md",
    demos: "demos.md",
    engines: "engines.md",
    expansion: "expansion.md",
    gameplay: "gameplay.md",
    inspector: "inspector.md",
    maps: "maps.md",
    prediction: "prediction.md",
    relay: "relay.md",
    relevancy: "relevancy.md",
    saving: "saving.md",
    testing: "testing.md",
    transport: "transport.md",
    troubleshooting: "troubleshooting.md",
    tutorial: "tutorial.md",
}
