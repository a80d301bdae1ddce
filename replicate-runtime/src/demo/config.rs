//! A playback's settings.

use std::fmt;

use replicate_core::Map;

use crate::Limits;

type MapLoader = dyn FnMut(&str) -> Option<Map> + Send + Sync;

/// How a [`Playback`](super::Playback) runs.
#[derive(Default)]
#[must_use]
pub struct PlaybackConfig {
    maps: Vec<Map>,
    loader: Option<Box<MapLoader>>,
    limits: Limits,
}

impl PlaybackConfig {
    /// Adds a map that is loaded whenever the demo names it.
    pub fn map(mut self, map: Map) -> Self {
        self.maps.push(map);
        self
    }

    /// Asks the game for any other map, each time that one is entered. The name comes from the demo: do not use it as a
    /// path unchecked.
    pub fn map_loader(self, loader: impl FnMut(&str) -> Option<Map> + Send + Sync + 'static) -> Self {
        Self { loader: Some(Box::new(loader)), ..self }
    }

    /// The bounds on the size and nesting of values. Use those of the game that was recorded, and lower
    /// [`world_bytes`](Limits::world_bytes) for strangers' demos. The demo's reader may hold as much again as the world.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    pub(super) fn bounds(&self) -> &Limits {
        &self.limits
    }

    pub(super) fn find_map(&mut self, name: &str) -> Option<Map> {
        let known = self.maps.iter().rfind(|map| map.name() == name).cloned();
        known.or_else(|| if name.is_empty() { Some(Map::default()) } else { self.loader.as_mut()?(name) })
    }
}

impl fmt::Debug for PlaybackConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { maps, limits, .. } = self;
        let mut fields = f.debug_struct("PlaybackConfig");
        fields.field("maps", maps).field("limits", limits).finish_non_exhaustive()
    }
}
