//! The page's files, which are part of the program.

macro_rules! files {
    ($($media_type:literal: $($name:literal)*;)*) => {
        /// A file's media type and text.
        pub fn find(path: &str) -> Option<(&'static str, &'static str)> {
            match if path.is_empty() { "index.html" } else { path } {
                $($($name => Some((concat!($media_type, "; charset=utf-8"), include_str!(concat!("page/", $name)))),)*)*
                _ => None,
            }
        }
    };
}

files! {
    "text/html": "index.html";
    "image/svg+xml": "icon.svg";
    "text/css":
        "style/actor.css" "style/elements.css" "style/layout.css" "style/list.css" "style/map.css" "style/parts.css"
        "style/tables.css" "style/theme.css" "style/timeline.css" "vendor/uplot.css";
    "text/javascript":
        "actor.js" "app.js" "bandwidth.js" "calls.js" "chart.js" "client.js" "data.js" "events.js" "format.js"
        "keys.js" "list.js" "main.js" "map.js" "map-painter.js" "parts.js" "playback.js" "roster.js" "source.js"
        "timeline.js" "view.js" "vendor/preact.js" "vendor/uplot.js";
}
